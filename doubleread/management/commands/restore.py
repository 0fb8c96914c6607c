from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from apps.core.wording import counted
from doubleread.management import base
from doubleread.ops.backups.restoring import restore


class Command(base.Command):
    help = "Load a backup, made on SQLite or PostgreSQL, into either."
    migrates = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="or - for standard input")
        parser.add_argument("--replace", action="store_true", help="erase the projects, people and files that are here")

    def handle(self, *args: Any, **options: Any) -> None:
        manifest, erased = restore(options["file"], replace=options["replace"], say=self.stderr.write)
        self.stdout.write(
            f"Restored {counted(manifest.rows, 'row')} and {counted(len(manifest.files), 'file')}, "
            f"as they were at {manifest.made_at}. Everyone signs in again."
        )
        if erased:
            self.stdout.write(f"Left out {counted(erased, 'account')} that had been erased since.")
