from typing import Any

from django.core.management import CommandParser

from apps.annotation.sampling import services
from apps.annotation.sampling.progress import progress
from apps.projects.access import system_actor
from doubleread.management import base


class Command(base.Command):
    help = "Serve a random sample first and without pre-labels, stop that, or say how far it has got."

    def add_arguments(self, parser: CommandParser) -> None:
        base.add_slug(parser)
        base.add_question(parser)
        action = parser.add_mutually_exclusive_group()
        action.add_argument("--size", type=base.positive, metavar="N", help="items, with those already labelled")
        action.add_argument("--stop", action="store_true", help="what has been read still counts")

    def handle(self, *args: Any, **options: Any) -> None:
        project = self.project(options["slug"]).about(options["question"])
        if options["size"]:
            services.ask(actor=system_actor(), project=project, size=options["size"])
        elif options["stop"]:
            services.stop(actor=system_actor(), project=project)
        if served := progress(project):
            about = f"For “{served.question}”: " if project.has_several_questions else ""
            self.stdout.write("\n".join(filter(None, (about + served.sentence, served.fresh_note, *served.why_stuck))))
        else:
            self.stdout.write("No sample is being served.")
