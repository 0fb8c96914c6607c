"""Agreement with oneself: a person's blind answer on an item against their retests of it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from django.db.models import Count, Max

from apps.agreement.coverage import own_answer
from apps.agreement.measures.estimate import Estimate
from apps.agreement.snapshot import Snapshot
from apps.agreement.table import Reading, ReadingTable, fetch_by_key
from apps.annotation.models import Annotation, Retest
from apps.core.wording import counted
from apps.corpus.models import Item
from apps.formats.records import Answer
from apps.projects.models import Project
from apps.questions import answers

NONE_ANSWERED_TWICE = "Nobody has answered this question twice on one item."


class Retested(NamedTuple):
    item: int
    person: int
    answers: list[Answer]  # two or more, in the order given, each with the question's value alone


@dataclass(frozen=True)
class WithOneself:
    items: int  # an item counts once for each person who answered the question on it again
    annotators: int
    measures: dict[str, Estimate]  # those of the question, the headline first

    @property
    def basis(self) -> str:
        return (
            f"{counted(self.items, 'item')} read again by the same person, from {counted(self.annotators, 'annotator')}"
        )

    def as_json(self) -> dict[str, Any]:
        figures = {name: estimate.as_json() for name, estimate in self.measures.items()}
        return {"items": self.items, "annotators": self.annotators, **figures}


@dataclass(frozen=True)
class _RetestTable(ReadingTable):
    """Its "items" index `item_ids`, which repeats an item that two people retested. Its "annotators" are occasions."""

    item_ids: Sequence[int] = ()

    def item_texts(self) -> Iterator[list[str]]:
        ids = [self.item_ids[index] for index in self.items.tolist()]
        for chunk, (keys, texts) in fetch_by_key(Item.objects.all(), ids, "text"):
            found = dict(zip(keys, texts, strict=True))
            yield [found.get(item, "") for item in chunk]


def retests_version(project: Project) -> dict[str, int]:
    return Retest.objects.filter(project=project).aggregate(count=Count("pk"), last=Max("pk"))


def retested(project: Project) -> list[Retested]:
    """For the question in focus. A reading that has no answer to it is passed over, as between two people."""
    question, given = project.question, defaultdict[tuple[int, int], list[Answer]](list)
    retests = Retest.objects.filter(project=project, is_current=True)
    first = Annotation.objects.blind().filter(item__in=retests.values("item"))
    columns = ("item", "annotator", "answer")
    for item, person, answer in (*first.values_list(*columns), *retests.order_by("pk").values_list(*columns)):
        if own := own_answer(answers.current(answer, project), question):
            given[item, person].append(own)
    return [Retested(*reader, each) for reader, each in sorted(given.items()) if len(each) > 1]


def with_oneself(project: Project, snapshot: Snapshot | None = None) -> WithOneself | None:
    """For the question in focus. None if it is free text, or if the project has no retests."""
    if not project.question.kind.makes_disputes or not (version := retests_version(project))["count"]:
        return None
    of = snapshot or Snapshot(project)
    return of.cached(lambda: _measure(of), "with oneself", version)


def _measure(snapshot: Snapshot) -> WithOneself:
    scoring, found = snapshot.scoring, retested(snapshot.project)
    if not found:
        return WithOneself(0, 0, {scoring.headline: Estimate.undefined(NONE_ANSWERED_TWICE, 0)})
    readings = [
        Reading(index, str(occasion), answer)
        for index, each in enumerate(found)
        for occasion, answer in enumerate(each.answers)
    ]
    summary = scoring.measure(replace(_RetestTable.of(readings), item_ids=[each.item for each in found]))
    measures = {name: summary.measures[name] for name in scoring.titles}
    return WithOneself(len(found), len({each.person for each in found}), measures)
