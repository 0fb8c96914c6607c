from dataclasses import replace

from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from apps.agreement.snapshot import Snapshot
from apps.annotation import traits
from apps.annotation.queries import open_round
from apps.annotation.services.blindness import record_seen
from apps.core.plots import Plot
from apps.corpus.queries import item_or_404
from apps.projects.access import Request, about_one_question, project_view
from apps.projects.models import Project, Role
from apps.quality.annotators import figures, in_rounds, stats
from apps.quality.annotators.suggestion import suggest
from apps.quality.calibration.queries import is_finished
from apps.questions.kinds.kind import Kind

_PER_PAGE = 50
_OPTIONAL_COLUMNS = ("pace", "with_oneself", "with_gold", "with_finals")


def _measure(kind: Kind) -> str:
    return "Share of answers that match" if kind.is_single else "F1"


def _rounds(request: Request, project: Project) -> list[tuple[int, dict[int, in_rounds.RoundStats], bool]]:
    """The latest first, each with whether its agreement is withheld, as it would give away the others' answers."""
    current = open_round(project) if Role.ANNOTATOR in request.roles else None
    withheld = current.number if current and not is_finished(project, current) else None
    return [(number, people, number == withheld) for number, people in reversed(in_rounds.figures_of(project).items())]


@project_view(Role.MANAGER)
@about_one_question
def everyone(request: Request, project: Project) -> HttpResponse:
    team = stats.team(Snapshot(project))
    rows = [(person, team.of(person)) for person in stats.people(project, team)]
    rounds = [(number, in_rounds.by_name(people), withheld) for number, people, withheld in _rounds(request, project)]
    page = Paginator(rows, _PER_PAGE).get_page(request.GET.get("page"))
    points = [replace(own.with_others, name=person.username) for person, own in page if own.with_others.n]
    plot = Plot(
        "Agreement with others", points, _measure(project.question.kind), "Annotator", is_share=True, include=(1,)
    )
    # A column in which nobody has a figure is left out.
    known = [name for name in _OPTIONAL_COLUMNS if any(getattr(each, name).n for each in team.by_person.values())]
    known += [] if team.why_no_reliability else ["reliability"]
    context = {"team": team, "page": page, "plot": plot, "known": known, "kind": project.question.kind}
    context |= {"rounds": rounds, "former_gold_checks": sum(team.former_gold_checks.values())}
    known_traits = traits.of_people(project, [person.pk for person, _ in page])
    context["rows"] = [(person, own, list(known_traits.get(person.pk, {}).items())) for person, own in page]
    context["has_traits"] = bool(known_traits)
    return render(request, "quality/annotators/everyone.html", context)


@project_view(Role.MANAGER)
@about_one_question
def person(request: Request, project: Project, user_id: int) -> HttpResponse:
    snapshot = Snapshot(project)
    team, rounds = stats.team(snapshot), [each for each in _rounds(request, project) if user_id in each[1]]
    people = stats.people(project, team, [user_id] if rounds else [])
    shown = next((each for each in people if each.pk == user_id), None)
    if shown is None:
        raise Http404
    own, measure = team.of(shown), _measure(project.question.kind)
    series = [
        ("Agreement with others", own.others_drift, measure, "Shared items, in the order answered", True),
        ("Agreement with gold", own.gold_drift, measure, "Gold items, in the order answered", True),
        ("Pace", own.pace_drift, "Median seconds an item", "Timed answers, in order", False),
    ]
    drifts = [
        (drift, Plot(title, drift.windows, axis, names, is_share=share, is_sequence=True, include=(int(share),)))
        for title, drift, axis, names, share in series
        if drift
    ]
    context = {
        "person": shown,
        "stats": own,
        "traits": list(traits.of_people(project, [shown.pk]).get(shown.pk, {}).items()),
        "against_others": stats.against_others(snapshot, shown.pk) if own.with_others.n else [],
        "drifts": drifts,
        "fewest": 2 * figures.SHORTEST_WINDOW,
        "rounds": [(number, [(shown.username, people[user_id])], withheld) for number, people, withheld in rounds],
        "former_gold_checks": team.former_gold_checks.get(user_id),
        "kind": project.question.kind,
    }
    return render(request, "quality/annotators/person.html", context)


@project_view(Role.ADJUDICATOR)
@never_cache
@about_one_question
def likely_label(request: Request, project: Project, item_id: int) -> HttpResponse:
    item = item_or_404(project, item_id)
    record_seen(actor=request.user, project=project, items=[item])
    if suggestion := suggest(project, item):
        return render(request, "quality/annotators/_likely.html", {"suggestion": suggestion})
    return HttpResponse()
