from collections import Counter
from itertools import accumulate, pairwise

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from apps.annotation.queries import has_seen
from apps.annotation.services.blindness import record_predictions_seen, record_seen, would_assist, would_unblind
from apps.archiving import deleting
from apps.corpus.models import OPEN, Final, Item
from apps.corpus.queries import item_or_404, set_apart_count, source_counts, state_counts
from apps.dashboard import services, steps
from apps.dashboard.history import history
from apps.dashboard.predictions import said_of
from apps.dashboard.readings import by_question
from apps.dashboard.search import ItemSearch
from apps.jobs.models import Job
from apps.jobs.queries import panel
from apps.projects.access import Gone, Request, may_create_projects, project_view, projects_of, roles_of
from apps.projects.forms import SettingsForm, refusals_shown_on
from apps.projects.models import Project, Role


@login_not_required
def health(request: HttpRequest) -> HttpResponse:
    try:
        Project.objects.exists()
    except DatabaseError:
        return HttpResponse("The database does not answer.", status=503, content_type="text/plain")
    return HttpResponse("ok", content_type="text/plain")


def home(request: Request) -> HttpResponse:
    user, projects = request.user, projects_of(request.user).order_by("name")
    with_roles = [(project, roles_of(user, project)) for project in projects if not project.is_archived]
    rows = [
        (project, sorted(roles), list(steps.own_work(user, project, roles).values())) for project, roles in with_roles
    ]
    first = next((work[0] for *_, work in rows if work), None)
    deletions = Job.objects.filter(name=deleting.JOB, project__in=projects_of(user, being_deleted=True))
    context = {
        "rows": rows,
        "next": first,
        "may_create": may_create_projects(user),
        "archived": [project for project in projects if project.is_archived],
        "deletions": [
            job for job in deletions.select_related("project") if Role.MANAGER in roles_of(user, job.project)
        ],
    }
    return render(request, "dashboard/home.html", context)


@project_view()
def overview(request: Request, project: Project) -> HttpResponse:
    for role, route in project.preset.home_routes.items():
        if role in request.roles:
            return redirect(route, project.slug)
    if request.roles.isdisjoint({Role.MANAGER, Role.ADJUDICATOR}):
        return redirect("guidelines" if project.is_archived else "label", project.slug)
    counts, set_apart = state_counts(project), set_apart_count(project)
    usable = counts[Item.State.FINAL] - set_apart
    phases = steps.Checklist(request.user, project, request.roles, counts, usable).phases()
    context = {
        "total": counts.total(),
        "stages": _stages(counts),
        "sources": source_counts(project).most_common(),
        "set_apart": set_apart,
        "set_apart_labels": list({name: None for each in project.question_list for name in each.set_apart_labels}),
        "usable": usable,
        "rules": Final.RULES,
        "phases": _with_keys(phases),
        "next": steps.next_step(phases),
        "panel": panel(project),
    }
    return render(request, "dashboard/overview.html", context)


def _with_keys(phases: list[steps.Phase]) -> list[tuple[steps.Phase, list[tuple[steps.Step, str]]]]:
    """The next step has the key N, and the others are numbered."""
    first, digits = steps.next_step(phases), iter("1234567890")
    return [(phase, [(step, "n" if step is first else next(digits, "")) for step in phase.steps]) for phase in phases]


def _stages(counts: Counter[str]) -> list[dict[str, object]]:
    rare = (Item.State.NO_TEXT, Item.State.SENT_BACK, Item.State.DISCARDED)
    states = [state for state in Item.State if counts[state] or state not in rare]
    offsets = accumulate((counts[state] for state in states), initial=0)
    return [{"state": state, "count": counts[state], "offset": at} for state, at in zip(states, offsets, strict=False)]


@project_view(Role.MANAGER, Role.ADJUDICATOR)
def items(request: Request, project: Project) -> HttpResponse:
    if not project.preset.has_items:
        project.require_question()
    if key := request.GET.get("question"):
        if all(question.key != key for question in project.question_list):
            raise Gone("The project has no such question.")
        request.project = project = project.about(key)
    search = ItemSearch(project, request.GET)
    found, more = search.page()
    # "In dispute" or a final gives away the other answer, and so does being in a cell of the confusion matrix.
    revealing = [item for item in found if search.tells_of_readings or item.state not in OPEN]
    record_seen(actor=request.user, project=project, items=revealing)
    next_question = dict(pairwise([None, *project.question_list])).get(project.focus)
    context = {"search": search, "items": found, "more": more, "next_question": next_question}
    return render(request, "dashboard/items.html", context)


@project_view(Role.MANAGER, Role.ADJUDICATOR)
def item(request: Request, project: Project, item_id: int) -> HttpResponse:
    shown = item_or_404(project, item_id)
    could_label = Role.ANNOTATOR in request.roles and shown.state in OPEN
    is_blind = could_label and would_unblind(request.user, [shown]) and not has_seen(request.user, shown)
    if is_blind and request.method != "POST":
        return render(request, "dashboard/item.html", {"item": shown, "covered": True})
    record_seen(actor=request.user, project=project, items=[shown], discussed=request.POST.get("show") == "taggers")
    if request.method == "POST":
        return redirect("item", project.slug, shown.pk)
    questions, said = by_question(project, shown), said_of(project, shown)
    could_label = Role.ANNOTATOR in request.roles and bool(said and would_assist(request.user, [shown]))
    if said and not could_label:
        record_predictions_seen(actor=request.user, project=project, items=[shown])
    has_answers = any(each.readings or each.final or (each.prediction and not could_label) for each in questions)
    said = said if could_label or not all(each.is_plain_prelabel for each in said) else []
    context = {"item": shown, "questions": questions, "has_answers": has_answers, "could_label": could_label}
    return render(request, "dashboard/item.html", context | {"history": history(shown), "said": said})


@project_view(Role.MANAGER)
def settings(request: Request, project: Project) -> HttpResponse:
    form = SettingsForm(project, request.POST or None)
    if form.is_valid():
        with refusals_shown_on(form):
            services.change_settings(actor=request.user, project=project, **form.cleaned_data)
            messages.success(request, "Settings saved.")
            return redirect("settings", project.slug)
    return render(request, "dashboard/settings.html", {"form": form})
