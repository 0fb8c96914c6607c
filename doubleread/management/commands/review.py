import json
from argparse import ArgumentTypeError
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from apps.core.errors import Refused
from apps.core.wording import counted
from apps.formats.dates import ORDERS
from apps.jobs.models import Job
from apps.projects.access import system_actor
from apps.projects.models import Project, Role
from apps.review.access import require_review
from apps.review.cases import exports
from apps.review.data import lists
from apps.review.data.importing import start_import
from apps.review.marks import errors
from apps.review.marks.services import start_check
from apps.review.models import AccountModel, Funnel, Group, Setup, TopicModel
from apps.review.pipeline import funnel, report, services
from apps.review.readers.post_columns import PostRole
from apps.review.reports import connecting, fetching, pulling
from doubleread.management import base, output, tagging
from doubleread.management.import_flags import add_mapping_flags, mapping_given

_MAPPING = ("text_column", "id_column", "columns", "header_line", "header_rows")


class Command(base.JobCommand):
    help = "Run the account review queue's pipeline. It proposes accounts; only a signed-in moderator decides."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)

        def action(name: str, help: str) -> CommandParser:
            return actions.add_parser(name, help=help, description=help, allow_abbrev=False)

        importing = action("import", "import posts, follows and the seed lists")
        super().add_arguments(importing)
        files: dict[str, Any] = {"action": "append", "default": [], "type": Path, "metavar": "FILE"}
        importing.add_argument("--posts", **files, help="posts, as a table, native or as a network gives them")
        importing.add_argument("--follows", **files, help="account,follows")
        importing.add_argument(
            "--list",
            action="append",
            default=[],
            nargs=2,
            metavar=("|".join(Group.values), "FILE"),
            help="one account per line; can be repeated",
        )
        importing.add_argument("--replace", action="store_true", help="the lists given replace those that are held")
        importing.add_argument("--owner", default="", metavar="ACCOUNT", help="whose follows, if the file doesn't say")
        importing.add_argument("--encoding", help="default: told from the content")
        importing.add_argument("--sheet", help="its name or number, where several of a workbook's hold data")
        importing.add_argument("--date-order", choices=list(ORDERS), help="whether 01/02/2024 is day or month first")
        importing.add_argument("--skip-bad", action="store_true", help="take the good rows, and list the others")
        add_mapping_flags(importing, roles=PostRole, only=_MAPPING)
        importing.add_argument(
            "--new-mapping", action="store_true", help="forget how the last posts' columns were read"
        )

        emptying = action("empty", "take every account off a seed list")
        base.add_slug(emptying)
        emptying.add_argument("list", choices=Group.values)

        topics = action("topics", "find the topics of the listed accounts' posts, and print their words")
        super().add_arguments(topics)
        topics.add_argument("--topics", type=base.positive, metavar="K", help="default: the most coherent of 5 to 80")
        topics.add_argument("--json", action="store_true", help="print JSON")

        fit = action("fit", "train the signal classifier and the account model, and print the evaluation")
        super().add_arguments(fit)
        fit.add_argument(
            "--topic",
            type=_topic_ids,
            action="extend",
            required=True,
            metavar="ID",
            help="as `review topics` printed it; for several, repeat it or use commas",
        )
        tagging.add_model_arguments(fit)

        super().add_arguments(action("propose", "score accounts with new posts, and open cases for moderators"))

        super().add_arguments(action("check", "count every model's errors on the posts that moderators agree on"))

        pull = action("pull", "opt in to reading your own Mastodon or Ozone, and take its reports into cases")
        super().add_arguments(pull)
        pull.add_argument("--every", type=int, metavar="MINUTES", help="have a worker pull this often; 0 ends that")
        pull.add_argument("--rules", action="store_true", help="then add the server's rules to the project's")

        reporting = action("report", "print the counts of reports, proposals and decisions, and the evaluation")
        base.add_slug(reporting)
        reporting.add_argument("--json", action="store_true", help="print JSON")

        exporting = action("export", "write the standing mutes and blocks, or their removals")
        base.add_slug(exporting)
        exporting.add_argument("--format", default="csv", help=f"{', '.join(exports.FORMATS)}; default: csv")
        exporting.add_argument("--tier", help="the least severity: 1 (all), 2 (serious) or 3 (severe); adds its column")
        exporting.add_argument("--part", type=base.positive, metavar="N", help="of a Mastodon list that is too long")
        exporting.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")

    def handle(self, *args: Any, **options: Any) -> None:
        project = self.project(options["slug"])
        require_review(system_actor(), project, Role.MANAGER)
        getattr(self, f"_{options['action']}")(project, options)

    def _import(self, project: Project, options: dict[str, Any]) -> None:
        for group, _ in options["list"]:
            lists.check_group(group)
        to_replace = {group for group, _ in options["list"]} if options["replace"] else set()
        if options["replace"] and not to_replace:
            raise Refused("--replace is for lists. Name one with --list.")
        files = [
            *((kind, path) for kind in ("posts", "follows") for path in options[kind]),
            *((group, Path(path)) for group, path in options["list"]),
        ]
        if not files:
            raise Refused("Name at least one file, with --posts, --follows or --list.")
        mapping = mapping_given(options) | ({"new_mapping": True} if options["new_mapping"] else {})
        if mapping and not options["posts"]:
            raise Refused("The flags for columns and headers are for posts. Name a file with --posts.")
        given: dict[str, Any] = _common(project, options) | mapping
        given |= {name: options[name] for name in ("owner", "encoding", "sheet", "date_order", "skip_bad")}
        with ExitStack() as stack:
            # All are opened first, so that a mistyped name stops the command before anything is imported.
            opened = [(kind, path, stack.enter_context(path.open("rb"))) for kind, path in files]
            for kind, path, content in opened:
                self.note([f"Importing {kind} from {base.file_name(path)}"])
                job = start_import(**given, kind=kind, content=content, replace=kind in to_replace)
                to_replace.discard(kind)  # a second file for the same list adds to the first
                self._finish(job, options)

    def _empty(self, project: Project, options: dict[str, Any]) -> None:
        self._print([lists.empty_list(actor=system_actor(), project=project, group=options["list"])])

    def _topics(self, project: Project, options: dict[str, Any]) -> None:
        job = services.start_topics(**_common(project, options), topics=options["topics"])
        if self._finish(job, options):
            model = TopicModel.objects.get(job=job)
            self._print([json.dumps(report.topics(model))] if options["json"] else report.topic_lines(model))

    def _fit(self, project: Project, options: dict[str, Any]) -> None:
        job = services.start_fit(
            **_common(project, options), topics=options["topic"], base=options["base"], settings=dict(options["set"])
        )
        if self._finish(job, options):
            evaluation = AccountModel.objects.get(job=job).evaluation
            self._print(["", *report.evaluation_lines(evaluation, Setup.of(project).threshold)])

    def _propose(self, project: Project, options: dict[str, Any]) -> None:
        job = services.start_proposing(**_common(project, options))
        if self._finish(job, options) and (found := funnel.described(Funnel.objects.get(job=job)))["accounts"]:
            self._print(["", *report.funnel_lines(found)])

    def _check(self, project: Project, options: dict[str, Any]) -> None:
        if self._finish(start_check(**_common(project, options)), options):
            self._print(errors.report_lines(errors.report(project)))

    def _pull(self, project: Project, options: dict[str, Any]) -> None:
        connecting.connect(actor=system_actor(), project=project, every_minutes=options["every"])
        self._finish(pulling.start_pull(**_common(project, options)), options)
        if options["rules"]:
            self._finish(fetching.start_rules(**_common(project, options)), options)

    def _report(self, project: Project, options: dict[str, Any]) -> None:
        state = report.state(project)
        self._print([json.dumps(state)] if options["json"] else report.state_lines(state))

    def _export(self, project: Project, options: dict[str, Any]) -> None:
        format, tier = options["format"], exports.tier_named(options["tier"])
        content = exports.export(actor=system_actor(), project=project, format=format, part=options["part"], tier=tier)
        output.write(options["output"], content)
        listing = exports.listings(project, tier)[format]
        if listing.unrated:
            self.note([f"Left out {listing.unrated:,} whose decision has no severity. Tier 1 has them."])
        if listing.erased:
            self.note([f"Left out {listing.erased:,} whose account was erased. The Export page can tell which."])
        if left_out := listing.left_out:
            self.note([f"Left out {counted(left_out, 'account')} with no Mastodon address. The csv format has all."])

    def start(self, project: Project, options: dict[str, Any]) -> Job:
        return options["job"]

    def _finish(self, job: Job, options: dict[str, Any]) -> bool:
        """Run the job and print its message, or leave it to a worker. Says whether it was done here."""
        stdout = self.stdout
        if options.get("json"):
            self.stdout = self.stderr
        try:
            super().handle(**options, job=job)
        finally:
            self.stdout = stdout
        if options.get("json") and options["queue"]:
            self._print([json.dumps({"job": job.pk})])
        return not options["queue"]

    def _print(self, lines: Iterable[str]) -> None:
        self.stdout.write("\n".join(lines))


def _topic_ids(text: str) -> list[int]:
    try:
        return [int(part) for part in text.split(",")]
    except ValueError:
        raise ArgumentTypeError(f"“{text}” is not a topic's number, or several with commas between") from None


def _common(project: Project, options: dict[str, Any]) -> dict[str, Any]:
    return {"actor": system_actor(), "project": project, "send": options["queue"]}
