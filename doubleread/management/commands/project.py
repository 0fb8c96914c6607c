from typing import Any

from django.core.management import CommandParser

from apps.projects.access import system_actor
from apps.projects.models import Scale
from apps.projects.presets import PRESETS
from apps.projects.services.projects import create_project
from doubleread.management import base


class Command(base.Command):
    help = "Create a project."

    def add_arguments(self, parser: CommandParser) -> None:
        create = parser.add_subparsers(dest="action", required=True).add_parser("create", help="make one")
        base.add_slug(create)
        create.add_argument("--task", required=True, choices=[str(task) for task in PRESETS], help="what is asked")
        create.add_argument("--name", default="", help="as the pages show it (default: the slug)")
        create.add_argument(
            "--labels", type=base.comma_separated, default=[], metavar="A,B,C", help="default: taken from imports"
        )
        create.add_argument(
            "--scale", choices=Scale.values, default=Scale.NOMINAL, help="of classify's labels (default: nominal)"
        )
        create.add_argument("--annotators", type=int, default=2, metavar="N", help="readings per item (default: 2)")

    def handle(self, *args: Any, **options: Any) -> None:
        given = {name: options[name] for name in ("slug", "task", "name", "labels", "scale")}
        project = create_project(actor=system_actor(), readings=options["annotators"], **given)
        self.stdout.write(f"Created the {project.task} project {project.slug}.")
