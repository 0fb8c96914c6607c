"""Loaded by every process of a team under test, so that a fault strikes at a known statement and not at a known time.

The file `hold` in the folder TRIPWIRES names a table and a value. A process about to insert or lock such a row makes
the file `held-PID`, and waits until `hold` is gone. Saving an item with one of the texts below kills or fails its
saver.
"""

import gc
import json
import os
import signal
import time
from pathlib import Path

from django.db import IntegrityError
from django.db.backends.signals import connection_created

FOLDER = Path(os.environ["TRIPWIRES"])
gc.set_threshold(50_000)  # these processes live briefly, and spend most of that on imports


def trip(execute, sql, params, many, context):
    if sql.startswith('INSERT INTO "') or sql.endswith("FOR UPDATE"):  # as the ORM writes them
        table, values = sql.split('"')[1], repr(params)
        if table == "corpus_item" and "kills its worker" in values:
            os.kill(os.getpid(), signal.SIGKILL)
        if table == "corpus_item" and "fails its job" in values:
            raise IntegrityError(f"DETAIL: Failing row contains {values}")
        while (wire := _wire()) and wire[0] == table and wire[1] in values:
            (FOLDER / f"held-{os.getpid()}").touch()
            time.sleep(0.1)
    return execute(sql, params, many, context)


def _wire():
    try:
        return json.loads((FOLDER / "hold").read_text())
    except (FileNotFoundError, ValueError):
        return None


def _lay(connection, **kwargs):
    if trip not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, trip)


connection_created.connect(_lay)
