"""Files on their way from a person to a worker."""

import os
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from django.core.files import File
from django.core.files.storage import default_storage

from apps.core import limits
from apps.core.errors import Refused
from apps.jobs.models import Job
from apps.jobs.running import Outcome, Run


def check_size(size: int) -> None:
    if size > limits.FILE.bytes:
        raise Refused(f"The file is larger than {limits.FILE}. Compress it with gzip or zip, or split it.")


def _check_whole(content: IO[bytes]) -> None:
    at = content.tell()
    content.seek(0, os.SEEK_END)
    check_size(content.tell())
    content.seek(at)


def keep(content: IO[bytes]) -> str:
    """Store it under a random name, and return that. The file's own name is only ever shown."""
    if not content.seekable():
        # A pipe tells its size only by being read.
        with on_disk(content) as path, path.open("rb") as copy:
            return keep(copy)
    _check_whole(content)
    name = f"uploads/{uuid.uuid4().hex}"
    try:
        return default_storage.save(name, File(content))
    except BaseException:
        # No row names the part that was written, so nothing else would free a full disk of it.
        with suppress(Exception):
            default_storage.delete(name)
        raise


@contextmanager
def on_disk(content: IO[bytes]) -> Iterator[Path]:
    """Readers take a path, because they go over a file more than once."""
    if content.seekable():
        _check_whole(content)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "upload"
        with path.open("wb") as copy:
            while chunk := content.read(1 << 20):
                check_size(copy.tell() + len(chunk))
                copy.write(chunk)
        yield path


def consume(run: Run, work: Callable[[Path], Outcome]) -> Outcome:
    """Work through the job's upload, which is kept for another try unless the work succeeds."""
    upload = run.job.arguments["upload"]
    if not default_storage.exists(upload):
        raise Refused("The file is no longer kept. Upload it again.")
    with default_storage.open(upload) as content, on_disk(content) as path:
        outcome = work(path)
    # Marked done before the file goes, or a crash in between would leave a job that cannot run.
    run.confirm(state=Job.State.DONE, message=outcome.message, details=list(outcome.details))
    default_storage.delete(upload)
    return outcome
