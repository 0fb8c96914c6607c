"""A label by group or a number by label, from a tagger's predictions corrected by the people's random sample."""

from dataclasses import replace

import numpy as np
from django.utils.text import capfirst

from apps.analysis import wording
from apps.analysis.columns import MOST_GROUPS, Grouping
from apps.analysis.corrected import NO_ANSWER, Evidence, gather, shown_source
from apps.analysis.sample import Layout, label_groups, largest_strata, lay_out, why_no_control
from apps.analysis.sections import Report, Section, plot_of
from apps.analysis.spec import AnalysisSpec
from apps.analysis.statistics.powered import Estimate, mean
from apps.analysis.statistics.powered_differences import any_difference, difference, interaction
from apps.analysis.statistics.powered_regression import label_as_outcome, label_as_regressor
from apps.analysis.statistics.regression import indicators, linear_term
from apps.analysis.statistics.results import GroupMean, SignificanceTest, with_holm
from apps.analysis.wording import Phrases
from apps.core.wording import counted
from apps.projects.models import Project
from apps.questions.models import Question
from apps.taggers import sources

Tests = list[tuple[str, SignificanceTest]]


def analyse_corrected(project: Project, spec: AnalysisSpec) -> Report:
    question, words = project.question, Phrases(spec)
    source = sources.find(question, spec.tagger) if spec.tagger else shown_source(question)
    evidence = gather(project, source, columns=spec.columns, assume_random=spec.assume_random)
    if evidence.obstacle:
        return Report(words, [], evidence.obstacle, missing_sample=evidence.sample)
    layout = lay_out(spec, evidence.cells, evidence.left_out.copy())
    groups = _Groups(question, words, evidence, layout)
    left_out = [*wording.left_out(+layout.left_out), *wording.left_out(evidence.sample.left_out, "sampled item")]
    if layout.obstacle or not evidence.is_sampled[layout.kept].any():
        return Report(words, left_out, layout.obstacle or "No sampled item has all that this analysis needs.")
    comparison = _Comparison(groups, words, is_corrected=not evidence.why_people_only)
    sections = [comparison.overall()]
    if layout.control:
        sections += [comparison.controlled(layout), comparison.split(layout.control)]
    cautions = _cautions(evidence, layout, comparison.estimates)
    rests_on = _rests_on(evidence, layout, spec)
    return Report(words, left_out, "", rests_on, sections, cautions, why_people_only=evidence.why_people_only)


class _Groups:
    """A column's groups are known for every item. A label's are known only as far as people and the tagger say."""

    def __init__(self, question: Question, words: Phrases, evidence: Evidence, layout: Layout) -> None:
        self.codes, self.names = layout.groups, layout.names
        if layout.numbers is None:
            self.parts = [evidence.rate(words.spec.label).where(layout.kept).within(layout.clusters)]
            return
        tests = label_groups(question, words.spec.label)
        read = np.bincount(evidence.reading_answers, evidence.reading_shares, len(evidence.answers))
        sizes = {name: read @ [*map(belongs, evidence.answers)] for name, belongs in tests.items()}
        largest = sorted(sizes, key=lambda name: -sizes[name])[:MOST_GROUPS]
        self.names = [name for name in tests if name in largest]
        if len(tests) > MOST_GROUPS:
            layout.notes.append(f"Of {len(tests):,} labels, these are the {MOST_GROUPS} commonest in the sample.")
        numbers = np.zeros(len(evidence))
        numbers[layout.kept] = layout.numbers
        self.parts = [
            evidence.number(numbers, tests[name]).where(layout.kept).within(layout.clusters) for name in self.names
        ]

    @property
    def is_rate(self) -> bool:
        return self.parts[0].is_rate

    def estimates(self, inside: np.ndarray | None = None) -> list[Estimate]:
        if not self.is_rate:
            return [mean(each if inside is None else each.where(inside)) for each in self.parts]
        data, codes = self.parts[0], self.codes
        if inside is not None:
            data, codes = data.where(inside), codes[inside]
        return [mean(data.where(codes == group)) for group in range(len(self.names))]

    def regression(self, order: list[int], layout: Layout, control: Grouping) -> list[SignificanceTest]:
        """The test of all the groups in `order`, and then that of each against the first."""
        inside = np.isin(self.codes, order) if self.is_rate else np.ones(len(control.codes), bool)
        numbers = layout.control_numbers
        term = indicators(control.codes[inside])[:, 1:] if numbers is None else linear_term(numbers[inside])
        if self.is_rate:
            places = np.zeros(len(self.names), int)
            places[order] = np.arange(len(order))
            found = label_as_outcome(self.parts[0].where(inside), places[self.codes[inside]], term)
        else:
            found = label_as_regressor([self.parts[group] for group in order], term)
        return [found.overall, *found.each]


class _Comparison:
    def __init__(self, groups: _Groups, words: Phrases, *, is_corrected: bool) -> None:
        self.groups, self.names, self.words, self.is_corrected = groups, groups.names, words, is_corrected
        self.estimates = groups.estimates()
        self.title = f"{capfirst(words.measure)} by {words.by}"
        known = self._known(self.estimates) or [0]
        # As with finals: the largest of three or more, and of two the first for a rate and the last for a number.
        sizes = np.bincount(groups.codes) if groups.is_rate else np.array([each.n for each in self.estimates])
        largest = max(known, key=sizes.__getitem__)
        self.reference = largest if len(known) > 2 else known[0 if groups.is_rate else -1]

    def overall(self) -> Section:
        means = list(zip(self.names, map(self._mean, self.estimates), strict=True))
        (compared, main), order = self._test(self.estimates), self._order(self.estimates)
        tests = [(compared, main)]
        if len(order) > 2:
            tests += self._against_first(order, with_holm([self._pair(self.estimates, order[0], n) for n in order[1:]]))
        sentences = [self.words.means(means), self.words.verdict(main, compared), self.words.people_only(main)]
        if main.p is not None and (lacking := [name for name, each in means if each.value is None]):
            sentences.append(f"Left out of the tests, with no estimate: {wording.listed(lacking)}.")
        plot = plot_of(self.title, self.words.by, means, list(range(len(means))), self.words)
        return Section(self.title, " ".join(filter(None, sentences)), tests, means, plot)

    def controlled(self, layout: Layout) -> Section:
        assert layout.control
        (compared, main), order = self._test(self.estimates), self._order(self.estimates)
        each: list[SignificanceTest] = []
        if reason := why_no_control(layout.control.codes):
            main = self._shown(SignificanceTest("Regression", main.n, main.clusters, reason))
        elif len(order) > 1:
            main, *each = self.groups.regression(order, layout, layout.control)
            main = self._shown(main)
        tests = [(compared, main), *(self._against_first(order, each) if len(each) > 1 else [])]
        sentence = f"{self.words.controlled(main, compared)} {self.words.people_only(main)}".strip()
        return Section(f"With {self.words.spec.control} as a control", sentence, tests)

    def split(self, control: Grouping) -> Section:
        strata, count = largest_strata(control, len(self.names))
        within = {stratum: self.groups.estimates(control.codes == stratum) for stratum in strata}
        cells = {(stratum, group): each for stratum in strata for group, each in enumerate(within[stratum])}
        means = [(f"{control.names[s]}, {self.names[group]}", self._mean(each)) for (s, group), each in cells.items()]
        compared, tests = zip(*map(self._test, within.values()), strict=True)
        named = list(zip((control.names[stratum] for stratum in strata), with_holm(tests), strict=True))
        varying, column = self._shown(interaction(cells)), self.words.spec.control
        rows = [(f"{name}: {pair}", test) for pair, (name, test) in zip(compared, named, strict=True)]
        title = f"{self.title} and {column}"
        plot = plot_of(title, f"{column}, {self.words.by}", means, [group for _, group in cells], self.words)
        sentence = self.words.split(named, varying, count)
        return Section(title, sentence, [*rows, (f"{self.words.by} × {column}", varying)], means, plot)

    @staticmethod
    def _known(estimates: list[Estimate]) -> list[int]:
        return [group for group, each in enumerate(estimates) if each.value is not None]

    def _order(self, estimates: list[Estimate]) -> list[int]:
        """The groups that have an estimate, the reference first."""
        return sorted(self._known(estimates), key=lambda group: group != self.reference)

    def _test(self, estimates: list[Estimate]) -> tuple[str, SignificanceTest]:
        order = self._order(estimates)
        if len(order) == 2:
            return self._against_first(order, [self._pair(estimates, *order)])[0]
        return f"all {len(order)} groups" if len(order) > 2 else "the groups", self._shown(any_difference(estimates))

    def _pair(self, estimates: list[Estimate], reference: int, group: int) -> SignificanceTest:
        return difference(estimates[group], estimates[reference], is_rate=self.groups.is_rate)

    def _against_first(self, order: list[int], tests: list[SignificanceTest]) -> Tests:
        names = [f"{self.names[group]} minus {self.names[order[0]]}" for group in order[1:]]
        return list(zip(names, map(self._shown, tests), strict=True))

    def _shown(self, test: SignificanceTest) -> SignificanceTest:
        kinds = ["PPI++"] * self.is_corrected + ["cluster-robust"] * bool(test.clusters)
        method = f"{test.method} ({', '.join(kinds)})" if kinds else test.method
        return replace(test, method=method, people_only=test.people_only if self.is_corrected else None)

    def _mean(self, estimate: Estimate) -> GroupMean:
        alone = self._mean(estimate.people_only) if self.is_corrected and estimate.people_only else None
        return GroupMean(estimate.n, estimate.clusters, estimate.value, estimate.interval, estimate.reason, alone)


def _sampled_clusters(evidence: Evidence, layout: Layout) -> int | None:
    return None if layout.clusters is None else len(np.unique(layout.clusters[evidence.is_sampled[layout.kept]]))


def _rests_on(evidence: Evidence, layout: Layout, spec: AnalysisSpec) -> str:
    sampled, clusters = int(evidence.is_sampled[layout.kept].sum()), _sampled_clusters(evidence, layout)
    within = f" in {counted(clusters, 'cluster')} of “{spec.cluster}”" if clusters else ""
    basis = f"People’s labels on {counted(sampled, 'sampled item')}{within}"
    if evidence.why_people_only or not evidence.source:
        return f"{basis}, and no predictions. {evidence.sample.how}"
    return (
        f"{basis}, and the predictions of “{evidence.source.name}” on these and "
        f"{counted(int(layout.kept.sum()) - sampled, 'other')}. {evidence.how} The sample measures the "
        f"tagger’s errors, and the figures are corrected for them (PPI++). {evidence.sample.how}"
    )


def _cautions(evidence: Evidence, layout: Layout, estimates: list[Estimate]) -> list[str]:
    notes = list(layout.notes)
    if not evidence.why_people_only:
        notes.append("The figures estimate what people would say of every item. Each n counts sampled items.")
        if lacking := int((evidence.predicted[layout.kept] == NO_ANSWER).sum()):
            notes.append(
                f"The tagger gave no answer that counts on {counted(lacking, 'item')}. People’s labels on them "
                "count, and the correction rests on the others."
            )
        if not any(each.weight for each in estimates):
            notes.append(
                "The sample does not show that this tagger is of help, so each group’s figure is the people’s alone."
            )
    if any(each.is_widened for each in estimates):
        notes.append(
            "A group’s sample is small, or holds few items of one kind or few of the tagger’s errors. Its interval is "
            "widened to allow for what the sample may have missed."
        )
    return [*notes, *wording.on_clusters(_sampled_clusters(evidence, layout)), wording.NO_CAUSES]
