"""The folder that holds all state, which only its owner may read."""

import os
import secrets
import stat
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryFile

from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock
from platformdirs import user_data_path

DATABASE, BROKER = "doubleread.sqlite3", "broker.sqlite3"
_FOLDERS = ("files", "cache")
# The names that Doubleread makes at the top of a home.
_OUR_NAMES = (
    *(f"{name}{ending}" for name in (DATABASE, BROKER) for ending in ("", "-wal", "-shm", "-journal")),
    *(*_FOLDERS, "before-migration", "rates", "secret-key", "demo-logins.json", "erasures.jsonl"),
    *(f"{name}.lock" for name in ("secret-key", "migrate", "broker", "job-*")),
)
_FOR_OTHERS = 0o077


def find_home() -> Path:
    home = Path(os.environ.get("DOUBLEREAD_HOME") or user_data_path("doubleread", appauthor=False))
    home = home.expanduser().resolve()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        TemporaryFile(dir=home).close()
        make_private(home)
    except OSError as error:
        raise ImproperlyConfigured(
            f"Cannot keep Doubleread's data in {home}: {error.strerror}. Set DOUBLEREAD_HOME to a writable folder."
        ) from error
    return home


def make_private(home: Path) -> None:
    """Take away other users' access to our files, and to the folder too unless it holds other things, as /srv may."""
    ours = _ours(home)
    is_for_everyone = home.stat().st_mode & stat.S_ISVTX  # as /tmp is, even when empty
    if len(ours) == len(list(home.iterdir())) and not is_for_everyone:
        _restrict(home)
    for path in ours:
        _restrict(path)
    if _is_accessible(home):
        # Left to the libraries that use them, these would be made for anyone to read.
        for name in _FOLDERS:
            with suppress(FileExistsError):
                (home / name).mkdir(mode=0o700)
        for name, variable in ((DATABASE, "DATABASE_URL"), (BROKER, "CELERY_BROKER_URL")):
            if not os.environ.get(variable):
                make_private_file(home / name)


def make_private_file(path: Path) -> None:
    """Create the file empty if it is missing. SQLite gives its journals the permissions of the database."""
    # One that exists is not opened, since closing it would drop this process's locks on it.
    with suppress(FileExistsError):
        path.touch(mode=0o600, exist_ok=False)


def readable_by_others(home: Path) -> list[Path]:
    """Files that could not be made private: another user's, or on a disk without permissions. Locks hold nothing."""
    ours = _ours(home) if _is_accessible(home) else []
    return [path for path in ours if path.suffix != ".lock" and _is_accessible(path)]


def _ours(home: Path) -> list[Path]:
    return sorted(path for path in home.iterdir() if any(fnmatch(path.name, pattern) for pattern in _OUR_NAMES))


def _is_accessible(path: Path) -> bool:
    try:
        return bool(path.stat().st_mode & _FOR_OTHERS)
    except FileNotFoundError:
        return False


def _restrict(path: Path) -> None:
    with suppress(OSError):
        if _is_accessible(path):
            path.chmod(path.stat().st_mode & ~_FOR_OTHERS)


def secret_key(home: Path) -> str:
    path = home / "secret-key"
    # Locked, since two commands may start on a new home at once.
    with FileLock(home / "secret-key.lock", mode=0o600):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()
