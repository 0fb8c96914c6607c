"""The items that an analysis compares, with a count of those that are left out for each reason."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from apps.analysis import queries
from apps.analysis.columns import MISSING, MOST_GROUPS, Column, Grouping
from apps.analysis.spec import Analysis, AnalysisSpec
from apps.analysis.statistics.observations import Observations
from apps.projects.models import Project
from apps.questions.models import Question
from apps.taggers.queries import trained_labels

MOST_CONTROL_VALUES = 200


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


class _ItemFilter:
    """Reads columns, and leaves out each item whose cell cannot be used."""

    def __init__(self, rows: queries.Rows) -> None:
        self.kept, self.left_out = np.ones(len(rows.outcomes), bool), rows.left_out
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
    rows = (queries.error_rows if spec.analysis == Analysis.ERRORS else queries.label_rows)(project, spec)
    items, columns = _ItemFilter(rows), {name: Column(name, cells) for name, cells in rows.cells.items()}
    is_rate = spec.analysis != Analysis.NUMBER
    if is_rate:
        has = rows.outcomes if spec.analysis == Analysis.ERRORS else [spec.label in o for o in rows.outcomes]
        values, grouping = np.array(has, float), items.grouping(columns[spec.column])
    else:
        values, grouping = items.numbers(columns[spec.column]), _by_label(project.question, spec.label, rows.outcomes)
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
    data = Observations(values, new_code[grouping.codes], clusters, is_rate).where(kept)
    return Sample(
        data=data,
        names=[grouping.names[group] for group in shown],
        reference=_reference(data),
        control=Grouping(control.names, control.codes[kept]) if control else None,
        control_numbers=columns[spec.control].numbers[kept] if is_linear else None,
        sources=Counter(source for source, is_kept in zip(rows.sources, kept.tolist(), strict=True) if is_kept),
        left_out=+items.left_out,
        notes=items.notes,
        obstacle=obstacle,
    )


def _reference(data: Observations) -> int:
    """The largest of three or more groups. Of two, the first for a rate (2024 minus 2020), and for a number the last
    (with the label minus without it).
    """
    testable = data.where(data.testable())
    if len(testable.present) > 2:
        return int(np.bincount(testable.groups).argmax())
    return (testable.present or [0])[0 if data.is_rate else -1]


def _by_label(question: Question, label: str, outcomes: list[frozenset[str]]) -> Grouping:
    names = trained_labels(question)
    if not label:
        code_of = {frozenset([name]): place for place, name in enumerate(names)}
        return Grouping(names, np.array([code_of[labels] for labels in outcomes], int))
    others = [name for name in names if name != label]
    rest = others[0] if len(others) == 1 and question.kind.is_single else f"without {label}"
    return Grouping([label, rest], np.array([label not in labels for labels in outcomes], int))
