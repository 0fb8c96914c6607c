from typing import Any

from django.core.management import CommandParser

from apps.core.errors import Refused
from apps.exchange.marking import queries, services
from apps.jobs.models import Job
from apps.projects.access import system_actor
from apps.projects.models import Project
from doubleread.management import base


class Command(base.JobCommand):
    help = "Mark an imported annotator as a model, which turns its answers into predictions, or undo that."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("name", nargs="?", metavar="NAME", help="as the imported file has it")
        action = parser.add_mutually_exclusive_group()
        action.add_argument("--preview", action="store_true", help="say what would change, and change nothing")
        action.add_argument("--undo", action="store_true", help="bring its annotations back")
        action.add_argument("--list", action="store_true", help="print each imported name, as a model or a person")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["list"] == bool(options["name"]):
            raise Refused("Give an annotator's NAME, or --list.")
        if options["list"]:
            self._list(self.project(options["slug"]))
        elif options["preview"]:
            found = queries.preview(self.project(options["slug"]), options["name"], most=None)
            self.stdout.write("\n".join([found.headline, *found.lines, *found.cautions]))
        else:
            super().handle(*args, **options)

    def start(self, project: Project, options: dict[str, Any]) -> Job:
        start = services.start_undo if options["undo"] else services.start_marking
        return start(actor=system_actor(), project=project, name=options["name"], send=options["queue"])

    def _list(self, project: Project) -> None:
        for marking, _ in queries.markings(project):
            self.stdout.write(f"{marking.name}\tmodel")
        for user in queries.imported_annotators(project):
            self.stdout.write(f"{user.username}\tperson")
