from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from apps.agreement import downloads
from apps.agreement.downloads import Download
from apps.analysis import independence
from apps.analysis.verdict import confusions, tables, wording
from apps.analysis.verdict.examples import examples
from apps.analysis.verdict.judging import DEFAULT_EPSILON, EPSILONS, FREE_TEXT, Judging, Verdict, read_epsilon
from apps.annotation.services.blindness import record_predictions_seen, record_seen
from apps.core.errors import Refused
from apps.core.folds import FOLDS
from apps.jobs.queries import panel
from apps.projects.access import Gone, Request, about_one_question, project_view, question_url
from apps.projects.exposure_limits import within_limit
from apps.projects.models import Project, Role
from apps.taggers.sources import Source

_VERSIONS_LISTED, _PEOPLE_LISTED, _DIFFERENCES_LISTED, _PER_PAGE = 6, 50, 30, 10


def _source(judging: Judging, name: str) -> Source:
    try:
        return judging.find(name)
    except Refused as refusal:
        # A learner may have been refitted, under a new number, since the link was drawn.
        for source in judging.sources:
            if source.version and source.version.is_interim and name.startswith(f"{source.tagger} v"):
                return source
        raise Gone(str(refusal)) from refusal


@project_view(Role.MANAGER)
@about_one_question
def verdict(request: Request, project: Project) -> HttpResponse:
    judging = Judging(project.question)
    if not project.question.kind.makes_disputes or not judging.sources:
        free_text = "" if project.question.kind.makes_disputes else FREE_TEXT
        return render(request, "analysis/verdict/nothing.html", {"free_text": free_text})
    try:
        epsilon, error = read_epsilon(request.GET.get("epsilon") or str(DEFAULT_EPSILON)), ""
    except Refused as refusal:
        epsilon, error = DEFAULT_EPSILON, str(refusal)
    asked = _source(judging, name) if (name := request.GET.get("tagger")) else None
    older = [] if "all" in request.GET else [each for each in judging.sources if each.version][_VERSIONS_LISTED:]
    verdicts = [judging.verdict(each, epsilon) for each in judging.sources if each == asked or each not in older]
    verdicts.sort(key=lambda each: -each.test.advantage_probability if each.test else 1)
    tested = [each.source for each in verdicts if each.test] or judging.sources[:1]
    usual = next((each for each in tested if each.version and each.version.is_active), tested[0])
    chosen = next(each for each in verdicts if each.source == (asked or usual))
    found = judging.confusions(chosen.source)
    offered = {
        "taggers": Download("Each tagger", tables.of_taggers(verdicts)),
        "people": Download("Each person", tables.of_people(chosen)),
    }
    if found.cells:
        offered["confusions"] = Download("Where it differs", tables.of_cells(chosen, found))
    if wanted := request.GET.get("download"):
        if not (download := downloads.response(project, offered, wanted)):
            raise Gone("This page has no such table.")
        return download
    context = {
        "verdicts": verdicts,
        "overall": wording.overall(verdicts) if verdicts[1:] else "",
        "measure": next((each.evidence.scores.measure for each in verdicts if each.evidence.scores), None),
        "unlisted": len(judging.sources) - len(verdicts),
        "following": verdicts[([each.source for each in verdicts].index(chosen.source) + 1) % len(verdicts)],
        "epsilons": [(f"{value:g}", who, key) for (value, who), key in zip(EPSILONS.items(), "wkx", strict=True)],
        "epsilon": f"{epsilon:g}",
        "epsilon_error": error,
        "warnings": list(wording.warnings(verdicts)),
        "offered": offered,
        "panel": panel(project, independence.JOB),
    }
    return render(request, "analysis/verdict/verdict.html", context | _details(chosen, found))


def _details(chosen: Verdict, found: confusions.Confusions) -> dict[str, Any]:
    people, version = tables.people(chosen), chosen.source.version
    layout = confusions.laid_out(found.cells, chosen.source.question.label_names) if found.cells else {}
    return {
        "chosen": chosen,
        "scores": chosen.evidence.scores,
        "gap": wording.gap(chosen),
        "sentence": wording.sentence(chosen),
        "remedy": wording.remedy(chosen),
        "folds": FOLDS if version and version.learned_from else 0,
        "cautions": list(wording.cautions(chosen)),
        "left_out": wording.left_out(chosen),
        "people": people[:_PEOPLE_LISTED],
        "more_people": len(people[_PEOPLE_LISTED:]),
        "columns": layout.get("columns"),
        "matrix": layout.get("matrix"),
        "differences": layout.get("differences", [])[:_DIFFERENCES_LISTED],
        "unmatched": len(found.unmatched),
    }


@project_view(Role.MANAGER)
@never_cache
@about_one_question
def items(request: Request, project: Project) -> HttpResponse:
    """One cell of the matrix, or the abstentions, or else the items on which the tagger matched nobody."""
    judging = Judging(project.question)
    if not project.question.kind.makes_disputes or not (name := request.GET.get("tagger")):
        return redirect(question_url("verdict", project))
    source = _source(judging, name)
    found, cell = judging.confusions(source), (request.GET.get("people", ""), request.GET.get("gave", ""))
    shows_abstained = "abstained" in request.GET
    if any(cell):
        ids = found.cells[cell].tolist() if cell in found.cells else []
    else:
        ids = (found.abstained if shows_abstained else found.unmatched).tolist()
    page = Paginator(ids, _PER_PAGE).get_page(request.GET.get("page"))
    allowed = sorted(within_limit(request.user, project, list(page)))
    rows = examples(source, judging.pairing(source), allowed)
    record_seen(actor=request.user, project=project, items=[row.item for row in rows], discussed=True)
    record_predictions_seen(actor=request.user, project=project, items=[row.item for row in rows])
    context = {
        "source": source,
        "cell": [confusions.TITLES.get(side, f"“{side}”") for side in cell] if any(cell) else None,
        "shows_abstained": shows_abstained,
        "page": page,
        "rows": rows,
        "is_at_limit": len(allowed) < len(page),
    }
    request.offers_questions = False  # a cell belongs to one question
    return render(request, "analysis/verdict/items.html", context)


@project_view(Role.MANAGER)
@require_POST
@about_one_question
def fill(request: Request, project: Project) -> HttpResponse:
    source = Judging(project.question).find(request.POST.get("tagger", ""))
    independence.start_filling(actor=request.user, source=source)
    query = request.GET.dict() | {"tagger": source.name}
    return redirect(reverse("verdict", args=[project.slug], query=query))
