"""Asking a worker for what needs the model: previews, and re-tagging after a change."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from apps.formats.gazetteer import EntryRow
from apps.gazetteer.models import Change, Step
from apps.gazetteer.services.changes import edit_of, require_editor
from apps.jobs import services as jobs
from apps.jobs.models import Job, Queue
from apps.projects.errors import Refused
from apps.projects.models import Project, User
from apps.taggers.queries import active_version

# Beyond this many, one pass over all the items is quicker than a search for each name.
_NAMES_SEARCHED = 20


def _start(actor: User, project: Project, name: str, title: str, queue: Queue, **arguments: Any) -> Job:
    require_editor(actor, project)
    if active_version(project) is None:
        raise Refused("There is no tagger yet. A manager can train one under Taggers.")
    return jobs.start(actor=actor, project=project, name=name, title=title, queue=queue, arguments=arguments)


def start_trial(*, actor: User, project: Project, sentence: str) -> Job:
    """With an empty sentence, this only warms the worker up."""
    return _start(actor, project, "try", "Tag a sentence", Queue.PREVIEWS, sentence=sentence)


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
    if active_version(project) is None:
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
