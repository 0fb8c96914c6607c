import json
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from apps.core.errors import Refused
from apps.jobs.models import Job
from apps.projects.access import system_actor
from apps.projects.models import Project
from apps.releases import services
from apps.releases.models import Release
from apps.releases.options import ReleaseOptions
from doubleread.management import base, output


class Command(base.JobCommand):
    help = "Freeze a project's finals and disputes as a release with splits and cards, list releases, or write one."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        creating = actions.add_parser("create", help="make a release", allow_abbrev=False)
        super().add_arguments(creating)
        creating.add_argument("name", help="such as v1.0")
        for split, default in (("dev", ReleaseOptions.dev_percent), ("test", ReleaseOptions.test_percent)):
            creating.add_argument(
                f"--{split}", type=int, default=default, metavar="PERCENT", help=f"default: {default}"
            )
        creating.add_argument(
            "--seed", type=int, default=ReleaseOptions.seed, help="for items with no split yet (default: %(default)s)"
        )
        creating.add_argument("--group", default="", metavar="COLUMN", help="keep each of its values in one split")
        creating.add_argument(
            "--columns",
            type=base.comma_separated,
            default=[],
            metavar="A,B",
            help="metadata to include (default: none)",
        )
        for flag, what in (("--traits", "raters' traits"), ("--free-text", "free-text questions")):
            creating.add_argument(
                flag, type=base.comma_separated, default=[], metavar="A,B", help=f"{what} to include (default: none)"
            )
        creating.add_argument("--description", default="", metavar="TEXT", help="for the data card, in Markdown")
        creating.add_argument(
            "--credit", default="", metavar="TEXT", help="the source of the texts, and whom to credit"
        )
        creating.add_argument("--licence", "--license", default="", metavar="NAME", help="such as “CC BY 4.0”")
        listing = actions.add_parser("list", help="name, date, counts and SHA-256 of each release")
        base.add_slug(listing)
        listing.add_argument("--json", action="store_true", help="with each one's manifest")
        exporting = actions.add_parser("export", help="write a release's zip")
        base.add_slug(exporting)
        exporting.add_argument("name", help="the release's")
        exporting.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["action"] == "create":
            super().handle(*args, **options)
            return
        project = self.project(options["slug"])
        project.require_question()
        releases = list(Release.objects.filter(project=project).order_by("pk"))
        if options["action"] == "list":
            self._list(releases, as_json=options["json"])
        else:
            self._export(releases, options["name"], options["output"])

    def start(self, project: Project, options: dict[str, Any]) -> Job:
        names = ("name", "description", "credit", "licence", "columns", "group", "seed", "traits", "free_text")
        given = {name: options[name] for name in names}
        chosen = ReleaseOptions(**given, dev_percent=options["dev"], test_percent=options["test"])
        return services.start_release(actor=system_actor(), project=project, options=chosen, send=options["queue"])

    def _list(self, releases: list[Release], *, as_json: bool) -> None:
        if as_json:
            rows = [
                {"name": each.name, "bytes": each.size, "sha256": each.sha256, **each.manifest} for each in releases
            ]
            self.stdout.write(json.dumps(rows, indent=2))
            return
        if not releases:
            self.note(["There is no release yet. Make one with `doubleread release create SLUG NAME`."])
        for each in releases:
            sizes = ", ".join(f"{split['items']} {split['name']}" for split in each.manifest["splits"])
            self.stdout.write("\t".join([each.name, each.manifest["date"], sizes, each.sha256]))

    def _export(self, releases: list[Release], name: str, path: Path | None) -> None:
        if not (release := next((each for each in releases if each.name == name), None)):
            known = ", ".join(each.name for each in releases) or "none yet"
            raise Refused(f"There is no release “{name}”. The project has: {known}.")
        output.refuse_terminal(path, "A release")
        with services.download(actor=system_actor(), release=release) as content:
            output.write(path, iter(lambda: content.read(1 << 20), b""))
        self.note([f"SHA-256: {release.sha256}"])
