"""Lets a model's download report to the running job, without passing a callback through every loader."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from workers.nlp.contract import Progress

_watcher: ContextVar[Progress | None] = ContextVar("watcher", default=None)


@contextmanager
def reporting_downloads(progress: Progress) -> Iterator[None]:
    """Downloads within the block report to `progress`, and stop if that raises."""
    token = _watcher.set(progress)
    try:
        yield
    finally:
        _watcher.reset(token)


def report(done: int, total: int, message: str) -> None:
    if progress := _watcher.get():
        progress(done, total, message)
