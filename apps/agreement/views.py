import math
from collections.abc import Sequence
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from apps.agreement import breakdowns, layout, report
from apps.agreement.anchoring import anchoring as anchoring_of
from apps.agreement.breakdowns import Subset
from apps.agreement.caching import Source
from apps.agreement.confusion import confusion
from apps.agreement.measures import planning
from apps.core.plots import Plot
from apps.projects.access import Request, project_view
from apps.projects.models import Project, Role
from apps.questions.label_set import scale_order
from apps.questions.models import Scale

_PAIRS_SHOWN, _PEOPLE_MAPPED = 50, 12


def _page(request: Request, source: Source, template: str, context: dict[str, Any]) -> HttpResponse:
    shared = {
        "summary": report.summary_of(source),
        "scoring": source.scoring,
        "is_unordered": scale_order(source.project.question) is None,
        "left_out": report.left_out_note(report.left_out(source)),
    }
    return render(request, f"agreement/{template}.html", shared | context)


def _shown(source: Source, parts: Sequence[Subset], names: str, *, is_sequence: bool = False) -> dict[str, Any]:
    """For `_parts.html`: the first measure as a chart, and all of them as a table."""
    if not parts:
        return {}
    titles, first = [source.scoring.title(name) for name in parts[0].measures], next(iter(parts[0].measures))
    points = [layout.point(part.name, part.items, part.measures[first]) for part in parts]
    plot = Plot(f"{titles[0]} by {names.lower()}", points, titles[0], names, is_sequence=is_sequence, include=(0, 1))
    return {"parts": parts, "titles": titles, "plot": plot}


@project_view(Role.MANAGER, Role.ADJUDICATOR)
def agreement(request: Request, project: Project) -> HttpResponse:
    source = Source(project)
    summary, scoring = report.summary_of(source), source.scoring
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
        "about_measures": scoring.about_measures,
        "not_measured": list(dict.fromkeys(each.reason for each in summary.further.values() if each.reason)),
        "skew_note": scoring.skew_note(summary),
        "verdict": report.verdict(summary),
        "matrix": layout.confusion_matrix(project, cells := confusion(source)),
        "differences": layout.differences(cells),
        "planned": planned,
        "plan": planning.plan(figures[planned], width),
        "width_error": width_error,
    }
    return _page(request, source, "report", context)


@project_view(Role.MANAGER, Role.ADJUDICATOR)
def labels(request: Request, project: Project) -> HttpResponse:
    source = Source(project)
    rows, headline = report.summary_of(source).labels, source.scoring.headline
    rows = rows if project.question.kind.has_labels else []
    used = {row.label for row in rows}
    if project.question.scale != Scale.NOMINAL and (order := scale_order(project.question)):
        places = {name: at for at, name in enumerate(order)}
        rows = sorted(rows, key=lambda row: places.get(row.label, len(places)))
    else:
        rows = sorted(rows, key=lambda row: math.inf if (value := row.measures[headline].value) is None else value)
    context = {
        "labels": [(row, layout.whisker(row.measures[headline])) for row in rows],
        "titles": [source.scoring.title(name) for row in rows[:1] for name in row.measures],
        "unused": [name for name in project.question.label_names if name not in used],
    }
    return _page(request, source, "labels", context)


@project_view(Role.MANAGER, Role.ADJUDICATOR)
def pairs(request: Request, project: Project) -> HttpResponse:
    source = Source(project)
    every, scoring = report.summary_of(source).pairs, source.scoring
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
    return _page(request, source, "pairs", context)


@project_view(Role.MANAGER, Role.ADJUDICATOR)
def groups(request: Request, project: Project) -> HttpResponse:
    source, keys = Source(project), project.meta_keys
    asked = request.GET.get("column")
    column = asked if asked in keys else next(iter(keys), None)
    context = {
        "column": column,
        "following": keys[(keys.index(column) + 1) % len(keys)] if column is not None and keys[1:] else None,
        "unknown_column": asked if asked != column else None,
        "groups": {} if column is None else _shown(source, breakdowns.by_group(source, column), column),
    }
    return _page(request, source, "groups", context)


@project_view(Role.MANAGER, Role.ADJUDICATOR)
def time(request: Request, project: Project) -> HttpResponse:
    source, asked = Source(project), request.GET.get("period")
    timeline = breakdowns.over_time(source, asked if asked in breakdowns.PERIODS else None)
    names = "Week beginning" if timeline.period == "week" else timeline.period.title()
    context = {
        "timeline": timeline,
        "periods": breakdowns.PERIODS,
        "by_period": _shown(source, timeline.parts, names, is_sequence=True),
        "by_revision": _shown(source, breakdowns.by_revision(source), "Guidelines"),
    }
    return _page(request, source, "time", context)


@project_view(Role.MANAGER, Role.ADJUDICATOR)
def anchoring(request: Request, project: Project) -> HttpResponse:
    source = Source(project)
    found = anchoring_of(source)
    contrasts = found.agreement if found else {}
    context = {
        "anchoring": found,
        "contrasts": [(name, source.scoring.title(name), each) for name, each in contrasts.items()],
        "headline": contrasts.get(source.scoring.headline),
        "headline_title": source.scoring.title(source.scoring.headline),
        "kind": project.question.kind,
    }
    return _page(request, source, "anchoring", context)


@project_view(Role.MANAGER, Role.ADJUDICATOR)
def headline(request: Request, project: Project) -> HttpResponse:
    """Fetched after the overview has loaded, since it reads every annotation."""
    source = Source(project)
    summary, name = report.summary_of(source), source.scoring.headline
    context = {"summary": summary, "title": source.scoring.title(name), "estimate": summary.measures[name]}
    context |= {"verdict": report.verdict(summary), "is_unordered": scale_order(project.question) is None}
    return render(request, "agreement/_headline.html", context)
