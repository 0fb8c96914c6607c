import json
from typing import Any

from django.core.management import CommandParser

from apps.agreement import report
from apps.projects.templatetags.figures import counted
from doubleread.management import base


class Command(base.Command):
    help = "Measure how far the annotators agree."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        summary = report.overall(self.project(options["slug"]))
        if options["json"]:
            self.stdout.write(json.dumps(report.as_json(summary)))
            return
        self.stdout.write(
            f"{counted(summary.items, 'item')} read twice or more, {counted(summary.annotators, 'annotator')}"
        )
        for name, estimate in summary.measures.items():
            figure = f"undefined. {estimate.reason}"
            if estimate.ci:
                figure = f"{estimate.value:.4f}  (95% interval {estimate.ci[0]:.4f} to {estimate.ci[1]:.4f})"
            self.stdout.write(f"{report.MEASURE_TITLES[name]:<24}{figure}")
