import json
from collections.abc import Iterator
from typing import Any

from django.core.management import CommandParser

from apps.analysis.estimate import wording
from apps.analysis.estimate.estimating import Result, estimate
from apps.analysis.estimate.forms import spec_of
from apps.annotation.sampling.services import MOST
from doubleread.management import base

_FIELDS = ("label", "tagger", "by", "cluster", "assume_random", "width", "epsilon")


class Command(base.Command):
    help = "Estimate a label's rate or a scale's mean, from a tagger corrected by people's random sample."

    def add_arguments(self, parser: CommandParser) -> None:
        base.add_slug(parser)
        parser.add_argument("--label", help="the label to count; without it, the mean of a numeric scale")
        parser.add_argument("--tagger", metavar="NAME", help="default: the one whose pre-labels are shown")
        base.add_question(parser)
        parser.add_argument("--by", metavar="COLUMN", help="also each group of this metadata column")
        parser.add_argument("--cluster", metavar="COLUMN", help="items that share a value are not independent")
        parser.add_argument("--assume-random", action="store_true", help="the imported labels are a random sample")
        parser.add_argument("--width", metavar="W", help="say how many more labels an interval this wide needs")
        parser.add_argument("--epsilon", metavar="E", help="of the alt-test in the methods paragraph")
        parser.add_argument("--json", action="store_true", help="with rates as shares of 1")

    def handle(self, *args: Any, **options: Any) -> None:
        project = self.project(options["slug"]).about(options["question"])
        result = estimate(project, spec_of(project, {name: options[name] for name in _FIELDS}, prefix="--"))
        if not options["json"]:
            self.stdout.write("\n".join(_lines(result)))
            return
        if not result.corrected_tagger:
            self.note([wording.Words(result).comparison])
        self.stdout.write(json.dumps(wording.as_json(result), indent=2))


def _lines(result: Result) -> Iterator[str]:
    words, project = wording.Words(result), result.project
    yield from (words.sentence, words.comparison)

    def beside(people_only: str) -> str:
        return f"; people only {people_only}" if result.corrected_tagger else ""

    if result.spec.by:
        yield from ("", f"By {result.spec.by}")
        for group in result.groups:
            own = group.estimate
            alone = beside(words.figure(own.people_only)) if own.people_only and not own.reason else ""
            yield f"  {group.name}: {words.figure(own)}, n = {own.n:,}{alone}"
        for row in words.differences:
            yield f"  {row['compared']}: {row['corrected']}, p {row['p']}{beside(row['people_only'])}"
        yield from words.group_notes
    if result.spec.width:
        wanted = result.wanted(result.spec.width)
        yield from ("", words.wanted(wanted))
        if wanted.sample_size and wanted.sample_size <= MOST:
            question = f" --question {project.question.key}" if project.has_several_questions else ""
            command = f"doubleread sample {project.slug}{question} --size {wanted.sample_size}"
            yield f"To serve them, in a sample whose other items are labelled already: {command}"
    yield from ("", "Methods", words.methods)
