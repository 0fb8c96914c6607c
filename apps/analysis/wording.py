"""An analysis in plain words. They speak of what goes together, never of causes, and never of "no difference"."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from apps.agreement.by_trait import POOLING
from apps.analysis.queries import FINAL, INDEPENDENT
from apps.analysis.sample import Sample
from apps.analysis.spec import Analysis, AnalysisSpec, Origin
from apps.analysis.statistics.results import GroupMean, SignificanceTest
from apps.core.wording import counted, joined, p_value
from apps.gazetteer.queries import has_gazetteer
from apps.projects.models import Project

FEW_CLUSTERS, FEW_OUTCOMES = 30, 5
NO_CAUSES = "This shows what goes together in these items, not what causes what."
_ORIGINS: dict[str, str] = {
    INDEPENDENT: "prediction{s} of {tagger}, made without learning from the final",
    Origin.OUT_OF_FOLD: "out-of-fold prediction{s} of {tagger}",
    Origin.EARLIER: "prediction{s} of {tagger}, which had not seen the final",
    Origin.IMPORTED: "imported prediction{s} of {tagger}",
    FINAL: "final{s}",
}


def number(value: float, sign: str = "") -> str:
    digits = ",.0f" if 1000 <= abs(value) < 1e15 else "#.3g" if value else ".0f"
    return format(value, sign + digits).removesuffix(".").replace("-", "−")


def _points(share: float, sign: str = "") -> str:
    """A rare label's rate must not read as 0.0."""
    digits = 3 if 1e-9 < abs(share) < 0.001 else 1
    return f"{share * 100:{sign}z.{digits}f}".replace("-", "−")


def listed(names: Sequence[str]) -> str:
    return joined(f"“{name}”" for name in names)


def _p(test: SignificanceTest) -> str:
    text = p_value(test.p or 0)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


@dataclass(frozen=True)
class Phrases:
    spec: AnalysisSpec
    is_rating: bool = False  # it compares the answers themselves, as numbers

    @property
    def is_rate(self) -> bool:
        return self.spec.analysis != Analysis.NUMBER and not self.is_rating

    @property
    def measure(self) -> str:
        label = self.spec.label
        if self.is_rating:
            return "mean rating"
        if self.spec.analysis == Analysis.ERRORS:
            return f"error rate on “{label}”" if label else "error rate"
        return f"rate of “{label}”" if self.is_rate else f"mean of “{self.spec.column}”"

    @property
    def by(self) -> str:
        if self.spec.is_by_trait:
            return f"the raters’ {self.spec.column}"
        return self.spec.column if self.is_rate else "label"

    def value(self, value: float) -> str:
        return f"{_points(value)}%" if self.is_rate else number(value)

    def difference(self, value: float) -> str:
        return _points(value, "+") if self.is_rate else number(value, "+")

    def _gap(self, test: SignificanceTest, pair: str) -> str:
        low, high = map(self.difference, test.interval or (0, 0))
        unit = " percentage points" if self.is_rate else ""
        return f"({pair}) is {self.difference(test.difference or 0)}{unit} (95% interval {low} to {high})"

    def means(self, means: Sequence[tuple[str, GroupMean]]) -> str:
        known = sorted(((mean.value, name, mean.n) for name, mean in means if mean.value is not None), reverse=True)
        unit = "reading" if self.spec.is_by_trait else "sampled item" if self.spec.uses_predictions else "item"
        listing = [f"{self.value(value)} for “{name}” ({counted(n, unit)})" for value, name, n in known]
        if not listing:
            return "No group has an estimate."
        if len(listing) > 2:
            return f"The {self.measure} runs from {listing[-1]} to {listing[0]}."
        return f"The {self.measure} is {joined(listing)}."

    def verdict(self, test: SignificanceTest, pair: str) -> str:
        if test.p is None:
            return f"The groups cannot be tested. {test.reason}"
        if test.difference is None:
            if test.is_clear:
                return f"The groups differ by more than chance would readily explain ({_p(test)})."
            return f"Chance could explain differences of this size ({_p(test)}), which does not show there are none."
        gap = f"The difference {self._gap(test, pair)}"
        low, high = test.interval or (0, 0)
        if test.is_clear == (low <= 0 <= high):
            return f"{gap}. The interval and the test ({_p(test)}) disagree on chance, so treat this as unsettled."
        if test.is_clear:
            return f"{gap}, more than chance would readily explain ({_p(test)})."
        return f"{gap}. Chance could explain that ({_p(test)}), but any difference in the interval remains possible."

    def people_only(self, test: SignificanceTest) -> str:
        if test.p is None or not (alone := test.people_only) or alone.difference is None or not alone.interval:
            return ""
        low, high = map(self.difference, alone.interval)
        return f"People’s labels alone give {self.difference(alone.difference)} ({low} to {high})."

    def contrasts(self, tests: Sequence[tuple[str, SignificanceTest]]) -> str:
        """Of each group with the largest."""
        if len(tests) == 1:
            return self.verdict(tests[0][1], tests[0][0])
        if all(test.p is None for _, test in tests):
            return "The groups cannot be tested."
        if clear := [name for name, test in tests if test.is_clear]:
            return f"After Holm’s correction, a difference is clear for {listed(clear)}."
        return "Chance could explain each difference from the largest group, which does not show there are none."

    def disagreement(self, main: SignificanceTest, checks: Sequence[SignificanceTest]) -> str:
        return " ".join(
            f"{'The p' + check.method[1:] if check.method.startswith('Perm') else check.method} disagrees "
            f"({_p(check)}), so treat this as unsettled."
            for check in checks
            if main.p is not None and check.p is not None and check.is_clear != main.is_clear
        )

    def controlled(self, test: SignificanceTest, pair: str) -> str:
        if test.p is None:
            return f"“{self.spec.control}” cannot be held fixed. {test.reason}"
        verdict = self.verdict(test, pair)
        return f"With “{self.spec.control}” held fixed, {verdict[0].lower()}{verdict[1:]}"

    def split(self, within: Sequence[tuple[str, SignificanceTest]], interaction: SignificanceTest, values: int) -> str:
        covered = f" This covers the {len(within)} largest of its {values:,} values." if len(within) < values else ""
        return self._split(within, interaction) + covered

    def _split(self, within: Sequence[tuple[str, SignificanceTest]], interaction: SignificanceTest) -> str:
        clear, control = [name for name, test in within if test.is_clear], self.spec.control
        tested = sum(test.p is not None for _, test in within)
        if not tested:
            return f"Within no value of “{control}” can the groups be tested."
        first = f"Within no single value of “{control}” is a difference clear."
        if clear:
            first = f"A difference is clear within {listed(clear)}{' only' if len(clear) < tested else ''}."
        if interaction.p is None:
            return f"{first} Whether its size varies with “{control}” cannot be tested."
        if interaction.is_clear:
            return f"{first} Its size appears to vary with “{control}” ({_p(interaction)})."
        return f"{first} The items do not show that its size varies with “{control}” ({_p(interaction)})."


def rests_on(sample: Sample, spec: AnalysisSpec) -> str:
    sources = [
        f"{count:,} {_ORIGINS[origin].format(s='s' * (count != 1), tagger=tagger)}"
        for (origin, tagger), count in sample.sources.most_common()
    ]
    clusters = sample.data.cluster_count
    within = f" in {counted(clusters, 'cluster')} of “{spec.cluster}”" if clusters else ""
    return f"{counted(len(sample.data), 'item')}{within}: {'; '.join(sources)}."


def left_out(reasons: Counter[str], unit: str = "item") -> list[str]:
    return [f"{counted(count, unit)} {reason}" for reason, count in reasons.most_common()]


def on_clusters(count: int | None) -> list[str]:
    if count is None:
        return ["Every item counts as independent. If many share a person or an author, choose a cluster column."]
    few = f"With fewer than {FEW_CLUSTERS} clusters, intervals tend to be too narrow and p-values too small."
    return [few] if count < FEW_CLUSTERS else []


def cautions_on_traits(fewest_raters: int) -> list[str]:
    few = f"A group has fewer than {FEW_CLUSTERS} raters, so its interval and its test are rough."
    return [
        POOLING,
        *([few] if fewest_raters < FEW_CLUSTERS else []),
        "Groups that were given different items may differ for that reason alone.",
        "This shows what goes together among these raters, not what causes what.",
    ]


def cautions(project: Project, spec: AnalysisSpec, sample: Sample) -> list[str]:
    data, notes = sample.data, list(sample.notes)
    origins = {origin for origin, _ in sample.sources}
    if len({tagger for _, tagger in sample.sources if tagger}) > 1:
        notes.append("The predictions come from more than one tagger, and the result is about their mixture.")
    if Origin.IMPORTED in origins:
        notes.append("Imported predictions are taken on trust: their tagger must not have learned from these finals.")
    if origins & {Origin.EARLIER, Origin.IMPORTED, INDEPENDENT}:
        notes.append("Where annotators saw the prediction as a pre-label, the final leans its way and hides errors.")
    if Origin.EARLIER in origins and has_gazetteer(project):
        notes.append("Gazetteer entries made from these finals may have corrected some predictions since.")
    if not spec.random_share and project.has_served_uncertain:
        notes.append("Uncertain items were served first, so the finals are no fair sample. Limit to the random share.")
    notes += on_clusters(data.cluster_count)
    groups = [data.of(group).values for group in data.present]
    if data.is_rate and any(min(each.sum(), len(each) - each.sum()) < FEW_OUTCOMES for each in groups):
        notes.append(
            f"A group has fewer than {FEW_OUTCOMES} items with one of the outcomes, so the t or F-test is rough."
        )
    return [*notes, NO_CAUSES]
