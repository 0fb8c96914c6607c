"""Refitting the learner as finals arrive. An idle worker looks for them, so saving an answer does no extra work."""

from collections.abc import Collection
from datetime import timedelta
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import Count, Max, QuerySet
from django.utils import timezone

from apps.audit import services as audit
from apps.audit.models import Event
from apps.core.errors import Refused
from apps.corpus.models import Final, Item
from apps.corpus.queries import source_counts
from apps.jobs import folders
from apps.jobs import services as jobs
from apps.jobs.models import ACTIVE, REFIT_JOB, Job, Queue
from apps.people.models import User
from apps.projects.access import require
from apps.projects.models import Project, Role
from apps.taggers import catalogue, queries
from apps.taggers.models import Prediction, Version
from apps.taggers.services import cancel_refits

SHORTEST_WAIT = timedelta(seconds=10)
PAUSE = timedelta(minutes=1)  # with no new final, after which the items far down the queue are brought up to date
_WAIT_PER_SECOND_OF_WORK = 3
_BETWEEN_EVENTS = timedelta(hours=1)
_LARGEST_KEPT = 2


@transaction.atomic
def set_refitting(*, actor: User, project: Project, is_on: bool) -> Version:
    """Returns the active version. One that a manager has stopped at is never deleted."""
    require(actor, project, Role.MANAGER)
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)
    active = queries.require_active(project)
    if not catalogue.named(active.tagger).embeds:
        raise Refused(f"Only the learner is refitted by itself, and only while it is active. {active} is active.")
    if active.is_refitted != is_on:
        active.is_refitted, active.is_interim = is_on, False
        active.save(update_fields=["is_refitted", "is_interim"])
        cancel_refits(active)
        _refits(active).update(arguments={"news": [], "is_whole": False})  # so that one follows at once on resuming
        audit.record(actor, active.project, "refitting.changed", version=active.number, is_on=is_on)
    return active


def news(project: Project) -> list[Any]:
    """Changes whenever there may be something new to learn from or to pre-label."""
    last_final = Final.objects.filter(project=project).aggregate(at=Max("at"))["at"]
    last_item = Item.objects.filter(project=project).aggregate(last=Max("pk"))["last"]
    label_changes = Project.objects.filter(pk=project.pk).values_list("label_changes", flat=True).first()
    return [source_counts(project).total(), str(last_final), last_item, label_changes]


def start_due_refits(*, send: bool = True) -> list[Job]:
    followed = Version.objects.filter(is_refitted=True, project__is_archived=False, project__is_being_deleted=False)
    started = (_start_if_due(version, send) for version in followed.select_related("project", "question", "job"))
    return [job for job in started if job]


def _start_if_due(version: Version, send: bool) -> Job | None:
    project = version.focused_project
    if version.question.is_retired or _other_jobs(project).exists():
        return None
    arguments: dict[str, Any] = {"news": news(project), "is_whole": False}
    last = _refits(version).filter(pk__gte=version.job_id).order_by("pk").last()
    if last:
        waited, result = timezone.now() - last.touched_at, last.result or {}
        if last.arguments["news"] == arguments["news"]:
            arguments["is_whole"] = True
            is_due = last.state == Job.State.DONE and result.get("has_more") and waited >= PAUSE
        else:
            work = timedelta(seconds=result.get("seconds", 0))
            is_due = waited >= max(SHORTEST_WAIT, work * _WAIT_PER_SECOND_OF_WORK)
        if not is_due:
            return None
    of = f" for “{version.question.key}”" if project.has_several_questions else ""
    with transaction.atomic(), audit.unrecorded():
        # Two workers may have come this far.
        Project.objects.select_for_update(no_key=True).get(pk=project.pk)
        if _other_jobs(project).exists():
            return None
        if last:
            _forget_refits(version, before=last)
        # In the name of whoever trained it, since nobody starts this job.
        start = partial(jobs.start, actor=version.job.actor, project=project, name=REFIT_JOB, queue=Queue.MODELS)
        return start(title=f"Refit {version.tagger}{of}", arguments=arguments, send=send)


def _other_jobs(project: Project) -> QuerySet[Job]:
    """Not a language model's run, which can take hours and has no use for the learner."""
    return Job.objects.filter(project=project, state__in=ACTIVE, queue__in=[Queue.FILES, Queue.MODELS])


def _refits(version: Version) -> QuerySet[Job]:
    return Job.objects.filter(project=version.project_id, name=REFIT_JOB, question=version.question.key)


def record_refit(version: Version) -> None:
    """One event stands for an hour's refits, which would otherwise bury what people did."""
    recent = Event.objects.filter(actor=version.job.actor, at__gt=timezone.now() - _BETWEEN_EVENTS)
    if not recent.filter(project=version.project, action="tagger.refitted", data__line=version.line).exists():
        audit.record(version.job.actor, version.project, "tagger.refitted", version=version.number, line=version.line)


def superseded(active: Version) -> list[Version]:
    """The earlier refits that may go, once the items that still need a pre-label have a newer one.

    The last stays, since a request may be using it. So do those with the most such items, which wait for a pause.
    """
    earlier = list(Version.objects.filter(question=active.question, is_interim=True, is_active=False).order_by("-pk"))
    needed = Prediction.objects.filter(version__in=earlier[1:], item__in=queries.to_prelabel(active.project))
    sizes = needed.values_list("version").annotate(size=Count("*")).order_by("-size")[:_LARGEST_KEPT]
    largest = dict(sizes)
    return [version for version in earlier[1:] if version.pk not in largest]


@transaction.atomic
def delete_superseded(*, job: Job, active: Version, versions: Collection[Version]) -> None:
    """With their files and jobs, and their predictions on items with a final. An annotation keeps its own copy."""
    Project.objects.select_for_update(no_key=True).get(pk=job.project_id)
    if _other_jobs(job.project).exclude(pk=job.pk).exists():  # it may be using one
        return
    for version in Version.objects.filter(pk__in=[each.pk for each in versions], is_interim=True, is_active=False):
        transaction.on_commit(partial(folders.remove, version.stored_as))
        version.delete()
    _forget_refits(active, before=job)


def _forget_refits(active: Version, *, before: Job) -> None:
    with_version = Version.objects.filter(question=active.question).values("job")
    _refits(active).filter(pk__lt=before.pk).exclude(state__in=ACTIVE).exclude(pk__in=with_version).delete()
