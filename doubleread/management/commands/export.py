from argparse import ArgumentTypeError
from collections import Counter
from datetime import date
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from apps.corpus.models import Item
from apps.exchange.exporting import count_items, export, label_studio_config
from apps.exchange.selection import EVERYTHING, Selection, one_value_each
from apps.formats import registry
from apps.formats.conll.tags import SCHEMES
from apps.projects.access import system_actor
from doubleread.management import base, output
from doubleread.management.formats import format_flag

_BINARY = ("parquet", "xlsx", "zip")


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(f"“{text}” is not a day, such as 2025-03-31") from None


class Command(base.Command):
    help = "Write a project's items, with their answers, to a file."

    def add_arguments(self, parser: CommandParser) -> None:
        base.add_slug(parser)
        parser.add_argument("--format", default="jsonl", **format_flag(registry.WRITABLE, "jsonl"))
        parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")
        parser.add_argument("--finals-only", action="store_true", help="only items with a final that is not set apart")
        parser.add_argument(
            "--question", metavar="KEY", help="only this question's answers, as if it were the only one"
        )
        parser.add_argument(
            "--soft-labels", action="store_true", help="add each item's vote shares and Dawid-Skene posteriors"
        )
        parser.add_argument(
            "--traits",
            type=base.comma_separated,
            default=[],
            metavar="A,B",
            help="add these traits of the raters, who then get pseudonyms (default: none)",
        )
        parser.add_argument(
            "--label-studio-config", action="store_true", help="write the labelling config that fits, and no items"
        )
        only = parser.add_argument_group("filters", "An item is exported, with all its answers, if it passes each.")
        states = f"any of {', '.join(Item.State.values)}"
        only.add_argument("--state", type=base.comma_separated, action="extend", metavar="A,B", help=states)
        only.add_argument("--label", default="", help="its final has this label; KEY=LABEL names the question")
        only.add_argument("--annotator", default="", metavar="NAME", help="this person has answered it")
        only.add_argument("--words", default="", metavar="TEXT", help="its text holds this, in any case")
        only.add_argument(
            "--meta", type=base.key_value, action="append", metavar="KEY=VALUE", help="it has this metadata; repeatable"
        )
        only.add_argument("--since", type=_day, metavar="YYYY-MM-DD", help="answered or made final then or later")
        conll = parser.add_argument_group("tags", "For span projects.")
        conll.add_argument(
            "--scheme", type=str.lower, choices=SCHEMES, help=f"for conll and huggingface (default: {SCHEMES[0]})"
        )
        conll.add_argument(
            "--tokens-only", action="store_true", help="conll with no comment lines, so no ids or exact texts"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        project, notes = self.project(options["slug"]).about(options["question"]), Counter[str]()
        if options["label_studio_config"]:
            output.write(options["output"], [label_studio_config(actor=system_actor(), project=project).encode()])
            return
        if registry.WRITABLE[options["format"]].extension in _BINARY:
            output.refuse_terminal(options["output"], f"--format {options['format']}")
        selection = Selection(
            states=tuple(options["state"] or ()),
            meta=one_value_each(options["meta"] or []),
            **{name: options[name] for name in ("label", "annotator", "words", "since")},
        )
        if selection != EVERYTHING:
            self.note([f"items that pass the filters: {count_items(project, selection, options['finals_only']):,}"])
        content = export(
            actor=system_actor(),
            project=project,
            format=options["format"],
            finals_only=options["finals_only"],
            notes=notes,
            scheme=options["scheme"],
            tokens_only=options["tokens_only"],
            selection=selection,
            soft_labels=options["soft_labels"],
            traits=options["traits"],
        )
        output.write(options["output"], content)
        self.note(f"{note}: {count:,}" for note, count in notes.items() if count)
