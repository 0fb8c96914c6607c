"""A prompt as a person reads it."""

from dataclasses import dataclass

from apps.annotation.services.blindness import record_seen
from apps.corpus.models import Item
from apps.people.models import User
from apps.projects.exposure_limits import within_limit
from apps.prompts import ledger, selection
from apps.prompts.models import Setup
from apps.questions.models import Question
from apps.splits.queries import by_keys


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
