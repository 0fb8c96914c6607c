"""The Celery workers that `up` runs as its children."""

import logging
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from apps.jobs.models import Queue

_ROOT = Path(__file__).parents[1]
_SECONDS_TO_STOP = 5
_SECONDS_BETWEEN_STARTS = 10
log = logging.getLogger(__name__)


class Workers:
    def __init__(self) -> None:
        self._running: dict[str, tuple[subprocess.Popen[bytes], float]] = {}

    def __enter__(self) -> Self:
        for queue in Queue.values:
            self._start(queue)
        return self

    def __exit__(self, *exception: object) -> None:
        processes = [process for process, _ in self._running.values()]
        for process in processes:
            process.terminate()
        deadline = time.monotonic() + _SECONDS_TO_STOP
        for process in processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(0, deadline - time.monotonic()))
            # One that is deep in a model step loses nothing: its job goes stale and is queued again.
            process.kill()
            process.wait()

    def replace_dead(self) -> None:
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
        env = {**os.environ, "DOUBLEREAD_SUPERVISOR_PID": str(os.getpid()), "C_FORCE_ROOT": "1"}
        if (_ROOT / "manage.py").exists():
            # A checkout runs through manage.py without having been installed.
            env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(_ROOT), env.get("PYTHONPATH")]))
        process = subprocess.Popen(
            command,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            # Its own group, so that Ctrl-C reaches only `up`, which then stops the workers in order.
            process_group=0,
        )
        if queue == Queue.MODELS and hasattr(os, "setpriority"):
            # Annotators come before training.
            os.setpriority(os.PRIO_PROCESS, process.pid, max(10, os.getpriority(os.PRIO_PROCESS, 0)))
        self._running[queue] = (process, time.monotonic())
