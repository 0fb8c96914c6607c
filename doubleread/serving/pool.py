"""The main process's pipes to its handler processes."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import BytesIO
from multiprocessing.connection import Connection
from multiprocessing.reduction import send_handle
from typing import Any

from doubleread.serving.forking import ForkServer
from doubleread.serving.handler import ReplyPart

_SECONDS_IDLE = 60
_SECONDS_TO_END = 5


class Pool:
    """Grows with the requests under way, and shrinks back to one process."""

    def __init__(self, fork_server: ForkServer, *, is_labelling: bool) -> None:
        self._fork_server, self._is_labelling = fork_server, is_labelling
        self._lock, self._closed = threading.Lock(), threading.Event()
        # Last in, first out, so that one process does most of the work, with warm caches.
        self._idle: list[tuple[Connection, float]] = []
        threading.Thread(target=self._shrink, daemon=True).start()

    def answer(self, environ: dict[str, Any], start_response: Callable[..., Any]) -> Iterator[bytes]:
        process = self._take()
        try:
            _send_request(process, environ)
            part: ReplyPart = process.recv()
            start_response(*part.head)
            while not part.is_last:
                yield part.body
                part = process.recv()
        except BaseException:
            # The process has failed, or the client has left. A process ends when it finds its pipe closed.
            process.close()
            raise
        # Before the client has the whole reply, so that its next request finds this process.
        with self._lock:
            self._idle.append((process, time.monotonic()))
        yield part.body

    def close(self) -> None:
        """Waits for the idle processes to end, since one may still be sending mail."""
        self._closed.set()
        deadline = time.monotonic() + _SECONDS_TO_END
        with self._lock:
            for process, _ in self._idle:
                with suppress(OSError):
                    process.send(None)
            for process, _ in self._idle:
                process.poll(max(0, deadline - time.monotonic()))

    def _take(self) -> Connection:
        with self._lock:
            while self._idle:
                process, _ = self._idle.pop()
                # An idle process sends nothing, so its pipe is readable only if it was killed.
                if not process.poll():
                    return process
                process.close()
        return self._fork_server.start(is_labelling=self._is_labelling)

    def _shrink(self) -> None:
        while not self._closed.wait(_SECONDS_IDLE / 4):
            with self._lock:
                while len(self._idle) > 1 and time.monotonic() - self._idle[0][1] > _SECONDS_IDLE:
                    self._idle.pop(0)[0].close()


def _send_request(process: Connection, environ: dict[str, Any]) -> None:
    plain = {key: value for key, value in environ.items() if isinstance(value, str | bool | tuple)}
    body = environ["wsgi.input"]
    if isinstance(body, BytesIO):
        process.send((plain, body.read()))
    else:
        # A large body is in a temporary file, which is handed over and not copied.
        body.flush()
        process.send((plain, None))
        send_handle(process, body.fileno(), None)
