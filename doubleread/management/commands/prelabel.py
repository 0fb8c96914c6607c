from typing import Any

from django.core.management import CommandParser

from apps.jobs.models import Job
from apps.projects.models import Project
from apps.taggers.services import start_prelabelling
from doubleread.management import base, tagging


class Command(base.JobCommand):
    help = "Bring every item without a final up to date with a tagger."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--tagger", metavar="NAME", help="default: the active tagger")
        tagging.add_model_arguments(parser)

    def start(self, project: Project, options: dict[str, Any]) -> Job:
        return start_prelabelling(**tagging.service_arguments(project, options))
