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


class Sideline(bootsteps.StartStopStep):
    """A step of Celery's consumer, which is how one gets hold of that. All but the work runs in its loop."""

    consumer: Any = None  # None unless the broker speaks AMQP

    def start(self, parent: Any) -> None:
        if parent.conninfo.transport.driver_type == "amqp":
            Sideline.consumer = parent

    @classmethod
    def run(cls, work: Callable[[], None]) -> None:
        if cls.consumer is None:
            work()
            return
        paused = cls.consumer.task_consumer
        cls._resume_after(_thread.submit(work), paused)
        paused.cancel()

    @classmethod
    def _resume_after(cls, work: Future[None], paused: Any) -> None:
        def look() -> None:
            if not work.done():
                cls._resume_after(work, paused)
            elif paused is cls.consumer.task_consumer:  # else it has reconnected, and is listening already
                paused.consume()

        cls.consumer.timer.call_after(_SECONDS_BETWEEN_LOOKS, look)
