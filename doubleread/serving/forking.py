"""Starting handler processes."""

import gc
import logging
import multiprocessing
import os
import subprocess
import sys
import threading
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connections
from django.urls import reverse
from threadpoolctl import threadpool_limits

from doubleread.serving import handler
from doubleread.supervisor import child_environment

log = logging.getLogger(__name__)
_FORKING = multiprocessing.get_context("fork")
_SECONDS_BETWEEN_REAPINGS = 5


class ForkServer:
    """A copy of this process, with Django loaded, that forks a handler on request. Make it before starting any thread.

    A fork is ready at once and shares the copy's memory. The main process cannot fork, since it has threads.
    """

    def __init__(self) -> None:
        self._application = get_wsgi_application()
        self._lock = threading.Lock()
        self._lifeline, self._lifeline_writer = os.pipe()
        self._requests, theirs = multiprocessing.Pipe()
        can_fork = sys.platform == "linux"  # macOS's own libraries do not survive a fork
        self._process = _FORKING.Process(target=self._fork_on_request, args=[theirs]) if can_fork else None
        with theirs:
            if self._process:
                reverse("home")  # loads every view
                threadpool_limits(1)  # NumPy's threads would spin against each other on a shared core
                connections.close_all()
                gc.freeze()  # so that no request waits for a collection to go through all of Django
                self._process.start()

    def start(self, *, is_labelling: bool) -> Connection:
        ours, theirs = multiprocessing.Pipe()
        with theirs:
            try:
                with self._lock:
                    send_handle(self._requests, theirs.fileno(), None)
            except ConnectionError:
                # There is no copy, or it was killed, or it could not fork.
                self._start_afresh(theirs)
        ours.send((is_labelling, settings.LISTENS_ON))
        return ours

    def close(self) -> None:
        """Ends every process, whatever it is doing."""
        os.close(self._lifeline_writer)
        self._requests.close()
        if self._process:
            self._process.join()

    def _fork_on_request(self, requests: Connection) -> None:
        os.close(self._lifeline_writer)
        self._requests.close()
        handler.ignore_signals()
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for SciPy, which loads later
        try:
            # Closed at once on a failure: this process stays until its children end, and a request would hang.
            with requests:
                while True:
                    if requests.poll(_SECONDS_BETWEEN_REAPINGS):
                        with Connection(recv_handle(requests)) as pipe:
                            _FORKING.Process(target=self._serve, args=[pipe, requests]).start()
                    multiprocessing.active_children()  # reaps those that have ended
        except (EOFError, ConnectionError):
            pass
        except OSError as error:
            log.error("A process could not be forked (%s). The next ones are started afresh, which is slower.", error)

    def _serve(self, pipe: Connection, requests: Connection) -> None:
        requests.close()  # or the main process could not tell when the copy is gone
        handler.serve(self._application, pipe, self._lifeline)

    def _start_afresh(self, pipe: Connection) -> None:
        pipes = (pipe.fileno(), self._lifeline)
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "doubleread.serving", *map(str, pipes)],
            env=child_environment() | {"OPENBLAS_NUM_THREADS": "1"},
            stdin=subprocess.DEVNULL,
            pass_fds=pipes,
            start_new_session=True,
        )
        threading.Thread(target=process.wait, daemon=True).start()
