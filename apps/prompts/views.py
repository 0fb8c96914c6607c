from dataclasses import replace

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from apps.core.errors import Refused
from apps.core.wording import counted
from apps.jobs.models import Queue
from apps.jobs.queries import panel
from apps.jobs.recovery import served_queues
from apps.projects.access import Request, about_one_question, project_view, question_url
from apps.projects.forms import refusals_shown_on
from apps.projects.models import Project, Role
from apps.prompts import costs, drafts, endpoint, queries, reports, selection, services, trials, viewing
from apps.prompts.forms import PromptForm, RunForm
from apps.prompts.models import FrozenPrompt


@project_view(Role.MANAGER)
@never_cache
@about_one_question
def prompt(request: Request, project: Project) -> HttpResponse:
    question = project.question
    try:
        draft = drafts.current(question)
    except Refused as refusal:
        return render(request, "prompts/unready.html", {"cause": str(refusal)})
    posted = request.POST if request.method == "POST" else None
    form, run_form = PromptForm(draft, posted), RunForm(posted or (request.GET if request.htmx else None))
    if form.is_valid() and run_form.is_valid():
        with refusals_shown_on(form):
            return _act(request, project, form, run_form)
    version = costs.version_with(draft, question)
    context = {
        "form": form,
        "run_form": run_form,
        "draft": draft,
        "examples": list(zip(form["examples"].subwidgets, draft.parsed.examples, strict=True)),
        "shown": viewing.show(actor=request.user, setup=draft, question=question),
        "metadata": viewing.metadata_sentence(draft, project),
        "has_opted_in": endpoint.has_opted_in(project, draft.address),
        "is_outdated": drafts.is_outdated(draft, question),
        "local_bases": drafts.LOCAL_BASES,
        "estimate": costs.estimate([(question, draft)], run_form.options())[0],
        "version": version,
        "has_answered": version and reports.answer_count(version),
        "trial": services.latest_trial(question),
        "trial_size": selection.TRIAL_SIZE,
        "has_worker": Queue.PROMPTS in served_queues(),
        "panel": panel(project, services.RUN_JOB),
    }
    return render(request, "prompts/prompt.html", context)


def _act(request: Request, project: Project, form: PromptForm, run_form: RunForm) -> HttpResponse:
    actor, action, seen = request.user, request.POST.get("action"), form.draft.stamp
    draft = form.changed(actor)
    if action in ("reset", "update"):
        kept = draft.parsed.instructions if action == "update" else None
        fresh = drafts.current(project.question, afresh=True)
        fresh.base, fresh.max_tokens = draft.base, draft.max_tokens
        draft = drafts.changed(actor, fresh, instructions=kept)
    if action == "try":
        services.start_trial(actor=actor, draft=draft, based_on=seen)
        return redirect(question_url("prompt-trial", project))
    if action == "run" and draft.stamp == seen:
        services.start_run(actor=actor, project=project, setups=[draft], options=run_form.options())
        return redirect(question_url("prompt", project))
    services.save_draft(actor=actor, draft=draft, based_on=seen)
    said = {
        "run": "Saved, and not yet run: your changes alter what the run costs. Check the estimate, then press Run.",
        "reset": "The prompt has been written anew from the guidelines, the labels and the finals.",
        "update": "The question, labels, metadata and examples are up to date, and your instructions are kept.",
    }
    messages.add_message(
        request, messages.WARNING if action == "run" else messages.SUCCESS, said.get(action or "", "Saved.")
    )
    return redirect(question_url("prompt", project))


@project_view(Role.MANAGER)
@require_POST
@about_one_question
def sending(request: Request, project: Project) -> HttpResponse:
    if "host" in request.POST:
        services.opt_in(actor=request.user, project=project, host=request.POST["host"])
    elif "stop" in request.POST:
        stopped = services.opt_out(actor=request.user, project=project)
        cancelled = f" That cancelled {counted(stopped, 'job')}." if stopped else ""
        messages.success(request, f"No more texts are sent.{cancelled}")
    return redirect(question_url("prompt", project))


@project_view(Role.MANAGER)
@never_cache
@about_one_question
def trial(request: Request, project: Project) -> HttpResponse:
    question = project.question
    if not (latest := services.latest_trial(question)):
        return render(request, "prompts/trial.html")
    rows = trials.rows_of(latest, question)
    shown = trials.show(actor=request.user, rows=[row for row in rows if row.has_reply], question=question)
    jobs = panel(project, services.TRIAL_JOB)
    context = {
        "trial": latest,
        "rows": sorted(shown, key=lambda row: not (row.agrees is False or row.abstention)),
        "is_limited": len(shown) < sum(row.has_reply for row in rows),
        "compared": sum(row.agrees is not None for row in rows),
        "agreeing": sum(bool(row.agrees) for row in rows),
        "unassisted": sum(bool(row.people) and project.is_unassisted(row.item.key) for row in rows),
        "tried": queries.prompts_tried(question),
        "is_current": latest.stamp == drafts.current(question).stamp,
        "panel": replace(jobs, jobs=[job for job in jobs.jobs if job.is_active or job == latest.job]),
    }
    return render(request, "prompts/trial.html", context)


@project_view(Role.MANAGER)
@never_cache
def version(request: Request, project: Project, number: int) -> HttpResponse:
    frozen = get_object_or_404(FrozenPrompt, project=project, version__number=number)
    request.project = project.about(frozen.version.question.key)
    question = request.project.question
    context = {
        "version": frozen.version,
        "frozen": frozen,
        "shown": viewing.show(actor=request.user, setup=frozen, question=question),
        "is_outdated": drafts.is_outdated(frozen, question),
        "answered": reports.answer_count(frozen.version),
        "abstentions": reports.abstentions(frozen.version).items(),
    }
    return render(request, "prompts/version.html", context)
