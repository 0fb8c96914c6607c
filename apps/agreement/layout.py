"""Figures laid out for a page. The two shaded tables are lower triangles, since a pair has no first and second."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from apps.agreement.by_trait import RaterGroup
from apps.agreement.confusion import NOTHING
from apps.agreement.measures.estimate import Estimate
from apps.agreement.measures.pair_list import Pair
from apps.agreement.measures.scoring import Scoring
from apps.agreement.questions import QuestionRow
from apps.core.plots import Plot, Point
from apps.questions.models import Question

Grid = list[tuple[str, list[dict[str, Any]]]]

_SHADES = 4
_LARGEST_MATRIX = 12
# Fixed steps, so that a shade means the same in every project.
_STEPS = (0.2, 0.4, 0.6, 0.8)


def tiles(scoring: Scoring, figures: dict[str, Estimate]) -> list[dict[str, Any]]:
    return [{"name": name, "title": scoring.title(name), "overall": each} for name, each in figures.items()]


def point(name: str, n: int, estimate: Estimate) -> Point:
    return Point(name, n, estimate.value, estimate.ci, estimate.reason or "")


def plot(title: str, measure: str, named: Sequence[tuple[str, Estimate]]) -> Plot:
    return Plot(title, [point(name, each.n, each) for name, each in named], measure, include=(0, 1))


def questions_plot(rows: Sequence[QuestionRow]) -> Plot:
    compared = [row for row in rows if row.question.kind.makes_disputes]
    titles = list(dict.fromkeys(row.title for row in compared))
    named = [
        (f"{row.question.key} ({row.title})" if titles[1:] else row.question.key, row.estimate) for row in compared
    ]
    return plot("Agreement on each question", titles[0] if len(titles) == 1 else "Agreement", named)


def trait_plots(trait: str, groups: Sequence[RaterGroup], measure: str, title: str) -> dict[str, Plot]:
    by = f"by the raters’ {trait}"
    plots = {"agreement": plot(f"{title} {by}", title, [(each.name, each.measures[measure]) for each in groups])}
    if means := [point(each.name, each.readings, each.mean) for each in groups if each.mean]:
        plots["mean"] = Plot(f"Mean rating {by}", means, "Mean rating")
    shares = [
        replace(point(f"{label}: {each.name}", each.readings, each.shares[label]), hue=hue)
        for label in groups[0].shares
        for hue, each in enumerate(groups)
    ]
    if shares:
        plots["shares"] = Plot(f"Each label’s share {by}", shares, "Share of readings", is_share=True, include=[0])
    return plots


def whisker(estimate: Estimate) -> list[str]:
    """The low end, the value and the high end, as positions on a line from 0 to 1. Worse than chance is drawn at 0."""
    if estimate.value is None or not estimate.ci:
        return []
    return [f"{max(0.0, each):.1%}" for each in (estimate.ci[0], estimate.value, estimate.ci[1])]


def differences(confusion: Counter[frozenset[str]]) -> list[tuple[str, str, int]]:
    """The cells off the diagonal, the largest first. A side that gave nothing comes second."""
    cells = [(min(cell), max(cell), n) for cell, n in confusion.items() if len(cell) == 2]
    return sorted(((a or b, a and b, n) for a, b, n in cells), key=lambda each: (-each[2], each))


def confusion_matrix(question: Question, confusion: Counter[frozenset[str]]) -> Grid:
    """Empty where too many labels are in use for anyone to read it."""
    used = {label for cell in confusion for label in cell}
    if len(used) > _LARGEST_MATRIX:
        return []
    labels = [label for label in [*question.label_names, NOTHING] if label in used]
    most = {size: max((n for cell, n in confusion.items() if len(cell) == size), default=1) for size in (1, 2)}

    def cell(row: str, column: str) -> dict[str, Any]:
        both = frozenset([row, column])
        shade = -(-_SHADES * confusion[both] // most[len(both)])
        return {"column": column, "count": confusion[both], "shade": shade, "agrees": row == column}

    return [(row, [cell(row, column) for column in labels[: n + 1]]) for n, row in enumerate(labels)]


def heat_map(pairs: Sequence[Pair], measure: str) -> tuple[list[str], Grid]:
    """The columns' names, and the rows."""
    names = sorted({name for pair in pairs for name in (pair.first, pair.second)})
    found = {(pair.first, pair.second): pair.measures[measure] for pair in pairs}

    def cell(row: str, column: str) -> dict[str, Any]:
        estimate = found.get((column, row))
        value = estimate.value if estimate else None
        return {"column": column, "estimate": estimate, "shade": 0 if value is None else bisect_right(_STEPS, value)}

    return names[:-1], [(row, [cell(row, column) for column in names[:n]]) for n, row in enumerate(names) if n]
