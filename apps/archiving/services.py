import secrets

from django.db import transaction

from apps.archiving import deleting
from apps.archiving.deleting import DEPENDENTS, OBSTACLES
from apps.audit import services as audit
from apps.core.errors import Refused
from apps.jobs import broker
from apps.jobs.models import ACTIVE, Job, Queue
from apps.labels.queries import unfinished
from apps.people.models import User
from apps.projects.access import require
from apps.projects.models import Invitation, Project, Role

_SECONDS_IN_A_REQUEST = 3


def _locked(project: Project) -> Project:
    stored = Project.objects.select_for_update(no_key=True).filter(pk=project.pk, is_being_deleted=False).first()
    if stored is None:
        raise Refused(f"“{project}” has been deleted.")
    return stored


@transaction.atomic
def set_archived(*, actor: User, project: Project, is_archived: bool) -> None:
    require(actor, project, Role.MANAGER)
    if _locked(project).is_archived != is_archived:
        jobs = Job.objects.filter(project=project, state__in=ACTIVE).exclude(queue=Queue.PREVIEWS)
        if is_archived and (job := jobs.first()):
            raise Refused(f"“{job}” has not ended. Wait for it or cancel it, then archive the project.")
        if is_archived and (change := unfinished(project)):
            raise Refused(
                f"Answers are still being updated since {change.by} {change}. Finish that under Settings › Labels, "
                "then archive the project."
            )
        Project.objects.filter(pk=project.pk).update(is_archived=is_archived)
        audit.record(actor, project, "project.archived" if is_archived else "project.brought_back")
    project.is_archived = is_archived


def dependents(project: Project) -> list[str]:
    """Sentences on what other projects lose if this one is deleted."""
    return [sentence for say in DEPENDENTS if (sentence := say(project))]


def obstacle(project: Project) -> str:
    """Why it cannot be deleted, or "" if it can."""
    return next((sentence for say in OBSTACLES if (sentence := say(project))), "")


@transaction.atomic
def begin_deletion(*, actor: User, project: Project, typed: str) -> Job:
    """From here on nobody can open the project. Returns the job, not yet sent, that deletes what it holds."""
    require(actor, project, Role.MANAGER)
    stored = _locked(project)
    if typed.strip() != stored.slug:
        raise Refused(f"Nothing was deleted. To confirm, give the project's short name exactly: {stored.slug}")
    if reason := obstacle(project):
        raise Refused(reason)
    # A running job stops at its next step, and finds that it may save nothing more.
    Job.objects.filter(project=project, state__in=ACTIVE).update(state=Job.State.CANCELLED, message="")
    Invitation.objects.filter(project=project).delete()
    # A new slug keeps commands from reading a half-deleted project, and frees the old one at once.
    hidden = f"deleting-{secrets.token_hex(8)}"
    Project.objects.filter(pk=project.pk).update(slug=hidden, is_archived=True, is_being_deleted=True)
    audit.record(actor, None, "project.deleted", slug=stored.slug)
    # An idle worker sends a waiting job again, so the deletion ends even if this process does first.
    return Job.objects.create(
        project=project, actor=actor, name=deleting.JOB, title="Delete the project", queue=Queue.FILES
    )


def delete_project(*, actor: User, project: Project, typed: str) -> bool:
    """For a web request. Return whether the project is gone; if it is too large, a worker deletes the rest."""
    return _delete_or_send(begin_deletion(actor=actor, project=project, typed=typed))


def resume_deletion(*, actor: User, project: Project) -> bool:
    require(actor, project, Role.MANAGER)
    jobs = Job.objects.filter(project=project, name=deleting.JOB)
    jobs.exclude(state__in=ACTIVE).update(state=Job.State.QUEUED, crashes=0, message="")
    job = jobs.first()
    return job is None or _delete_or_send(job)


def _delete_or_send(job: Job) -> bool:
    if not (is_gone := deleting.delete(job.project, seconds=_SECONDS_IN_A_REQUEST)):
        broker.send(job)
    return is_gone
