"""The merges of labels that were not undone, and the readings as they were before each."""

import copy
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Exists, OuterRef, Q

from apps.agreement.measures.summary import Summary
from apps.agreement.scoring import summarise
from apps.agreement.table import Reading
from apps.annotation.models import Annotation, Purpose
from apps.exchange.id_ranges import overlaps, union
from apps.exchange.models import ImportedChunk
from apps.formats.records import Answer
from apps.labels.models import Original, Relabelling
from apps.projects.models import Project
from apps.questions.models import Label


def in_force_at(project: Project, moment: datetime) -> list[tuple[str, str]]:
    """Each merged label, and the one that it went into."""
    made = Relabelling.objects.filter(project=project, kind="merge", at__lt=moment)
    return list(made.exclude(undone_by__at__lt=moment).order_by("pk").values_list("old", "new"))


@dataclass(frozen=True)
class Merge:
    label: str  # both under their latest names
    into: str
    at: datetime
    before: Summary  # of the readings that there were then


class Merges:
    """Of the question in focus, or the only one."""

    def __init__(self, project: Project) -> None:
        self._project = project
        in_force = Relabelling.objects.filter(project=project, kind="merge", undone_by__isnull=True)
        self._names = {label.pk: label.name for label in project.question.label_list}
        self._merges = list(in_force.filter(question=project.question).order_by("pk"))
        self._names |= {merge.before["label"]["id"]: merge.old for merge in self._merges}

    def _name(self, merge: Any, then: str) -> str:
        return self._names.get(merge.before["names"][then], then)

    def originals(self, since: int = 0, items: Sequence[int] | None = None) -> dict[int, Answer]:
        """By annotation, the answers that the merges from this one on have changed, as they were before."""
        found: dict[int, Answer] = {}
        kind = self._project.question.kind
        for merge in reversed(self._merges[since:]):
            names = {then: self._name(merge, then) for then in merge.before["names"]}
            rows = Original.objects.filter(merge=merge, place="annotation.answer")
            rows = rows if items is None else rows.filter(item__in=items)
            found |= {
                row: kind.renamed(answer, names)
                for row, answer in rows.values_list("row", "value").iterator()
                if kind.key in answer
            }
        return found

    def measured(self) -> list[Merge]:
        return [
            Merge(merge.old, self._name(merge, merge.new), merge.at, self._agreement_before(place))
            for place, merge in enumerate(self._merges)
        ]

    def _agreement_before(self, place: int) -> Summary:
        question, labels = copy.copy(self._project.question), list(self._project.question.label_list)
        for merge in reversed(self._merges[place:]):
            label = Label(**merge.before["label"])
            labels.insert(sum(each.position < label.position for each in labels), label)
        question.label_list = labels
        originals, items = self.originals(since=place), defaultdict[int, list[Reading]](list)
        for (item, person), (row, answer) in self._readings_at(self._merges[place].at).items():
            # The other values stay as they are today, like the conditions that they must meet.
            then = {question.key: originals[row][question.key]} if row in originals else {}
            items[item].append(Reading(item, str(person), answer | then))
        return summarise(question, list(items.values()))

    def _readings_at(self, moment: datetime) -> dict[tuple[int, int], tuple[int, Answer]]:
        """Each person's last blind answer by then, with its row's id."""
        blind = Annotation.objects.filter(
            item=OuterRef("item"), annotator=OuterRef("annotator"), revision__gte=OuterRef("revision"), is_blind=True
        )
        rows = Annotation.objects.filter(
            Q(at__lte=moment) | Q(at=None), Exists(blind), project=self._project, purpose=Purpose.READING, is_late=False
        )
        # An imported answer has its file's time or none, so later imports are told by their row ids.
        later = list(ImportedChunk.objects.filter(project=self._project, at__gt=moment).only("marks", "new_items"))
        if later:
            rows = rows.filter(pk__lte=min(chunk.marks["annotation"][0] for chunk in later))
        newer = union(each for chunk in later for each in chunk.new_items)
        found = rows.order_by("pk").values_list("pk", "item", "annotator", "answer").iterator()
        return {(item, by): (row, answer) for row, item, by, answer in found if not overlaps(newer, item, item)}
