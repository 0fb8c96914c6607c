import math
from collections.abc import Sequence
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from apps.agreement import breakdowns, layout, report
from apps.agreement.anchoring import anchoring
from apps.agreement.breakdowns import Subset
from apps.agreement.confusion import confusion
from apps.agreement.measures import planning
from apps.agreement.snapshot import Snapshot
from apps.core.plots import Plot
from apps.corpus.queries import without_text
from apps.projects.access import Request, project_view
from apps.projects.models import Project, Role
from apps.questions.label_set import scale_order
from apps.questions.models import Scale

_PAIRS_SHOWN, _PEOPLE_MAPPED = 50, 12


def _page(request: Request, snapshot: Snapshot, template: str, context: dict[str, Any]) -> HttpResponse:
    shared = {
        "summary": snapshot.summary,
        "scoring": snapshot.scoring,
        "kind": snapshot.question.kind,
        "is_unordered": scale_order(snapshot.question) is None,
        "textless": without_text(snapshot.project).count(),
        "left_out": report.left_out_note(report.left_out(snapshot)),
    }
    return render(request, f"agreement/{template}.html", shared | context)


def _breakdown(
    snapshot: Snapshot, subsets: Sequence[Subset], names: str, *, is_sequence: bool = False
) -> dict[str, Any]:
    """For `_subsets.html`: the first measure as a chart, and all of them as a table."""
    if not subsets:
        return {}
    titles, first = [snapshot.scoring.title(name) for name in subsets[0].measures], next(iter(subsets[0].measures))
    points = [layout.point(subset.name, subset.items, subset.measures[first]) for subset in subsets]
    plot = Plot(f"{titles[0]} by {names.lower()}", points, titles[0], names, is_sequence=is_sequence, include=(0, 1))
    return {"subsets": subsets, "titles": titles, "plot": plot}


@project_view(Role.MANAGER, Role.ADJUDICATOR)
def agreement(request: Request, project: Project) -> HttpResponse:
    snapshot = Snapshot(project)
    summary, scoring = snapshot.summary, snapshot.scoring
    figures = {name: summary.measures[name] for name in scoring.titles}
    figures |= {name: each for name, each in summary.further.items() if each.value is not None}
    try:
        width, width_error = planning.parse_width(request.GET.get("width") or str(planning.DEFAULT_WIDTH)), ""
    except ValueError as error:
        width, width_error = planning.DEFAULT_WIDTH, str(error)
    planned = request.GET.get("measure", "")
    planned = planned if planned in figures else scoring.headline
    context = {
        "measures": layout.tiles(scoring, figures),
        "not_measured": list(dict.fromkeys(each.reason for each in summary.further.values() if each.reason)),
        "skew_note": scoring.skew_note(summary),
        "verdict": report.verdict(summary),
        "matrix": layout.confusion_matrix(project.question, cells := confusion(snapshot)),
        "differences": layout.differences(cells),
        "planned": planned,
        "plan": planning.plan(figures[planned], width),
        "width_error": width_error,
    }
    return _page(request, snapshot, "report", context)


@project_view(Role.MANAGER, Role.ADJUDICATOR)
def labels(request: Request, project: Project) -> HttpResponse:
    snapshot = Snapshot(project)
    rows, headline = snapshot.summary.labels, snapshot.scoring.headline
    used = {row.label for row in rows}
    if project.question.scale != Scale.NOMINAL and (order := scale_order(project.question)):
        places = {name: at for at, name in enumerate(order)}
        rows = sorted(rows, key=lambda row: places.get(row.label, len(places)))
    else:
        rows = sorted(rows, key=lambda row: math.inf if (value := row.measures[headline].value) is None else value)
    context = {
        "labels": [(row, layout.whisker(row.measures[headline])) for row in rows],
        "titles": [snapshot.scoring.title(name) for row in rows[:1] for name in row.measures],
        "unused": [name for name in project.question.label_names if name not in used],
    }
    return _page(request, snapshot, "labels", context)


@project_view(Role.MANAGER, Role.ADJUDICATOR)
def pairs(request: Request, project: Project) -> HttpResponse:
    snapshot = Snapshot(project)
    every, scoring = snapshot.summary.pairs, snapshot.scoring
    mapped = every.among_busiest(_PEOPLE_MAPPED)
    columns, rows = layout.heat_map(mapped, scoring.pair_measure)
    context = {
        "pairs": every[:_PAIRS_SHOWN],
        "titles": [scoring.title(name) for pair in every[:1] for name in pair.measures],
        "mapped_title": scoring.title(scoring.pair_measure),
        "people_mapped": _PEOPLE_MAPPED if len(mapped) < len(every) else None,
        "columns": columns,
        "heat_map": rows,
    }
    return _page(request, snapshot, "pairs", context)


@project_view(Role.MANAGER, Role.ADJUDICATOR)
def groups(request: Request, project: Project) -> HttpResponse:
    snapshot, keys = Snapshot(project), project.meta_keys
    asked = request.GET.get("column")
    column = asked if asked in keys else next(iter(keys), None)
    context = {
        "column": column,
        "following": keys[(keys.index(column) + 1) % len(keys)] if column is not None and keys[1:] else None,
        "unknown_column": asked if asked != column else None,
        "groups": {} if column is None else _breakdown(snapshot, breakdowns.by_group(snapshot, column), column),
    }
    return _page(request, snapshot, "groups", context)


@project_view(Role.MANAGER, Role.ADJUDICATOR)
def over_time(request: Request, project: Project) -> HttpResponse:
    snapshot, asked = Snapshot(project), request.GET.get("period")
    timeline = breakdowns.over_time(snapshot, asked if asked in breakdowns.PERIODS else None)
    names = "Week beginning" if timeline.period == "week" else timeline.period.title()
    context = {
        "timeline": timeline,
        "periods": breakdowns.PERIODS,
        "by_period": _breakdown(snapshot, timeline.subsets, names, is_sequence=True),
        "by_revision": _breakdown(snapshot, breakdowns.by_revision(snapshot), "Guidelines"),
    }
    return _page(request, snapshot, "time", context)


@project_view(Role.MANAGER, Role.ADJUDICATOR)
def anchoring_page(request: Request, project: Project) -> HttpResponse:
    snapshot = Snapshot(project)
    found = anchoring(snapshot)
    contrasts = found.agreement if found else {}
    context = {
        "anchoring": found,
        "contrasts": [(name, snapshot.scoring.title(name), each) for name, each in contrasts.items()],
        "headline": contrasts.get(snapshot.scoring.headline),
        "headline_title": snapshot.scoring.title(snapshot.scoring.headline),
    }
    return _page(request, snapshot, "anchoring", context)


@project_view(Role.MANAGER, Role.ADJUDICATOR)
def headline(request: Request, project: Project) -> HttpResponse:
    """Fetched after the overview has loaded, since it reads every annotation."""
    snapshot = Snapshot(project)
    summary, name = snapshot.summary, snapshot.scoring.headline
    context = {"summary": summary, "title": snapshot.scoring.title(name), "estimate": summary.measures[name]}
    context |= {"verdict": report.verdict(summary), "is_unordered": scale_order(project.question) is None}
    return render(request, "agreement/_headline.html", context)
