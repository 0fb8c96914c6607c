"""Which request is served next. Labelling has its own queue and processes, and no caller can take them all."""

import logging
import re
import threading
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from django.conf import settings
from django.http import parse_cookie
from waitress.channel import HTTPChannel

from doubleread.serving.forking import ForkServer
from doubleread.serving.pool import Pool

log = logging.getLogger(__name__)

PROCESSES = 12  # for each queue, at most; a thread here waits on each
PER_CALLER = 6  # running at once, which is as many as a browser asks for
_LABELLING = re.compile(
    r"""/p/[^/]+/(label/.*|guidelines/(read/)?)
      | /api/v1/projects/[^/]+/(next|items/\d+/(annotation|skip|flag))/
      | /static/.* | /healthz""",
    re.VERBOSE,
)
_PROJECT = re.compile(r"/(?:p|api/v1/projects)/([^/]+)/")


def is_labelling_path(path: str) -> bool:
    return bool(_LABELLING.fullmatch(path))


class FairQueue:
    """Runs tasks on threads. The next is the oldest task of whoever has fewest running."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(PROCESSES)
        self._lock = threading.Lock()
        self._waiting: list[tuple[Hashable, Callable[[], None]]] = []
        self._running: Counter[Hashable] = Counter()

    def add(self, caller: Hashable, task: Callable[[], None]) -> None:
        with self._lock:
            self._waiting.append((caller, task))
            self._start_next()

    def drop_waiting(self) -> None:
        with self._lock:
            self._waiting.clear()

    def _start_next(self) -> None:
        if not self._waiting or self._running.total() >= PROCESSES:
            return
        caller, task = min(self._waiting, key=lambda each: self._running[each[0]])
        if self._running[caller] < PER_CALLER:
            self._waiting.remove((caller, task))
            self._running[caller] += 1
            self._threads.submit(self._run, caller, task)

    def _run(self, caller: Hashable, task: Callable[[], None]) -> None:
        try:
            task()
        except Exception:
            log.exception("A request could not be served")
        finally:
            with self._lock:
                self._running -= Counter([caller])  # which also forgets a caller at zero
                self._start_next()


class Dispatcher:
    """Replaces Waitress's task dispatcher, which has one queue, and is also the WSGI application that it calls."""

    def __init__(self, fork_server: ForkServer) -> None:
        self._queues = {is_labelling: FairQueue() for is_labelling in (True, False)}
        self._pools = {is_labelling: Pool(fork_server, is_labelling=is_labelling) for is_labelling in (True, False)}

    def add_task(self, channel: HTTPChannel) -> None:
        request = channel.requests[0]
        # One that could not be parsed has no path, and needs no process.
        path = getattr(request, "path", "")
        self._queues[is_labelling_path(path)].add(_caller(request.headers, path), channel.service)

    def application(self, environ: dict[str, Any], start_response: Callable[..., Any]) -> Iterable[bytes]:
        return self._pools[is_labelling_path(environ["PATH_INFO"])].answer(environ, start_response)

    def close(self) -> None:
        for queue in self._queues.values():
            queue.drop_waiting()
        for pool in self._pools.values():
            pool.close()


def _caller(headers: dict[str, str], path: str) -> Hashable:
    """Who is asking: a token or session, in a project. It is not verified, since it decides only the order.

    Everyone who is not signed in is one caller, so that many people signing in at once hold up nobody else.
    """
    session = parse_cookie(headers.get("COOKIE", "")).get(settings.SESSION_COOKIE_NAME)
    project = _PROJECT.match(path)
    return headers.get("AUTHORIZATION"), session, project and project[1]
