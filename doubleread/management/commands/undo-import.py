from typing import Any

from django.core.management import CommandParser

from apps.core.errors import Refused
from apps.exchange.undoing.queries import latest_imports
from apps.exchange.undoing.services import start_undo
from apps.jobs.models import Job
from apps.projects.access import system_actor
from apps.projects.models import Project
from apps.review.data.posts import undoing as posts
from apps.review.preset import TASK as REVIEW
from doubleread.management import base

_LISTED = 50


class Command(base.JobCommand):
    help = "Remove what an import added, unless someone has worked on it."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "job",
            nargs="?",
            type=base.positive,
            metavar="JOB",
            help="the import's number (default: the latest that added anything)",
        )
        parser.add_argument("--list", action="store_true", help="print the imports with their job numbers, and stop")

    def handle(self, *args: Any, **options: Any) -> None:
        if not options["list"]:
            super().handle(*args, **options)
            return
        for job, added in _imports(self.project(options["slug"]), _LISTED):
            self.stdout.write(f"{job.pk}\t{job.created_at:%Y-%m-%d %H:%M}\t{job}\t{added}")

    def start(self, project: Project, options: dict[str, Any]) -> Job:
        if options["job"]:
            job = Job.objects.filter(project=project, pk=options["job"]).first()
            if job is None:
                raise Refused(f"“{project.slug}” has no job {options['job']}. See its imports with --list.")
        elif latest := _imports(project, 1):
            job = latest[0][0]
        else:
            raise Refused(f"“{project.slug}” has no import to undo.")
        if project.task == REVIEW:
            return posts.start_undo(actor=system_actor(), project=project, job=job, send=options["queue"])
        return start_undo(actor=system_actor(), project=project, job=job, send=options["queue"], at_once=False)


def _imports(project: Project, count: int) -> list[tuple[Job, str]]:
    return (posts.latest_imports if project.task == REVIEW else latest_imports)(project, count)
