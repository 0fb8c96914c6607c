"""A prompt as a person reads it."""

from dataclasses import dataclass

from apps.annotation.services.blindness import record_seen
from apps.core.wording import joined
from apps.corpus.models import Item
from apps.people.models import User
from apps.projects.exposure_limits import within_limit
from apps.projects.models import Project
from apps.prompts import ledger, selection
from apps.prompts.models import Setup
from apps.questions.models import Question
from apps.splits.queries import by_keys

_KEYS_NAMED = 8


@dataclass(frozen=True)
class Shown:
    item: Item | None  # None where there is none to ask about
    messages: list[dict[str, str]]  # as they are sent for it; none once the reader's daily limit is reached


def show(*, actor: User, setup: Setup, question: Question) -> Shown:
    project = question.project
    if not (item := selection.first(question, setup)):
        return Shown(None, [])
    examples = list(by_keys(Item.objects.filter(project=project), [each.key for each in setup.parsed.examples]))
    ids = [each.pk for each in (*examples, item)]
    if len(within_limit(actor, project, ids)) < len(ids):
        return Shown(item, [])
    record_seen(actor=actor, project=project, items=examples, discussed=True)
    return Shown(item, ledger.request_of(setup, question, item)[0].messages)


def metadata_sentence(setup: Setup, project: Project) -> str:
    """Which of the items' metadata the model is sent. A question may make no sense without some of it."""

    def named(keys: list[str]) -> str:
        more = [f"{len(keys) - _KEYS_NAMED:,} more"] if len(keys) > _KEYS_NAMED else []
        return joined([*(f"“{key}”" for key in keys[:_KEYS_NAMED]), *more])

    sent = list(setup.parsed.shown_meta)
    unsent = [key for key in project.meta_keys if key not in sent]
    if not sent:
        return f"The model sees each item’s text, and none of its metadata: {named(unsent)}." if unsent else ""
    return f"The model sees {named(sent)} with each item’s text{f', and not {named(unsent)}' if unsent else ''}."
