import json
from typing import Any

from django.core.management import CommandParser

from apps.adjudication.models import Settlement
from apps.adjudication.rules import preview, queries, services
from apps.adjudication.rules.preview import Preview
from apps.adjudication.rules.voting import MAJORITY, NAMES
from apps.core.errors import Refused
from apps.core.wording import counted
from apps.jobs.models import Job
from apps.projects.access import system_actor
from apps.projects.models import Project
from doubleread.management import base

_LATEST = 0


class Command(base.JobCommand):
    help = "Settle a project's disputes by a declared rule, preview that, undo it, or list the rules applied."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        action = parser.add_mutually_exclusive_group(required=True)
        action.add_argument("--rule", choices=list(NAMES), help="ties stay in dispute")
        action.add_argument(
            "--undo", type=base.positive, nargs="?", const=_LATEST, metavar="N", help="default: the latest settlement"
        )
        action.add_argument("--list", action="store_true", help="number, rule, date and counts of each settlement")
        parser.add_argument("--preview", action="store_true", help="say what the rule would do, and change nothing")
        parser.add_argument("--json", action="store_true", help="the preview as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["preview"] and not options["rule"]:
            raise Refused("--preview goes with --rule. Nothing was changed.")
        if options["json"] and not options["preview"]:
            raise Refused("--json goes with --preview. Nothing was changed.")
        if options["list"]:
            self._list(self.project(options["slug"]))
        elif options["preview"]:
            self._shown, project = ("", 0, 0.0), self.project(options["slug"])
            found = preview.compute(project, options["rule"], self._show_progress)
            self.stdout.write(json.dumps(found, indent=2) if options["json"] else _in_words(project, found))
        else:
            super().handle(*args, **options)

    def start(self, project: Project, options: dict[str, Any]) -> Job:
        actor, send = system_actor(), options["queue"]
        if options["rule"]:
            return services.start_settling(actor=actor, project=project, rule=options["rule"], send=send)
        return services.start_undo(actor=actor, project=project, number=options["undo"] or None, send=send)

    def _list(self, project: Project) -> None:
        standing, settlements = queries.standing_counts(project), Settlement.objects.filter(project=project)
        self.note([] if settlements.exists() else ["No rule has been applied."])
        for each in settlements.order_by("number"):
            now = "undone" if each.undone_at else f"{standing[each.number]} standing"
            self.stdout.write(f"{each.number}\t{each.rule}\t{each.at:%Y-%m-%d %H:%M}\t{each.items} settled\t{now}")


def _in_words(project: Project, found: Preview) -> str:
    lines = [preview.headline(found), *found["cautions"]]
    lines += [f"  {each['items']:,} settled {each['remark']}" for each in found["remarks"]]
    if found["rule"] != MAJORITY and (count := found["sources"].get(MAJORITY)):
        lines.append(f"  {count:,} settled by majority alone, which is the rule that their finals name")
    for each in found["stays"]:
        why = preview.stay_in_words(project, each["question"], each["reason"])
        lines.append(f"  {counted(each['items'], 'stays,stay')}: {why}")
    if project.has_several_questions:
        lines += ["", *(f"{each['key']}: {each['how']}" for each in found["questions"])]
    for shares in (each for each in found["labels"] if each["added"]):
        rows = [(shares["question"], ["Finals now", "By the rule", "Together"]), *preview.share_rows(shares)]
        width = max(len(name) for name, _ in rows)
        lines += ["", *(name.ljust(width) + "".join(cell.rjust(17) for cell in cells) for name, cells in rows)]
    return "\n".join(lines)
