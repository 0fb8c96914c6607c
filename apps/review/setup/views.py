"""The guided set-up. It shows counts for the lists, and never who is on one."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.db.models import Count
from django.forms import Form
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from apps.corpus.queries import state_counts
from apps.jobs.queries import panel
from apps.projects.access import Request, View, project_view, roles_of
from apps.projects.errors import Refused
from apps.projects.forms import refusals_shown_on
from apps.projects.models import Project, Role, Task
from apps.review.access import require_review
from apps.review.data.importing import start_import
from apps.review.models import Account, AccountModel, Follow, Group, Post, Setup, TopicModel
from apps.review.pipeline import services as pipeline
from apps.review.setup import forms, services
from apps.review.setup.thresholds import forecast
from apps.taggers.queries import active_version

_THRESHOLDS_OFFERED = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


def setup_view(view: Callable[..., HttpResponse]) -> View:
    @project_view(Role.MANAGER)
    @wraps(view)
    def in_a_review_project(request: Request, project: Project) -> HttpResponse:
        require_review(request.user, project, Role.MANAGER)
        return view(request, project)

    return in_a_review_project


def _page(request: Request, project: Project, name: str, jobs: str, **context: Any) -> HttpResponse:
    context |= {
        "setup": Setup.of(project),
        "topic_model": TopicModel.objects.filter(project=project).first(),
        "model": AccountModel.objects.filter(project=project).first(),
        "panel": panel(project, jobs),
    }
    return render(request, f"review/setup/{name}.html", context)


def _valid(form: Form) -> dict[str, Any]:
    if not form.is_valid():
        name, errors = next(iter(form.errors.items()))
        raise Refused(f"{form[name].label}: {errors[0]}")
    return form.cleaned_data


@setup_view
def data(request: Request, project: Project) -> HttpResponse:
    form = forms.FileForm(request.POST or None, request.FILES or None)
    reading = forms.ReadingForm(request.POST or None)
    if form.is_valid() and reading.is_valid():
        options: dict[str, Any] = {name: value or None for name, value in reading.cleaned_data.items()}
        file, kind, owner = (form.cleaned_data[name] for name in ("file", "kind", "owner"))
        with refusals_shown_on(form):
            start_import(
                actor=request.user, project=project, kind=kind, content=file, name=file.name, owner=owner, **options
            )
            return redirect("setup-data", project.slug)
    groups = dict(Account.objects.filter(project=project).values_list("group").annotate(Count("pk")))
    posts, setup = Post.objects.filter(project=project), Setup.of(project)
    return _page(
        request,
        project,
        "data",
        "import-review",
        form=form,
        reading=reading,
        keeping=forms.KeepingForm(initial={"language": setup.language, "retention_days": setup.retention_days}),
        posts=posts.filter(set_aside=False).count(),
        set_aside=posts.filter(set_aside=True).count(),
        follows=Follow.objects.filter(account__project=project).count(),
        lists=[(group.label, groups.get(group, 0)) for group in Group],
        others=groups.get("", 0),
        has_lists=all(groups.get(group) for group in Group),
    )


@setup_view
@require_POST
def keeping(request: Request, project: Project) -> HttpResponse:
    services.change_setup(actor=request.user, project=project, **_valid(forms.KeepingForm(request.POST)))
    messages.success(request, "Saved.")
    return redirect("setup-data", project.slug)


@setup_view
def topics(request: Request, project: Project) -> HttpResponse:
    if request.method == "POST":
        pipeline.start_topics(actor=request.user, project=project, **_valid(forms.TopicsForm(request.POST)))
        return redirect("setup-topics", project.slug)
    found = newest.topics if (newest := TopicModel.objects.filter(project=project).first()) else []
    ids = [post for topic in found for post in topic["samples"]]
    texts = dict(Post.objects.filter(project=project, pk__in=ids).values_list("pk", "text"))
    shown = [{**topic, "samples": [texts[post] for post in topic["samples"] if post in texts][:3]} for topic in found]
    return _page(request, project, "topics", "topics", form=forms.TopicsForm(), fit=forms.FitForm(), topics=shown)


@setup_view
@require_POST
def fit(request: Request, project: Project) -> HttpResponse:
    pipeline.start_fit(actor=request.user, project=project, **_valid(forms.FitForm(request.POST)))
    return redirect("setup-evaluation", project.slug)


@setup_view
def evaluation(request: Request, project: Project) -> HttpResponse:
    if request.method == "POST":
        percent = _valid(forms.BaseRateForm(request.POST))["base_rate"]
        services.change_setup(actor=request.user, project=project, base_rate=percent / 100)
        return redirect("setup-evaluation", project.slug)
    setup, model = Setup.of(project), AccountModel.objects.filter(project=project).first()
    curve = model.evaluation["curve"] if model else []
    points = [(point["recall"], point["precision"]) for point in reversed(curve) if point["precision"] is not None]
    candidates = Account.objects.filter(project=project, group="")
    accounts, is_scored = candidates.count(), candidates.filter(score__isnull=False).exists()
    forecasts = [
        (forecast(point, accounts=accounts, base_rate=setup.base_rate), candidates.filter(score__gte=at).count())
        for point in curve
        if (at := round(point["threshold"], 2)) in (*_THRESHOLDS_OFFERED, setup.threshold)
    ]
    return _page(
        request,
        project,
        "evaluation",
        "fit,propose",
        form=forms.BaseRateForm(initial={"base_rate": f"{setup.base_rate * 100:g}"}),
        accounts=accounts,
        is_scored=is_scored,
        forecasts=forecasts,
        # By custom the curve starts level from a recall of zero.
        precision_by_recall=[(0, points[0][1]), *points] if points else [],
    )


@setup_view
@require_POST
def propose(request: Request, project: Project) -> HttpResponse:
    if "threshold" in request.POST:
        services.change_setup(actor=request.user, project=project, **_valid(forms.ThresholdForm(request.POST)))
    pipeline.start_proposing(actor=request.user, project=project)
    return redirect("setup-evaluation" if "threshold" in request.POST else "setup-rhetoric", project.slug)


@setup_view
def rhetoric(request: Request, project: Project) -> HttpResponse:
    if request.method == "POST":
        pipeline.start_sampling(actor=request.user, project=project, **_valid(forms.SampleForm(request.POST)))
        return redirect("setup-rhetoric", project.slug)
    linked = Setup.of(project).rhetoric
    return _page(
        request,
        project,
        "rhetoric",
        "sample,propose",
        form=forms.SampleForm(),
        choices=[each for each in _managed(request) if each != linked],
        counts=dict(state_counts(linked)) if linked else {},
        classifier=active_version(linked) if linked else None,
    )


@setup_view
@require_POST
def link(request: Request, project: Project) -> HttpResponse:
    chosen = next((each for each in _managed(request) if each.slug == request.POST.get("rhetoric")), None)
    if chosen is None:
        raise Refused("Choose a rhetoric project that you manage.")
    services.link_rhetoric(actor=request.user, project=project, rhetoric=chosen)
    return redirect("setup-rhetoric", project.slug)


def _managed(request: Request) -> list[Project]:
    projects = Project.objects.filter(task=Task.RHETORIC).order_by("name")
    return [project for project in projects if Role.MANAGER in roles_of(request.user, project)]
