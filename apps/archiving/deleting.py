"""Deleting all that a project holds, in short transactions. It can stop anywhere, and be run again or twice at once."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import CASCADE, ProtectedError, Q, QuerySet, RestrictedError

from apps.archiving import scrubbing
from apps.core.db import searching
from apps.core.registry import Registry
from apps.corpus.models import Item
from apps.jobs import checkpoints, folders
from apps.jobs.models import Job
from apps.jobs.pacing import Pace
from apps.jobs.running import Outcome, Run
from apps.projects import names
from apps.projects.models import Member, Project

JOB = "delete-project"


@dataclass(frozen=True)
class OwnedTable:
    """Every table with a project is deleted anyway. It needs an entry only for one of these extras."""

    model: Any
    noun: str = ""  # under which the confirmation page counts its rows
    counted: Q | None = None  # if not all rows count
    delete_outside: Callable[[QuerySet[Any]], None] | None = None  # some rows' files or search index entries
    goes_first: bool = False  # many other rows cascade from these


# Apps fill these in `hooks/deletion.py`.
TABLES = Registry[OwnedTable]("deletion")

# Each function returns a sentence for the person who deletes, or "" if it has nothing to say.
OBSTACLES = Registry[Callable[[Project], str]]("deletion")  # the deletion is refused
DEPENDENTS = Registry[Callable[[Project], str]]("deletion")  # another project loses something; the API asks first
WARNINGS = Registry[Callable[[Project], str]]("deletion")  # shown on the page only, so they may hold HTML


def _unindex_items(items: QuerySet[Item]) -> None:
    # An erased item has left the index already.
    searching.ITEMS.forget(list(items.exclude(text=scrubbing.ERASED).values_list("pk", flat=True)))


def _delete_job_files(jobs: QuerySet[Job]) -> None:
    arguments = dict(jobs.values_list("pk", "arguments"))
    for file in filter(None, (each.get("upload") for each in arguments.values())):
        default_storage.delete(file)
    numbers = set(map(str, arguments))
    for file in folders.files_in(checkpoints.FOLDER):
        if file.partition("-")[0] in numbers:
            default_storage.delete(f"{checkpoints.FOLDER}/{file}")


def delete_files(rows: QuerySet[Any]) -> None:
    """For a table whose column `file` names a file in the storage."""
    for file in rows.values_list("file", flat=True):
        default_storage.delete(file)


def delete_folders(rows: QuerySet[Any]) -> None:
    """For a table of models, each with its folder in the storage under `stored_as`."""
    for row in rows:
        folders.remove(row.stored_as)


@cache
def _tables() -> list[OwnedTable]:
    """Every table with a project, so that a new one cannot be forgotten. Members stay, to see the deletion end."""
    links: Sequence[Any] = Project._meta.get_fields(include_hidden=True)
    owned = [link.related_model for link in links if getattr(link, "on_delete", None) is CASCADE]
    own = (
        OwnedTable(Item, delete_outside=_unindex_items, goes_first=True),
        OwnedTable(Job, delete_outside=_delete_job_files),
    )
    # Tables with files go before jobs and the rest, such as questions: a cascade would leave their files behind.
    known = sorted((*own, *TABLES), key=lambda table: (not table.goes_first, table.model is Job))
    skipped = {Member, *(table.model for table in known)}
    return [*known, *(OwnedTable(model) for model in owned if model not in skipped)]


def run_deletion(run: Run) -> Outcome:
    delete(run.job.project, progress=lambda rows: run.progress(rows, 0, "Deleting rows"))
    return Outcome("Deleted.")


def delete(project: Project, *, seconds: float = math.inf, progress: Callable[[int], None] | None = None) -> bool:
    """Return whether the project was gone within `seconds`."""
    until, total = time.monotonic() + seconds, 0
    with Pace("project.deleted") as pace:
        while True:
            with pace.transaction():
                deleted = _delete_some(project, pace.rows)
            if not deleted:
                break
            total += deleted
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
    for table in _tables():
        model = table.model
        rows = model.objects.filter(project=project).order_by()
        rows = rows.exclude(name=JOB) if model is Job else rows
        if ids := list(rows.values_list("pk", flat=True)[:most]):
            chosen = model.objects.filter(pk__in=ids)
            # If a later table's rows still protect these, a later call deletes them.
            with suppress(ProtectedError, RestrictedError), transaction.atomic():
                # First, because only the rows know where these things are.
                if table.delete_outside:
                    table.delete_outside(chosen)
                return int(chosen.only("pk").delete()[0]) or len(ids)
    return 0
