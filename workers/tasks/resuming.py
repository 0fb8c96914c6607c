"""Gives a training a checkpoint that is kept in the file storage, under its job."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings

from apps.jobs import checkpoints
from apps.jobs.running import Run
from workers.nlp.checkpoint import Checkpoint


@contextmanager
def checkpointed(run: Run, inputs: Iterable[Any]) -> Iterator[Checkpoint]:
    """`inputs` is all that shapes the result besides the job's arguments. With others, the training starts afresh."""
    with checkpoints.open_store(run, [run.job.project_id, run.job.name, run.job.arguments, *inputs]) as store:
        yield Checkpoint.on(store, settings.CHECKPOINT_SECONDS)
