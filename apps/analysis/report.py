"""The three analyses. Each compares an outcome between groups, so they share all but their sample and words."""

from dataclasses import dataclass, field

import numpy as np

from apps.analysis import wording
from apps.analysis.columns import MOST_GROUPS, Grouping
from apps.analysis.question import Question
from apps.analysis.sample import MOST_CONTROL_VALUES, Sample, draw
from apps.analysis.statistics import differences
from apps.analysis.statistics.levels import level
from apps.analysis.statistics.observations import Observations
from apps.analysis.statistics.permutation import permutation_test
from apps.analysis.statistics.regression import indicators, linear_term
from apps.analysis.statistics.results import Finding, Level, with_holm
from apps.analysis.wording import Words
from apps.core.plots import Plot, Point
from apps.projects.models import Project

_MOST_ROWS_IN_A_SPLIT = 4 * MOST_GROUPS


@dataclass(frozen=True)
class Part:
    title: str
    sentence: str
    findings: list[tuple[str, Finding]]  # each with what it compares
    levels: list[tuple[str, Level]] = field(default_factory=list)
    plot: Plot | None = None


@dataclass(frozen=True)
class Report:
    words: Words
    left_out: list[str]
    obstacle: str = ""  # why there are no parts
    rests_on: str = ""
    parts: list[Part] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)


def analyse(project: Project, question: Question) -> Report:
    sample, words = draw(project, question), Words(question)
    left_out = wording.left_out(sample.left_out)
    if sample.obstacle or not len(sample.data):
        return Report(words, left_out, sample.obstacle or "No item has all that this analysis needs.")
    comparison = _Comparison(sample, words)
    parts = [comparison.overall(project.seed)]
    if sample.control:
        parts += [comparison.controlled(sample.control), comparison.split(sample.control)]
    cautions = wording.cautions(project, question, sample)
    return Report(words, left_out, "", wording.rests_on(sample, question), parts, cautions)


class _Comparison:
    def __init__(self, sample: Sample, words: Words) -> None:
        self.sample, self.words, self.reference = sample, words, sample.reference
        self.is_tested = sample.data.testable()
        self.tested = sample.data.where(self.is_tested)
        self.title = f"{words.measure[0].upper()}{words.measure[1:]} by {words.by}"

    def overall(self, seed: int) -> Part:
        data, names, words = self.tested, self.sample.names, self.words
        levels = [(name, level(self.sample.data.of(group))) for group, name in enumerate(names)]
        main, checks, compared = differences.compare(data, self.reference), [], self._compared(data)
        if main.p is not None and data.clusters is None and not data.is_rate and len(data.present) == 2:
            checks.append(differences.welch(data, self.reference))
        if len(data.present) > 1 and not data.is_rate:
            checks.append(permutation_test(data, seed))
        elif len(data.present) > 1 and data.clusters is None:
            checks.append(differences.on_counts(data))
        findings = [(compared, each) for each in (main, *checks)]
        if len(data.present) > 2:
            findings += self._named(differences.against_reference(data, self.reference))
        sentences = [words.levels(levels), words.verdict(main, compared), words.disagreement(main, checks)]
        if main.p is not None and (small := sorted(set(self.sample.data.present) - set(data.present))):
            unit = "item" if data.clusters is None else "cluster"
            sentences.append(f"Left out of the tests, with one {unit}: {wording.listed([names[n] for n in small])}.")
        plot = self._plot(self.title, self.words.by, levels, list(range(len(names))))
        return Part(self.title, " ".join(filter(None, sentences)), findings, levels, plot)

    def controlled(self, control: Grouping) -> Part:
        data, codes, numbers = self.tested, control.codes[self.is_tested], self.sample.control_numbers
        each: dict[int, Finding] = {}
        if not len(data):
            main = differences.compare(data, self.reference)
        elif (count := len(np.unique(codes))) > MOST_CONTROL_VALUES:
            reason = (
                f"It has {count:,} values, and a control can have {MOST_CONTROL_VALUES}. It may suit as the cluster."
            )
            main = differences.undefined("Regression", data, reason)
        else:
            term = indicators(codes) if numbers is None else linear_term(numbers[self.is_tested])
            main, each = differences.controlled(data, self.reference, term)
        compared = self._compared(data)
        title = f"With {self.words.question.control} as a control"
        return Part(title, self.words.controlled(main, compared), [(compared, main), *self._named(each)])

    def split(self, control: Grouping) -> Part:
        names, data, column = self.sample.names, self.sample.data, self.words.question.control
        sizes = np.bincount(control.codes)
        count = int(np.count_nonzero(sizes))
        strata = np.sort(
            np.argsort(-sizes, kind="stable")[: min(count, MOST_GROUPS, _MOST_ROWS_IN_A_SPLIT // len(names))]
        )
        levels, compared, findings = [], [], []
        for stratum in strata:
            inside = data.where(control.codes == stratum)
            levels += [(f"{control.names[stratum]}, {name}", level(inside.of(n))) for n, name in enumerate(names)]
            inside = inside.where(inside.testable() & np.isin(inside.groups, self.tested.present))
            compared.append(f"{control.names[stratum]}: {self._compared(inside)}")
            findings.append(differences.compare(inside, self.reference))
        findings = with_holm(findings)
        shown = self.is_tested & np.isin(control.codes, strata)
        interaction = differences.interaction(data.where(shown), control.codes[shown])
        within = [(control.names[stratum], each) for stratum, each in zip(strata, findings, strict=True)]
        sentence = self.words.split(within, interaction)
        if len(strata) < count:
            sentence += f" This covers the {len(strata)} largest of its {count:,} values."
        title = f"{self.title} and {column}"
        plot = self._plot(title, f"{column}, {self.words.by}", levels, list(range(len(names))) * len(strata))
        rows = [*zip(compared, findings, strict=True), (f"{self.words.by} × {column}", interaction)]
        return Part(title, sentence, rows, levels, plot)

    def _compared(self, data: Observations) -> str:
        present, names = data.present, self.sample.names
        if len(present) != 2:
            return f"all {len(present)} groups" if len(present) > 2 else "the groups"
        base, other = present[::-1] if present[1] == self.reference else present
        return f"{names[other]} minus {names[base]}"

    def _named(self, each: dict[int, Finding]) -> list[tuple[str, Finding]]:
        names = self.sample.names
        return [(f"{names[group]} minus {names[self.reference]}", finding) for group, finding in each.items()]

    def _plot(self, title: str, names: str, levels: list[tuple[str, Level]], hues: list[int]) -> Plot:
        points = [
            Point(name, each.n, each.value, each.interval, each.reason, hue)
            for (name, each), hue in zip(levels, hues, strict=True)
        ]
        measure, is_rate = self.words.measure, self.words.is_rate
        measure = measure[0].upper() + measure[1:]
        return Plot(title, points, measure, names, is_share=is_rate, include=[0] if is_rate else [])
