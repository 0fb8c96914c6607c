"""Deleted rows live on in SQLite's free pages, its log, its search index and the copies made before migrating."""

import logging
from datetime import datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError, connection
from django.utils import timezone

from apps.corpus import searching
from apps.corpus.raw_sql import run
from apps.projects.models import Event
from apps.review.models import Erasure

log = logging.getLogger(__name__)
# Nobody can write while the file is rewritten, so a large one waits until nobody is at work.
_BYTES_AT_ONCE = 256 << 20
_QUIET = timedelta(minutes=15)
_MILLISECONDS_FOR_READERS = 2000


def copies_folder() -> Path:
    return settings.HOME / "before-migration"


def copies() -> list[Path]:
    return sorted(copies_folder().glob("*"))


def delete_copies(*, made_before: datetime | None = None) -> None:
    for copy in copies():
        if not made_before or copy.stat().st_mtime < made_before.timestamp():
            copy.unlink(missing_ok=True)


def is_pending() -> bool:
    return Erasure.objects.filter(left_traces=True).exists()


def finish_erasures(*, alone: bool = False) -> None:
    """After each erasure, and from housekeeping until it has worked."""
    pending = Erasure.objects.filter(left_traces=True, at__lte=timezone.now())
    if pending.exists() and scrub(alone=alone):
        pending.update(left_traces=False)


def scrub(*, alone: bool = False) -> bool:
    """Call outside any transaction. Says whether it is done. `alone` says that nobody else uses the database."""
    try:
        delete_copies()
        if connection.vendor != "sqlite":
            return True
        if connection.in_atomic_block or not (alone or _is_small() or _is_quiet()):
            return False
        # The index keeps a deleted text's trigrams until its segments are merged.
        if run("SELECT 1 FROM sqlite_master WHERE name = %s", index := searching.ITEMS.name):
            run(f"INSERT INTO {index} ({index}) VALUES ('optimize')")
        run("VACUUM")
        return _empty_the_log()
    except (OSError, DatabaseError) as error:
        log.warning("Deleted rows could not yet be overwritten on the disk: %s", error)
        return False


def _is_small() -> bool:
    return run("PRAGMA page_count")[0] * run("PRAGMA page_size")[0] <= _BYTES_AT_ONCE


def _is_quiet() -> bool:
    last = Event.objects.order_by("-pk").values_list("at", flat=True).first()
    return not last or last < timezone.now() - _QUIET


def _empty_the_log() -> bool:
    """It waits for readers, such as a backup, and writers wait for it. So it gives up soon."""
    [patience] = run("PRAGMA busy_timeout")
    run(f"PRAGMA busy_timeout = {_MILLISECONDS_FOR_READERS}")
    try:
        return not run("PRAGMA wal_checkpoint(TRUNCATE)")[0]
    finally:
        run(f"PRAGMA busy_timeout = {patience:d}")
