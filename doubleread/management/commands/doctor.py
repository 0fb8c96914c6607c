from argparse import ArgumentTypeError
from collections.abc import Callable, Iterator
from typing import Any

from django.core.management import CommandError, CommandParser

from apps.core.wording import counted
from doubleread.management import base
from doubleread.ops.doctor import database, jobs, llm, models, plugins, server, storage
from doubleread.ops.doctor.findings import Finding, cause, fault

_CHECKS: dict[str, Callable[[], Iterator[Finding]]] = {
    "database": database.check,
    "broker": jobs.check_broker,
    "workers": jobs.check_workers,
    "device": models.check_device,
    "storage": storage.check,
    "models": models.check_models,
    "llm": llm.check,
    "server": server.check,
    "plugins": plugins.check,
}


def _check(name: str) -> str:
    if name not in _CHECKS:
        raise ArgumentTypeError(f"there is no check “{name}”. Choose from: {', '.join(_CHECKS)}")
    return name


class Command(base.Command):
    help = "Check the database, broker, workers, device, storage, models, language model, own server and plug-ins."
    needs_database = migrates = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "checks", nargs="*", type=_check, metavar="CHECK", help=f"{', '.join(_CHECKS)} (default: all)"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        faults = 0
        for name in dict.fromkeys(options["checks"] or _CHECKS):
            for finding in _findings(name):
                faults += finding.level == "FAULT"
                self.stdout.write(f"{finding.level:<7}{name:<10}{finding.text}")
                if finding.remedy:
                    self.stdout.write(f"{'':<17}{finding.remedy}")
                self.stdout.flush()
        if faults:
            raise CommandError(f"Found {counted(faults, 'fault')}.")


def _findings(name: str) -> Iterator[Finding]:
    try:
        yield from _CHECKS[name]()
    except Exception as error:
        # Whatever broke one check must not keep the others from running.
        yield fault(f"The check could not finish: {cause(error)}.", "Mend that and any other fault, then check again.")
