"""Files on their way from a person to a worker."""

import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from django.core.files import File
from django.core.files.storage import default_storage

from apps.jobs.models import Job
from apps.jobs.running import Outcome, Run


def keep(content: IO[bytes]) -> str:
    """Under a name of ours: the name that came with the file is only ever shown."""
    return default_storage.save(f"uploads/{uuid.uuid4().hex}", File(content))


@contextmanager
def on_disk(content: IO[bytes]) -> Iterator[Path]:
    """Readers take a path, because they go over a file more than once."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "upload"
        with path.open("wb") as copy:
            shutil.copyfileobj(content, copy)
        yield path


def consume(run: Run, work: Callable[[Path], Outcome]) -> Outcome:
    """Work through the job's upload, which is kept for another try unless the work succeeds."""
    upload = run.job.arguments["upload"]
    with default_storage.open(upload) as content, on_disk(content) as path:
        outcome = work(path)
    # Marked done before the file goes, or a crash in between would leave a job that cannot run.
    run.confirm(state=Job.State.DONE, message=outcome.message, details=list(outcome.details))
    default_storage.delete(upload)
    return outcome
