"""A home that lasts for one command, for `agreement --file`. The user's own data and servers are never opened."""

import os
import signal
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps
from django.db import connection

from apps.core.errors import Refused

_PREFIX = "doubleread-scratch-"


def is_wanted(arguments: Sequence[str]) -> bool:
    """Told before Django starts, since merely loading the settings makes a home."""
    return list(arguments[:1]) == ["agreement"] and any(each.partition("=")[0] == "--file" for each in arguments)


@contextmanager
def home() -> Iterator[None]:
    """Of all the settings, only the limits on a file's size stay."""
    for name in list(os.environ):
        if name.startswith(("DOUBLEREAD_", "DATABASE_URL", "CELERY_")) and "_MAX_" not in name:
            del os.environ[name]
    for number in (signal.SIGTERM, signal.SIGHUP):  # which would otherwise leave the texts behind
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    with tempfile.TemporaryDirectory(prefix=_PREFIX) as folder:
        os.environ["DOUBLEREAD_HOME"] = folder
        yield


def create_tables() -> None:
    """Straight from the models, in a tenth of the time that the migrations take."""
    if not Path(connection.settings_dict["NAME"]).parent.name.startswith(_PREFIX):
        raise Refused("--file works only from the command line, where it has a database of its own.")
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA synchronous = OFF")
    with connection.schema_editor() as editor:
        for model in apps.get_models():
            if model._meta.can_migrate(connection):
                editor.create_model(model)
