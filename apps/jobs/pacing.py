"""Batches for bulk writes, sized and spaced so that people who are labelling can get SQLite's one write lock."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from typing import Self

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from apps.audit.models import Event
from apps.core.db import sqlite

# In rows. A commit writes out every index page that it touched, so large batches are quicker.
BATCH_WHEN_IDLE, BATCH_WHEN_BUSY = 4000, 100
# The larger the table, the more pages that is. So a long job commits several batches at once, up to this many.
_MOST_PER_COMMIT, _ROWS_PER_FURTHER_BATCH = 5, 50_000
# SQLite does not queue a waiting writer: it retries after 1, 2, 5 and 10 ms, and then at ever longer intervals. So
# the gap after a batch is a quarter of the time that the batch held the lock, within these bounds in seconds.
_SHORTEST_GAP, _LONGEST_GAP = 0.02, 0.105
_BUSY_SECONDS = 60  # after someone else's last write
_CACHE_KIB = 48_000  # holds the id index of a million items, where SQLite's default is 2,000
# Log pages before a checkpoint. When busy, below SQLite's 1,000, so that no annotator's commit has to make one.
_CHECKPOINT_WHEN_IDLE, _CHECKPOINT_WHEN_BUSY = 4000, 500


class Pace:
    """Small batches while the audit log shows that someone else is at work on SQLite, and otherwise large ones."""

    def __init__(self, own_action: str) -> None:
        self._own_action = own_action
        self._gap_until = self._busy_until = 0.0
        self._settings = ExitStack()

    def __enter__(self) -> Self:
        if sqlite.is_used():
            self._last_event = Event.objects.aggregate(last=Max("pk"))["last"] or 0
            since = timezone.now() - timedelta(seconds=_BUSY_SECONDS)
            if Event.objects.filter(pk__gt=self._last_event - 100, item_id__isnull=False, at__gt=since).exists():
                self._busy_until = time.monotonic() + _BUSY_SECONDS
        self._settings.enter_context(sqlite.pragma("cache_size", -_CACHE_KIB))
        return self

    def __exit__(self, *exception: object) -> None:
        self._settings.close()

    @property
    def rows(self) -> int:
        """How many plain rows the next batch should have."""
        return BATCH_WHEN_BUSY if self._is_busy else BATCH_WHEN_IDLE

    def batches_per_commit(self, rows_written: int) -> int:
        return 1 if self._is_busy else min(_MOST_PER_COMMIT, 1 + rows_written // _ROWS_PER_FURTHER_BATCH)

    @property
    def _is_busy(self) -> bool:
        return time.monotonic() < self._busy_until

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """For one commit. The time that the caller has spent since the last one counts towards the gap."""
        if sqlite.is_used():
            self._notice_other_writers()
            time.sleep(max(0.0, self._gap_until - time.monotonic()))
        checkpoint = _CHECKPOINT_WHEN_BUSY if self._is_busy else _CHECKPOINT_WHEN_IDLE
        with sqlite.pragma("wal_autocheckpoint", checkpoint), transaction.atomic():
            began = time.monotonic()
            yield
        now = time.monotonic()
        self._gap_until = now + min(max((now - began) / 4, _SHORTEST_GAP), _LONGEST_GAP)

    def _notice_other_writers(self) -> None:
        for pk, action in Event.objects.filter(pk__gt=self._last_event).order_by("pk").values_list("pk", "action"):
            self._last_event = pk
            if action != self._own_action:
                self._busy_until = time.monotonic() + _BUSY_SECONDS
