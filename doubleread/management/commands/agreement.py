import json
import shlex
from argparse import ArgumentTypeError
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from apps.agreement import breakdowns, report
from apps.agreement.anchoring import Anchoring, Rate, anchoring
from apps.agreement.breakdowns import Subset
from apps.agreement.measures import planning
from apps.agreement.measures.estimate import Estimate
from apps.agreement.snapshot import Snapshot
from apps.annotation import traits
from apps.core.errors import Refused
from apps.core.wording import counted
from apps.projects.models import Project
from apps.questions.label_set import scale_order
from doubleread.management import base
from doubleread.management.file_agreement import flags


def _width(text: str) -> float:
    try:
        return planning.parse_width(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


class Command(base.Command):
    help = "Measure how far the annotators agree, in a project or in a file."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug", nargs="?", metavar="SLUG", help="the project's short name; or give --file")
        parser.add_argument("--json", action="store_true", help="every figure, for a program to read")
        parser.add_argument("--by", action="append", default=[], metavar="COLUMN", help="split by this metadata column")
        parser.add_argument("--period", choices=breakdowns.PERIODS, help="split by time in these steps")
        parser.add_argument(
            "--width", type=_width, default=planning.DEFAULT_WIDTH, help="the width of interval to plan for"
        )
        flags.add_flags(parser)

    def execute(self, *args: Any, **options: Any) -> Any:
        slug = options["slug"]
        if bool(slug) == bool(options["file"]):
            raise base.Error("Give a project's SLUG, or --file FILE" + (", but not both." if slug else "."))
        self.migrates = not options["file"]
        return super().execute(*args, **options)

    def _project(self, options: dict[str, Any]) -> Project:
        if options["file"]:
            from doubleread.management.file_agreement import loading  # slow to load, and a project needs none of it

            return loading.load(options, say=self.stderr.write)
        try:
            project = self.project(slug := options["slug"])
        except Refused as refusal:
            if Path(slug).is_file():
                raise Refused(f"“{slug}” is a file, not a project. Give it as --file {shlex.quote(slug)}") from refusal
            raise
        flags.refuse_flags(options)
        return project

    def handle(self, *args: Any, **options: Any) -> None:
        project = self._project(options)
        self.snapshot = Snapshot(project)
        for column in options["by"]:
            self._check_column(project, column, "The file" if options["file"] else f"“{project.slug}”")
        self.summary = self.snapshot.summary
        self.plan = planning.plan(self.summary.measures[self.snapshot.scoring.headline], options["width"])
        self.groups = {column: breakdowns.by_group(self.snapshot, column) for column in options["by"]}
        if scale_order(project.question) is None:
            command = "" if options["file"] else f"doubleread labels {project.slug} "
            self.stderr.write(
                "Ordinal figures wait for the order of the labels. Give them all, the lowest first: "
                f"{command}--order A,B,C"
            )
        if options["json"]:
            self.stdout.write(json.dumps(self._as_json(options["period"])))
        else:
            self._write_text(options["period"])

    def _check_column(self, project: Project, column: str, whose: str) -> None:
        is_trait, known = traits.is_trait(project, column), ", ".join(project.meta_keys) or "none"
        if is_trait and column in project.meta_keys:
            self.stderr.write(
                f"The raters have a trait “{column}” too. This splits by the items' metadata, not by that."
            )
        elif is_trait:
            raise Refused(
                f"“{column}” is a trait of the raters, not of the items, and agreement is split only by the items' "
                f"metadata. Its columns: {known}."
            )
        elif column not in project.meta_keys:
            raise Refused(f"{whose} has no metadata column “{column}”. Its columns: {known}.")

    def _as_json(self, period: str | None) -> dict[str, Any]:
        snapshot = self.snapshot
        timeline, found = breakdowns.over_time(snapshot, period), anchoring(snapshot)
        return report.as_json(self.summary) | {
            "left_out": report.left_out(snapshot),
            "skew_note": snapshot.scoring.skew_note(self.summary) or None,
            "plan": {"measure": snapshot.scoring.headline, **asdict(self.plan)},
            "groups": {column: _subsets_as_json(subsets) for column, subsets in self.groups.items()},
            "over_time": {"period": timeline.period, "parts": _subsets_as_json(timeline.subsets)}
            | {"undated": timeline.undated, "earlier": timeline.earlier},
            "revisions": _subsets_as_json(breakdowns.by_revision(snapshot)),
            "anchoring": _anchoring_as_json(found) if found else None,
        }

    def _write_text(self, period: str | None) -> None:
        snapshot, summary, write = self.snapshot, self.summary, self.stdout.write
        write(f"{counted(summary.items, 'item')} read twice or more, {counted(summary.annotators, 'annotator')}")
        self._list(summary.measures | {name: each for name, each in summary.further.items() if each.ci})
        notes = [
            *dict.fromkeys(each.reason for each in summary.further.values() if summary.items),
            report.left_out_note(report.left_out(snapshot)),
            snapshot.scoring.skew_note(summary),
            self._plan_in_words() if summary.items else "",
        ]
        for note in filter(None, notes):
            write(f"\n{note}")
        for each in summary.labels:
            write(f"\n{each.label}, used {counted(each.uses, 'time')}")
            self._list(each.measures)
        for column, subsets in self.groups.items():
            self._list_subsets(column, subsets)
        timeline = breakdowns.over_time(snapshot, period)
        if period or len(timeline.subsets) > 1:
            self._list_subsets(timeline.period, timeline.subsets)
        if len(revisions := breakdowns.by_revision(snapshot)) > 1:
            self._list_subsets("guidelines revision", revisions)
        if found := anchoring(snapshot):
            self._write_anchoring(found)

    def _plan_in_words(self) -> str:
        plan, title = self.plan, self.snapshot.scoring.title(self.snapshot.scoring.headline)
        opening = f"For an interval {plan.width:g} wide on {title}"
        if plan.more_items is None:
            return f"{opening}: no projection. {plan.reason}"
        needed = f"about {counted(plan.more_items, 'more item')} read twice" if plan.more_items else "no more items"
        return f"{opening}: {needed}. It is {plan.width_now:.4f} now."

    def _write_anchoring(self, found: Anchoring) -> None:
        sides = {
            "assisted": f"With a pre-label, {counted(found.assisted_items, 'item')}",
            "unassisted": f"Without a pre-label, {counted(found.unassisted_items, 'item')}",
            "difference": "With minus without",
        }
        for side, title in sides.items():
            self.stdout.write(f"\n{title}")
            self._list({name: getattr(each, side) for name, each in found.agreement.items()})
        self.stdout.write("\nThe tagger’s mistakes, against the finals")
        for title, rate in (("Accepted when shown", found.accepted), ("Made when not shown", found.unprompted)):
            self._line(title, rate.estimate, f", {rate.hits:,} of {rate.cases:,}" if rate.cases else "")
        self._line("Difference", found.excess)
        self.stdout.write("Acceptance is a lower bound: a wrong pre-label that all accept becomes a unanimous final.")

    def _list_subsets(self, by: str, subsets: Sequence[Subset]) -> None:
        headline = self.snapshot.scoring.headline
        self.stdout.write(f"\n{self.snapshot.scoring.title(headline)} by {by}")
        for subset in subsets:
            size = f", {counted(subset.items, 'item')}" if subset.items > 1 else ""
            self._line(subset.name, subset.measures[headline], size)
        if not subsets:
            self.stdout.write("No item read twice records this.")

    def _list(self, measures: dict[str, Estimate]) -> None:
        for name, estimate in measures.items():
            self._line(self.snapshot.scoring.title(name), estimate)

    def _line(self, title: str, estimate: Estimate, more: str = "") -> None:
        figure = f"undefined{more}. {estimate.reason}"
        if estimate.ci and estimate.ci[0] == estimate.ci[1]:
            figure = f"{estimate.value:.4f}  (no interval: these items do not vary){more}"
        elif estimate.ci:
            figure = f"{estimate.value:.4f}  (95% interval {estimate.ci[0]:.4f} to {estimate.ci[1]:.4f}){more}"
        # A metadata value may hold line breaks or a terminal's control codes.
        title = "".join(letter if letter.isprintable() else " " for letter in title)
        self.stdout.write(f"{title:<23} {figure}")


def _subsets_as_json(subsets: Sequence[Subset]) -> list[dict[str, Any]]:
    return [{"name": each.name, "items": each.items, **report.figures_as_json(each.measures)} for each in subsets]


def _anchoring_as_json(found: Anchoring) -> dict[str, Any]:
    def rate(each: Rate) -> dict[str, Any]:
        return {"count": each.hits, "of": each.cases, "items": each.estimate.n, **each.estimate.as_json()}

    return {
        "assisted_items": found.assisted_items,
        "unassisted_items": found.unassisted_items,
        "agreement": {name: report.figures_as_json(vars(each)) for name, each in found.agreement.items()},
        "accepted": rate(found.accepted),
        "unprompted": rate(found.unprompted),
        "excess": found.excess.as_json(),
        "unchecked_finals": found.unchecked,
    }
