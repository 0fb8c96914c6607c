"""Bulk work's transactions, sized and spaced so that people get SQLite's one write lock when they want it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Self

from django.db import connection, transaction
from django.db.models import Max
from django.utils import timezone

from apps.projects.models import Event

ROWS_ALONE, ROWS_IN_COMPANY = 500, 100
# A waiting writer is not queued: it tries again after 1, 2, 5 and 10 ms, and then at ever longer intervals.
_GAP_ALONE, _GAP_IN_COMPANY = 0.005, 0.02
_SECONDS_IN_COMPANY = 60
_CACHE_KIB = 12_000  # SQLite's 2,000 do not hold the pages that one transaction changes
# Rarer checkpoints write a page fewer times. In company they would fall to people's commits, whose limit is lower.
_LOG_PAGES_ALONE = 4000


def _swap_pragma(name: str, value: int) -> int:
    with connection.cursor() as cursor:
        [[before]] = cursor.execute(f"PRAGMA {name}").fetchall()
        cursor.execute(f"PRAGMA {name} = {value:d}").fetchall()
    return int(before)


class Pace:
    """Short transactions and long gaps while the audit log shows that someone is at work, and otherwise full speed."""

    def __init__(self, own_action: str) -> None:
        self._own_action = own_action
        self._is_sqlite = connection.vendor == "sqlite"
        self._ended = self._company_until = 0.0

    def __enter__(self) -> Self:
        if self._is_sqlite:
            self._last_event = Event.objects.aggregate(last=Max("pk"))["last"] or 0
            since = timezone.now() - timedelta(seconds=_SECONDS_IN_COMPANY)
            if Event.objects.filter(pk__gt=self._last_event - 100, item_id__isnull=False, at__gt=since).exists():
                self._company_until = time.monotonic() + _SECONDS_IN_COMPANY
            self._cache = _swap_pragma("cache_size", -_CACHE_KIB)
            self._log_pages = _swap_pragma("wal_autocheckpoint", _LOG_PAGES_ALONE)
        return self

    def __exit__(self, *exception: object) -> None:
        if self._is_sqlite and not connection.needs_rollback:
            _swap_pragma("cache_size", self._cache)
            _swap_pragma("wal_autocheckpoint", self._log_pages)

    @property
    def rows(self) -> int:
        """How many plain rows the next transaction should take."""
        return ROWS_IN_COMPANY if time.monotonic() < self._company_until else ROWS_ALONE

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """What the caller does between two of these counts towards the gap."""
        if self._is_sqlite:
            self._look_for_company()
            is_alone = time.monotonic() >= self._company_until
            _swap_pragma("wal_autocheckpoint", _LOG_PAGES_ALONE if is_alone else self._log_pages // 2)
            gap = _GAP_ALONE if is_alone else _GAP_IN_COMPANY
            time.sleep(max(0.0, self._ended + gap - time.monotonic()))
        with transaction.atomic():
            yield
        self._ended = time.monotonic()

    def _look_for_company(self) -> None:
        for pk, action in Event.objects.filter(pk__gt=self._last_event).order_by("pk").values_list("pk", "action"):
            self._last_event = pk
            if action != self._own_action:
                self._company_until = time.monotonic() + _SECONDS_IN_COMPANY
