"""An estimate in sentences, and as JSON."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from apps.analysis import provenance
from apps.analysis.corrected import NO_ANSWER
from apps.analysis.estimate.estimating import Difference, Result, Wanted
from apps.analysis.statistics.powered import Estimate
from apps.analysis.statistics.results import SignificanceTest
from apps.analysis.verdict.methods import methods_sentences
from apps.annotation.sampling.services import MOST
from apps.core.plots import Plot, Point
from apps.core.wording import counted, fixed, joined, p_value, percent, signed


@dataclass(frozen=True)
class Words:
    result: Result

    @property
    def is_rate(self) -> bool:
        return bool(self.result.spec.label)

    @property
    def title(self) -> str:
        return f"The rate of “{self.result.spec.label}”" if self.is_rate else "The mean rating"

    def number(self, value: float | None) -> str:
        return percent(value) if self.is_rate else fixed(value, 2)

    def ends(self, estimate: Estimate) -> str:
        return " to ".join(map(self.number, estimate.interval or ()))

    def figure(self, estimate: Estimate) -> str:
        return estimate.reason or f"{self.number(estimate.value)} ({self.ends(estimate)})"

    def width(self, width: float) -> str:
        if not self.is_rate:
            return f"{width:.3g}"
        return f"{100 * width:.3g} {'point' if width == 0.01 else 'points'}"

    def gap(self, test: SignificanceTest | None) -> str:
        if not test or test.difference is None:
            return test.reason if test else ""
        scale, digits, unit = (100, 1, " points") if self.is_rate else (1, 2, "")
        value, low, high = (signed(scale * each, digits) for each in (test.difference, *(test.interval or ())))
        return f"{value}{unit} ({low} to {high})"

    @property
    def _items(self) -> str:
        result = self.result
        items = f"the {counted(len(result.evidence), 'item')}"
        if result.project.question.when:
            return f"those of {items} that the question applies to"
        return f"those of {items} that can be given an answer" if result.evidence.sample.unusable else items

    @property
    def sentence(self) -> str:
        result = self.result
        value, ends = self.number(result.overall.value), self.ends(result.overall)
        if result.evidence.sample.is_whole:
            given = f"“{result.spec.label}” to {value}" if self.is_rate else f"a mean rating of {value}"
            where = f"{'of' if self.is_rate else 'to'} {self._items}"
            return f"People gave {given} {where}. For more items like them, the 95% interval is {ends}."
        if self.is_rate:
            return f"People would give “{result.spec.label}” to about {value} of {self._items} (95% interval {ends})."
        return f"People would give {self._items} a mean rating of about {value} (95% interval {ends})."

    @property
    def comparison(self) -> str:
        """With the people's figure alone."""
        result = self.result
        if not (tagger := result.corrected_tagger):
            return f"This is the people’s figure alone. {result.evidence.why_people_only}"
        alone = f"The sample alone gives {self.figure(result.people_only)}."
        own, theirs = width_of(result.overall), width_of(result.people_only)
        if not theirs or (saved := 1 - own / theirs) < 0.005:
            return f"{alone} {tagger.name} makes the interval no narrower."
        return f"{alone} With {tagger.name}’s answers, corrected by the sample, the interval is {saved:.0%} narrower."

    @property
    def rests_on(self) -> list[str]:
        return [each for each in self._rests_on() if each]

    def _rests_on(self) -> Iterator[str]:
        result = self.result
        evidence, overall = result.evidence, result.overall
        yield evidence.sample.how
        for where, counts in (("the sample", evidence.sample.left_out), ("everything", evidence.left_out)):
            if counts:
                listed = joined(f"{counted(count, 'item')} {why}" for why, count in counts.items())
                yield f"Left out of {where}: {listed}."
        if evidence.sample.left_out or evidence.left_out:
            yield f"That leaves people’s labels on {counted(overall.n, 'item')}."
        if tagger := result.corrected_tagger:
            yield f"{tagger.name} has the weight λ = {overall.weight:.2f}, of at most 1. {evidence.how}"
            if lacking := int((evidence.predicted == NO_ANSWER).sum()):
                yield (
                    f"It gave no usable answer on {counted(lacking, 'item')}. People’s labels on them count, and the "
                    "correction rests on the others."
                )
        if overall.clusters:
            yield f"Intervals allow for clustering by “{result.spec.cluster}”, with {overall.clusters:,} in the sample."
        if overall.is_widened:
            yield (
                "The interval is wider than the normal approximation’s, which is too narrow where a sample is small "
                "or has few items with the label, without it, or on which the tagger errs."
            )

    def wanted(self, wanted: Wanted) -> str:
        needed, width = wanted.needed, self.width(wanted.width)
        if needed.with_model == 0:
            return f"The interval is already no wider than {width}."
        if needed.with_model is None:
            return f"The interval would stay wider than {width} even if people labelled every item."
        said = f"An interval {width} wide takes about {counted(needed.with_model, 'more label')} from people"
        if self.result.corrected_tagger and needed.without != needed.with_model:
            said += f", against {needed.without:,} with no tagger" if needed.without else ""
        too_many = f" A sample has at most {MOST:,} items." if (wanted.sample_size or 0) > MOST else ""
        return f"{said}.{too_many}"

    def difference(self, difference: Difference) -> dict[str, str]:
        test = difference.test
        p = test.p if test.adjusted_p is None else test.adjusted_p
        return {
            "compared": f"{difference.group} minus {difference.reference}",
            "corrected": self.gap(test),
            "people_only": self.gap(test.people_only),
            "p": "" if p is None else p_value(p),
        }

    @property
    def differences(self) -> list[dict[str, str]]:
        return [self.difference(each) for each in self.result.differences]

    @property
    def group_notes(self) -> list[str]:
        holm = "The p-values have Holm’s correction for several tests. The intervals have none."
        return self.result.notes + [holm] * (len(self.result.differences) > 1)

    @property
    def plot(self) -> Plot:
        result = self.result
        corrected = [_point("Corrected", result.overall)] if result.corrected_tagger else []
        points = [*corrected, replace(_point("People only", result.people_only), hue=1)]
        return Plot(self.title, points, self._measure, "Figure", is_share=self.is_rate)

    @property
    def group_plot(self) -> Plot:
        result, points = self.result, []
        for group in result.groups:
            alone = group.estimate.people_only if result.corrected_tagger else None
            points.append(
                replace(_point(group.name, group.estimate), beside=_point(group.name, alone) if alone else None)
            )
        legend = ("Corrected", "People only") if result.corrected_tagger else None
        return Plot(f"{self.title} by {result.spec.by}", points, self._measure, is_share=self.is_rate, legend=legend)

    @property
    def _measure(self) -> str:
        return "Rate" if self.is_rate else "Mean"

    @property
    def methods(self) -> str:
        return " ".join(filter(None, self._methods()))

    def _methods(self) -> Iterator[str]:
        result = self.result
        project, tagger = result.project, result.corrected_tagger
        what = f"the rate of “{result.spec.label}”" if self.is_rate else "the mean rating"
        what += f" for the question “{project.question.key}”" if project.has_several_questions else ""
        if tagger:
            yield (
                f"We estimated {what} among {self._items} by prediction-powered inference (PPI++; Angelopoulos, Duchi "
                "and Zrnic 2023), which corrects a model’s answers by people’s labels on a random sample."
            )
            yield provenance.describe(tagger)
            yield methods_sentences(tagger, result.spec.epsilon) or (
                "The alternative annotator test could not yet judge it. The correction does not depend on that test."
            )
        else:
            yield f"We estimated {what} among {self._items} from people’s labels alone."
        yield from self.rests_on
        alone = f"; the sample alone gives {self.figure(result.people_only)}" if tagger else ""
        yield f"The estimate is {self.number(result.overall.value)} (95% interval {self.ends(result.overall)}){alone}."
        if result.groups:
            own = ", each with its own λ" if tagger else ""
            yield f"The groups of “{result.spec.by}” were estimated separately{own}."
            yield from self.group_notes


def _point(name: str, estimate: Estimate) -> Point:
    return Point(name, estimate.n, estimate.value, estimate.interval, estimate.reason)


def width_of(estimate: Estimate) -> float:
    low, high = estimate.interval or (0.0, 0.0)
    return high - low


def as_json(result: Result) -> dict[str, Any]:
    spec, evidence, words = result.spec, result.evidence, Words(result)
    figures = _figures(result.overall) | {
        "items": len(evidence),
        "clusters": result.overall.clusters,
        "question": result.project.question.key,
        "label": spec.label or None,
        "tagger": spec.tagger and spec.tagger.name,
        "why_people_only": evidence.why_people_only or None,
        "left_out": dict(evidence.sample.left_out + evidence.left_out),
        "methods": words.methods,
    }
    if spec.by:
        figures["groups"] = [{"group": g.name, "items": g.items, **_figures(g.estimate)} for g in result.groups]
        figures["differences"] = [
            {"group": each.group, "minus": each.reference, **_test(each.test), "holm": each.test.adjusted_p}
            | {"people_only": _test(each.test.people_only or each.test)}
            for each in result.differences
        ]
        figures["notes"] = result.notes
    if spec.width:
        wanted = result.wanted(spec.width)
        figures["wanted"] = {
            "width": wanted.width,
            "more_labels": wanted.needed.with_model,
            "more_labels_people_only": wanted.needed.without,
            "sample_size": wanted.sample_size,
        }
    return figures


def _figures(estimate: Estimate) -> dict[str, Any]:
    people_only = _interval(estimate.people_only or estimate)
    return _interval(estimate) | {"people_only": people_only, "n": estimate.n, "lambda": estimate.weight}


def _interval(estimate: Estimate) -> dict[str, Any]:
    why = {"reason": estimate.reason} if estimate.reason else {}
    return {"value": estimate.value, "ci": estimate.interval and list(estimate.interval), **why}


def _test(test: SignificanceTest) -> dict[str, Any]:
    return {"value": test.difference, "ci": test.interval and list(test.interval), "p": test.p}
