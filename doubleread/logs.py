"""Logs hold no item text and no tokens.

An exception's message or a library's line may quote either. So an exception is logged as its class and traceback, and
a library's line without the strings that were filled into it. So pass an exception to the log as it is, never as text.
"""

import errno
import logging
import logging.config
import os
import re
import socket
import sys
import threading
import traceback
from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ImproperlyConfigured

from apps.core.errors import causes

_WITHHELD = "…"
_FORMAT = "%(asctime)s %(levelname)s %(name)s: %(message)s"
_OUR_PACKAGES = ("apps", "workers", "doubleread", "__main__")
log = logging.getLogger(__name__)


def configure(config: dict[str, Any]) -> None:
    """Django calls this with the LOGGING setting, in every process."""
    logging.config.dictConfig(config)
    # Python would print warnings and uncaught exceptions to stderr itself, with their messages.
    logging.captureWarnings(True)
    if sys.excepthook is sys.__excepthook__:
        sys.excepthook = lambda *caught: log.critical("The process failed", exc_info=caught)
    if threading.excepthook is threading.__excepthook__:
        threading.excepthook = _thread_failed


def _thread_failed(caught: threading.ExceptHookArgs) -> None:
    if caught.exc_type is not SystemExit:
        log.error("A thread failed", exc_info=caught.exc_value)


def formatter() -> logging.Formatter:
    is_unfiltered = os.environ.get("DOUBLEREAD_LOG_UNFILTERED") == "1"
    return logging.Formatter(_FORMAT) if is_unfiltered else RedactingFormatter(_FORMAT)


class RedactingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # A copy, since another handler may have cached the unfiltered traceback on the record.
        shown = logging.makeLogRecord({**vars(record), "msg": _message(record), "args": (), "exc_text": None})
        return super().format(shown)

    def formatException(self, ei: Any) -> str:
        # Celery wraps the exception, and keeps its traceback apart.
        error = ei[1].exc if type(ei[1]).__name__ == "ExceptionWithTraceback" else ei[1]
        tracebacks: dict[int, str] = {}
        while error is not None and id(error) not in tracebacks:
            frames = "".join(traceback.format_tb(error.__traceback__ or (None if tracebacks else ei[2])))
            tracebacks[id(error)] = f"Traceback (most recent call last):\n{frames}{describe(error)}"
            error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
        return "\n\nThat led to:\n\n".join(reversed(tracebacks.values()))


def describe(error: BaseException) -> str:
    """The exception's class, and the first reason among its causes that cannot quote a user."""
    name = f"{type(error).__module__}.{type(error).__qualname__}".removeprefix("builtins.")
    reason = next(filter(None, map(_reason, causes(error))), None)
    return f"{name} ({reason})" if reason else name


def _reason(error: BaseException) -> str | None:
    if isinstance(error, ImproperlyConfigured):
        return str(error)
    if isinstance(error, socket.gaierror):
        return "unknown host"
    if isinstance(error, OSError):
        return errno.errorcode.get(error.errno or 0)
    if getattr(error, "pgconn", None):
        # psycopg could not connect, and gives no code. Names are left out, since a misread URL may make one a password.
        return re.sub(r'"[^"]*"', _WITHHELD, str(error).partition("\n")[0]).rpartition(": ")[2].strip()
    return getattr(error, "sqlstate", None) or getattr(error, "sqlite_errorname", None)


def _message(record: logging.LogRecord) -> str:
    package, template = record.name.partition(".")[0], str(record.msg)
    if package == "django" and hasattr(getattr(record, "request", None), "path_info"):
        return _about_request(record)
    if record.name == "py.warnings":
        return record.getMessage().partition("Warning: ")[0] + "Warning"  # the file, the line and the class
    is_ours = package in _OUR_PACKAGES
    if not record.args:
        # A library may have filled in its values already, as Waitress does with a path.
        return template if is_ours and isinstance(record.msg, str) else f"logged at {record.pathname}:{record.lineno}"

    def shown(value: object) -> object:
        if isinstance(value, BaseException):
            return describe(value)
        return value if is_ours or isinstance(value, int | float) else _WITHHELD

    try:
        if isinstance(record.args, Mapping):
            return template % {key: shown(value) for key, value in record.args.items()}
        return template % tuple(map(shown, record.args))
    except (TypeError, ValueError, KeyError):
        return template  # the logging module's own report of this would print the arguments


def _about_request(record: Any) -> str:
    """The route, with its row numbers and project. Any other part of an address may be a secret."""
    match, path = record.request.resolver_match, _WITHHELD
    if match:
        known = {name: value for name, value in match.kwargs.items() if name == "slug" or isinstance(value, int)}
        path = "/" + re.sub(r"<(?:\w+:)?(\w+)>", lambda part: str(known.get(part[1], _WITHHELD)), match.route)
    line = f"{getattr(record, 'status_code', 'Failed')} for {record.request.method} {path}"
    if record.name == "django.security.csrf" and record.args:
        # Whoever sets up a proxy needs the reason and its origin, but a referrer's path may hold a token.
        return f"{line}: " + re.sub(r"(://[^/?\s]*)\S*", r"\1", str(record.args[0]))
    return line
