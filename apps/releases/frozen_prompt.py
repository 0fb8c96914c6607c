"""A language model's prompt as it may be published. It holds guidelines and items, so it is cleaned as they are."""

import json
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from apps.core.wording import counted, joined
from apps.corpus.models import Item
from apps.corpus.withholding import mask_quotations, withheld_texts
from apps.prompts.models import FrozenPrompt
from apps.prompts.prompt import Prompt
from apps.releases.guidelines import without_notes
from apps.releases.names import NAME, Usernames
from apps.releases.options import ReleaseOptions
from apps.taggers.models import Version


@dataclass(frozen=True)
class PublishedPrompt:
    frozen: FrozenPrompt
    path: str  # empty if it is not included
    content: str
    note: str  # for the model card


def publishable(version: Version, options: ReleaseOptions, released: Collection[str]) -> PublishedPrompt | None:
    """None for a tagger that has no prompt. `released` are the ids of the release's items."""
    if not (frozen := FrozenPrompt.objects.filter(version=version).first()):
        return None
    if _shows_what_is_withheld(version, frozen.parsed, options, released):
        return PublishedPrompt(frozen, "", "", "The prompt is not included, since it quotes text that is not released.")
    prompt, changes = _cleaned(version, frozen.parsed, options)
    path = f"models/{version.tagger}-v{version.number}.prompt.json"
    how = f", with {joined(changes)}, so its digest is not that of the file" if changes else ", as it was frozen"
    content = json.dumps(prompt.as_json(), ensure_ascii=False, indent=2) + "\n"
    note = f"The prompt is in {path}{how}. Doubleread adds fixed wording on the reply’s format."
    return PublishedPrompt(frozen, path, content, note)


def _shows_what_is_withheld(
    version: Version, prompt: Prompt, options: ReleaseOptions, released: Collection[str]
) -> bool:
    question, examples = version.question, prompt.examples
    if examples and not question.kind.makes_disputes and question.key not in options.free_text:
        return True
    items = Item.objects.filter(project=version.project, key__in=[each.key for each in examples])
    texts = dict(items.values_list("key", "text"))
    if any(each.key not in released or texts.get(each.key) != each.text for each in examples):
        return True
    posts = set(withheld_texts(version.project))
    wording = [prompt.instructions, prompt.question, *(label.description for label in prompt.labels)]
    is_quoted = mask_quotations("\n\n".join([*wording, *texts.values()]), posts)[1]
    return bool(is_quoted) or not posts.isdisjoint(texts.values())


def _cleaned(version: Version, prompt: Prompt, options: ReleaseOptions) -> tuple[Prompt, list[str]]:
    """And what was changed, in words."""
    usernames, names = Usernames(version.project), list[int]()

    def masked(text: str) -> str:
        text, count = usernames.mask(text)
        names.append(count)
        return text

    instructions, notes = without_notes(prompt.instructions)
    answer: Callable[[str], str] = (lambda value: value) if version.question.kind.makes_disputes else masked
    examples = tuple(
        replace(
            each,
            answer={key: answer(value) for key, value in each.answer.items()},
            meta={key: value for key, value in each.meta.items() if key in options.columns},
        )
        for each in prompt.examples
    )
    cells = sum(len(each.meta) for each in prompt.examples) - sum(len(each.meta) for each in examples)
    labels = tuple(replace(label, description=masked(label.description)) for label in prompt.labels)
    cleaned = replace(prompt, instructions=masked(instructions), labels=labels, examples=examples)
    changes = (
        (sum(names), "user name", f"replaced by {NAME}"),
        (notes, "note", "on adjudicated examples removed"),
        (cells, "metadata value", "of its examples removed"),
    )
    return cleaned, [f"{counted(count, noun)} {how}" for count, noun, how in changes if count]
