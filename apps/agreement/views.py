from collections import Counter
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from apps.agreement import report as reports
from apps.agreement.report import MEASURE_TITLES, NOTHING
from apps.projects.access import Request, project_view
from apps.projects.models import Project, Role

_PAIRS_SHOWN = 50
_SHADES = 4


@project_view(Role.MANAGER, Role.ADJUDICATOR)
def agreement(request: Request, project: Project) -> HttpResponse:
    report = reports.report(project)
    measures = [
        {
            "name": name,
            "title": title,
            "overall": report.overall.measures[name],
            "assisted": report.assisted.measures[name],
            "unassisted": report.unassisted.measures[name],
        }
        for name, title in MEASURE_TITLES.items()
        if name in report.overall.measures
    ]
    context = {
        "report": report,
        "measures": measures,
        "pairs": report.overall.pairs[:_PAIRS_SHOWN],
        "matrix": _matrix(project, report.confusion),
    }
    return render(request, "agreement/report.html", context)


@project_view(Role.MANAGER, Role.ADJUDICATOR)
def headline(request: Request, project: Project) -> HttpResponse:
    """Fetched after the overview has loaded, since it reads every annotation."""
    summary = reports.overall(project)
    name = next(name for name in MEASURE_TITLES if name in summary.measures)
    context = {"summary": summary, "title": MEASURE_TITLES[name], "estimate": summary.measures[name]}
    return render(request, "agreement/_headline.html", context)


def _matrix(project: Project, confusion: Counter[frozenset[str]]) -> list[tuple[str, list[dict[str, Any]]]]:
    """The lower triangle: a pair of readings has no first and second."""
    used = {label for cell in confusion for label in cell}
    labels = [label for label in [*project.label_names, NOTHING] if label in used]
    most = {size: max((n for cell, n in confusion.items() if len(cell) == size), default=1) for size in (1, 2)}

    def cell(row: str, column: str) -> dict[str, Any]:
        both = frozenset([row, column])
        shade = -(-_SHADES * confusion[both] // most[len(both)])
        return {"column": column, "count": confusion[both], "shade": shade, "agrees": row == column}

    return [(row, [cell(row, column) for column in labels[: n + 1]]) for n, row in enumerate(labels)]
