"""Deleting all that a project holds, in short transactions. It can stop anywhere, and be run again or twice at once."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from itertools import count
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import CASCADE, ProtectedError, QuerySet, RestrictedError

from apps.core.db import searching
from apps.corpus.models import Item
from apps.exchange.models import Upload
from apps.gazetteer.models import Entry
from apps.jobs import checkpoints, folders
from apps.jobs.models import Job
from apps.jobs.pacing import Pace
from apps.jobs.running import Outcome, Run
from apps.projects import names
from apps.projects.models import Member, Project
from apps.releases.models import Release
from apps.review.data import scrubbing
from apps.review.models import Account, Case, Post
from apps.review.models.erasures import ERASED

JOB = "delete-project"
# Most other rows hang on these, and go with them.
_FIRST = (Item, Case, Post, Account)


@cache
def _tables() -> list[Any]:
    """Every table with a project, so that a new one cannot be forgotten. Members stay to see the deletion end."""
    links: Sequence[Any] = Project._meta.get_fields(include_hidden=True)
    owned = [link.related_model for link in links if getattr(link, "on_delete", None) is CASCADE]
    return [*_FIRST, *(model for model in owned if model not in (*_FIRST, Member))]


def run_deletion(run: Run) -> Outcome:
    delete(run.job.project, progress=lambda rows: run.progress(rows, 0, "Deleting rows"))
    return Outcome("Deleted.")


def delete(project: Project, *, seconds: float = math.inf, progress: Callable[[int], None] | None = None) -> bool:
    """Says whether the project was gone before the time was up."""
    until, total = time.monotonic() + seconds, 0
    with Pace("project.deleted") as pace:
        for turn in pace.turns(count()):
            deleted = 0
            with pace.transaction():
                for _ in turn:
                    if not (deleted := _delete_some(project, pace.rows)):
                        break
                    total += deleted
            if not deleted:
                break
            if time.monotonic() > until:
                return False
            if progress:
                progress(total)
    with transaction.atomic():
        # On PostgreSQL the lock waits for, and then shuts out, any cancelled job that is still writing.
        last = Project.objects.select_for_update().filter(pk=project.pk)
        if list(last.values_list("pk")):
            while _delete_some(project, 500):
                pass
            last.delete()
    names.drop_unused_placeholders()
    scrubbing.after_deletion()
    return True


def _delete_some(project: Project, most: int) -> int:
    for model in _tables():
        rows = model.objects.filter(project=project).order_by()
        rows = rows.exclude(name=JOB) if model is Job else rows
        if ids := list(rows.values_list("pk", flat=True)[:most]):
            chosen = model.objects.filter(pk__in=ids)
            # Where a later table's rows still rest on these, their turn comes again.
            with suppress(ProtectedError, RestrictedError), transaction.atomic():
                _delete_copies(chosen)
                return int(chosen.only("pk").delete()[0]) or len(ids)
    return 0


def _delete_copies(rows: QuerySet[Any]) -> None:
    """In the storage and the search indexes. Before the rows, which alone know of them."""
    model = rows.model
    if model is Item:
        searching.ITEMS.forget(list(rows.exclude(text=ERASED).values_list("pk", flat=True)))
    elif model is Entry:
        searching.ENTRIES.forget(list(rows.values_list("pk", flat=True)))
    elif model in (Release, Upload):
        for file in rows.values_list("file", flat=True):
            default_storage.delete(file)
    elif model is Job:
        arguments = dict(rows.values_list("pk", "arguments"))
        for file in filter(None, (each.get("upload") for each in arguments.values())):
            default_storage.delete(file)
        numbers = set(map(str, arguments))
        for file in folders.files_in(checkpoints.FOLDER):
            if file.partition("-")[0] in numbers:
                default_storage.delete(f"{checkpoints.FOLDER}/{file}")
    elif hasattr(model, "stored_as"):
        for row in rows:
            folders.remove(row.stored_as)
