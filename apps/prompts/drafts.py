"""The prompt and model that a question's next trial or run will use. Nothing here is saved: see `services`."""

from collections.abc import Collection
from typing import Any

from apps.core.errors import Refused
from apps.people.models import User
from apps.projects.models import Project
from apps.prompts import endpoint
from apps.prompts.messages import default_prompt, edited
from apps.prompts.models import Draft, Setup
from apps.prompts.prompt import digest_of
from apps.questions.models import Question
from apps.taggers.services import resolve_base

LOCAL_BASES = ("Qwen/Qwen2.5-1.5B-Instruct", "HuggingFaceTB/SmolLM2-360M-Instruct")
MAX_INSTRUCTIONS = 200_000  # characters


def basis_of(question: Question) -> str:
    """A digest of all that the default prompt is written from, but for its examples."""
    labels = [[label.name, label.description] for label in question.offered_labels]
    asked = [question.kind_name, question.prompt, question.help, question.scale, question.ends, question.when]
    return digest_of([question.project.guidelines, question.project.shown_meta, asked, labels])


def is_outdated(setup: Setup, question: Question) -> bool:
    return setup.basis != basis_of(question)


def current(question: Question, *, afresh: bool = False) -> Draft:
    """A stored prompt never changes by itself, or a new final would have every item paid for again.

    With `afresh` it is written from the guidelines, as it is where none is stored.
    """
    draft = Draft.objects.filter(question=question).first() or Draft()
    draft.project, draft.question = question.project, question
    # A question that has no answers yet can become one of another kind, which the old labels do not fit.
    if afresh or not draft.pk or question.kind.has_labels != bool(draft.prompt["labels"]):
        draft.prompt, draft.basis = default_prompt(question).as_json(), basis_of(question)
    place = endpoint.configured()
    address, host = (place.digest, place.host) if place else ("", "")
    if not draft.pk or draft.address != address:  # a model's name means nothing elsewhere
        draft.address, draft.host, draft.base = address, host, "" if place else LOCAL_BASES[0]
    return draft


def changed(
    actor: User,
    draft: Draft,
    *,
    instructions: str | None = None,
    examples: Collection[str] | None = None,
    base: str | None = None,
    max_tokens: int | None = None,
) -> Draft:
    """A copy. `examples` are the ids of those to keep, and 0 for `max_tokens` means what the question needs."""
    question, prompt = draft.question, draft.parsed
    new = Draft(pk=draft.pk, question=question, **draft.as_fields())
    instructions = prompt.instructions if instructions is None else _checked(instructions)
    if unknown := set(examples or ()) - {each.key for each in prompt.examples}:
        raise Refused(f"The prompt has no example “{min(unknown)[:80]}”.")
    kept = [each for each in prompt.examples if examples is None or each.key in examples]
    is_rewritten = _plain(instructions) != _plain(prompt.instructions)
    if is_rewritten or len(kept) < len(prompt.examples):
        new.prompt = edited(prompt, question, instructions if is_rewritten else prompt.instructions, kept).as_json()
    if base and (base := base.strip()) != draft.base:
        if len(base) > 500 or not base.isprintable():
            raise Refused("A model’s name is one line of at most 500 characters.")
        new.base = base if draft.address else resolve_base(actor, base)
    if max_tokens is not None:
        new.max_tokens = max_tokens or None
    return new


def _plain(text: str) -> str:
    """A browser changes the ends of lines, which is no edit."""
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


def _checked(instructions: str) -> str:
    if len(text := _plain(instructions)) > MAX_INSTRUCTIONS:
        raise Refused(f"The instructions have {len(text):,} characters, and the limit is {MAX_INSTRUCTIONS:,}.")
    if "\0" in text:
        raise Refused("The instructions hold a null character. Save the file as UTF-8.")
    return text


def require_model(setup: Setup) -> None:
    if not setup.base:
        raise Refused(f"Name the model to ask at {setup.host}: on the Prompt page, or with --base.")


def of_each(actor: User, project: Project, **changes: Any) -> list[Draft]:
    """For the question in focus, or else for each that is asked, in their order."""
    project.require_question()
    keys = [project.focus.key] if project.focus else [question.key for question in project.asked_questions]
    found = [changed(actor, current(project.about(key).question), **changes) for key in keys]
    for draft in found:
        require_model(draft)
    return found
