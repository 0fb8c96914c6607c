"""Recognising outages, such as a full disk or a database that is down, which are no fault of a request or job."""

import errno
import sqlite3
from dataclasses import dataclass

from django.db import InterfaceError, OperationalError

from apps.core.errors import causes


@dataclass(frozen=True)
class Outage:
    code: str
    status: int
    title: str
    advice: str

    def __str__(self) -> str:
        return f"{self.title}. {self.advice}"


DATABASE_AWAY = Outage(
    "unavailable", 503, "The database does not answer", "Try again in a moment. If it lasts, tell your administrator."
)
DISK_FULL = Outage(
    "disk_full", 507, "The disk is full or cannot be written", "Try again once your administrator has made room."
)

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# SQLite says FULL only for ENOSPC on a plain write; a quota, or a WAL index that cannot grow, is an I/O error.
_SQLITE = {
    sqlite3.SQLITE_FULL: DISK_FULL,
    sqlite3.SQLITE_IOERR_WRITE: DISK_FULL,
    sqlite3.SQLITE_IOERR_SHMSIZE: DISK_FULL,
    sqlite3.SQLITE_IOERR_FSYNC: DISK_FULL,
    sqlite3.SQLITE_BUSY: DATABASE_AWAY,
    sqlite3.SQLITE_BUSY_RECOVERY: DATABASE_AWAY,
}
_POSTGRESQL_FULL = "53100"
# Connection lost, shutting down or starting, too many connections, a standby after failover, a deadlock's loser.
_POSTGRESQL_AWAY = ("08", "57P", "53300", "25006", "40001", "40P01")


def behind(error: BaseException | None) -> Outage | None:
    """The outage that caused the error, if any, however deep in its chain of causes."""
    return next(filter(None, map(_outage, causes(error))), None)


def _outage(error: BaseException) -> Outage | None:
    if isinstance(error, OSError):
        return DISK_FULL if error.errno in _NO_ROOM else None
    if isinstance(error, sqlite3.Error):
        return _SQLITE.get(getattr(error, "sqlite_errorcode", 0))
    if state := getattr(error, "sqlstate", None):
        return DISK_FULL if state == _POSTGRESQL_FULL else DATABASE_AWAY if state.startswith(_POSTGRESQL_AWAY) else None
    # psycopg gives no state where it could not connect, or the server never replied.
    if isinstance(error, OperationalError | InterfaceError) and getattr(error.__cause__, "sqlstate", "") is None:
        return DATABASE_AWAY
    # safetensors writes from Rust, and passes on only the message.
    return DISK_FULL if type(error).__name__ == "SafetensorError" and "os error 28" in str(error) else None
