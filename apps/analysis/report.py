"""The three analyses. Each compares an outcome between groups, so they share all but their sample and their wording."""

import numpy as np
from django.utils.text import capfirst

from apps.agreement.by_trait import WITHHELD, Split
from apps.agreement.measures.crossed import Crossed
from apps.agreement.snapshot import Snapshot
from apps.analysis import raters, wording
from apps.analysis.columns import Grouping
from apps.analysis.corrected_report import analyse_corrected
from apps.analysis.sample import Sample, largest_strata, load_sample, why_no_control
from apps.analysis.sections import Report, Section, plot_of
from apps.analysis.spec import AnalysisSpec
from apps.analysis.statistics import differences
from apps.analysis.statistics.means import group_mean
from apps.analysis.statistics.observations import Observations
from apps.analysis.statistics.permutation import permutation_test
from apps.analysis.statistics.regression import indicators, linear_term
from apps.analysis.statistics.results import SignificanceTest, with_holm
from apps.analysis.wording import Phrases
from apps.core.plots import Plot, Point
from apps.core.wording import counted
from apps.projects.models import Project


def analyse(project: Project, spec: AnalysisSpec) -> Report:
    if spec.is_by_trait:
        return _by_trait(project, spec)
    if spec.uses_predictions:
        return analyse_corrected(project, spec)
    sample, words = load_sample(project, spec), Phrases(spec)
    left_out = wording.left_out(sample.left_out)
    if sample.obstacle or not len(sample.data):
        return Report(words, left_out, sample.obstacle or "No item has all that this analysis needs.")
    comparison = _Comparison(sample, words)
    sections = [comparison.overall(project.seed)]
    if sample.control:
        sections += [comparison.controlled(sample.control), comparison.split(sample.control)]
    cautions = wording.cautions(project, spec, sample)
    return Report(words, left_out, "", wording.rests_on(sample, spec), sections, cautions)


def _by_trait(project: Project, spec: AnalysisSpec) -> Report:
    split, words = Split(Snapshot(project), spec.column), Phrases(spec)
    table = split.table
    coverage = table.coverage
    lacking = coverage.not_asked + coverage.not_applicable + coverage.passed_over + coverage.ruled_out
    left_out = [f"{counted(lacking, 'reading')} with no answer to this question that counts"] if lacking else []
    if not split.names:
        return Report(words, left_out, WITHHELD)
    outcomes = [(words, split.has_label(spec.label)), (Phrases(spec, is_rating=True), split.ratings())]
    sections = [_between_raters(split, groups, its_words) for its_words, groups in outcomes if groups]
    rests_on = (
        f"{counted(len(table.item), 'reading')} by {counted(len(table.annotators), 'rater')} on "
        f"{counted(len(table.items), 'item')}, before adjudication. Finals are not used."
    )
    cautions = wording.cautions_on_traits(int(np.bincount(split.group_of_rater).min()))
    return Report(words, left_out, "", rests_on, sections, cautions)


def _between_raters(split: Split, groups: list[Crossed], words: Phrases) -> Section:
    means, tests = raters.compare(split, groups, is_share=words.is_rate)
    title, measure = f"{capfirst(words.measure)} by {words.by}", capfirst(words.measure)
    points = [Point(name, one.n, one.value, one.interval, one.reason, hue) for hue, (name, one) in enumerate(means)]
    plot = Plot(title, points, measure, is_share=words.is_rate, include=[0] if words.is_rate else [])
    return Section(title, f"{words.means(means)} {words.contrasts(tests)}", tests, means, plot, words)


class _Comparison:
    def __init__(self, sample: Sample, words: Phrases) -> None:
        self.sample, self.words, self.reference = sample, words, sample.reference
        self.is_tested = sample.data.testable()
        self.tested = sample.data.where(self.is_tested)
        self.title = f"{capfirst(words.measure)} by {words.by}"

    def overall(self, seed: int) -> Section:
        data, names, words = self.tested, self.sample.names, self.words
        means = [(name, group_mean(self.sample.data.of(group))) for group, name in enumerate(names)]
        main, checks, compared = differences.compare(data, self.reference), [], self._compared(data)
        if main.p is not None and data.clusters is None and not data.is_rate and len(data.present) == 2:
            checks.append(differences.welch(data, self.reference))
        if len(data.present) > 1 and not data.is_rate:
            checks.append(permutation_test(data, seed))
        elif len(data.present) > 1 and data.clusters is None:
            checks.append(differences.contingency_test(data))
        tests = [(compared, each) for each in (main, *checks)]
        if len(data.present) > 2:
            tests += self._named(differences.against_reference(data, self.reference))
        sentences = [words.means(means), words.verdict(main, compared), words.disagreement(main, checks)]
        if main.p is not None and (small := sorted(set(self.sample.data.present) - set(data.present))):
            unit = "item" if data.clusters is None else "cluster"
            sentences.append(f"Left out of the tests, with one {unit}: {wording.listed([names[n] for n in small])}.")
        plot = plot_of(self.title, words.by, means, list(range(len(names))), words)
        return Section(self.title, " ".join(filter(None, sentences)), tests, means, plot)

    def controlled(self, control: Grouping) -> Section:
        data, codes, numbers = self.tested, control.codes[self.is_tested], self.sample.control_numbers
        each: dict[int, SignificanceTest] = {}
        if not len(data):
            main = differences.compare(data, self.reference)
        elif reason := why_no_control(codes):
            main = differences.undefined("Regression", data, reason)
        else:
            term = indicators(codes) if numbers is None else linear_term(numbers[self.is_tested])
            main, each = differences.controlled(data, self.reference, term)
        compared = self._compared(data)
        title = f"With {self.words.spec.control} as a control"
        return Section(title, self.words.controlled(main, compared), [(compared, main), *self._named(each)])

    def split(self, control: Grouping) -> Section:
        """The comparison within each value of the control."""
        names, data, column = self.sample.names, self.sample.data, self.words.spec.control
        strata, count = largest_strata(control, len(names))
        means, compared, tests = [], [], []
        for stratum in strata:
            inside = data.where(control.codes == stratum)
            means += [(f"{control.names[stratum]}, {name}", group_mean(inside.of(n))) for n, name in enumerate(names)]
            inside = inside.where(inside.testable() & np.isin(inside.groups, self.tested.present))
            compared.append(f"{control.names[stratum]}: {self._compared(inside)}")
            tests.append(differences.compare(inside, self.reference))
        tests = with_holm(tests)
        shown = self.is_tested & np.isin(control.codes, strata)
        interaction = differences.interaction(data.where(shown), control.codes[shown])
        within = [(control.names[stratum], each) for stratum, each in zip(strata, tests, strict=True)]
        sentence = self.words.split(within, interaction, count)
        title = f"{self.title} and {column}"
        plot = plot_of(title, f"{column}, {self.words.by}", means, list(range(len(names))) * len(strata), self.words)
        rows = [*zip(compared, tests, strict=True), (f"{self.words.by} × {column}", interaction)]
        return Section(title, sentence, rows, means, plot)

    def _compared(self, data: Observations) -> str:
        present, names = data.present, self.sample.names
        if len(present) != 2:
            return f"all {len(present)} groups" if len(present) > 2 else "the groups"
        base, other = present[::-1] if present[1] == self.reference else present
        return f"{names[other]} minus {names[base]}"

    def _named(self, each: dict[int, SignificanceTest]) -> list[tuple[str, SignificanceTest]]:
        names = self.sample.names
        return [(f"{names[group]} minus {names[self.reference]}", test) for group, test in each.items()]
