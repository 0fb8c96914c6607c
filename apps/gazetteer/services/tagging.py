"""Asking a worker for what needs the model: previews, and re-tagging after a change."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.utils import timezone

from apps.formats.gazetteer import EntryRow
from apps.gazetteer.models import Change, Step
from apps.gazetteer.services.changes import edit_of, require_editor
from apps.jobs import services as jobs
from apps.jobs.models import ACTIVE, Job, Queue
from apps.people.models import User
from apps.projects.models import Project
from apps.taggers.models import Version
from apps.taggers.queries import active_trained, require_active

# Beyond this many, one pass over all the items is quicker than a search for each name.
_NAMES_SEARCHED = 20
_STAYS_WARM = timedelta(minutes=10)


def _start(actor: User, project: Project, name: str, title: str, queue: Queue, **arguments: Any) -> Job:
    project = require_editor(actor, project)
    require_active(project)
    return jobs.start(actor=actor, project=project, name=name, title=title, queue=queue, arguments=arguments)


def start_trial(*, actor: User, project: Project, sentence: str) -> Job:
    return _start(actor, project, "try", "Tag a sentence", Queue.PREVIEWS, sentence=sentence)


def warm_up(*, actor: User, version: Version) -> None:
    """Have the worker load the model while the person reads the page, unless it has just been using it."""
    since = max(version.created_at, timezone.now() - _STAYS_WARM)
    latest = Job.objects.filter(project=version.project, queue=Queue.PREVIEWS).order_by("-pk")
    if not any(at > since or state in ACTIVE for at, state in latest.values_list("created_at", "state")[:1]):
        start_trial(actor=actor, project=version.focused_project, sentence="")


def start_preview(
    *, actor: User, project: Project, row: EntryRow, replaces: int | None, first: Sequence[int], sentence: str
) -> Job:
    """`first` are items to be sure to include, and `sentence` a pasted one."""
    edit_of(project, row, replaces)
    jobs.supersede(actor=actor, project=project, names=["preview"])
    arguments = {"row": asdict(row), "replaces": replaces, "first": list(first), "sentence": sentence}
    return _start(actor, project, "preview", "Preview an entry", Queue.PREVIEWS, **arguments)


def start_retagging(*, actor: User, change: Change, first: Sequence[int] = (), sentence: str = "") -> Job | None:
    """Re-tag the items that hold the changed names. None where there is no tagger to do it."""
    project = change.project
    if active_trained(project) is None:
        return None
    keys = list(Step.objects.filter(change=change).values_list("entry__key", flat=True)[: _NAMES_SEARCHED + 1])
    if len(keys) > _NAMES_SEARCHED:
        return start_check(actor=actor, project=project)
    jobs.supersede(actor=actor, project=project, names=["preview"])
    arguments = {"keys": sorted(set(keys)), "first": list(first), "sentence": sentence, "change": change.pk}
    return _start(actor, project, "retag", "Re-tag", Queue.PREVIEWS, **arguments)


def hand_over_retagging(*, actor: User, project: Project, keys: Sequence[str]) -> Job:
    """For a common name, whose other items would hold up everyone's previews."""
    title = f"Re-tag the other items that hold “{keys[0]}”"
    return _start(actor, project, "retag-rest", title, Queue.MODELS, keys=list(keys))


def start_check(*, actor: User, project: Project) -> Job:
    return _start(actor, project, "check", "Harvest, re-tag and look for errors", Queue.MODELS)
