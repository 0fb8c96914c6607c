from typing import Any

from django.core.management import CommandParser

from apps.jobs.models import Job
from apps.projects.models import Project
from apps.taggers.services import start_prelabelling
from doubleread.management import base, tagging


class Command(base.JobCommand):
    help = "Pre-label the items that have no final, or bring their pre-labels up to date."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--tagger", metavar="NAME", help=f"{tagging.tagger_names()} (default: the active one)")
        tagging.add_model_arguments(parser)

    def start(self, project: Project, options: dict[str, Any]) -> Job:
        return start_prelabelling(**tagging.service_arguments(project, options))
