"""Waitress reads each request whole before a process gets it, and spools each reply, so a slow client holds nothing."""

import resource
import select
import time
from contextlib import suppress
from typing import Any

from django.conf import settings
from waitress import create_server, wasyncore
from waitress.channel import HTTPChannel
from waitress.server import BaseWSGIServer

from apps.core import limits
from doubleread.serving.scheduling import Dispatcher

_MOST_CONNECTIONS = 2000  # a browser keeps up to six
_SECONDS_OF_SILENCE = 120
_SPOOLED_BYTES = 1 << 30  # of a reply, beyond which its process waits for the reader
_BYTES_IN_MEMORY = 1 << 17  # of a request or a reply, beyond which it goes to a temporary file


class HttpServer:
    def __init__(self, host: str, port: int, dispatcher: Dispatcher) -> None:
        self._sockets: dict[int, Any] = {}
        self._most_connections = _room_for_connections()
        create_server(
            dispatcher.application,
            map=self._sockets,
            host=host,
            port=port,
            threads=0,
            ident="",
            backlog=_MOST_CONNECTIONS,
            # At its own limit Waitress would stop accepting. `_make_room` acts first.
            connection_limit=2 * self._most_connections,
            recv_bytes=_BYTES_IN_MEMORY,
            inbuf_overflow=_BYTES_IN_MEMORY,
            outbuf_overflow=_BYTES_IN_MEMORY,
            outbuf_high_watermark=_SPOOLED_BYTES,
            # A little over the limit, for the form around the file and so that a near miss gets our own message.
            max_request_body_size=limits.FILE.bytes + 10 * limits.MEGABYTE,
            **_proxy_options(),
        )
        # A name such as localhost has several addresses.
        self._listeners = [each for each in self._sockets.values() if isinstance(each, BaseWSGIServer)]
        for listener in self._listeners:
            listener.task_dispatcher = dispatcher
        self.port = int(self._listeners[0].effective_port)
        self.has_finished = False
        self._deadline: float | None = None

    def run(self) -> None:
        next_sweep = 0.0
        while self._deadline is None:
            self._poll(1)
            self._make_room()
            if time.monotonic() > next_sweep:
                self._close_silent()
                next_sweep = time.monotonic() + 5
        for listener in self._listeners:
            # Its own `close` would also close the pipe by which a finished request wakes this loop.
            wasyncore.dispatcher.close(listener)
        # Requests under way finish, so that an answer is either acknowledged or visibly not saved.
        while time.monotonic() < self._deadline and any(each.requests or each.writable() for each in self._channels()):
            self._poll(0.1)
        self.has_finished = True

    def stop(self, seconds: float) -> None:
        """From another thread. `run` returns once the last reply has gone, or after `seconds`."""
        self._deadline = time.monotonic() + seconds
        with suppress(OSError):
            self._listeners[0].pull_trigger()

    def _poll(self, seconds: float) -> None:
        wasyncore.loop(seconds, use_poll=True, map=self._sockets, count=1)

    def _channels(self) -> list[HTTPChannel]:
        return [each for each in self._sockets.values() if isinstance(each, HTTPChannel)]

    def _make_room(self) -> None:
        """At the limit, close the connection that has been quiet for longest. A browser just connects again."""
        if len(self._sockets) > self._most_connections:
            min(self._channels(), key=lambda each: (bool(each.requests), each.last_activity)).handle_close()

    def _close_silent(self) -> None:
        """Waitress's own timeout never closes a connection whose client has stopped reading."""
        cutoff = time.time() - _SECONDS_OF_SILENCE
        for channel in self._channels():
            if channel.last_activity < cutoff and (channel.total_outbufs_len or not channel.requests):
                channel.handle_close()


def _room_for_connections() -> int:
    """Raises the limit on open files, which is often 1,024 and on macOS 256. Spooling takes some of them."""
    wanted = 2 * _MOST_CONNECTIONS + 100
    given = resource.getrlimit(resource.RLIMIT_NOFILE)
    soft, hard = (wanted if each == resource.RLIM_INFINITY else each for each in given)
    if soft < min(wanted, hard):
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(wanted, hard), given[1]))
            soft = min(wanted, hard)
    # Where Python has no poll(), Waitress falls back on select(), which takes only the first 1,024 files.
    files = soft if hasattr(select, "poll") else min(soft, 1024)
    return min(_MOST_CONNECTIONS, max(files // 2, files - 200))


def _proxy_options() -> dict[str, Any]:
    """Waitress drops X-Forwarded-* unless it is told whom to believe, and then applies them itself."""
    if not settings.TRUSTED_PROXY:
        return {}
    return {
        "trusted_proxy": settings.TRUSTED_PROXY,
        "trusted_proxy_count": settings.PROXY_COUNT,
        "trusted_proxy_headers": {"x-forwarded-for", "x-forwarded-proto"},
    }
