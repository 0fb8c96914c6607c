"""A trial's answers beside people's."""

from collections import defaultdict
from dataclasses import dataclass

from apps.annotation.models import Annotation
from apps.annotation.services.blindness import record_predictions_seen, record_seen
from apps.corpus.models import Final, Item
from apps.formats.records import Answer
from apps.people.models import User
from apps.projects.exposure_limits import within_limit
from apps.prompts import ledger, selection
from apps.prompts.models import Reply, Trial
from apps.prompts.replies import Abstained, Reading
from apps.questions import answers
from apps.questions.models import Question


@dataclass(frozen=True)
class Row:
    item: Item
    reading: Reading | None
    abstention: str  # why, if the reply held no valid answer
    people: list[Answer]  # the final, or else each reader's answer
    is_final: bool
    agrees: bool | None  # with the final; None if either is missing, or such answers are not compared

    @property
    def has_reply(self) -> bool:
        return bool(self.reading or self.abstention)


def rows_of(trial: Trial, question: Question) -> list[Row]:
    project, key, kind = question.project, question.key, question.kind
    items = list(selection.load(question, trial.items))
    digests = [ledger.request_of(trial, question, item)[1] for item in items]
    replies = {each.digest: each for each in Reply.objects.filter(project=project, digest__in=digests, awaited_at=None)}
    finals = dict(Final.objects.filter(item__in=items).values_list("item", "answer"))
    read = defaultdict[int, list[Answer]](list)
    for pk, answer in Annotation.objects.counted().filter(item__in=items).order_by("pk").values_list("item", "answer"):
        read[pk].append(answer)
    rows = []
    for item, digest in zip(items, digests, strict=True):
        said = ledger.read(replies[digest], trial, question, item) if digest in replies else None
        reading = said if isinstance(said, Reading) else None
        given = [finals[item.pk]] if item.pk in finals else read[item.pk]
        people = [answers.current({key: each[key]}, project) for each in given if key in each]
        is_final = item.pk in finals and bool(people)
        agrees = kind.agree(reading.answer, people[0]) if reading and is_final and kind.makes_disputes else None
        rows.append(Row(item, reading, said.reason if isinstance(said, Abstained) else "", people, is_final, agrees))
    return rows


def show(*, actor: User, rows: list[Row], question: Question) -> list[Row]:
    """Those that the person may see today. Whoever has seen a model's answer is no longer served that item."""
    allowed = within_limit(actor, question.project, [row.item.pk for row in rows])
    shown = [row for row in rows if row.item.pk in allowed]
    record_seen(actor=actor, project=question.project, items=[row.item for row in shown], discussed=True)
    record_predictions_seen(actor=actor, project=question.project, items=[row.item for row in shown])
    return shown
