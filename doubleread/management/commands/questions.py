from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from apps.projects.access import system_actor
from apps.questionnaire import services
from apps.questions import spec_file
from doubleread.management import base


class Command(base.Command):
    help = "Print a project's questions as a file, or change them."

    def add_arguments(self, parser: CommandParser) -> None:
        base.add_slug(parser)
        change = parser.add_mutually_exclusive_group()
        change.add_argument("--load", type=Path, metavar="FILE", help="add its questions, or replace those of its keys")
        change.add_argument("--order", type=base.comma_separated, metavar="A,B,C", help="every key, in the new order")
        change.add_argument("--retire", metavar="KEY", help="stop asking it, and keep its answers")
        change.add_argument("--bring-back", metavar="KEY", help="ask a retired one again")
        change.add_argument("--delete", metavar="KEY", help="remove one that nothing answers")

    def handle(self, *args: Any, **options: Any) -> None:
        actor, project = system_actor(), self.project(options["slug"])
        if options["load"]:
            with options["load"].open("rb") as file:
                changes = services.save_questions(actor=actor, project=project, entries=spec_file.read(file))
        elif options["order"] is not None:
            changes = services.order_questions(actor=actor, project=project, keys=options["order"])
        elif key := options["retire"] or options["bring_back"]:
            fields = {"retired": bool(options["retire"])}
            changes = services.change_question(actor=actor, project=project, key=key, fields=fields)
        elif options["delete"]:
            changes = services.delete_question(actor=actor, project=project, key=options["delete"])
        else:
            project.require_question()
            self.stdout.write(spec_file.write(project.question_list), ending="")
            return
        self.stdout.write(str(changes))
