import json
import shlex
from argparse import ArgumentTypeError
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from apps.agreement import breakdowns, by_trait, position, questions, report, retests
from apps.agreement.anchoring import Anchoring, Rate, anchoring
from apps.agreement.breakdowns import Subset
from apps.agreement.by_trait import RaterGroup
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
        base.add_question(parser)
        parser.add_argument("--json", action="store_true", help="every figure, for a program to read")
        about = "split by this metadata column, or by this trait of the raters"
        parser.add_argument("--by", action="append", default=[], metavar="COLUMN", help=about)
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
        self.options, project = options, self._project(options).about(options["question"])
        project.require_question()
        self.columns: list[str] = []
        self.traits: list[str] = []
        for name in options["by"]:
            self._add_split(project, name, "The file" if options["file"] else f"“{project.slug}”")
        if options["json"]:
            self.stdout.write(json.dumps(report.of_project(project, self._as_json)))
        elif project.focus or not project.has_several_questions:
            self._write_text(Snapshot(project))
        else:
            self._write_questions(project)

    def _add_split(self, project: Project, name: str, whose: str) -> None:
        known = traits.names(project)
        if name in project.meta_keys:
            self.columns.append(name)
            if name in known:
                self.stderr.write(
                    f"The raters have a trait “{name}” too. This splits by the items' metadata, not by that. "
                    f"For the trait, give --by {shlex.quote(by_trait.PREFIX + name)}"
                )
        elif (trait := name if name in known else name.removeprefix(by_trait.PREFIX)) in known:
            self.traits.append(trait)
        else:
            columns = ", ".join(project.meta_keys) or "none"
            others = f" The raters' traits: {', '.join(known)}." if known else ""
            raise Refused(f"{whose} has no metadata column “{name}”. Its columns: {columns}.{others}")

    def _turn_to(self, snapshot: Snapshot) -> None:
        self.snapshot, self.summary, project = snapshot, snapshot.summary, snapshot.project
        self.plan = planning.plan(self.summary.measures[snapshot.scoring.headline], self.options["width"])
        self.groups = {column: breakdowns.by_group(snapshot, column) for column in self.columns}
        self.raters = {trait: by_trait.by_trait(snapshot, trait) for trait in self.traits}
        if scale_order(snapshot.question) is None:
            which = f"--question {snapshot.question.key} " if project.has_several_questions else ""
            command = "" if self.options["file"] else f"doubleread labels {project.slug} {which}"
            self.stderr.write(
                "Ordinal figures wait for the order of the labels. Give them all, the lowest first: "
                f"{command}--order A,B,C"
            )

    def _as_json(self, snapshot: Snapshot) -> dict[str, Any]:
        self._turn_to(snapshot)
        timeline, found = breakdowns.over_time(snapshot, self.options["period"]), anchoring(snapshot)
        raters = {trait: _raters_as_json(groups) for trait, groups in self.raters.items()}
        return report.of_question(snapshot) | {
            "left_out": report.left_out(snapshot),
            "skew_note": snapshot.scoring.skew_note(self.summary) or None,
            "plan": {"measure": snapshot.scoring.headline, **asdict(self.plan)},
            "groups": {column: _subsets_as_json(subsets) for column, subsets in self.groups.items()},
            "over_time": {"period": timeline.period, "parts": _subsets_as_json(timeline.subsets)}
            | {"undated": timeline.undated, "earlier": timeline.earlier},
            "revisions": _subsets_as_json(breakdowns.by_revision(snapshot)),
            "anchoring": _anchoring_as_json(found) if found else None,
            **({"traits": raters} if raters else {}),
        }

    def _write_questions(self, project: Project) -> None:
        totals, rows, write = questions.totals(project), questions.rows(project), self.stdout.write
        write(
            f"{counted(totals['items'], 'item')} read twice or more, {counted(totals['annotators'], 'annotator')}\n\n"
        )
        for row in rows:
            if row.question.kind.makes_disputes:
                self._line(row.question.key, row.estimate, f", {row.title} on {counted(row.items, 'item')}")
            else:
                write(f"{row.question.key:<23} {row.estimate.reason}")
        if notes := [f"{row.question.key}: {row.coverage.note}" for row in rows if row.coverage.note]:
            write("\n".join(["", *notes]))
        own = {each.question.key: retests.with_oneself(each) for each in project.about_each()}
        if any(own.values()):
            write("\nAgreement with oneself")
        for row in rows:
            if found := own[row.question.key]:
                more = f", {row.title} on {counted(found.items, 'item')} read again"
                self._line(row.question.key, found.measures[row.measure], more)
        if not (self.options["by"] or self.options["period"]):
            write("\nFor all the figures on one question, add --question KEY")
            return
        for each in project.about_each():
            if each.question.kind.makes_disputes:
                write(f"\n== {each.question.key} ==")
                self._write_text(Snapshot(each))

    def _write_text(self, snapshot: Snapshot) -> None:
        self._turn_to(snapshot)
        summary, write, period = self.summary, self.stdout.write, self.options["period"]
        coverage = snapshot.coverage.note if snapshot.project.has_several_questions else ""
        if not snapshot.question.kind.makes_disputes:
            write(f"{snapshot.scoring.about_measures} {coverage}".strip())
            return
        write(f"{counted(summary.items, 'item')} read twice or more, {counted(summary.annotators, 'annotator')}")
        self._list(summary.measures | {name: each for name, each in summary.further.items() if each.ci})
        notes = [
            *dict.fromkeys(each.reason for each in summary.further.values() if summary.items),
            coverage,
            report.left_out_note(report.left_out(snapshot)),
            summary.kappa_note,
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
        for trait, groups in self.raters.items():
            self._write_raters(trait, groups)
        timeline = breakdowns.over_time(snapshot, period)
        if period or len(timeline.subsets) > 1:
            self._list_subsets(timeline.period, timeline.subsets)
        if len(revisions := breakdowns.by_revision(snapshot)) > 1:
            self._list_subsets("guidelines revision", revisions)
        if found := anchoring(snapshot):
            self._write_anchoring(found)
        if own := retests.with_oneself(snapshot.project, snapshot):
            write(f"\nAgreement with oneself: {own.basis}")
            self._list(own.measures)
        if bias := position.measure(snapshot):
            write(f"\nPosition bias\n{bias.sentence}")
            for name, share in bias.by_annotator.items():
                self._line(name, share.first, f", {counted(share.readings, 'reading')}")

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

    def _write_raters(self, trait: str, groups: Sequence[RaterGroup]) -> None:
        scoring, write = self.snapshot.scoring, self.stdout.write
        write(f"\n{scoring.title(scoring.headline)} by the raters’ {trait}")
        if not groups:
            write(by_trait.WITHHELD)
            return
        for each in groups:
            size = f", {counted(each.raters, 'rater')}, {counted(each.items, 'item')}"
            self._line(each.name, each.measures[scoring.headline], size)
        if groups[0].across:
            write("\nAlpha with the other groups")
        for each in groups:
            if each.across:
                self._line(each.name, each.across, f", {counted(each.across.n, 'item')}")
        rates = {"Mean rating": [each.mean for each in groups]}
        rates |= {f"Share of “{label}”": [each.shares[label] for each in groups] for label in groups[0].shares}
        for title, figures in rates.items():
            if figures[0]:
                write(f"\n{title}, clustered by rater and item")
            for each, figure in zip(groups, figures, strict=True):
                if figure:
                    self._line(each.name, figure, f", {counted(each.readings, 'reading')}")
        write(f"\n{by_trait.POOLING}")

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


def _raters_as_json(groups: Sequence[RaterGroup]) -> dict[str, Any]:
    return {"groups": [each.as_json() for each in groups]} | ({} if groups else {"reason": by_trait.WITHHELD})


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
        "unchecked_finals": found.unchecked + found.unchecked_by_rule,
    }
