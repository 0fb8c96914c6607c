"""A project's agreement, from the answers given before adjudication."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, groupby, product
from typing import Any

from django.core.cache import cache
from django.db.models import Max

from apps.agreement.kinds import Items, Reading, scoring_of
from apps.agreement.measures.estimate import Estimate
from apps.agreement.measures.summary import Summary
from apps.annotation.models import Annotation
from apps.corpus.answers import kind_of
from apps.corpus.answers.kind import Kind
from apps.projects.models import Project

NOTHING = ""  # in the confusion matrix, the side that gave no label


@dataclass(frozen=True)
class Report:
    overall: Summary
    assisted: Summary  # items on which someone was shown a pre-label
    unassisted: Summary
    confusion: Counter[frozenset[str]]


def _by_item(project: Project, after: int = 0) -> Iterator[list[Reading]]:
    rows = Annotation.objects.counted().filter(project=project, item__gt=after).order_by("item")
    readings = map(Reading._make, rows.values_list("item", "annotator__username", "answer", "prelabel").iterator())
    return (list(group) for _, group in groupby(readings, key=lambda reading: reading.item))


def _summary(project: Project, items: Items) -> Summary:
    return scoring_of(project).summarise(project, items)


def _cached(name: str, project: Project, compute: Any) -> Any:
    # Annotations are only ever added, so the newest one dates them all.
    newest = Annotation.objects.filter(project=project).aggregate(newest=Max("pk"))["newest"]
    return cache.get_or_set(f"{name}/{project.pk}/{project.seed}/{newest}", compute)


def overall(project: Project) -> Summary:
    return _cached("overall", project, lambda: _summary(project, list(_by_item(project))))


def report(project: Project) -> Report:
    def compute() -> Report:
        items, kind = list(_by_item(project)), kind_of(project)
        everything = overall(project)
        assisted = [item for item in items if any(reading.prelabel for reading in item)]
        unassisted = [item for item in items if not any(reading.prelabel for reading in item)]
        return Report(
            overall=everything,
            assisted=_summary(project, assisted),
            unassisted=_summary(project, unassisted) if assisted else everything,
            confusion=Counter(cell for item in items for cell in _cells(kind, item)),
        )

    return _cached("report", project, compute)


def _cells(kind: Kind, readings: Sequence[Reading]) -> Iterator[frozenset[str]]:
    """For each pair of readings: the labels that both gave, then what one gave against what the other gave instead."""
    for first, second in combinations([kind.units(reading.answer) for reading in readings], 2):
        if not first and not second:
            yield frozenset([NOTHING])
        yield from (frozenset([label]) for label, _ in first & second)
        differences: dict[Hashable, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for side, units in enumerate((first - second, second - first)):
            for label, place in units:
                differences[place][side].append(label)
        for ours, theirs in differences.values():
            yield from map(frozenset, product(ours or [NOTHING], theirs or [NOTHING]))


def items_in_cell(project: Project, cell: frozenset[str], after: int = 0) -> Iterator[int]:
    kind = kind_of(project)
    return (readings[0].item for readings in _by_item(project, after) if cell in _cells(kind, readings))


def as_json(summary: Summary) -> dict[str, Any]:
    def figures(measures: dict[str, Estimate]) -> dict[str, Any]:
        return {name: estimate.as_json() for name, estimate in measures.items()}

    labels = [{"label": each.label, "uses": each.uses, **figures(each.measures)} for each in summary.labels]
    return {
        "items": summary.items,
        "annotators": summary.annotators,
        **figures(summary.measures),
        **({"labels": labels} if labels else {}),
        "pairs": [
            {"annotators": [pair.first, pair.second], "items": pair.shared, **figures(pair.measures)}
            for pair in summary.pairs
        ],
    }
