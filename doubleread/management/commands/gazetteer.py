from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from apps.gazetteer.services import files
from apps.jobs.models import Job
from apps.projects.access import system_actor
from apps.projects.models import Project
from doubleread.management import base, output


class Command(base.JobCommand):
    help = "Import or export a span project's gazetteer."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        importing = actions.add_parser("import", help="add entries; `prelabel` then applies them")
        super().add_arguments(importing)
        importing.add_argument("file", type=Path, metavar="FILE", help="CSV or a workbook: text,label[,mode][,context]")
        importing.add_argument("--encoding", help="default: told from the content")
        importing.add_argument("--sheet", help="its name or number, where several of a workbook's hold data")
        importing.add_argument("--skip-bad", action="store_true", help="take the good rows, and list the others")
        exporting = actions.add_parser("export", help="write every entry, those harvested from finals included")
        base.add_slug(exporting)
        exporting.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["action"] == "import":
            super().handle(*args, **options)
        else:
            output.write(options["output"], files.export(actor=system_actor(), project=self.project(options["slug"])))

    def start(self, project: Project, options: dict[str, Any]) -> Job:
        with options["file"].open("rb") as content:
            return files.start_import(
                actor=system_actor(),
                project=project,
                content=content,
                name=base.file_name(options["file"]),
                encoding=options["encoding"],
                sheet=options["sheet"],
                skip_bad=options["skip_bad"],
                send=options["queue"],
            )
