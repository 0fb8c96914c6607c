"""The items that an analysis compares, with a count of those that are left out for each reason."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from apps.analysis import queries
from apps.analysis.columns import MISSING, MOST_GROUPS, Column, Grouping
from apps.analysis.spec import Analysis, AnalysisSpec
from apps.analysis.statistics.observations import Observations
from apps.projects.models import Project
from apps.questions.models import Question
from apps.taggers.queries import trained_labels

_MOST_CONTROL_VALUES = 200
_MOST_ROWS_IN_A_SPLIT = 4 * MOST_GROUPS


@dataclass
class Sample:
    data: Observations
    names: list[str]  # of the groups
    reference: int  # the group that the others are compared with
    control: Grouping | None
    control_numbers: np.ndarray | None  # where the control is continuous
    sources: Counter[tuple[str, str]]  # how many items have each of `Rows.sources`
    left_out: Counter[str]  # by reason
    notes: list[str]
    obstacle: str  # why nothing can be compared, if that is so


@dataclass
class Layout:
    """What the metadata says of the items. But for `kept`, each array has only the items that are kept."""

    kept: np.ndarray
    groups: np.ndarray
    names: list[str]
    numbers: np.ndarray | None  # where they are the outcome
    control: Grouping | None
    control_numbers: np.ndarray | None
    clusters: np.ndarray | None
    left_out: Counter[str]
    notes: list[str]
    obstacle: str


class _ItemFilter:
    """Reads columns, and leaves out each item whose cell cannot be used."""

    def __init__(self, count: int, left_out: Counter[str]) -> None:
        self.kept, self.left_out = np.ones(count, bool), left_out
        self.notes: list[str] = []

    def keep(self, wanted: np.ndarray, reason: str) -> None:
        self.left_out[reason] += int((self.kept & ~wanted).sum())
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


def load_sample(project: Project, spec: AnalysisSpec) -> Sample:
    """From finals, or for errors from finals and predictions."""
    rows = (queries.error_rows if spec.analysis == Analysis.ERRORS else queries.label_rows)(project, spec)
    by_label = _by_label(project.question, spec.label, rows.outcomes) if spec.analysis == Analysis.NUMBER else None
    layout = lay_out(spec, rows.cells, rows.left_out, by_label)
    values = layout.numbers
    if values is None:
        has = rows.outcomes if spec.analysis == Analysis.ERRORS else [spec.label in o for o in rows.outcomes]
        values = np.array(has, float)[layout.kept]
    data = Observations(values, layout.groups, layout.clusters, is_rate=layout.numbers is None)
    return Sample(
        data=data,
        names=layout.names,
        reference=_reference(data),
        control=layout.control,
        control_numbers=layout.control_numbers,
        sources=Counter(compress(rows.sources, layout.kept.tolist())),
        left_out=+layout.left_out,
        notes=layout.notes,
        obstacle=layout.obstacle,
    )


def lay_out(
    spec: AnalysisSpec, cells: dict[str, list[Any]], left_out: Counter[str], by_label: Grouping | None = None
) -> Layout:
    """A number's groups are `by_label`, or where the labels are not known for certain, one group of everything."""
    items = _ItemFilter(len(cells[spec.column]), left_out)
    columns = {name: Column(name, each) for name, each in cells.items()}
    is_rate = spec.analysis != Analysis.NUMBER
    if is_rate:
        numbers, grouping = None, items.grouping(columns[spec.column])
    else:
        numbers = items.numbers(columns[spec.column])
        grouping = by_label or Grouping([""], np.zeros(len(numbers), int))
    control = items.grouping(columns[spec.control]) if spec.control else None
    clusters = items.filled(columns[spec.cluster]).codes if spec.cluster else None

    sizes = np.bincount(grouping.codes[items.kept], minlength=len(grouping.names))
    shown = np.sort(np.argsort(-sizes, kind="stable")[:MOST_GROUPS])
    obstacle = ""
    if len(sizes) > MOST_GROUPS and is_rate and sizes.max() == 1:
        obstacle = f"Every item has a value of its own in “{spec.column}”, so it makes no groups. Choose another."
        items.kept[:] = False
    elif (count := np.count_nonzero(sizes)) > MOST_GROUPS:
        items.keep(np.isin(grouping.codes, shown), f"outside the {MOST_GROUPS} largest of {count:,} groups")
    new_code = np.full(len(sizes) + 1, MISSING)
    new_code[shown] = np.arange(len(shown))
    kept = items.kept
    is_linear = control is not None and columns[spec.control].is_continuous
    if is_linear:
        items.notes.append(f"In the regression, “{spec.control}” enters as a straight line.")
    return Layout(
        kept=kept,
        groups=new_code[grouping.codes[kept]],
        names=[grouping.names[group] for group in shown],
        numbers=None if numbers is None else numbers[kept],
        control=Grouping(control.names, control.codes[kept]) if control else None,
        control_numbers=columns[spec.control].numbers[kept] if is_linear else None,
        clusters=None if clusters is None else clusters[kept],
        left_out=items.left_out,
        notes=items.notes,
        obstacle=obstacle,
    )


def why_no_control(codes: np.ndarray) -> str:
    if (count := len(np.unique(codes))) <= _MOST_CONTROL_VALUES:
        return ""
    return f"It has {count:,} values, and a control can have {_MOST_CONTROL_VALUES}. It may suit as the cluster."


def largest_strata(control: Grouping, groups: int) -> tuple[list[int], int]:
    """The control's values that a split has room for, and how many it has in all."""
    sizes = np.bincount(control.codes)
    count = int(np.count_nonzero(sizes))
    largest = np.argsort(-sizes, kind="stable")[: min(count, MOST_GROUPS, _MOST_ROWS_IN_A_SPLIT // groups)]
    return sorted(largest.tolist()), count


def _reference(data: Observations) -> int:
    """The largest of three or more groups. Of two, the first for a rate (2024 minus 2020), and for a number the last
    (with the label minus without it).
    """
    testable = data.where(data.testable())
    if len(testable.present) > 2:
        return int(np.bincount(testable.groups).argmax())
    return (testable.present or [0])[0 if data.is_rate else -1]


def label_groups(question: Question, label: str) -> dict[str, Callable[[frozenset[str]], bool]]:
    """By name, whether an item with these labels is in the group: `label` and the rest, or else each label."""
    names = trained_labels(question)
    if not label:
        return {name: frozenset([name]).issubset for name in names}
    others = [name for name in names if name != label]
    rest = others[0] if len(others) == 1 and question.kind.is_single else f"without {label}"
    return {label: frozenset([label]).issubset, rest: frozenset([label]).isdisjoint}


def _by_label(question: Question, label: str, outcomes: list[frozenset[str]]) -> Grouping:
    tests = label_groups(question, label)
    code_of = {labels: [belongs(labels) for belongs in tests.values()].index(True) for labels in set(outcomes)}
    return Grouping(list(tests), np.array([code_of[labels] for labels in outcomes], int))
