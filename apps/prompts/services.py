import uuid
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from django.db import transaction

from apps.audit import services as audit
from apps.core.errors import Refused
from apps.core.wording import counted, joined
from apps.jobs import services as jobs
from apps.jobs.models import ACTIVE, Job, Queue
from apps.people.models import User
from apps.projects.access import require
from apps.projects.models import Project, Role
from apps.prompts import costs, drafts, endpoint, selection
from apps.prompts.models import Draft, FrozenPrompt, OptIn, Setup, Trial
from apps.prompts.options import Options
from apps.questions.models import Question
from apps.splits.models import Holdout
from apps.taggers import services as taggers
from apps.taggers.catalogue import LLM
from apps.taggers.models import Version

RUN_JOB, TRIAL_JOB, FREEZE_JOB = "ask", "try-prompt", "freeze-prompt"


def _lock(actor: User, project: Project) -> None:
    require(actor, project, Role.MANAGER)
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)


@transaction.atomic
def opt_in(*, actor: User, project: Project, host: str) -> None:
    """`host` is the one that the person has seen."""
    _lock(actor, project)
    if not (place := endpoint.configured()):
        raise Refused(f"No administrator has set {endpoint.URL}, so models run here and no text is sent anywhere.")
    if host != place.host:
        raise Refused(f"Texts would go to {place.host}, and not to “{host[:80]}”. Opt in to that if you agree.")
    if not endpoint.has_opted_in(project, place.digest):
        OptIn.objects.filter(project=project).delete()
        OptIn.objects.create(project=project, address=place.digest)
        audit.record(actor, project, "llm.opted_in", host=place.host)


@transaction.atomic
def opt_out(*, actor: User, project: Project) -> int:
    """Returns how many jobs that stopped."""
    _lock(actor, project)
    if OptIn.objects.filter(project=project).delete()[0]:
        audit.record(actor, project, "llm.opted_out")
    active = Job.objects.filter(project=project, name__in=[RUN_JOB, TRIAL_JOB], state__in=ACTIVE)
    sending = [job for job in active if job.arguments["is_remote"]]
    for job in sending:
        jobs.cancel(actor=actor, job=job)
    return len(sending)


@transaction.atomic
def save_draft(*, actor: User, draft: Draft, based_on: str | None = None) -> None:
    """`based_on` is the `stamp` of the draft that the person saw, so that a stale tab overwrites nothing."""
    question = draft.question
    _lock(actor, question.project)
    if based_on is not None and based_on != drafts.current(question).stamp:
        raise Refused("Nothing was saved or sent, because the prompt or its model has changed since you read it.")
    stored = Draft.objects.filter(question=question).first()
    if not stored or stored.as_fields() != draft.as_fields():
        Draft.objects.update_or_create(question=question, defaults=draft.as_fields())
        audit.record(actor, question.project, "prompt.saved", question=question.key)


@transaction.atomic
def freeze(*, actor: User, draft: Draft, activate: bool) -> Version:
    """Save the draft, and return the version that has its prompt and model, made now if there is none."""
    drafts.require_model(draft)
    save_draft(actor=actor, draft=draft)
    question = draft.question
    version = costs.version_with(draft, question) or _add_version(actor, draft)
    # Of two prompts, "llm" should mean the one that was run last.
    if activate or Version.objects.filter(question=question, is_active=True, tagger=LLM.name).exists():
        taggers.activate_version(actor=actor, version=version)
    return version


def _add_version(actor: User, draft: Draft) -> Version:
    question, shown = draft.question, sorted(draft.parsed.item_keys)
    project = question.project
    job = _start(actor, project, FREEZE_JOB, f"Freeze a prompt for {draft.base}", {}, send=False)
    version = Version(project=project, question=question, job=job, key=uuid.uuid4(), tagger=LLM.name, base=draft.base)
    version.seed, version.fingerprint, version.learned_from = 0, draft.stamp, len(shown)
    version.method = method_of(draft)
    taggers.add_version(actor=actor, version=version, activate=False)
    FrozenPrompt.objects.create(version=version, **draft.as_fields())
    Holdout.objects.create(project=project, job=job, options={}, finals=shown, dev=[], texts=[], test=[])
    job.state, job.message = Job.State.DONE, f"{version} has this prompt. Freezing it asked the model nothing."
    job.save(update_fields=["state", "message"])
    return version


def method_of(setup: Setup) -> str:
    shown = counted(len(setup.parsed.item_keys), "item")
    return f"A language model, not trained here, with a prompt that shows {shown} of the project."


@transaction.atomic
def start_run(*, actor: User, project: Project, setups: Sequence[Setup], options: Options, send: bool = True) -> Job:
    """One job answers their questions in turn, so that a conditional one finds the earlier answers.

    Each setup is a version's frozen prompt, or a draft, which is frozen now.
    """
    _lock(actor, project)
    versions = []
    for setup in setups:
        endpoint.require_may_call(project, setup)
        if isinstance(setup, FrozenPrompt):
            versions.append(setup.version)
        elif isinstance(setup, Draft):
            versions.append(freeze(actor=actor, draft=setup, activate=False))
    is_remote = any(setup.address for setup in setups)
    arguments = {"versions": [each.pk for each in versions], "options": asdict(options), "is_remote": is_remote}
    # Pressed twice, it must not spend its cap twice.
    for job in Job.objects.filter(project=project, name=RUN_JOB, state__in=ACTIVE, is_foreground=False):
        if send and job.arguments == arguments:
            return job
    title = f"Ask {joined(dict.fromkeys(each.base for each in versions))}"
    return _start(actor, project, RUN_JOB, title, arguments, send=send)


@transaction.atomic
def start_trial(*, actor: User, draft: Draft, based_on: str | None = None) -> Job:
    question = draft.question
    drafts.require_model(draft)
    save_draft(actor=actor, draft=draft, based_on=based_on)
    endpoint.require_may_call(question.project, draft)
    if (latest := latest_trial(question)) and latest.job.is_active and latest.stamp == draft.stamp:
        return latest.job
    if not (items := selection.for_trial(question, draft)):
        raise Refused("There is no item that the model could be asked about.")
    arguments = {"stamp": draft.stamp, "is_remote": bool(draft.address)}
    title = f"Try a prompt on {counted(len(items), 'item')} with {draft.base}"
    job = _start(actor, question.project, TRIAL_JOB, title, arguments)
    Trial.objects.update_or_create(job=job, defaults={"question": question, "items": items, **draft.as_fields()})
    return job


def latest_trial(question: Question) -> Trial | None:
    return Trial.objects.filter(question=question).select_related("job").order_by("pk").last()


def _start(actor: User, project: Project, name: str, title: str, arguments: dict[str, Any], send: bool = True) -> Job:
    title += f", for “{project.focus.key}”" if project.focus and project.has_several_questions else ""
    return jobs.start(
        actor=actor, project=project, name=name, title=title, queue=Queue.PROMPTS, arguments=arguments, send=send
    )
