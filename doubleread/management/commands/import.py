from contextlib import ExitStack
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from apps.core.errors import Refused
from apps.core.wording import counted
from apps.exchange.importing.options import (
    DIFFERING,
    KNOWN_TEXTS,
    MENTION_SOURCES,
    RULED_OUT,
    ImportOptions,
    formats_for,
)
from apps.exchange.services import import_roster, start_import
from apps.formats import packing, registry
from apps.formats.records import FormatError
from apps.jobs.models import Job
from apps.projects.access import system_actor
from apps.projects.models import Project
from apps.taggers.services import resolve_base
from doubleread.management import base
from doubleread.management.import_flags import add_mapping_flags, add_reading_flags, import_options_given


class Command(base.JobCommand):
    help = "Import items, with any annotations, finals and predictions."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("file", type=Path, metavar="FILE", help="a file, a gzip or zip, or a folder")
        add_reading_flags(parser)
        for flag, who in (("--logins", "the logins of that name"), ("--namesakes", "other people than those logins")):
            parser.add_argument(
                flag,
                type=base.comma_separated,
                action="extend",
                metavar="A,B",
                help=f"names in the file that are {who}",
            )
        parser.add_argument("--question", metavar="KEY", help="the one that the file answers, of a project's several")
        parser.add_argument(
            "--order-of", action="append", metavar="KEY=A,B,C", help="repeatable; --order for one of several questions"
        )
        parser.add_argument("--ruled-out", choices=RULED_OUT, help="answers to a question that did not apply")
        parser.add_argument("--new-mapping", action="store_true", help="do not read it as an earlier file was read")
        parser.add_argument("--known-texts", choices=KNOWN_TEXTS, help="the items of rows with a stored text and no id")
        parser.add_argument("--differing", choices=DIFFERING, help="imported answers, where the file's differ")
        parser.add_argument("--ignore-answers", action="store_true", help="take only texts, mentions and metadata")
        parser.add_argument("--max-words", type=base.positive, metavar="N", help="leave out longer texts")
        parser.add_argument("--sample", type=base.positive, metavar="N", help="take a random N items")
        parser.add_argument("--seed", type=int, metavar="N", help="of the sample (default: 0)")
        add_mapping_flags(parser)
        address = parser.add_argument_group("address projects")
        address.add_argument("--mentions", choices=MENTION_SOURCES, help="auto: the file, else the roster, else NER")
        address.add_argument("--roster", type=Path, metavar="FILE", help="replace the project's roster first")
        address.add_argument("--roster-sheet", metavar="NAME", help="default: the only one with a `name` column")
        address.add_argument("--person-column", metavar="C", help="look only for the person whom this column names")
        address.add_argument("--ner-base", metavar="MODEL", help="the NER model that finds mentions")
        address.add_argument("--single-mention", action="store_true", help="leave out texts with several mentions")

    def start(self, project: Project, options: dict[str, Any]) -> Job:
        actor = system_actor()
        given = import_options_given(options)
        if "ner_base" in given:
            given["ner_base"] = resolve_base(actor, given["ner_base"])
        path, format = options["file"], options["format"]
        # Where brat does not fit the project, a text file is a text file whatever lies beside it.
        fits_brat = registry.READABLE["brat"] in formats_for(project)
        may_be_brat = format == "brat" if format else path.suffix == ".ann" or fits_brat
        with ExitStack() as stack:
            try:
                content = stack.enter_context(packing.opened(path, may_be_brat=may_be_brat))
            except FormatError as error:
                raise Refused(str(error)) from error
            if options["roster"]:
                with options["roster"].open("rb") as roster:
                    size = import_roster(actor=actor, project=project, content=roster, sheet=options["roster_sheet"])
                self.note([f"The roster is replaced, and has {counted(size, 'person,people')}."])
            return start_import(
                actor=actor,
                project=project,
                content=content,
                name=base.file_name(path.resolve() if path.is_dir() else path),
                options=ImportOptions(**given),
                send=options["queue"],
            )
