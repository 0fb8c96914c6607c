import json
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from apps.analysis import tables
from apps.analysis.forms import AnalysisForm, why_impossible
from apps.analysis.report import analyse
from apps.analysis.sections import Report
from apps.analysis.spec import Analysis, Basis, Origin
from apps.core.errors import Refused
from apps.projects.models import Project
from doubleread.management import base, output

_FIELDS = ("column", "label", "control", "cluster", "basis", "origin", "random_share", "tagger", "assume_random")


class Command(base.Command):
    help = "Compare a label's rate, a number or the tagger's errors between groups of items."

    def add_arguments(self, parser: CommandParser) -> None:
        base.add_slug(parser)
        parser.add_argument("analysis", choices=Analysis.values, help="what to compare between the groups")
        base.add_question(parser)
        about = "the metadata column of the groups or of the numbers; for a rate, it may be a trait of the raters"
        parser.add_argument("--column", required=True, help=about)
        parser.add_argument("--label", help="the label to count, or to set against the rest")
        parser.add_argument("--control", metavar="COLUMN", help="a second column to hold fixed")
        parser.add_argument("--cluster", metavar="COLUMN", help="items that share a value are not independent")
        about = "where labels come from; both and predictions alike are corrected by the people's random sample"
        parser.add_argument("--basis", choices=Basis.values, help=about)
        parser.add_argument("--tagger", metavar="NAME", help="whose predictions; default: those shown as pre-labels")
        parser.add_argument("--assume-random", action="store_true", help="imported labels are a random sample")
        parser.add_argument("--origin", choices=Origin.values, help="for errors: only this kind of prediction")
        parser.add_argument("--random-share", action="store_true", help="where uncertain items are served first")
        parser.add_argument(
            "--format", choices=["text", "json", "csv", "svg", "split-svg"], default="text", help="default: text"
        )
        parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")

    def handle(self, *args: Any, **options: Any) -> None:
        project = self.project(options["slug"]).about(options["question"])
        if today := project.question.current_names.get(options["label"]):
            self.stderr.write(
                f"“{options['label']}” has been renamed to, or merged into, “{today}”, which is analysed."
            )
        report = _report(project, options)
        output.write(options["output"], [_written(report, options["format"])])


def _report(project: Project, options: dict[str, Any]) -> Report:
    if reason := why_impossible(project.question, options["analysis"]):
        raise Refused(reason)
    given = {name: options[name] for name in _FIELDS if options[name]}
    form = AnalysisForm(project, options["analysis"], {"column": "", **given})
    if unused := [name for name in given if name not in form.fields]:
        raise Refused(f"--{unused[0].replace('_', '-')} does not apply to this analysis of “{project.slug}”.")
    if not form.is_valid():
        faults = [f"--{name}: {errors[0]}" for name, errors in form.errors.items()]
        faults.append(f"Columns: {', '.join(project.meta_keys[:50]) or 'none'}.")
        faults += [f"The raters' traits: {', '.join(form.traits[:50])}."] if form.traits else []
        faults += [f"Taggers: {', '.join(form.taggers[:50]) or 'none'}."] if "tagger" in form.errors else []
        raise Refused("\n".join(faults))
    if given.get("basis") == Basis.FINALS and given.keys() & {"tagger", "assume_random"}:
        raise Refused("--tagger and --assume-random are for predictions, which --basis finals does not use.")
    report = analyse(project, form.spec())
    if report.obstacle:
        raise Refused("\n".join([report.obstacle, *(f"Left out: {each}." for each in report.left_out)]))
    return report


def _written(report: Report, format: str) -> bytes:
    if format == "csv":
        return tables.as_csv(report)
    if format == "json":
        return json.dumps(list(tables.records(report))).encode() + b"\n"
    if format == "text":
        return "".join(f"{line}\n" for line in _lines(report)).encode()
    if format not in report.charts:
        raise Refused("The split by both columns needs --control.")
    return report.charts[format].svg().encode()


def _lines(report: Report) -> list[str]:
    lines = [report.rests_on, *(f"Left out: {each}." for each in report.left_out)]
    if report.why_people_only:
        lines.insert(0, f"These figures are from people’s labels alone. {report.why_people_only}")
    for section in report.sections:
        lines += ["", section.title, section.sentence]
        for point, value, interval in section.plot.rows if section.plot else []:
            line = f"  {point.name}: {value or point.reason} ({interval or 'no interval'}), n = {point.n:,}"
            if section.plot and point.beside and value:
                line += "; people only {} ({})".format(*section.plot.figures(point.beside))
            lines.append(line)
        for row in tables.readable(section, section.words or report.words):
            test = row["test"]
            titles = {"statistic": "", "p": "p ", "holm": "Holm ", "effect": f"{test.effect_name} "}
            figures = ", ".join(title + row[key] for key, title in titles.items() if key in row)
            if "difference" in row:
                figures += f", difference {row['difference']} ({row['interval']})"
            if "people_difference" in row:
                figures += f"; people only {row['people_difference']} ({row['people_interval']})"
            lines.append(f"  {row['compared']}, {test.method}: {figures or test.reason}")
    return [*lines, "", *report.cautions]
