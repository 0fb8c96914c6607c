import csv
from typing import Any

from django.core.management import CommandParser

from apps.labels.editing import confirm_order
from apps.projects.access import system_actor
from apps.questions.label_set import scale_order
from doubleread.management import base


def _names(text: str) -> list[str]:
    [row] = csv.reader([" ".join(text.splitlines())], skipinitialspace=True)
    return [name.strip() for name in row if name.strip()]


class Command(base.Command):
    help = "List a project's labels, or confirm their order on an ordinal scale."

    def add_arguments(self, parser: CommandParser) -> None:
        base.add_slug(parser)
        base.add_question(parser)
        parser.add_argument(
            "--order", type=_names, metavar="A,B,C", help='every label, the lowest first; "in quotes" if it has a comma'
        )

    def handle(self, *args: Any, **options: Any) -> None:
        project = self.project(options["slug"]).about(options["question"])
        if options["order"] is not None:
            confirm_order(actor=system_actor(), project=project, names=options["order"])
        order = scale_order(project.question)
        for name in project.question.label_names if order is None else order:
            self.stdout.write(name)
        if order is None:
            self.stderr.write("Nobody has confirmed this order. Give every label to --order, the lowest first.")
