from collections import Counter
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from apps.exchange.exporting import export
from apps.formats import registry
from apps.formats.conll.tags import SCHEMES
from apps.projects.access import system_actor
from doubleread.management import base, output


class Command(base.Command):
    help = "Export a project's items."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--format", choices=list(registry.WRITABLE), default="jsonl")
        parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")
        parser.add_argument("--finals-only", action="store_true", help="only settled items that are not set apart")
        conll = parser.add_argument_group("--format conll")
        conll.add_argument("--scheme", type=str.lower, choices=SCHEMES, help=f"of the tags (default: {SCHEMES[0]})")
        conll.add_argument("--tokens-only", action="store_true", help="no comment lines, so no ids and no exact texts")

    def handle(self, *args: Any, **options: Any) -> None:
        notes = Counter[str]()
        content = export(
            actor=system_actor(),
            project=self.project(options["slug"]),
            format=options["format"],
            finals_only=options["finals_only"],
            notes=notes,
            scheme=options["scheme"],
            tokens_only=options["tokens_only"],
        )
        output.write(options["output"], content)
        self.note(f"{note}: {count:,}" for note, count in notes.items() if count)
