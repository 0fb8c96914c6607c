"""Logs hold no item text and no tokens.

No pattern can tell a user's text from other words, so this works the other way round: a line keeps what is known to
be harmless, such as the words that stand in the source code, and has an ellipsis for the rest.
"""

import logging
import logging.config
import os
import re
import sqlite3
import sys
import threading
import traceback
from collections.abc import Iterable, Iterator, Mapping
from types import FrameType, TracebackType
from typing import Any

WITHHELD = "…"
_FORMAT = "%(asctime)s %(levelname)s %(name)s: %(message)s"
_OURS = ("apps", "workers", "doubleread", "__main__")
# Their messages are about connections and job ids, apart from an exception that they have already made a string of.
_BROKERS, _QUOTED_EXCEPTION = ("celery", "kombu"), ("exc", "traceback")
# These speak of code, settings and connections, and never of a value.
_HARMLESS_ERRORS = {
    *(f"builtins.{name}Error" for name in ("Attribute", "Import", "Memory", "Name", "Recursion", "ZeroDivision")),
    "django.core.exceptions.DisallowedHost",
    "django.core.exceptions.ImproperlyConfigured",
    "django.template.exceptions.TemplateDoesNotExist",
    "django.template.exceptions.TemplateSyntaxError",
    "kombu.exceptions.OperationalError",
    "redis.exceptions.ConnectionError",
    "redis.exceptions.TimeoutError",
    "torch.OutOfMemoryError",
}
_SECRETS = (
    (re.compile(r"(?<=://)[^/\s]*@"), f"{WITHHELD}@"),
    (re.compile(r"\?[^\s=]+=\S*"), f"?{WITHHELD}"),
    (re.compile(r"(/(?:join|reset)/|\bBearer )\S+"), rf"\1{WITHHELD}"),
)
_PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[-#+ .\d]*[a-z]|\{[^{}]*\}")
_SHORTEST_LITERAL = 4  # shorter ones would turn up in any text
_LONGEST_MESSAGE = 2000


def configure(config: dict[str, Any]) -> None:
    """Django calls this with the LOGGING setting, in every process."""
    logging.config.dictConfig(config)
    # Python would print these three to stderr itself, messages and all.
    logging.captureWarnings(True)
    if sys.excepthook is sys.__excepthook__:
        sys.excepthook = lambda *caught: logging.getLogger(__name__).critical("The process failed", exc_info=caught)
    if threading.excepthook is threading.__excepthook__:
        threading.excepthook = _thread_failed


def _thread_failed(caught: threading.ExceptHookArgs) -> None:
    if caught.exc_type is not SystemExit:
        logging.getLogger(__name__).error("A thread failed", exc_info=caught.exc_value)


def formatter() -> logging.Formatter:
    is_unfiltered = os.environ.get("DOUBLEREAD_LOG_UNFILTERED") == "1"
    return logging.Formatter(_FORMAT) if is_unfiltered else DiscreetFormatter(_FORMAT)


class DiscreetFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # A copy, since another handler may have left the whole traceback on the record.
        shown = logging.makeLogRecord({**vars(record), "msg": _message(record), "args": (), "exc_text": None})
        return super().format(shown)

    def formatException(self, ei: Any) -> str:
        # Celery wraps the exception, and keeps its traceback apart.
        error = ei[1].exc if type(ei[1]).__name__ == "ExceptionWithTraceback" else ei[1]
        return "".join(_chain(error, ei[2], set())).rstrip() if error else ""


def _message(record: logging.LogRecord) -> str:
    source = record.name.partition(".")[0]
    if source == "django" and hasattr(getattr(record, "request", None), "path_info"):
        return _about_request(record)
    if isinstance(record.msg, BaseException):
        return describe(record.msg)
    template = str(record.msg)
    if record.name == "py.warnings":
        said = str(record.args[0]) if isinstance(record.args, tuple) and record.args else template
        place, _, words = said.partition("Warning: ")
        return f"{place}Warning: {_literal_parts(words, _stack())}" if words else _literal_parts(said, _stack())
    if not record.args:
        # A library may have filled its values in already, as waitress does with a path.
        return _without_secrets(template) if source in _OURS else _literal_parts(template, _stack())
    trusted = source in _OURS + _BROKERS
    arguments: Any
    if isinstance(record.args, Mapping):
        arguments = {key: _value(each, trusted and key not in _QUOTED_EXCEPTION) for key, each in record.args.items()}
    else:
        arguments = tuple(_value(each, trusted) for each in record.args)
    try:
        return _without_secrets(template % arguments)
    except (TypeError, ValueError, KeyError):
        # The logging module's own report of this would print the arguments.
        return _without_secrets(template)


def _value(value: object, trusted: bool) -> object:
    if isinstance(value, BaseException):
        return describe(value)
    return value if trusted or value is None or isinstance(value, int | float) else WITHHELD


def _about_request(record: Any) -> str:
    """The route with its numbers and project. Whatever else an address holds may be a secret."""
    match, path = record.request.resolver_match, WITHHELD
    if match:
        known = {name: value for name, value in match.kwargs.items() if name == "slug" or isinstance(value, int)}
        path = "/" + re.sub(r"<(?:\w+:)?(\w+)>", lambda part: str(known.get(part[1], WITHHELD)), match.route)
    line = f"{getattr(record, 'status_code', 'Failed')} for {record.request.method} {path}"
    if record.name == "django.security.csrf" and record.args:
        # Its reason names an origin at most, which is what a proxy's operator needs.
        return f"{line}: {_without_secrets(str(record.args[0]))}"
    return line


def _chain(error: BaseException, trace: TracebackType | None, seen: set[int]) -> Iterator[str]:
    seen.add(id(error))
    earlier = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    for each in (earlier, *(error.exceptions if isinstance(error, BaseExceptionGroup) else ())):
        if each is not None and id(each) not in seen:
            yield from _chain(each, None, seen)
            yield "\nThat led to:\n\n"
    yield "Traceback (most recent call last):\n"
    yield from traceback.format_tb(error.__traceback__ or trace)
    yield f"{describe(error)}\n"


def describe(error: BaseException) -> str:
    """The exception's class, and as much of its message as cannot come from a user."""
    kind = type(error)
    name = kind.__qualname__ if kind.__module__ == "builtins" else f"{kind.__module__}.{kind.__qualname__}"
    words = _without_secrets(_harmless_words(error))
    return f"{name}: {words}" if words else name


def _harmless_words(error: BaseException) -> str:
    lineage = {f"{kind.__module__}.{kind.__qualname__}" for kind in type(error).__mro__}
    if lineage & _HARMLESS_ERRORS:
        return str(error)
    if "django.db.utils.Error" in lineage and error.__cause__:
        return _harmless_words(error.__cause__)
    if "psycopg.Error" in lineage and (words := _postgresql_words(error, lineage)):
        return words
    # SQLite quotes a value only under its catch-all code.
    if isinstance(error, sqlite3.Error) and getattr(error, "sqlite_errorname", "SQLITE_ERROR") != "SQLITE_ERROR":
        return str(error)
    if isinstance(error, sqlite3.Error) and re.fullmatch(r"no such table: \w+|no such column: \w+\.\w+", str(error)):
        return str(error)
    if isinstance(error, OSError) and isinstance(error.errno, int) and error.errno > 0:
        return f"[Errno {error.errno}] {os.strerror(error.errno)}"
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    return _literal_parts(str(error), frames[-1:])


def _postgresql_words(error: Any, lineage: set[str]) -> str:
    if not error.sqlstate:
        # No server answered, so this is about the connection.
        return str(error) if "psycopg.OperationalError" in lineage else ""
    names = filter(None, (error.diag.table_name, error.diag.column_name, error.diag.constraint_name))
    return ", ".join([f"{type(error).__name__} (SQLSTATE {error.sqlstate})", *names])


def _stack() -> list[FrameType]:
    return [frame for frame, _ in traceback.walk_stack(sys._getframe())]


def _literal_parts(message: str, frames: Iterable[FrameType]) -> str:
    """The stretches of the message that are written in the code of these frames."""
    message = message[:_LONGEST_MESSAGE]
    kept = [False] * len(message)
    for frame in frames:
        for literal in frame.f_code.co_consts:
            for part in _PLACEHOLDER.split(literal) if isinstance(literal, str) else ():
                if len(part) >= _SHORTEST_LITERAL and (start := message.find(part)) >= 0:
                    kept[start : start + len(part)] = [True] * len(part)
    blanked = "".join(character if keep else "\0" for character, keep in zip(message, kept, strict=True))
    return re.sub("\0+", WITHHELD, blanked)


def _without_secrets(line: str) -> str:
    for pattern, replacement in _SECRETS:
        line = pattern.sub(replacement, line)
    return line
