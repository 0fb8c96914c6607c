"""One core is left to labelling, so that it never queues for the processor behind slow pages.

A lower priority is the fallback, and a poorer one: it cannot be raised again for a process that takes SQLite's write
lock, and it yields to every other program on the machine too.
"""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.db import connection

# Of processor time. A labelling request that takes longer, as for a book-length text, is a slow page like any other.
QUICK_SECONDS = 0.05
_NICENESS = 10


class Seat:
    """Where this process may run."""

    def __init__(self, *, is_desk: bool) -> None:
        self._is_desk = is_desk
        self._all: set[int] = set()
        if sys.platform == "linux":
            self._all = os.sched_getaffinity(0)
        self._others = set(sorted(self._all)[1:])
        self._now = self._all
        self._is_slow = self._is_writing = False
        if self._others:
            signal.signal(signal.SIGPROF, lambda *_: self._move(is_slow=True))
            signal.siginterrupt(signal.SIGPROF, False)
            if connection.vendor == "sqlite":
                connection.execute_wrappers.append(self._follow_the_lock)
            if not is_desk:
                # Linux may share the processor out by session. In ours, slow pages would use up labelling's share.
                with suppress(OSError):
                    os.setsid()
        elif not is_desk:
            os.setpriority(os.PRIO_PROCESS, 0, max(_NICENESS, os.getpriority(os.PRIO_PROCESS, 0)))

    @contextmanager
    def for_a_request(self) -> Iterator[None]:
        if self._others:
            self._move(is_slow=not self._is_desk, is_writing=False)
            signal.setitimer(signal.ITIMER_PROF, QUICK_SECONDS if self._is_desk else 0)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)

    def _follow_the_lock(self, execute: Callable[..., Any], *statement: Any) -> Any:
        """A transaction holds SQLite's only write lock. Labelling waits for it, so it may have labelling's core."""
        if connection.in_atomic_block != self._is_writing:
            self._move(is_writing=connection.in_atomic_block)
            if self._is_writing:
                connection.on_commit(lambda: self._move(is_writing=False))
        return execute(*statement)

    def _move(self, *, is_slow: bool | None = None, is_writing: bool | None = None) -> None:
        self._is_slow = self._is_slow if is_slow is None else is_slow
        self._is_writing = self._is_writing if is_writing is None else is_writing
        cores = self._all
        if self._is_slow:
            cores = self._all - self._others if self._is_writing else self._others
        if sys.platform == "linux" and cores != self._now:
            self._now = cores
            # A container's cores can change under it, and a sandbox may forbid this.
            with suppress(OSError):
                os.sched_setaffinity(0, cores)
