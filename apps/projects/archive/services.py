import secrets

from django.db import transaction

from apps.audit import services as audit
from apps.core.errors import Refused
from apps.jobs import broker
from apps.jobs.models import ACTIVE, Job, Queue
from apps.labels.queries import unfinished
from apps.people.models import User
from apps.projects.access import require
from apps.projects.archive import deleting
from apps.projects.models import Invitation, Project, Role
from apps.review.models import SampledPost, Setup

_SECONDS_IN_A_REQUEST = 3
# It names no project, since whoever deletes may have no role there.
RELIED_ON = "A review project uses this project’s classifier, and will go on without it."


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


def is_relied_on(project: Project) -> bool:
    """No reason to refuse outright: a review project can only be deleted after the one with its sampled posts."""
    return Setup.objects.filter(rhetoric=project, project__is_being_deleted=False).exists()


def check_deletable(project: Project) -> None:
    sampled = SampledPost.objects.filter(account__project=project)
    if holder := Project.objects.filter(pk__in=sampled.values("item__project"), is_being_deleted=False).first():
        raise Refused(
            f"“{holder}” holds posts that were sampled here, and no erasure could reach them once this project is "
            "gone. Delete that project first."
        )


@transaction.atomic
def begin_deletion(*, actor: User, project: Project, typed: str) -> Job:
    """From here on nobody can open the project. Returns the job, not yet sent, that deletes what it holds."""
    require(actor, project, Role.MANAGER)
    stored = _locked(project)
    if typed.strip() != stored.slug:
        raise Refused(f"Nothing was deleted. To confirm, give the project's short name exactly: {stored.slug}")
    check_deletable(project)
    # A running job stops at its next step, and finds that it may save nothing more.
    Job.objects.filter(project=project, state__in=ACTIVE).update(state=Job.State.CANCELLED, message="")
    Invitation.objects.filter(project=project).delete()
    # Another slug, so that no command reads half a project, and the name is free at once.
    hidden = f"deleting-{secrets.token_hex(8)}"
    Project.objects.filter(pk=project.pk).update(slug=hidden, is_archived=True, is_being_deleted=True)
    audit.record(actor, None, "project.deleted", slug=stored.slug)
    # An idle worker sends a waiting job again, so the deletion ends even if this process does first.
    return Job.objects.create(
        project=project, actor=actor, name=deleting.JOB, title="Delete the project", queue=Queue.FILES
    )


def delete_project(*, actor: User, project: Project, typed: str) -> bool:
    """For a request. Says whether the project is gone: if it is large, a worker has the rest."""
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
