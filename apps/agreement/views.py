import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render

from apps.agreement import breakdowns, by_trait, downloads, layout, position, questions, report, retests
from apps.agreement.anchoring import anchoring
from apps.agreement.breakdowns import Subset
from apps.agreement.confusion import confusion
from apps.agreement.downloads import Download
from apps.agreement.measures import planning
from apps.agreement.snapshot import Snapshot
from apps.annotation import traits
from apps.core.plots import Plot
from apps.corpus.queries import without_text
from apps.projects.access import Gone, Request, about_one_question, project_view
from apps.projects.models import Project, Role
from apps.questions.label_set import scale_order
from apps.questions.models import Scale

_PAIRS_SHOWN, _PEOPLE_MAPPED = 50, 12

Offered = dict[str, Download]


def _download(request: Request, project: Project, offered: Offered) -> HttpResponse | None:
    if not (wanted := request.GET.get("download")):
        return None
    if found := downloads.response(project, offered, wanted):
        return found
    raise Gone("This page has no such table or chart.")


def _page(
    request: Request, snapshot: Snapshot, template: str, context: dict[str, Any], offered: Offered
) -> HttpResponse:
    if download := _download(request, snapshot.project, offered):
        return download
    shared = {
        "summary": snapshot.summary,
        "scoring": snapshot.scoring,
        "kind": snapshot.question.kind,
        "is_unordered": scale_order(snapshot.question) is None,
        "textless": without_text(snapshot.project).count(),
        "left_out": report.left_out_note(report.left_out(snapshot)),
        "coverage": snapshot.coverage if snapshot.project.has_several_questions else None,
        "offered": offered,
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
    download = Download.of(plot, downloads.of_subsets(subsets, names))
    return {"subsets": subsets, "titles": titles, "plot": plot, "download": download}


def _offered(**shown: dict[str, Any]) -> Offered:
    return {name: each["download"] for name, each in shown.items() if each}


@project_view(Role.MANAGER, Role.ADJUDICATOR)
def agreement(request: Request, project: Project) -> HttpResponseBase:
    if not project.has_several_questions or request.GET.get("question"):
        return _overall(request, project)
    rows = questions.rows(project)
    offered = {"questions": Download.of(layout.questions_plot(rows), downloads.of_questions(rows))}
    context = {
        "rows": [(row, layout.whisker(row.estimate)) for row in rows],
        "has_readings": any(row.annotators for row in rows),
        "offered": offered,
    }
    return _download(request, project, offered) or render(request, "agreement/questions.html", context)


@about_one_question
def _overall(request: Request, project: Project) -> HttpResponse:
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
        "planned": planned,
        "plan": planning.plan(figures[planned], width),
        "width_error": width_error,
    }
    plot = layout.plot("Agreement", "Agreement", [(scoring.title(name), each) for name, each in figures.items()])
    offered = {"overall": Download.of(plot, downloads.figures(figures))}
    if scoring.about_matrix:
        matrix = layout.confusion_matrix(project.question, cells := confusion(snapshot))
        context |= {"matrix": matrix, "differences": layout.differences(cells)}
        draw = partial(downloads.confusion_drawing, matrix) if matrix else None
        note = f"{scoring.about_matrix} The diagonal is agreement."
        offered["differences"] = Download("Where the annotators differ", downloads.of_cells(cells), draw, note)
    if bias := position.measure(snapshot):
        context["position"], offered["position"] = bias, Download("Position bias", downloads.of_position(bias))
    if own := retests.with_oneself(project, snapshot):
        context |= {"with_oneself": own, "retest_measures": layout.tiles(scoring, own.measures)}
        offered["oneself"] = Download("Agreement with oneself", downloads.figures(own.measures))
    return _page(request, snapshot, "report", context, offered)


@project_view(Role.MANAGER, Role.ADJUDICATOR)
@about_one_question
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
    title = snapshot.scoring.title(headline)
    plot = layout.plot(f"{title} of each label", title, [(row.label, row.measures[headline]) for row in rows])
    return _page(request, snapshot, "labels", context, {"labels": Download.of(plot, downloads.of_labels(rows))})


@project_view(Role.MANAGER, Role.ADJUDICATOR)
@about_one_question
def pairs(request: Request, project: Project) -> HttpResponse:
    snapshot = Snapshot(project)
    every, scoring = snapshot.summary.pairs, snapshot.scoring
    mapped, title = every.among_busiest(_PEOPLE_MAPPED), scoring.title(scoring.pair_measure)
    columns, rows = layout.heat_map(mapped, scoring.pair_measure)
    context = {
        "pairs": every[:_PAIRS_SHOWN],
        "titles": [scoring.title(name) for pair in every[:1] for name in pair.measures],
        "mapped_title": title,
        "people_mapped": _PEOPLE_MAPPED if len(mapped) < len(every) else None,
        "columns": columns,
        "heat_map": rows,
    }
    offered = {"pairs": Download("Each pair", downloads.of_pairs(every))}
    if rows:
        note = "With 95% intervals. The colour deepens at 0.2, 0.4, 0.6 and 0.8."
        note += f" These {len(rows) + 1} annotators share the most items." if len(mapped) < len(every) else ""
        draw = partial(downloads.heat_map_drawing, columns, rows)
        offered["map"] = Download(f"{title} of each pair of annotators", downloads.of_pairs(mapped), draw, note)
    return _page(request, snapshot, "pairs", context, offered)


@project_view(Role.MANAGER, Role.ADJUDICATOR)
@about_one_question
def groups(request: Request, project: Project) -> HttpResponse:
    snapshot, keys = Snapshot(project), project.meta_keys
    known_traits = traits.names(project) if Role.MANAGER in request.roles else []
    choices = [*(("column", key) for key in keys), *(("trait", name) for name in known_traits)]
    sort = "trait" if "trait" in request.GET else "column"
    asked = sort, request.GET.get(sort)
    if asked not in choices and sort == "trait":
        raise Gone("There is no such trait of the raters, or only managers see it.")
    at = choices.index(asked) if asked in choices else 0
    sort, name = choices[at] if choices else ("", "")
    context = {
        "chosen": name,
        "sort": sort,
        "choices": [(*each, number == (at + 1) % len(choices)) for number, each in enumerate(choices)],
        "unknown_column": asked[1] if asked not in choices else None,
    }
    if sort == "trait":
        shown, offered = _by_trait(snapshot, name)
        return _page(request, snapshot, "raters", context | shown, offered)
    shown = _breakdown(snapshot, breakdowns.by_group(snapshot, name), name) if sort else {}
    return _page(request, snapshot, "groups", context | {"groups": shown}, _offered(groups=shown))


def _by_trait(snapshot: Snapshot, trait: str) -> tuple[dict[str, Any], Offered]:
    found, headline = by_trait.by_trait(snapshot, trait), snapshot.scoring.headline
    context: dict[str, Any] = {"rater_groups": found, "withheld": by_trait.WITHHELD, "pooling": by_trait.POOLING}
    if not found:
        return context, {}
    title = snapshot.scoring.title(headline)
    plots = layout.trait_plots(trait, found, headline, title)
    offered = {part: Download.of(plot, downloads.of_raters(trait, found, part)) for part, plot in plots.items()}
    note = "Lines are 95% intervals, clustered by rater and by item, and n counts readings."
    offered |= {part: replace(offered[part], note=note) for part in ("mean", "shares") if part in offered}
    titles = [snapshot.scoring.title(name) for name in found[0].measures]
    return context | {"plots": plots, "titles": titles}, {f"raters-{part}": each for part, each in offered.items()}


@project_view(Role.MANAGER, Role.ADJUDICATOR)
@about_one_question
def over_time(request: Request, project: Project) -> HttpResponse:
    snapshot, asked = Snapshot(project), request.GET.get("period")
    timeline = breakdowns.over_time(snapshot, asked if asked in breakdowns.PERIODS else None)
    names = "Week beginning" if timeline.period == "week" else timeline.period.title()
    by_period = _breakdown(snapshot, timeline.subsets, names, is_sequence=True)
    by_revision = _breakdown(snapshot, breakdowns.by_revision(snapshot), "Guidelines")
    context = {"timeline": timeline, "periods": breakdowns.PERIODS, "by_period": by_period, "by_revision": by_revision}
    return _page(request, snapshot, "time", context, _offered(periods=by_period, revisions=by_revision))


@project_view(Role.MANAGER, Role.ADJUDICATOR)
@about_one_question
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
    offered = {}
    if found:
        offered["mistakes"] = Download("When the tagger was wrong", downloads.of_mistakes(found))
    if found and contrasts:
        offered["anchoring"] = Download("With and without a pre-label", downloads.of_contrasts(found))
    return _page(request, snapshot, "anchoring", context, offered)


@project_view(Role.MANAGER, Role.ADJUDICATOR)
def headline(request: Request, project: Project) -> HttpResponse:
    """Fetched after the overview has loaded, since it reads every annotation."""
    if project.has_several_questions:
        compared = (each for each in project.about_each() if each.question.kind.makes_disputes)
        rows = [questions.QuestionRow.of(Snapshot(each)) for each in compared if not each.question.is_retired]
        shown = {"rows": rows, "has_figures": any(row.items for row in rows)}
        return render(request, "agreement/_headlines.html", shown)
    snapshot = Snapshot(project)
    summary, name = snapshot.summary, snapshot.scoring.headline
    context = {"summary": summary, "title": snapshot.scoring.title(name), "estimate": summary.measures[name]}
    context |= {"verdict": report.verdict(summary), "is_unordered": scale_order(project.question) is None}
    return render(request, "agreement/_headline.html", context)
