"""One run of one job: claim the row, report progress, record the outcome."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NoReturn

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db import Error as DatabaseError
from django.db import connection, transaction
from django.db.models import F, TextField, Value
from django.db.models.functions import Concat, Trim
from django.utils import timezone

from apps.core.errors import Refused
from apps.formats.doubts import Doubt
from apps.formats.records import FormatError
from apps.jobs import broker, outages
from apps.jobs.models import Job

HEARTBEAT_SECONDS = settings.HEARTBEAT_SECONDS
MAX_OUTAGES = 5
_SECONDS_BETWEEN_WRITES = 0.3
_CURVE_POINTS = 60
log = logging.getLogger(__name__)

Progress = Callable[[int, int, str], None]
shutting_down = threading.Event()


class Stopped(BaseException):
    """The job was cancelled, or given to another worker. Not an Exception, so that no library swallows it."""


class JobRefused(Refused):
    """A refusal with lines to list under it and, perhaps, other arguments with which the job would go through."""

    def __init__(self, message: str, *, details: Sequence[str], remedy: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.details, self.remedy = list(details), remedy

    @classmethod
    def of_file(cls, error: FormatError, outcome: str = "Nothing was imported.") -> "JobRefused":
        """Why a file cannot be read. A doubt keeps its choices, whose options must be arguments of the job."""
        if not isinstance(error, Doubt):
            return cls(f"{outcome} {error}", details=[])
        choices = [{"title": each.title, "arguments": each.options} for each in error.choices]
        details = [error.hint] if error.hint else []
        return cls(f"{outcome} {error.question}".strip(), details=details, remedy={"choices": choices})


@dataclass(frozen=True)
class Outcome:
    message: str
    details: Sequence[str] = ()


class Run:
    """One attempt at a job, through which its handler reports progress and learns that it must stop."""

    def __init__(self, job: Job, echo: Progress | None = None) -> None:
        self.job = job
        self._echo = echo
        self._written_at = 0.0
        self._phase = ("", 0, 0.0)  # its message, and the count and time at its start
        self._losses: list[float] = []
        self.has_result = False  # part of the work is saved, so even a refusal's message must say what stays

    def record_loss(self, loss: float) -> None:
        if math.isfinite(loss):
            self._losses.append(loss)

    def loss_curve(self) -> list[tuple[int, float]]:
        """Averaged over runs of steps, since one batch's loss is mostly noise."""
        size = max(1, math.ceil(len(self._losses) / _CURVE_POINTS))
        runs = [(start, self._losses[start : start + size]) for start in range(0, len(self._losses), size)]
        return [(start + len(losses), fmean(losses)) for start, losses in runs]

    def _seconds_left(self, done: int, total: int, message: str) -> int | None:
        if message != self._phase[0] or done < self._phase[1]:
            self._phase = (message, done, time.monotonic())
        _, first, since = self._phase
        return round((time.monotonic() - since) / (done - first) * (total - done)) if first < done <= total else None

    def progress(self, done: int, total: int, message: str) -> None:
        if self._echo:
            self._echo(done, total, message)
        if shutting_down.is_set():
            self.write(state=Job.State.QUEUED, message="")
            raise Stopped
        # A new step is always written, or the page would show the one before for as long as this one takes.
        is_new_step = message != self._phase[0]
        seconds_left = self._seconds_left(done, total, message)
        if is_new_step or time.monotonic() - self._written_at >= _SECONDS_BETWEEN_WRITES:
            self._written_at = time.monotonic()
            self.confirm(done=done, total=total, message=message, seconds_left=seconds_left, losses=self.loss_curve())

    def holds_up_another(self) -> bool:
        waiting = Job.objects.filter(queue=self.job.queue, state=Job.State.QUEUED, is_foreground=False)
        return not self.job.is_foreground and waiting.exists()

    def give_way(self, **fields: Any) -> NoReturn:
        """Go to the back of the queue. For a handler that goes on from where it was."""
        if self.write(state=Job.State.QUEUED, message="", **fields):
            broker.send(self.job)
        raise Stopped

    def saved(self, sentence: str) -> None:
        """Set the sentence that says what work stays if the job is stopped. Call it in the transaction that saves it.

        It raises if the job has been cancelled, and holds up a cancellation until the commit. So the work is either
        not saved, or named in the job's message.
        """
        self.confirm(leaves=sentence)
        self.has_result = True

    def confirm(self, **fields: Any) -> None:
        """Update the job's row, or raise `Stopped` if this run no longer owns it."""
        if not self.write(**fields):
            raise Stopped

    def write(self, **fields: Any) -> bool:
        """Update the job's row, which is also a heartbeat. False if the job was cancelled or given to another run."""
        mine = Job.objects.filter(pk=self.job.pk, state=Job.State.RUNNING, attempt=self.job.attempt)
        return bool(mine.update(touched_at=timezone.now(), **fields))


Handler = Callable[[Run], Outcome]


def stopped_message(cause: str) -> Trim:
    """The cause, then the job's sentence on what work stays (`leaves`). As SQL, so that it reads the latest one."""
    return Trim(Concat(Value(f"{cause} "), "leaves", output_field=TextField()))


def run(job_id: int, handlers: Mapping[str, Handler], echo: Progress | None = None) -> None:
    """Run the job, and again if the database goes away. Only one caller can claim it: an id may be delivered twice."""
    for outages_left in reversed(range(MAX_OUTAGES)):
        attempt = _claim(job_id, echo)
        if attempt is None:
            return
        with heartbeats(job_id, attempt.write):
            ending = _work(attempt, handlers, may_queue=outages_left > 0 and not attempt.job.is_foreground)
            if not (ending and _record(attempt, ending) and ending["state"] == Job.State.QUEUED):
                return


def run_at_once(job: Job, handler: Handler) -> Job:
    """A small foreground job, for a request that waits for it. An error is recorded, and then raised."""
    errors: list[Exception] = []

    def noting(attempt: Run) -> Outcome:
        try:
            return handler(attempt)
        except Exception as error:
            errors.append(error)
            raise

    run(job.pk, {job.name: noting})
    if errors:
        raise errors[0]
    job.refresh_from_db()
    if job.state != Job.State.DONE:
        raise Refused(f"“{job}” did not finish. {job.message}")
    return job


def _claim(job_id: int, echo: Progress | None) -> Run | None:
    # One transaction, so that the attempt read back is this run's and not a later one's.
    with transaction.atomic():
        claimed = Job.objects.filter(pk=job_id, state=Job.State.QUEUED).update(
            state=Job.State.RUNNING,
            attempt=F("attempt") + 1,
            touched_at=timezone.now(),
            done=0,
            total=0,
            message="",
            seconds_left=None,
        )
        if not claimed:
            return None
        job = Job.objects.select_related("project", "actor").get(pk=job_id)
        if job.question and any(question.key == job.question for question in job.project.question_list):
            job.project = job.project.about(job.question)
        return Run(job, echo)


def _work(attempt: Run, handlers: Mapping[str, Handler], *, may_queue: bool) -> dict[str, Any] | None:
    """Run the handler. Returns the fields to end the job's row with, or None if this run no longer owns it."""
    job = attempt.job
    try:
        outcome = handlers[job.name](attempt)
    except Stopped:
        return None
    except KeyboardInterrupt:
        attempt.write(state=Job.State.CANCELLED, message=stopped_message("It was interrupted."))
        raise
    except Exception as error:
        if outage := outages.behind(error):
            log.warning("Job %s was interrupted. %s: %s", job.pk, outage.title, error)
            if outage is outages.DATABASE_AWAY and may_queue:
                return _ending(Job.State.QUEUED, "")
            return _ending(Job.State.FAILED, str(outage), add_what_stays=True)
        if isinstance(error, Doubt):
            error = JobRefused.of_file(error, outcome="")
        if isinstance(error, Refused | PermissionDenied):
            details, remedy = (error.details, error.remedy) if isinstance(error, JobRefused) else ([], None)
            # A refusal says for itself what was not done.
            ending = _ending(Job.State.FAILED, str(error), details, add_what_stays=attempt.has_result)
            return ending | {"remedy": remedy}
        log.error("Job %s failed with %s", job.pk, error, exc_info=error)
        # A database quotes the row that it refuses, and erasing a post could not reach a copy in a job's message.
        may_quote = not isinstance(error, DatabaseError) and job.project.preset.errors_may_quote
        cause = type(error).__name__ + (f": {str(error)[:300]}" if may_quote else "")
        message = f"Something unexpected went wrong ({cause}). The log has more."
        return _ending(Job.State.FAILED, message, add_what_stays=True)
    return _ending(Job.State.DONE, outcome.message, outcome.details)


def _ending(state: str, message: str, details: Sequence[str] = (), *, add_what_stays: bool = False) -> dict[str, Any]:
    # A database stores neither a NUL nor a lone surrogate.
    message, *lines = (each.replace("\0", "\ufffd").encode(errors="replace").decode() for each in (message, *details))
    return {"state": state, "message": stopped_message(message) if add_what_stays else message, "details": lines}


def _record(attempt: Run, ending: dict[str, Any]) -> bool:
    """Write the job's ending. A worker retries until an outage is over, or a finished job would be run again."""
    while True:
        try:
            return attempt.write(**ending)
        except DatabaseError as error:
            if not outages.behind(error) or attempt.job.is_foreground:
                raise
            connection.close()
            if shutting_down.wait(1):
                return False


@contextmanager
def heartbeats(job_id: int, touch: Callable[[], object]) -> Iterator[None]:
    """In a thread of its own, because one step, such as a download, can outlast the wait for a heartbeat."""
    finished = threading.Event()

    def beat() -> None:
        while not finished.wait(HEARTBEAT_SECONDS):
            try:
                touch()
            except DatabaseError as error:
                log.warning("No heartbeat for job %s: %s", job_id, error)
                connection.close()
        connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
