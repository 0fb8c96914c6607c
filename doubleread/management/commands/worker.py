from argparse import ArgumentTypeError
from typing import Any

from django.core.management import CommandParser

from apps.jobs.models import Queue
from doubleread.management import base
from doubleread.supervisor import Workers


def _queues(text: str) -> list[str]:
    names = base.comma_separated(text)
    if not names or not set(names) <= set(Queue.values):
        raise ArgumentTypeError(f"“{text}” is not a list of queues. Choose from: {', '.join(Queue.values)}")
    return list(dict.fromkeys(names))


class Command(base.Command):
    help = "Run workers alone, a process for each queue, until Ctrl-C."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--queues",
            type=_queues,
            default=Queue.values,
            metavar="A,B",
            help=f"any of {', '.join(Queue.values)} (default: all)",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        stop = base.stop_signal()
        self.stdout.write(f"Working on the queues {', '.join(options['queues'])}. Ctrl-C stops it.")
        self.stdout.flush()
        Workers(options["queues"]).run_until(stop)
