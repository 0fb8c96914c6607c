"""The Celery workers that `up` and `worker` run as their children."""

import logging
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection

from apps.jobs import recovery
from apps.jobs.models import ACTIVE, Job, Queue

_ROOT = Path(__file__).parents[1]
_SECONDS_TO_STOP = 5
_SECONDS_BETWEEN_STARTS = 2 * settings.HEARTBEAT_SECONDS
log = logging.getLogger(__name__)


def child_environment() -> dict[str, str]:
    env = dict(os.environ)
    if (_ROOT / "manage.py").exists():
        # A checkout runs through manage.py without having been installed.
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(_ROOT), env.get("PYTHONPATH")]))
    return env


class _Standby(threading.Thread):
    """Stands in for a queue's worker until the queue has a job, which saves a process where it is never used."""

    def __init__(self, queue: str, stop: threading.Event) -> None:
        super().__init__(daemon=True)
        self._queue, self._stopping = queue, stop
        self.is_wanted = False

    def run(self) -> None:
        name, checked_in = f"{socket.gethostname()}:{os.getpid()}", 0.0
        jobs = Job.objects.filter(queue=self._queue, state__in=ACTIVE, is_foreground=False)
        while not (self.is_wanted or self._stopping.is_set()):
            try:
                if time.time() - checked_in >= settings.HEARTBEAT_SECONDS:
                    recovery.check_in(name, [self._queue])
                    checked_in = time.time()
                self.is_wanted = jobs.exists()
            except DatabaseError:  # the other workers log the outage
                connection.close()
            self._stopping.wait(1)
        if not self.is_wanted:  # or else its row covers the worker's start, and then lapses
            with suppress(DatabaseError):
                recovery.check_out(name)
        connection.close()


class Workers:
    def __init__(self, queues: Sequence[str] = Queue.values) -> None:
        self._queues = queues
        self._running: dict[str, tuple[subprocess.Popen[bytes], float]] = {}

    def run_until(self, stop: threading.Event) -> None:
        standby = _Standby(Queue.PROMPTS, stop)
        try:
            for queue in self._queues:
                if queue == Queue.PROMPTS and len(self._queues) > 1:
                    standby.start()
                else:
                    self._start(queue)
            while not stop.wait(1):
                if standby.is_wanted and Queue.PROMPTS not in self._running:
                    self._start(Queue.PROMPTS)
                self._replace_dead()
        finally:
            self._stop()
            if standby.is_alive():
                standby.join(1)

    def _stop(self) -> None:
        processes = [process for process, _ in self._running.values()]
        for process in processes:
            process.terminate()
        deadline = time.monotonic() + _SECONDS_TO_STOP
        for process in processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(0, deadline - time.monotonic()))
            # A worker that is killed in the middle of a job loses nothing: its job goes stale and is queued again.
            process.kill()
            process.wait()

    def _replace_dead(self) -> None:
        for queue, (process, started) in self._running.items():
            if process.poll() is not None and time.monotonic() - started > _SECONDS_BETWEEN_STARTS:
                log.warning("The %s worker ended with status %s; starting another.", queue, process.returncode)
                self._start(queue)

    def _start(self, queue: str) -> None:
        # The solo pool, because CUDA does not survive a fork and prefork waits a poll for each task.
        # `celery --app` would look in the current directory first, where another `workers` could shadow ours.
        command = [sys.executable, "-P", "-m", "workers.celery", "--quiet", "worker", "--pool", "solo"]
        command += ["--queues", queue, "--hostname", f"{queue}@%h"]
        command += ["--without-gossip", "--without-mingle", "--without-heartbeat"]
        env = child_environment() | {"DOUBLEREAD_SUPERVISOR_PID": str(os.getpid()), "C_FORCE_ROOT": "1"}
        process = subprocess.Popen(
            command,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            # Its own group, so that Ctrl-C reaches only `up`, which then stops the workers in order.
            process_group=0,
        )
        if queue in (Queue.MODELS, Queue.PROMPTS) and hasattr(os, "setpriority"):
            # Annotators come before training.
            os.setpriority(os.PRIO_PROCESS, process.pid, max(10, os.getpriority(os.PRIO_PROCESS, 0)))
        self._running[queue] = (process, time.monotonic())
