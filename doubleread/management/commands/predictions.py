import json
from typing import Any

from django.core.management import CommandParser

from apps.core.errors import Refused
from apps.jobs.models import Job
from apps.projects.access import system_actor
from apps.projects.models import Project
from apps.taggers import choosing, overview
from doubleread.management import base


class Command(base.JobCommand):
    help = "List the taggers' predictions, choose whose are shown as pre-labels, or delete an imported tagger's."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        base.add_question(parser)
        action = parser.add_mutually_exclusive_group()
        action.add_argument("--show", metavar="NAME", help="show only this tagger's")
        action.add_argument("--show-automatic", action="store_true", help="the last to run here, or the first imported")
        action.add_argument("--show-nobody", action="store_true", help="show no pre-labels")
        action.add_argument("--delete", metavar="NAME", help="delete this imported tagger's, for good")
        action.add_argument("--json", action="store_true", help="the list as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        if "" in (options["show"], options["delete"]):
            raise Refused("The tagger’s name is empty. Nothing was changed.")
        if any(options[name] for name in ("show", "show_automatic", "show_nobody", "delete")):
            super().handle(*args, **options)
            return
        found = overview.of(self.project(options["slug"]).about(options["question"]).question)
        if options["json"]:
            self.stdout.write(json.dumps(found.as_json(), indent=2, ensure_ascii=False))
            return
        self.note([found.in_words()])
        if taggers := found.as_json()["taggers"]:
            for row in (taggers[0].keys(), *(each.values() for each in taggers)):
                self.stdout.write("\t".join(map(str, row)))

    def start(self, project: Project, options: dict[str, Any]) -> Job:
        given: dict[str, Any] = {"actor": system_actor(), "project": project, "send": options["queue"]}
        if options["delete"]:
            return choosing.start_deleting(**given, tagger=options["delete"])
        if options["show"]:
            return choosing.start_showing(**given, mode=choosing.TAGGER, tagger=options["show"])
        return choosing.start_showing(**given, mode=choosing.NOBODY if options["show_nobody"] else choosing.AUTOMATIC)
