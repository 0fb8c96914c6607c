"""What the commands share: a migrated home, plain errors, and jobs run in the foreground."""

import os
import signal
import sys
import threading
import time
from argparse import ArgumentTypeError
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import DatabaseError, connection

from apps.core.db import sqlite
from apps.core.errors import Refused
from apps.jobs import foreground, outages, recovery, running
from apps.jobs.models import Job
from apps.people.models import User
from apps.projects.models import Project
from doubleread import home
from doubleread.ops.upgrading import migrate


def comma_separated(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def file_name(path: Path) -> str:
    """A file's name need not be valid Unicode, but a job's title must."""
    return path.name.encode(errors="replace").decode()


def key_value(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"“{text}” is not of the form KEY=VALUE")
    return key, value


def positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= 10**9:
        raise ArgumentTypeError(f"“{text}” is not a whole number above 0")
    return int(text)


def stop_signal() -> threading.Event:
    """Set by Ctrl-C or SIGTERM."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    return stop


def prepare_sqlite() -> None:
    if problem := sqlite.version_problem():
        raise Refused(f"{problem} {sqlite.HOW_TO_UPGRADE}")
    if connection.settings_dict["NAME"] == settings.HOME / home.DATABASE:
        home.make_private_file(settings.HOME / home.DATABASE)


def database_place() -> str:
    name = connection.settings_dict["NAME"]
    if not sqlite.is_used():
        return f"the {connection.display_name} database {name}"
    return str(settings.HOME if Path(name).parent == settings.HOME else name)


def data_places() -> str:
    bucket = settings.STORAGES["default"].get("OPTIONS", {}).get("bucket_name")
    files = f"the bucket {bucket}" if bucket else str(settings.HOME)
    return files if files == database_place() else f"{database_place()}, with files in {files}"


def add_slug(parser: CommandParser) -> None:
    parser.add_argument("slug", metavar="SLUG", help="the project's short name, as in its address")


def add_question(parser: CommandParser) -> None:
    parser.add_argument("--question", metavar="KEY", help="which question, in a project with several")


class Error(CommandError):
    """Django prints the class's name before the message."""


class Command(BaseCommand):
    needs_database = migrates = True
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color")
    }

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        # Otherwise Django would take `--set` for an abbreviation of its own `--settings`.
        return super().create_parser(prog_name, subcommand, allow_abbrev=False, **kwargs)

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            if self.needs_database:
                prepare_sqlite()
            if self.migrates:
                migrate()
            return super().execute(*args, **options)
        except CommandError as error:
            raise Error(str(error), returncode=error.returncode) from error
        except Refused as refusal:
            raise Error(str(refusal)) from refusal
        except DatabaseError as error:
            # PostgreSQL's further lines can quote a row.
            cause = str(error).partition("\n")[0]
            raise Error(f"The database cannot be used: {cause}") from error
        except UnicodeEncodeError as error:
            raise Error(f"{error.object[:80]!a} is not valid {error.encoding} text.") from error
        except BrokenPipeError:
            # The reader, such as `head`, has had enough. Python would complain again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return None
        except OSError as error:
            raise Error(f"{error.filename or 'A file'} cannot be used: {error.strerror or error}.") from error
        except KeyboardInterrupt:
            raise Error("Interrupted.", returncode=130) from None

    def run_from_argv(self, argv: list[str]) -> None:
        self.stderr.style_func = None
        super().run_from_argv(argv)

    def project(self, slug: str) -> Project:
        if project := Project.objects.filter(slug=slug).first():
            return project
        known = ", ".join(Project.objects.order_by("slug").values_list("slug", flat=True)[:20]) or "none yet"
        raise Refused(f"There is no project “{slug}”. Projects in {database_place()}: {known}.")

    def person(self, name: str) -> User:
        if user := User.objects.filter(username=name).first():
            return user
        raise Refused(f"There is nobody called “{name}” in {database_place()}.")

    def note(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.stderr.write(line)


class JobCommand(Command):
    """Starts a job, then either runs it here or leaves it to a worker."""

    def add_arguments(self, parser: CommandParser) -> None:
        add_slug(parser)
        parser.add_argument("--queue", action="store_true", help="hand the work to a worker, and return at once")

    def start(self, project: Project, options: dict[str, Any]) -> Job:
        raise NotImplementedError

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            # An earlier run of this very command may have been killed, and its job would stand in the way.
            recovery.close_abandoned()
            job = self.start(self.project(options["slug"]).about(options.get("question")), options)
            if options["queue"]:
                self.stdout.write(f"Queued job {job.pk}: {job.title}.")
                return
            self._run_here(job)
        except Exception as error:
            if outage := outages.behind(error):
                raise Refused(f"{outage.title}. Mend that, then run the command again.") from error
            raise
        if job.state != Job.State.DONE:
            choices = job.choices.values()
            hint = [f"  {each.title}: {each.flags}" for each in choices]
            if job.remedy and not job.asks:
                hint = [f"{each.title} with {each.flags}." for each in choices]
            cause = job.message or f"The job did not finish here: it is {job.state}."
            raise Error("\n".join([cause, *job.details, *hint]))
        self.report(job)

    def _run_here(self, job: Job) -> None:
        from workers.tasks import HANDLERS

        self._shown = ("", 0, 0.0)
        with foreground.holding(job):
            running.run(job.pk, HANDLERS, echo=self._show_progress)
        job.refresh_from_db()

    def report(self, job: Job) -> None:
        self.note(job.details)
        self.stdout.write(job.message)

    def _show_progress(self, done: int, total: int, message: str) -> None:
        step, count, at = self._shown
        if message != step or (done != count and time.monotonic() - at > 2):
            self._shown = (message, done, time.monotonic())
            self.stderr.write(message + (f": {done:,} of {total:,}" if total else f": {done:,}" if done else ""))
