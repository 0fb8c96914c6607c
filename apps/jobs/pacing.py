"""Bulk work's transactions, sized and spaced so that people get SQLite's one write lock when they want it."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from itertools import islice
from typing import Self, TypeVar

from django.db import connection, transaction
from django.db.models import Max
from django.utils import timezone

from apps.audit.models import Event

Portion = TypeVar("Portion")

ROWS_ALONE, ROWS_IN_COMPANY = 500, 100
# A waiting writer is not queued: it tries again after 1, 2, 5 and 10 ms, and then at ever longer intervals.
_GAP_ALONE, _GAP_IN_COMPANY = 0.005, 0.02
_LONGEST_WAIT = 0.105  # between a waiting writer's tries
_LONGEST_TRANSACTION = 2.0  # seconds: what the first person to arrive waits at most, once
_PORTIONS_SINGLY = 4
_SECONDS_IN_COMPANY = 60
_CACHE_KIB = 48_000  # holds the id index of a million items, where SQLite's default is 2,000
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
        self._began = self._ended = self._held = self._company_until = 0.0
        self._portions_alone = 0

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
        """How many plain rows the next portion should have."""
        return ROWS_ALONE if self._is_alone else ROWS_IN_COMPANY

    @property
    def _is_alone(self) -> bool:
        return time.monotonic() >= self._company_until

    def turns(self, portions: Iterable[Portion]) -> Iterator[Iterator[Portion]]:
        """Each is to be written in one `transaction`. They grow while nobody else writes, since a commit writes out
        every index page that was touched, however few of its entries changed."""
        rest = iter(portions)
        for first in rest:
            yield self._turn(first, rest)

    def _turn(self, first: Portion, rest: Iterator[Portion]) -> Iterator[Portion]:
        self._portions_alone = self._portions_alone + 1 if self._is_sqlite and self._is_alone else 0
        yield first
        for portion in islice(rest, max(0, self._portions_alone - _PORTIONS_SINGLY) // 2):
            self._portions_alone += 1
            yield portion
            if time.monotonic() - self._began > _LONGEST_TRANSACTION:
                return

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """What the caller does between two of these counts towards the gap."""
        if self._is_sqlite:
            self._look_for_company()
            _swap_pragma("wal_autocheckpoint", _LOG_PAGES_ALONE if self._is_alone else self._log_pages // 2)
            # The longer someone has waited, the less often they try.
            gap = max(min(self._held / 4, _LONGEST_WAIT), _GAP_ALONE if self._is_alone else _GAP_IN_COMPANY)
            time.sleep(max(0.0, self._ended + gap - time.monotonic()))
        with transaction.atomic():
            self._began = time.monotonic()
            yield
        self._ended = time.monotonic()
        self._held = self._ended - self._began

    def _look_for_company(self) -> None:
        for pk, action in Event.objects.filter(pk__gt=self._last_event).order_by("pk").values_list("pk", "action"):
            self._last_event = pk
            if action != self._own_action:
                self._company_until = time.monotonic() + _SECONDS_IN_COMPANY
