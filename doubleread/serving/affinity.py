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

# Processor time. A labelling request that takes longer, as for a book-length text, is a slow page like any other.
QUICK_SECONDS = 0.05
_NICENESS = 10


class CpuAffinity:
    """Which cores this handler process may run on."""

    def __init__(self, *, is_labelling: bool) -> None:
        self._is_labelling = is_labelling
        self._all_cores: set[int] = set()
        if sys.platform == "linux":
            self._all_cores = os.sched_getaffinity(0)
        self._shared_cores = set(sorted(self._all_cores)[1:])
        self._current_cores = self._all_cores
        self._is_slow = self._is_writing = False
        if self._shared_cores:
            signal.signal(signal.SIGPROF, lambda *_: self._move(is_slow=True))
            signal.siginterrupt(signal.SIGPROF, False)
            if connection.vendor == "sqlite":
                connection.execute_wrappers.append(self._track_write_lock)
            if not is_labelling:
                # Linux may share the processor out by session. In labelling's, slow pages would use up its share.
                with suppress(OSError):
                    os.setsid()
        elif not is_labelling:
            os.setpriority(os.PRIO_PROCESS, 0, max(_NICENESS, os.getpriority(os.PRIO_PROCESS, 0)))

    @contextmanager
    def for_a_request(self) -> Iterator[None]:
        if self._shared_cores:
            self._move(is_slow=not self._is_labelling, is_writing=False)
            signal.setitimer(signal.ITIMER_PROF, QUICK_SECONDS if self._is_labelling else 0)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)

    def _track_write_lock(self, execute: Callable[..., Any], *statement: Any) -> Any:
        """A transaction holds SQLite's only write lock. Labelling waits for that, so it may use labelling's core."""
        if connection.in_atomic_block != self._is_writing:
            self._move(is_writing=connection.in_atomic_block)
            if self._is_writing:
                connection.on_commit(lambda: self._move(is_writing=False))
        return execute(*statement)

    def _move(self, *, is_slow: bool | None = None, is_writing: bool | None = None) -> None:
        self._is_slow = self._is_slow if is_slow is None else is_slow
        self._is_writing = self._is_writing if is_writing is None else is_writing
        cores = self._all_cores
        if self._is_slow:
            cores = self._all_cores - self._shared_cores if self._is_writing else self._shared_cores
        if sys.platform == "linux" and cores != self._current_cores:
            self._current_cores = cores
            # A container's cores can change under it, and a sandbox may forbid this.
            with suppress(OSError):
                os.sched_setaffinity(0, cores)
