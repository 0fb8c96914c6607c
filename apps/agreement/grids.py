"""The two shaded tables. Each is a lower triangle, since a pair has no first and second."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from typing import Any

from apps.agreement.confusion import NOTHING
from apps.agreement.measures.summary import Pair
from apps.projects.models import Project

Grid = list[tuple[str, list[dict[str, Any]]]]

_SHADES = 4
# Fixed steps, so that a shade means the same in every project.
_STEPS = (0.2, 0.4, 0.6, 0.8)


def confusion_matrix(project: Project, confusion: Counter[frozenset[str]]) -> Grid:
    used = {label for cell in confusion for label in cell}
    labels = [label for label in [*project.label_names, NOTHING] if label in used]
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
