"""A backup must not bring back what has been erased since it was made."""

from collections import defaultdict
from datetime import datetime

from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from apps.projects.access import system_actor
from apps.projects.models import Project
from apps.review.data import erasure_log
from apps.review.data.erasing import erase_again
from apps.review.models import Erasure
from apps.review.preset import TASK

Known = dict[int, dict[str, datetime | None]]  # by the project's seed and the digest: when, if that was recorded
_DATED_SINCE = ("review", "0003_list_entries_and_erasures")


def known() -> Known:
    """Every erasure in this home's log and in the database about to be replaced, which may be at any migration."""
    found: Known = defaultdict(dict)
    if Erasure._meta.db_table in connection.introspection.table_names():
        is_dated = _DATED_SINCE in MigrationRecorder(connection).applied_migrations()
        for seed, digest, *at in Erasure.objects.values_list("project__seed", "digest", *["at"] * is_dated):
            found[seed][digest] = at[0] if at else None
    for seed, digest, logged in erasure_log.entries():
        found[seed][digest] = max(logged, found[seed].get(digest) or logged)
    return found


def repeat(erasures: Known) -> int:
    """Erase again what the restored backup brought back, and return how many accounts that was."""
    count, now = 0, timezone.now()
    for project in Project.objects.filter(task=TASK, seed__in=list(erasures)):
        held = dict(Erasure.objects.filter(project=project).values_list("digest", "at"))
        later = {
            digest: at or now
            for digest, at in erasures[project.seed].items()
            if digest not in held or (at and at > held[digest])
        }
        if later:
            count += erase_again(actor=system_actor(), project=project, erasures=later)
    return count
