"""The folder that holds all state."""

import os
import secrets
from pathlib import Path
from tempfile import TemporaryFile

from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock
from platformdirs import user_data_path


def find_home() -> Path:
    home = Path(os.environ.get("DOUBLEREAD_HOME") or user_data_path("doubleread", appauthor=False))
    home = home.expanduser().resolve()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        TemporaryFile(dir=home).close()
    except OSError as error:
        raise ImproperlyConfigured(
            f"Cannot keep Doubleread's data in {home}: {error.strerror}. Set DOUBLEREAD_HOME to a writable folder."
        ) from error
    return home


def secret_key(home: Path) -> str:
    path = home / "secret-key"
    # Locked, since two commands may meet a new home at once.
    with FileLock(home / "secret-key.lock"):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()
