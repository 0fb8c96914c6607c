from collections import Counter
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from apps.agreement import report as reports
from apps.agreement.kinds import scoring_of
from apps.agreement.report import NOTHING
from apps.projects.access import Request, project_view
from apps.projects.models import Project, Role

_PAIRS_SHOWN = 50
_SHADES = 4


@project_view(Role.MANAGER, Role.ADJUDICATOR)
def agreement(request: Request, project: Project) -> HttpResponse:
    report, scoring = reports.report(project), scoring_of(project)
    measures = [
        {
            "name": name,
            "title": title,
            "overall": report.overall.measures[name],
            "assisted": report.assisted.measures[name],
            "unassisted": report.unassisted.measures[name],
        }
        for name, title in scoring.titles.items()
    ]
    pairs, labels = report.overall.pairs[:_PAIRS_SHOWN], report.overall.labels
    context = {
        "report": report,
        "measures": measures,
        "pairs": pairs,
        "pair_titles": [scoring.titles[name] for pair in pairs[:1] for name in pair.measures],
        "labels": labels,
        "label_titles": [scoring.titles[name] for label in labels[:1] for name in label.measures],
        "about_measures": scoring.about_measures(project),
        "about_matrix": scoring.about_matrix,
        "matrix": _matrix(project, report.confusion),
    }
    return render(request, "agreement/report.html", context)


@project_view(Role.MANAGER, Role.ADJUDICATOR)
def headline(request: Request, project: Project) -> HttpResponse:
    """Fetched after the overview has loaded, since it reads every annotation."""
    summary = reports.overall(project)
    name, title = next(iter(scoring_of(project).titles.items()))
    context = {"summary": summary, "title": title, "estimate": summary.measures[name]}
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
