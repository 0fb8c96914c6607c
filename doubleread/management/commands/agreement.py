import json
from typing import Any

from django.core.management import CommandParser

from apps.agreement import report
from apps.agreement.kinds import scoring_of
from apps.agreement.measures.estimate import Estimate
from apps.projects.templatetags.figures import counted
from doubleread.management import base


class Command(base.Command):
    help = "Measure how far the annotators agree."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        project = self.project(options["slug"])
        summary, titles = report.overall(project), scoring_of(project).titles
        if options["json"]:
            self.stdout.write(json.dumps(report.as_json(summary)))
            return
        self.stdout.write(
            f"{counted(summary.items, 'item')} read twice or more, {counted(summary.annotators, 'annotator')}"
        )
        self._list(summary.measures, titles)
        for each in summary.labels:
            self.stdout.write(f"\n{each.label}, used {counted(each.uses, 'time')}")
            self._list(each.measures, titles)

    def _list(self, measures: dict[str, Estimate], titles: dict[str, str]) -> None:
        for name, estimate in measures.items():
            figure = f"undefined. {estimate.reason}"
            if estimate.ci:
                figure = f"{estimate.value:.4f}  (95% interval {estimate.ci[0]:.4f} to {estimate.ci[1]:.4f})"
            self.stdout.write(f"{titles[name]:<24}{figure}")
