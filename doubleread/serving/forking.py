"""Where the processes that answer requests come from."""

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

from doubleread.serving import answering
from doubleread.supervisor import child_environment

log = logging.getLogger(__name__)
_FORKING = multiprocessing.get_context("fork")
_SECONDS_BETWEEN_REAPINGS = 5


class Forker:
    """Keeps a copy of this process as it is now, with Django loaded, and has that fork. Make it before any thread.

    A fork is ready at once and shares the copy's memory. The front cannot fork, since it has threads and connections.
    """

    def __init__(self) -> None:
        self._application = get_wsgi_application()
        self._lock = threading.Lock()
        self._lifeline, self._held = os.pipe()
        self._orders, theirs = multiprocessing.Pipe()
        # macOS's own libraries do not survive a fork.
        self._copy = _FORKING.Process(target=self._fork_on_order, args=[theirs]) if sys.platform == "linux" else None
        with theirs:
            if self._copy:
                reverse("home")  # loads every view
                threadpool_limits(1)  # NumPy's threads would spin against each other on a shared core
                connections.close_all()
                gc.freeze()  # so that no request waits for a collection to go through all of Django
                self._copy.start()

    def start(self, *, is_desk: bool) -> Connection:
        ours, theirs = multiprocessing.Pipe()
        with theirs:
            try:
                with self._lock:
                    send_handle(self._orders, theirs.fileno(), None)
            except ConnectionError:
                # There is no copy, or it was killed, or it could not fork.
                self._start_afresh(theirs)
        ours.send((is_desk, settings.LISTENS_ON))
        return ours

    def close(self) -> None:
        """Ends every process, whatever it is doing."""
        os.close(self._held)
        self._orders.close()
        if self._copy:
            self._copy.join()

    def _fork_on_order(self, orders: Connection) -> None:
        os.close(self._held)
        self._orders.close()
        answering.ignore_signals()
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for SciPy, which loads later
        try:
            # Closed at once on a failure: this process stays until its children end, and an order would wait for ever.
            with orders:
                while True:
                    if orders.poll(_SECONDS_BETWEEN_REAPINGS):
                        with Connection(recv_handle(orders)) as front:
                            _FORKING.Process(target=self._serve, args=[front, orders]).start()
                    multiprocessing.active_children()  # reaps those that have ended
        except (EOFError, ConnectionError):
            pass
        except OSError as error:
            log.error("A process could not be forked (%s). The next ones are started afresh, which is slower.", error)

    def _serve(self, front: Connection, orders: Connection) -> None:
        orders.close()  # or the front could not tell when the copy is gone
        answering.serve(self._application, front, self._lifeline)

    def _start_afresh(self, front: Connection) -> None:
        pipes = (front.fileno(), self._lifeline)
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "doubleread.serving", *map(str, pipes)],
            env=child_environment() | {"OPENBLAS_NUM_THREADS": "1"},
            stdin=subprocess.DEVNULL,
            pass_fds=pipes,
            start_new_session=True,
        )
        threading.Thread(target=process.wait, daemon=True).start()
