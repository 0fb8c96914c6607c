"""A job's checkpoint, kept in the file storage so that a worker on any host can carry on from it."""

import hashlib
import json
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from django.core.files.storage import default_storage
from django.db import Error as DatabaseError

from apps.jobs import folders
from apps.jobs.models import ACTIVE, Job
from apps.jobs.running import Run, Stopped

FOLDER = "checkpoints"
log = logging.getLogger(__name__)


class StoredCheckpoint:
    """Keeps one file. A checkpoint only saves time, so failing to read or write it never stops a training."""

    def __init__(self, job: Job, inputs: str) -> None:
        self._ending = f"-{inputs}.safetensors"
        self.file = f"{job.pk}{self._ending}"
        self.name = f"{FOLDER}/{self.file}"

    def load(self, read: Callable[[Path], None]) -> None:
        with self._tolerated("read"):
            # Another job's is as good: a command that was killed and is run again is a new job with the same inputs.
            if alike := [file for file in folders.files_in(FOLDER) if file.endswith(self._ending)]:
                with folders.borrowed_file(f"{FOLDER}/{self.file if self.file in alike else alike[0]}") as path:
                    read(path)

    def save(self, write: Callable[[Path], None]) -> None:
        with self._tolerated("saved"), folders.draft() as folder:
            write(folder / "checkpoint")
            folders.put(self.name, folder / "checkpoint")

    @contextmanager
    def _tolerated(self, verb: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            log.warning("The checkpoint %s could not be %s: %s", self.name, verb, error)


@contextmanager
def open_store(run: Run, inputs: Iterable[Any]) -> Iterator[StoredCheckpoint]:
    """For a training on `inputs`, which are JSON. What the job saved for other inputs is discarded."""
    digest = hashlib.sha256()
    for each in inputs:
        digest.update(json.dumps(each, sort_keys=True).encode() + b"\n")
    mine = StoredCheckpoint(run.job, digest.hexdigest())
    discard(run.job, but=mine.file)
    try:
        yield mine
    except Stopped:
        # A job that is still active has been queued again, and its next run needs the checkpoint.
        if not Job.objects.filter(pk=run.job.pk, state__in=ACTIVE).exists():
            discard(run.job)
        raise
    except DatabaseError:
        raise  # whether the job goes on is not known here; `sweep` will tell
    except BaseException:
        discard(run.job)
        raise
    discard(run.job)
    with suppress(OSError):
        sweep()  # where only commands are run, no worker would


def discard(job: Job, but: str = "") -> bool:
    """Whether the job had a checkpoint, which is now gone."""
    deleted = False
    with suppress(OSError):
        for file in folders.files_in(FOLDER):
            if file.startswith(f"{job.pk}-") and file != but:
                default_storage.delete(f"{FOLDER}/{file}")
                deleted = True
    return deleted


def sweep() -> None:
    """Delete the checkpoints that ended jobs left behind, such as after their last crash."""
    files = folders.files_in(FOLDER)
    active = {str(pk) for pk in Job.objects.filter(state__in=ACTIVE).values_list("pk", flat=True)}
    for file in files:
        if file.partition("-")[0] not in active:
            default_storage.delete(f"{FOLDER}/{file}")
