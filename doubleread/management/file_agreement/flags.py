from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.core.errors import Refused
from apps.formats.doubts import as_flags
from apps.projects.presets import Task
from apps.questions.models import Scale
from doubleread.management import base
from doubleread.management.file_agreement.task import TASKS
from doubleread.management.import_flags import add_mapping_flags, add_reading_flags, import_options_given


def add_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("without a project", "Nothing is stored, and your own data is not opened.")
    about = "anything that `import` reads, or a file from each coder"
    group.add_argument("--file", type=Path, nargs="+", action="extend", metavar="FILE", help=about)
    about = "what was asked (default: told from the content)"
    group.add_argument("--task", choices=[*map(str, TASKS.values()), str(Task.QUESTIONS)], help=about)
    about = "YAML or JSON, as for `project create` (default: told from the content)"
    group.add_argument("--questions", type=Path, metavar="FILE", help=about)
    about = "repeatable; --order for one of several questions"
    group.add_argument("--order-of", action="append", metavar="KEY=A,B,C", help=about)
    group.add_argument("--scale", choices=Scale.values, help="of classify's labels (default: nominal)")
    about = "all that are allowed, on a scale the lowest first (default: those in the file)"
    group.add_argument("--labels", type=base.comma_separated, metavar="A,B,C", help=about)
    add_reading_flags(group)
    add_mapping_flags(parser)


def refuse_flags(options: dict[str, Any]) -> None:
    """They would be ignored beside a project, whose answers were read when they were imported."""
    given = {name: options[name] for name in ("task", "scale", "labels")} | import_options_given(options)
    given.pop("question", None)
    given["questions"] = options["questions"] and str(options["questions"])
    if given := {name: value for name, value in given.items() if value not in (None, False)}:
        raise Refused(f"{as_flags(given)} can go only with --file. A project is measured as it was imported.")
