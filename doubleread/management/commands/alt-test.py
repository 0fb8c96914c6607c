import json
from collections.abc import Iterator
from typing import Any

from django.core.management import CommandParser

from apps.agreement.measures.estimate import Estimate
from apps.analysis.independence import start_filling
from apps.analysis.verdict import tables, wording
from apps.analysis.verdict.judging import DEFAULT_EPSILON, Judging, Verdict, read_epsilon
from apps.core.errors import Refused
from apps.core.wording import p_value
from apps.jobs.models import Job
from apps.projects.access import system_actor
from apps.projects.models import Project
from doubleread.management import base


class Command(base.JobCommand):
    help = "Test whether a tagger may stand in for a person."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--tagger", metavar="NAME", required=True, help="as in its predictions, or “llm v3”")
        base.add_question(parser)
        about = "the lead that a person is allowed: 0.1 for a crowd (default), 0.15 if skilled, 0.2 for experts"
        parser.add_argument("--epsilon", metavar="E", default=str(DEFAULT_EPSILON), help=about)
        parser.add_argument("--fill", action="store_true", help="first tag the items that it lacks or learned from")
        parser.add_argument("--json", action="store_true", help="print JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        epsilon = read_epsilon(str(options["epsilon"]))
        if options["fill"]:
            super().handle(*args, **options)
        elif options["queue"]:
            raise Refused("--queue is for the work of --fill. The test itself is quick.")
        if options["queue"]:
            return
        judging = Judging(self.project(options["slug"]).about(options["question"]).question)
        verdict = judging.verdict(judging.find(options["tagger"]), epsilon)
        self.stdout.write(json.dumps(tables.as_json(verdict)) if options["json"] else "\n".join(_lines(verdict)))
        if verdict.can_fill:
            self.note(["Add --fill to run it on the items that it lacks."])

    def start(self, project: Project, options: dict[str, Any]) -> Job:
        source = Judging(project.question).find(options["tagger"])
        return start_filling(actor=system_actor(), source=source, send=options["queue"])

    def report(self, job: Job) -> None:
        self.note([*job.details, job.message])


def _lines(verdict: Verdict) -> Iterator[str]:
    yield wording.sentence(verdict)
    if test := verdict.test:
        figures = f"Winning rate {test.winning_rate:.2f}, advantage probability {test.advantage_probability:.2f}"
        yield f"\n{figures}, at ε = {verdict.epsilon:g}."
    if scores := verdict.evidence.scores:
        both = f"{_figure(scores.with_people)} with people, {_figure(scores.among_people)} between people"
        yield f"{scores.measure.title}: {both}.\n"
    for row in tables.people(verdict):
        wins = f"  {row['person']}: n = {row['n']:,}, wins {row['person_wins']:.1%} to its {row['tagger_wins']:.1%}"
        outcome = "it holds its own" if row["rejected"] else "not shown"
        if (p := row["p_adjusted"]) is None:
            yield f"{wins}, too few items"
        else:
            yield f"{wins}, adjusted p {p_value(p)}, {outcome}"
    left_out = wording.left_out(verdict)
    notes = [*wording.warnings([verdict]), *wording.cautions(verdict), verdict.evidence.how]
    if said := list(filter(None, [*notes, f"Left out: {'; '.join(left_out)}." if left_out else ""])):
        yield from ["", *said]


def _figure(estimate: Estimate) -> str:
    if not estimate.ci:
        return "no figure"
    low, high = estimate.ci
    return f"{estimate.value:.3f} ({'on every item' if low == high else f'{low:.3f} to {high:.3f}'})"
