"""From a project's rows to observations, with an account of every item that is left out."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from apps.analysis import queries
from apps.analysis.columns import MISSING, MOST_GROUPS, Column, Grouping
from apps.analysis.question import Analysis, Question
from apps.analysis.statistics.observations import Observations
from apps.projects.models import Project
from apps.taggers.queries import trained_labels

MOST_CONTROL_VALUES = 200


@dataclass
class Sample:
    data: Observations
    names: list[str]  # of the groups
    reference: int  # the group that the others are set against
    control: Grouping | None
    control_numbers: np.ndarray | None  # where the control is continuous
    sources: Counter[tuple[str, str]]
    left_out: Counter[str]
    notes: list[str] = field(default_factory=list)
    obstacle: str = ""  # why nothing can be compared


class _Sieve:
    def __init__(self, rows: queries.Rows) -> None:
        self.kept, self.left_out = np.ones(len(rows.outcomes), bool), rows.left_out
        self.notes: list[str] = []

    def keep(self, wanted: np.ndarray, otherwise: str) -> None:
        self.left_out[otherwise] += int((self.kept & ~wanted).sum())
        self.kept &= wanted

    def filled(self, column: Column) -> Column:
        self.keep(column.is_filled, f"with nothing in “{column.name}”")
        return column

    def numbers(self, column: Column) -> np.ndarray:
        self.filled(column)
        reason = f"with no number in “{column.name}”, such as “{column.first_non_number[:40]}”"
        self.keep(np.isfinite(column.numbers), reason)
        return column.numbers

    def grouping(self, column: Column) -> Grouping:
        if self.filled(column).is_continuous:
            self.numbers(column)
            self.notes.append(f"“{column.name}” holds many numbers, so its groups are cut at its quartiles.")
        return column.grouping()


def draw(project: Project, question: Question) -> Sample:
    rows = (queries.mistaken if question.analysis == Analysis.ERRORS else queries.labelled)(project, question)
    sieve, columns = _Sieve(rows), {name: Column(name, cells) for name, cells in rows.cells.items()}
    is_rate = question.analysis != Analysis.NUMBER
    if is_rate:
        has = rows.outcomes if question.analysis == Analysis.ERRORS else [question.label in o for o in rows.outcomes]
        values, grouping = np.array(has, float), sieve.grouping(columns[question.column])
    else:
        values, grouping = sieve.numbers(columns[question.column]), _by_label(project, question.label, rows.outcomes)
    control = sieve.grouping(columns[question.control]) if question.control else None
    clusters = sieve.filled(columns[question.cluster]).codes if question.cluster else None

    sizes = np.bincount(grouping.codes[sieve.kept], minlength=len(grouping.names))
    shown = np.sort(np.argsort(-sizes, kind="stable")[:MOST_GROUPS])
    obstacle = ""
    if len(sizes) > MOST_GROUPS and is_rate and sizes.max() == 1:
        obstacle = f"Every item has a value of its own in “{question.column}”, so it makes no groups. Choose another."
        sieve.kept[:] = False
    elif (count := np.count_nonzero(sizes)) > MOST_GROUPS:
        sieve.keep(np.isin(grouping.codes, shown), f"outside the {MOST_GROUPS} largest of {count:,} groups")
    places = np.full(len(sizes) + 1, MISSING)
    places[shown] = np.arange(len(shown))
    kept = sieve.kept
    is_linear = control is not None and columns[question.control].is_continuous
    if is_linear:
        sieve.notes.append(f"In the regression, “{question.control}” enters as a straight line.")
    data = Observations(values, places[grouping.codes], clusters, is_rate).where(kept)
    return Sample(
        data=data,
        names=[grouping.names[group] for group in shown],
        reference=_reference(data),
        control=Grouping(control.names, control.codes[kept]) if control else None,
        control_numbers=columns[question.control].numbers[kept] if is_linear else None,
        sources=Counter(source for source, is_kept in zip(rows.sources, kept.tolist(), strict=True) if is_kept),
        left_out=+sieve.left_out,
        notes=sieve.notes,
        obstacle=obstacle,
    )


def _reference(data: Observations) -> int:
    """Of more than two groups, the largest. Of two, what reads best: address minus reference, 2024 minus 2020."""
    testable = data.where(data.testable())
    if len(testable.present) > 2:
        return int(np.bincount(testable.groups).argmax())
    return (testable.present or [0])[0 if data.is_rate else -1]


def _by_label(project: Project, label: str, outcomes: list[frozenset[str]]) -> Grouping:
    names = trained_labels(project.question)
    if not label:
        places = {frozenset([name]): place for place, name in enumerate(names)}
        return Grouping(names, np.array([places[labels] for labels in outcomes], int))
    others = [name for name in names if name != label]
    rest = others[0] if len(others) == 1 and project.question.kind.is_single else f"without {label}"
    return Grouping([label, rest], np.array([label not in labels for labels in outcomes], int))
