"""A process that answers the front's requests, one at a time."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, suppress
from io import BytesIO
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle
from typing import IO, Any, NamedTuple

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.db import connections

from doubleread.serving.cores import Seat

log = logging.getLogger(__name__)
_PIECE_BYTES = 1 << 16


class Piece(NamedTuple):
    """Of a reply. Most replies are one piece."""

    head: tuple[str, list[tuple[str, str]]]  # the status and the headers
    body: bytes
    is_last: bool


def ignore_signals() -> None:
    """Ctrl-C and systemd signal every process at once. The front decides when these end, after their requests."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)


def serve(application: WSGIHandler, front: Connection, lifeline: int) -> None:
    """`lifeline` is a pipe that only the front holds open."""
    ignore_signals()
    threading.Thread(target=_end_with_the_front, args=[lifeline], daemon=True).start()
    with suppress(EOFError, ConnectionError):
        is_desk, settings.LISTENS_ON = front.recv()
        seat = Seat(is_desk=is_desk)
        while request := front.recv():
            environ, content = request
            with _body(front, content) as environ["wsgi.input"], seat.for_a_request():
                for piece in _pieces(application, environ | {"wsgi.errors": sys.stderr}):
                    front.send(piece)
    connections.close_all()


def _end_with_the_front(lifeline: int) -> None:
    os.read(lifeline, 1)
    os._exit(0)


def _body(front: Connection, content: bytes | None) -> IO[bytes]:
    if content is not None:
        return BytesIO(content)
    file = os.fdopen(recv_handle(front), "rb")
    file.seek(0)
    return file


def _pieces(application: Any, environ: dict[str, Any]) -> Iterator[Piece]:
    heads: list[Any] = []
    gathered = bytearray()
    try:
        with closing(application(environ, lambda *head: heads.append(head))) as response:
            for chunk in response:
                if len(gathered) >= _PIECE_BYTES:
                    yield Piece(heads[0], bytes(gathered), is_last=False)
                    gathered.clear()
                gathered += chunk
    except Exception:
        # Django handles a view's errors, so this is a download's. If we end, the front visibly cuts it short.
        log.exception("A reply failed midway")
        sys.exit(1)
    yield Piece(heads[0], bytes(gathered), is_last=True)
