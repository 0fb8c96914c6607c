"""A project's agreement, from the answers given before adjudication."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, groupby, product
from typing import Any, NamedTuple

from django.core.cache import cache
from django.db.models import Max

from apps.agreement.measures.choices import Summary, summarise
from apps.annotation.models import Annotation
from apps.corpus.answers import kind_of
from apps.corpus.answers.kind import Kind
from apps.formats.records import Answer
from apps.projects.models import Project

NOTHING = ""  # in the confusion matrix, the side that gave no label
MEASURE_TITLES = {
    "alpha": "Krippendorff’s alpha",
    "fleiss_kappa": "Fleiss’ kappa",
    "cohen_kappa": "Cohen’s kappa",
    "observed": "Observed agreement",
}


class Reading(NamedTuple):
    item: int
    annotator: str
    answer: Answer
    prelabel: Any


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


def _summary(project: Project, items: Sequence[list[Reading]]) -> Summary:
    readings = (reading for item in items for reading in item)
    if kind_of(project).key == "labels":
        return summarise(((r.item, r.annotator, frozenset(r.answer["labels"])) for r in readings), scale="masi")
    triples = ((r.item, r.annotator, r.answer["label"]) for r in readings)
    return summarise(triples, scale=project.scale, order=project.label_names)


def _cached(name: str, project: Project, compute: Any) -> Any:
    # Annotations are only ever added, so the newest one dates them all.
    newest = Annotation.objects.filter(project=project).aggregate(newest=Max("pk"))["newest"]
    return cache.get_or_set(f"{name}/{project.pk}/{project.seed}/{newest}", compute)


def overall(project: Project) -> Summary:
    return _cached("overall", project, lambda: _summary(project, list(_by_item(project))))


def report(project: Project) -> Report:
    def compute() -> Report:
        items, kind = list(_by_item(project)), kind_of(project)
        everything = _summary(project, items)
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
    return {
        "items": summary.items,
        "annotators": summary.annotators,
        **{name: estimate.as_json() for name, estimate in summary.measures.items()},
        "pairs": [
            {"annotators": [pair.first, pair.second], "items": pair.shared, "cohen_kappa": pair.kappa.as_json()}
            for pair in summary.pairs
        ],
    }
