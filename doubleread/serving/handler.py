"""A handler process: it receives requests from the main process, and answers them one at a time."""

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

from doubleread.serving.affinity import CpuAffinity

log = logging.getLogger(__name__)
_PART_BYTES = 1 << 16


class ReplyPart(NamedTuple):
    """A long reply is sent in several parts, and most replies in one."""

    head: tuple[str, list[tuple[str, str]]]  # the status and the headers
    body: bytes
    is_last: bool


def ignore_signals() -> None:
    """Ctrl-C and systemd signal every process. A handler finishes its request, and ends when the main process says."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)


def serve(application: WSGIHandler, pipe: Connection, lifeline: int) -> None:
    """Only the main process holds `lifeline` open for writing, so reading it returns when that process has ended."""
    ignore_signals()
    threading.Thread(target=_exit_with_the_main_process, args=[lifeline], daemon=True).start()
    with suppress(EOFError, ConnectionError):
        is_labelling, settings.LISTENS_ON = pipe.recv()
        affinity = CpuAffinity(is_labelling=is_labelling)
        while request := pipe.recv():
            environ, content = request
            with _body(pipe, content) as environ["wsgi.input"], affinity.for_a_request():
                for part in _reply_parts(application, environ | {"wsgi.errors": sys.stderr}):
                    pipe.send(part)
    connections.close_all()


def _exit_with_the_main_process(lifeline: int) -> None:
    os.read(lifeline, 1)
    os._exit(0)


def _body(pipe: Connection, content: bytes | None) -> IO[bytes]:
    if content is not None:
        return BytesIO(content)
    file = os.fdopen(recv_handle(pipe), "rb")
    file.seek(0)
    return file


def _reply_parts(application: Any, environ: dict[str, Any]) -> Iterator[ReplyPart]:
    heads: list[Any] = []
    gathered = bytearray()
    try:
        with closing(application(environ, lambda *head: heads.append(head))) as response:
            for chunk in response:
                if len(gathered) >= _PART_BYTES:
                    yield ReplyPart(heads[0], bytes(gathered), is_last=False)
                    gathered.clear()
                gathered += chunk
    except Exception:
        # Django handles a view's errors, so a download has failed. Exiting cuts it short, which the client can see.
        log.exception("A reply failed midway")
        sys.exit(1)
    yield ReplyPart(heads[0], bytes(gathered), is_last=True)
