"""Removing deleted rows from the disk.

They live on in SQLite's free pages, its write-ahead log, its search index and the copies made before migrating.
"""

import logging
import secrets
from datetime import datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError, connection
from django.utils import timezone

from apps.audit.models import Event
from apps.core.db import searching, sqlite
from apps.jobs.models import Job

log = logging.getLogger(__name__)
# Nobody can write while the file is rewritten, so a large one waits until nobody is at work.
_BYTES_AT_ONCE = 256 << 20
_QUIET = timedelta(minutes=15)
_REMINDER = "rewrite-due-"
ERASED = "[erased]"  # what stands in place of a name, a text or an address that was erased


def copies_folder() -> Path:
    return settings.HOME / "before-migration"


def copies() -> list[Path]:
    return sorted(copies_folder().glob("*"))


def delete_copies(*, made_before: datetime | None = None) -> None:
    for copy in copies():
        if not made_before or copy.stat().st_mtime < made_before.timestamp():
            copy.unlink(missing_ok=True)


def after_deletion() -> None:
    """A deleted project leaves no row to say that scrubbing is due, so an empty file says it."""
    (settings.HOME / f"{_REMINDER}{secrets.token_hex(4)}").touch()
    scrub_if_due()


def scrub_if_due(*, is_due: bool = False, alone: bool = False) -> bool:
    """Return whether it scrubbed. `is_due`: even with no deleted project. `alone`: nobody else uses the database."""
    reminders = list(settings.HOME.glob(f"{_REMINDER}*"))
    if not ((is_due or reminders) and _scrub(alone)):
        return False
    for reminder in reminders:
        reminder.unlink(missing_ok=True)
    return True


def _scrub(alone: bool) -> bool:
    """Call outside any transaction. Return whether it succeeded."""
    try:
        delete_copies()
        if not sqlite.is_used():
            return True
        if connection.in_atomic_block or not (alone or sqlite.size_in_bytes() <= _BYTES_AT_ONCE or _is_quiet()):
            return False
        searching.ITEMS.compact()
        return sqlite.overwrite_deleted_rows()
    except (OSError, DatabaseError) as error:
        log.warning("Deleted rows could not yet be overwritten on the disk: %s", error)
        return False


def _is_quiet() -> bool:
    last = Event.objects.order_by("-pk").values_list("at", flat=True).first()
    is_recent = last and last >= timezone.now() - _QUIET
    # A job records few events, and would fail or be taken for dead while it could not write.
    return not is_recent and not Job.objects.filter(state=Job.State.RUNNING).exists()
