from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from django.utils import timezone

from apps.core.errors import Refused
from apps.core.wording import counted
from doubleread.management import base
from doubleread.ops.backups.making import back_up


class Command(base.Command):
    help = "Write the database, uploads and taggers to one file, even while running."
    migrates = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "-o",
            "--output",
            type=Path,
            default=Path(),
            metavar="FILE",
            help="a file, or a folder for doubleread-DATE-TIME.zip (default: this folder)",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        path = options["output"]
        if str(path) == "-":
            raise Refused("A backup is not written to standard output, where it could be cut short. Give -o a file.")
        if path.is_dir():
            path /= f"doubleread-{timezone.now():%Y%m%d-%H%M%S}.zip"
        try:
            manifest = back_up(path, self.stderr.write)
        except OSError as error:
            at_fault = f" ({error.filename})" if error.filename and not str(error.filename).endswith(".partial") else ""
            raise Refused(f"{path} was not written: {error.strerror or error}{at_fault}.") from error
        self.note([f"Backed up {counted(manifest.rows, 'row')} and {counted(len(manifest.files), 'file')}."])
        self.stdout.write(str(path))
