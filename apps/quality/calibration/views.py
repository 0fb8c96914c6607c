from collections import Counter
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.adjudication.models import Comment
from apps.agreement import layout, report
from apps.agreement.scoring import scoring_of
from apps.agreement.table import Reading
from apps.annotation.models import Round
from apps.annotation.services.blindness import record_seen
from apps.core.errors import Refused
from apps.core.plots import Plot
from apps.projects.access import Request, project_view
from apps.projects.models import Project, Role
from apps.quality.annotators import in_rounds
from apps.quality.calibration import queries, services
from apps.questions.label_set import scale_order

_PAGE_SIZE, _USUAL_ITEMS = 50, 50
_MEMBERS = (Role.MANAGER, Role.ADJUDICATOR, Role.ANNOTATOR)


class RoundForm(forms.Form):
    items = forms.IntegerField(min_value=1, max_value=services.MOST_ITEMS)
    pauses_other_work = forms.BooleanField(required=False)


def _over_rounds(project: Project, ended: list[Round], readings: list[dict[int, list[Reading]]]) -> dict[str, Any]:
    """The headline figure of the question in focus, in each of the rounds."""
    scoring = scoring_of(project.question)
    name, title = scoring.headline, scoring.title(scoring.headline)
    summaries = [queries.agreement(project, *each) for each in zip(ended, readings, strict=True)]
    cells = [(summary, summary.measures[name]) for summary in summaries]
    points = [layout.point(f"Round {each.number}", s.items, e) for each, (s, e) in zip(ended, cells, strict=True)]
    of = f" on {project.question.key}" if project.has_several_questions else ""
    plot = Plot(f"{title}{of} by calibration round", points, f"{title}{of}", "Round", include=(0, 1))
    return {"key": project.question.key, "title": title, "cells": cells, "plot": plot if ended[1:] else None}


@project_view(*_MEMBERS)
def rounds(request: Request, project: Project) -> HttpResponse:
    every = list(Round.objects.filter(project=project).order_by("number"))
    current = next((each for each in every if each.is_open), None)
    # Agreement on an open round would tell its last annotator what the others said.
    ended = [each for each in every if not each.is_open]
    readings = [queries.readings_by_item(each) for each in ended]
    series = [_over_rounds(each, ended, readings) for each in queries.about_scored(project)]
    people = [len({one.annotator for each in by_item.values() for one in each}) for by_item in readings]
    rows = [(each, [one["cells"][at] for one in series], people[at]) for at, each in enumerate(ended)]
    context: dict[str, Any] = {"rows": rows, "series": series, "current": current}
    if current:
        context["size"], context["progress"] = queries.items_of(current).count(), queries.progress(project, current)
        context["is_finished"] = queries.is_finished(project, current)
    elif Role.MANAGER in request.roles:
        context["size"] = queries.untouched(project)[:_USUAL_ITEMS].count()
    return render(request, "quality/rounds.html", context)


@project_view(Role.MANAGER)
@require_POST
def start(request: Request, project: Project) -> HttpResponse:
    form = RoundForm(request.POST)
    if not form.is_valid():
        raise Refused(f"A round has 1 to {services.MOST_ITEMS} items.")
    started = services.start_round(actor=request.user, project=project, **form.cleaned_data)
    messages.success(request, f"Round {started.number} has started. Every annotator gets its items next.")
    return redirect("calibration", project.slug)


@project_view(Role.MANAGER)
@require_POST
def end(request: Request, project: Project, round_number: int) -> HttpResponse:
    round = get_object_or_404(Round, project=project, number=round_number)
    services.end_round(actor=request.user, project=project, number=round.number)
    return redirect("calibration-round", project.slug, round.number)


@project_view(*_MEMBERS)
def side_by_side(request: Request, project: Project, round_number: int) -> HttpResponse:
    round = get_object_or_404(Round, project=project, number=round_number)
    if round.is_open:
        return redirect("calibration", project.slug)
    readings = queries.readings_by_item(round)
    waiting = queries.kept_blind(round, readings, request.user, could_label=Role.ANNOTATOR in request.roles)
    each_question = project.about_each()
    answers = {pk: queries.compare(each_question, each) for pk, each in readings.items() if pk not in waiting}
    differences = {pk: sum(one.differences for one in each) for pk, each in answers.items()}
    compared = {pk for pk in answers if len(readings[pk]) > 1}
    order = sorted(answers, key=lambda pk: (-differences[pk], pk not in compared))
    page = Paginator(order, _PAGE_SIZE).get_page(request.GET.get("page"))
    items = queries.items_of(round).select_related("final").in_bulk(list(page))
    record_seen(actor=request.user, project=project, items=list(items.values()), discussed=True)
    comments = dict(Comment.objects.filter(item__in=list(items)).values_list("item").annotate(Count("pk")))
    differing = Counter(one.project.question.key for each in answers.values() for one in each if one.differences)
    rows = {pk: (items[pk], answers[pk], comments.get(pk, 0)) for pk in page}
    context = {
        "round": round,
        "questions": [_figures(each, round, readings, differing) for each in queries.about_scored(project)],
        "annotators": len({one.annotator for each in readings.values() for one in each}),
        "is_any_shared": any(each[1:] for each in readings.values()),
        "page": page,
        "compared": len(compared),
        "differing": sum(map(bool, differences.values())),
        "waiting": len(waiting),
        "disputed": [rows[pk] for pk in page if differences[pk]],
        "agreed": [rows[pk] for pk in page if not differences[pk] and pk in compared],
        "read_once": [rows[pk] for pk in page if pk not in compared],
    }
    return render(request, "quality/round.html", context)


def _figures(
    project: Project, round: Round, readings: dict[int, list[Reading]], differing: Counter[str]
) -> dict[str, Any]:
    """A round's figures on the question in focus."""
    question, summary = project.question, queries.agreement(project, round, readings)
    scoring = scoring_of(question)
    return {
        "question": question,
        "summary": summary,
        "measures": layout.tiles(scoring, {name: summary.measures[name] for name in scoring.titles}),
        "verdict": report.verdict(summary),
        "is_unordered": scale_order(question) is None,
        "differing": differing[question.key],
        "people": in_rounds.by_name(in_rounds.figures_of(project, round).get(round.number, {})),
    }
