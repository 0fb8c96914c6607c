from typing import Any

from django.core.management import CommandParser

from apps.jobs.models import Job
from apps.projects.models import Project
from apps.taggers.services import start_training
from doubleread.management import base, tagging


class Command(base.JobCommand):
    help = "Train a tagger on the project's finals, and make it the active one."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--tagger", required=True, metavar="NAME", help=tagging.tagger_names())
        tagging.add_model_arguments(parser)

    def start(self, project: Project, options: dict[str, Any]) -> Job:
        return start_training(**tagging.service_arguments(project, options))

    def report(self, job: Job) -> None:
        # The scores are the result, and no mere note.
        self.stdout.write("\n".join([job.message, *job.details]))
