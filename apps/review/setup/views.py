"""The guided set-up: data, topic, threshold and rhetoric."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from apps.core.errors import Refused
from apps.core.forms import cleaned
from apps.core.wording import counted
from apps.corpus.queries import state_counts
from apps.jobs.models import Job
from apps.jobs.queries import Panel, panel
from apps.projects.access import Request, projects_of, roles_of
from apps.projects.forms import refusals_shown_on
from apps.projects.models import Member, Project, Role
from apps.projects.presets import Task
from apps.review.access import review_view
from apps.review.cases import queries as cases
from apps.review.data import importing, languages, lists
from apps.review.data.posts import undoing, uploading
from apps.review.models import Post, Setup
from apps.review.pipeline import funnel
from apps.review.pipeline import queries as fitted
from apps.review.pipeline import services as pipeline
from apps.review.setup import forms, posts, queries, services
from apps.review.setup.thresholds import forecast
from apps.taggers.queries import active_trained

_THRESHOLDS_OFFERED = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_IMPORTS_LISTED = 5
_MODERATORS_NEEDED = 3  # two for a block, and another for its appeal


def _page(request: Request, project: Project, name: str, jobs: Panel, **context: Any) -> HttpResponse:
    """The caller reads `jobs` first, so that a job that ends while the page is built still refreshes it."""
    context |= {
        "setup": Setup.of(project),
        "topic_model": fitted.topic_model(project),
        "model": fitted.account_model(project),
        "panel": jobs,
    }
    return render(request, f"review/setup/{name}.html", context)


def _proposal_context(project: Project) -> dict[str, Any]:
    """The last job that proposed cases, and whether there are rules and moderators to decide them."""
    moderators = Member.objects.filter(project=project, role=Role.MODERATOR).count()
    return {
        "proposing": Job.objects.filter(project=project, name="propose", state=Job.State.DONE).order_by("pk").last(),
        "funnel": funnel.latest(project),
        "open_cases": cases.open_cases(project).count(),
        "has_rules": cases.rules(project).exists(),
        "moderators_lacking": max(0, _MODERATORS_NEEDED - moderators),
    }


@review_view(Role.MANAGER)
def data(request: Request, project: Project) -> HttpResponse:
    form = forms.ImportOptionsForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusals_shown_on(form):
            files = {kind: file for kind in importing.TITLES if (file := request.FILES.get(kind)) is not None}
            if not files:
                raise Refused("Choose at least one file.")
            preview = posts.receive(request, project, files.pop("posts"), form.cleaned_data) if "posts" in files else ""
            for kind, file in files.items():
                replace = kind in request.POST.getlist("replace")
                importing.start_import(
                    actor=request.user, project=project, kind=kind, content=file, replace=replace, **form.cleaned_data
                )
            return redirect(preview or reverse("setup-data", args=[project.slug]))
    jobs = panel(project, f"{importing.JOB},{undoing.JOB},{languages.JOB}")
    setup, short = Setup.of(project), pipeline.short_lists(project)
    return _page(
        request,
        project,
        "data",
        jobs,
        form=form,
        retention=forms.RetentionForm(initial=_retention(setup)),
        import_statuses=queries.import_statuses(project),
        imports=undoing.latest_imports(project, _IMPORTS_LISTED),
        waiting=uploading.waiting(project)[:_IMPORTS_LISTED],
        undo=queries.latest_undo(project),
        set_aside=Post.objects.filter(project=project, set_aside=True).count(),
        others=fitted.accounts_with_posts(project, fitted.OTHER).count(),
        short=list(short.items()),
        language_check=languages.unfinished_check(project),
        is_ready=not short and bool(setup.comparison_given_at),
        fewest=pipeline.FEWEST_ACCOUNTS,
    )


@review_view(Role.MANAGER)
@require_POST
def empty(request: Request, project: Project) -> HttpResponse:
    messages.success(request, lists.empty_list(actor=request.user, project=project, group=request.POST.get("list", "")))
    return redirect("setup-data", project.slug)


@review_view(Role.MANAGER)
@require_POST
def retention(request: Request, project: Project) -> HttpResponse:
    form = forms.RetentionForm(request.POST, initial=_retention(Setup.of(project)))
    if form.non_field_errors():
        raise Refused(f"Not saved, because this was changed after the page was loaded. {_retention_in_words(project)}")
    services.change_setup(actor=request.user, project=project, **cleaned(form))
    messages.success(request, f"Saved. {_retention_in_words(project)}")
    return redirect("setup-data", project.slug)


def _retention(setup: Setup) -> dict[str, Any]:
    return {"language": setup.language, "retention_days": setup.retention_days}


def _retention_in_words(project: Project) -> str:
    setup = Setup.of(project)
    return f"The language is {setup.language}, and posts are kept for {counted(setup.retention_days, 'day')}."


@review_view(Role.MANAGER)
def topics(request: Request, project: Project) -> HttpResponse:
    if request.method == "POST":
        pipeline.start_topics(actor=request.user, project=project, **cleaned(forms.TopicsForm(request.POST)))
        return redirect("setup-topics", project.slug)
    jobs = panel(project, "topics")
    found = queries.topics_with_samples(model) if (model := fitted.topic_model(project)) else []
    choices = {"topics": found, "bases": pipeline.BASES}
    return _page(request, project, "topics", jobs, form=forms.TopicsForm(), fit=forms.FitForm(), **choices)


@review_view(Role.MANAGER)
@require_POST
def fit(request: Request, project: Project) -> HttpResponse:
    given = cleaned(forms.FitForm(request.POST))
    pipeline.start_fit(actor=request.user, project=project, topics=given["topic"], base=given["base"])
    return redirect("setup-evaluation", project.slug)


@review_view(Role.MANAGER)
def evaluation(request: Request, project: Project) -> HttpResponse:
    if request.method == "POST":
        percent = cleaned(forms.BaseRateForm(request.POST))["base_rate"]
        services.change_setup(actor=request.user, project=project, base_rate=percent / 100)
        return redirect("setup-evaluation", project.slug)
    jobs = panel(project, "fit,propose")
    setup, model = Setup.of(project), fitted.account_model(project)
    curve, listed = (model.evaluation["curve"], model.evaluation["accounts"]["listed"]) if model else ([], 0)
    points = [(point["recall"], point["precision"]) for point in reversed(curve) if point["precision"] is not None]
    accounts = fitted.accounts_with_posts(project, fitted.OTHER).count()
    forecasts = [
        forecast(point, listed=listed, accounts=accounts, base_rate=setup.base_rate)
        for point in curve
        if point["threshold"] in (*_THRESHOLDS_OFFERED, setup.threshold)
    ]
    return _page(
        request,
        project,
        "evaluation",
        jobs,
        form=forms.BaseRateForm(initial={"base_rate": f"{setup.base_rate * 100:g}"}),
        accounts=accounts,
        forecasts=forecasts,
        # By custom the curve starts level from a recall of zero.
        precision_by_recall=[(0, points[0][1]), *points] if points else [],
        **_proposal_context(project),
    )


@review_view(Role.MANAGER)
@require_POST
def propose(request: Request, project: Project) -> HttpResponse:
    if "threshold" in request.POST:
        services.change_setup(actor=request.user, project=project, **cleaned(forms.ThresholdForm(request.POST)))
    pipeline.start_proposing(actor=request.user, project=project)
    return redirect("setup-evaluation" if "threshold" in request.POST else "setup-rhetoric", project.slug)


@review_view(Role.MANAGER)
def rhetoric(request: Request, project: Project) -> HttpResponse:
    if request.method == "POST":
        pipeline.start_sampling(actor=request.user, project=project, **cleaned(forms.SampleForm(request.POST)))
        return redirect("setup-rhetoric", project.slug)
    jobs = panel(project, "sample,propose")
    linked = Setup.of(project).rhetoric
    return _page(
        request,
        project,
        "rhetoric",
        jobs,
        form=forms.SampleForm(),
        choices=[each for each in _managed_rhetoric_projects(request) if each != linked],
        counts=dict(state_counts(linked)) if linked else {},
        classifier=active_trained(linked.about(linked.preset.kind)) if linked else None,
        **_proposal_context(project),
    )


@review_view(Role.MANAGER)
@require_POST
def link(request: Request, project: Project) -> HttpResponse:
    offered = {each.slug: each for each in _managed_rhetoric_projects(request)}
    if not (chosen := offered.get(request.POST.get("rhetoric", ""))):
        raise Refused("Choose a rhetoric project that you manage.")
    services.link_rhetoric(actor=request.user, project=project, rhetoric=chosen)
    return redirect("setup-rhetoric", project.slug)


def _managed_rhetoric_projects(request: Request) -> list[Project]:
    projects = projects_of(request.user).filter(task=Task.RHETORIC).order_by("name")
    return [project for project in projects if Role.MANAGER in roles_of(request.user, project)]
