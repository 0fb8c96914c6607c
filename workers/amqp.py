"""Running jobs beside Celery's event loop, which RabbitMQ must go on hearing from.

In the loop itself, a job would hold up the heartbeats and the acknowledgement of its own message, and RabbitMQ cuts a
worker off for either. So the job gets a thread. Meanwhile the worker takes no message, which leaves those to idle ones.
"""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from celery import bootsteps

_SECONDS_BETWEEN_LOOKS = 0.05
_thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="job")


class JobThread(bootsteps.StartStopStep):
    """A bootstep, since that is how to reach Celery's consumer. Everything but the job itself runs in its loop."""

    consumer: Any = None  # None unless the broker speaks AMQP
    _latest: Future[None]
    _paused: Any = None  # the consumer's listener, which a reconnection replaces

    def start(self, parent: Any) -> None:
        if parent.conninfo.transport.driver_type == "amqp":
            JobThread.consumer = parent

    @classmethod
    def run(cls, work: Callable[[], None]) -> None:
        if cls.consumer is None:
            work()
        else:
            cls._latest = _thread.submit(work)
            cls._pause()

    @classmethod
    def _pause(cls) -> None:
        # A message that was already on its way arrives within `cancel` or `consume`, and so comes here again.
        if cls._paused is not (listener := cls.consumer.task_consumer):
            cls._paused = listener
            cls._resume_when_idle(listener)
            listener.cancel()

    @classmethod
    def _resume_when_idle(cls, listener: Any) -> None:
        def look() -> None:
            if not cls._latest.done():
                cls._resume_when_idle(listener)
            elif listener is cls.consumer.task_consumer:
                listener.consume()
                cls._paused = None
                if not cls._latest.done():
                    cls._pause()

        cls.consumer.timer.call_after(_SECONDS_BETWEEN_LOOKS, look)
