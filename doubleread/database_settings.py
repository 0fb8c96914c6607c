"""Django's settings for the database: SQLite in the home, unless DATABASE_URL names another."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from django.core.exceptions import ImproperlyConfigured
from environ import Env

_SQLITE, _POSTGRESQL = "django.db.backends.sqlite3", "django.db.backends.postgresql"
_OPTIONS: dict[str, dict[str, Any]] = {
    # A deferred transaction that turns into a write fails at once under load, whatever the timeout.
    _SQLITE: {
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    },
    # A host that has vanished would otherwise hold a request for minutes.
    _POSTGRESQL: {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 5, "tcp_user_timeout": 20_000},
}


def database(default_file: Path) -> dict[str, Any]:
    url = os.environ.get("DATABASE_URL")
    given: dict[str, Any] = _parsed(url) if url else {"ENGINE": _SQLITE, "NAME": default_file}
    options = _OPTIONS[given["ENGINE"]] | given.get("OPTIONS", {})
    return given | {"OPTIONS": options, "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": bool(url)}


def _parsed(url: str) -> dict[str, Any]:
    address, mark, options = url.partition("?")
    url = address.replace("+", "%2B") + mark + options  # django-environ would read a + in the name as a space
    with suppress(ValueError):
        if "://" in url and (given := Env.db_url_config(url)).get("ENGINE") in _OPTIONS:
            return given | {"HOST": unquote(given.get("HOST", ""))}  # a socket's folder is percent-encoded
    # The value is not shown, since it may hold a password.
    raise ImproperlyConfigured("DATABASE_URL must look like postgres://USER:PASSWORD@HOST/NAME.")
