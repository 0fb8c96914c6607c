"""Prediction-powered least squares: the differences between groups with a control held fixed.

The coefficients are the people's on the sample, plus λ times the model's on the rest less its own on the sample. The
label may be the outcome, as in the PPI++ paper, or say which group an item is in.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import scipy

from apps.analysis.statistics.powered import FEWEST_FOR_MODEL, SMALL_SAMPLE, Paired, added_items, critical
from apps.analysis.statistics.powered_differences import tested, together
from apps.analysis.statistics.regression import Columns, independent_columns, indicators
from apps.analysis.statistics.results import SignificanceTest, Undefined, with_holm

_METHOD = "Regression"
_ITEMS_PER_COLUMN = 20  # with fewer, residuals are noticeably smaller than the errors that they stand for


@dataclass(frozen=True)
class Controlled:
    overall: SignificanceTest  # of two groups, their difference
    each: list[SignificanceTest]  # each group after the first, less the first; empty where `overall` has a reason
    weight: float = 0.0  # λ


def label_as_outcome(data: Paired, groups: np.ndarray, control: Columns | None = None) -> Controlled:
    """Groups are numbered from 0, which is the reference. `control` needs no constant column."""
    count = int(groups.max())
    design = _design(len(data), control, indicators(groups, np.arange(1, count + 1)))

    def fit(rows: np.ndarray, values: np.ndarray, weights: np.ndarray) -> _Fit:
        rows = np.flatnonzero(rows & (weights > 0))
        return _Fit(design[rows], values[rows], weights[rows], rows, count)

    def of_model(rows: np.ndarray) -> _Fit:
        return fit(rows, data.predicted, data.predicted_weights)

    sample = data.where(data.is_sampled)
    parts = [sample.where(groups[data.is_sampled] == group) for group in range(count + 1)]
    return _beside_people(data, parts, lambda: fit(data.is_sampled, data.people, data.people_weights), of_model, None)


def label_as_regressor(groups: Sequence[Paired], control: Columns | None = None) -> Controlled:
    """Each of `groups` has the same items and numbers, and weights for being in it. The first is the reference.

    An item in dispute is a row for each group that a reader put it in, so its estimating equation is their average.
    """
    data, count = groups[0], len(groups) - 1

    def fit(rows: np.ndarray, of_group: list[np.ndarray]) -> _Fit:
        members = [np.flatnonzero(rows & (each > 0)) for each in of_group]
        if not all(map(len, members)):
            raise Undefined("A group has no sampled item.")
        items, codes = np.concatenate(members), np.repeat(np.arange(count + 1), list(map(len, members)))
        given = None if control is None else control.tocsr()[items]
        design = _design(len(items), given, indicators(codes, np.arange(1, count + 1)))
        weights = np.concatenate([each[own] for each, own in zip(of_group, members, strict=True)])
        return _Fit(design, data.people[items], weights, items, count)

    return _beside_people(
        data,
        [each.where(each.is_sampled) for each in groups],
        lambda: fit(data.is_sampled, [each.people_weights for each in groups]),
        lambda rows: fit(rows, [each.predicted_weights for each in groups]),
        float(data.people.std()),
    )


def _design(rows: int, control: Columns | None, groups: Columns) -> Columns:
    columns = [scipy.sparse.csc_array(np.ones((rows, 1))), *([] if control is None else [control]), groups]
    return scipy.sparse.hstack(columns, format="csr")


class _Fit:
    """Weighted least squares, whose last `count` columns are the tested ones. Controls that add nothing are dropped."""

    def __init__(self, design: Columns, values: np.ndarray, weights: np.ndarray, items: np.ndarray, count: int) -> None:
        self.items, self.values, self.weights, self.count = items, values, weights, count
        gram = (design.T @ design.multiply(weights[:, None])).toarray()
        self.kept = independent_columns(gram)
        if self.kept[-count:] != list(range(len(gram) - count, len(gram))):
            raise Undefined("In the sample, the two columns overlap so far that their effects cannot be told apart.")
        self.design, self.gram = design[:, self.kept], gram[np.ix_(self.kept, self.kept)]
        self.bread = np.linalg.inv(self.gram)
        # Measured from one of them, values that are all alike leave exactly nothing.
        self.coefficients = self.bread @ (self.design.T @ (weights * (values - values[0])))
        self.coefficients[0] += values[0]

    def residuals(self, coefficients: np.ndarray) -> np.ndarray:
        return self.weights * (self.values - self.design @ coefficients)

    def influence(self, units: np.ndarray) -> np.ndarray:
        """Of each unit on each tested coefficient."""
        return self.summed(units, self.residuals(self.coefficients), self.bread)

    def summed(self, units: np.ndarray, residuals: np.ndarray, bread: np.ndarray, centre: bool = False) -> np.ndarray:
        rows = (self.design @ bread[:, -self.count :]) * residuals[:, None]
        rows = rows - rows.mean(axis=0) if centre else rows
        return np.stack([np.bincount(units[self.items], each, units.max() + 1) for each in rows.T], axis=1)


def _beside_people(
    data: Paired,
    parts: list[Paired],
    of_people: Callable[[], _Fit],
    of_model: Callable[[np.ndarray], _Fit],
    spread: float | None,
) -> Controlled:
    """`parts` are the groups' sampled items. `spread` is the outcome's, and None where the label is the outcome."""
    counting = np.unique(np.concatenate([each.items[each.people_weights > 0] for each in parts]))
    clusters = None if data.clusters is None else len(np.unique(data.clusters[np.isin(data.items, counting)]))
    blank = SignificanceTest(_METHOD, len(counting), clusters)
    try:
        if min(len(np.unique(each.units[each.people_weights > 0])) for each in parts) < 2:
            raise Undefined(f"Each group needs at least two sampled {'clusters' if clusters else 'items'}.")
        people = of_people()
        if len(counting) <= len(people.kept) + 1:
            raise Undefined("There are too few sampled items for so many groups.")
        alone = _Regression(data, parts, blank, people, None, spread).result()
    except Undefined as reason:
        return Controlled(replace(blank, reason=str(reason)), [])
    both = alone
    if not data.is_sampled.all() and min(each.people_weights.sum() for each in parts) >= FEWEST_FOR_MODEL:
        # Where the model's answers make no regression, as when it never gives a label, it is of no help.
        with suppress(Undefined):
            model = of_model(data.is_sampled), of_model(~data.is_sampled)
            both = _Regression(data, parts, blank, people, model, spread).result()
    each = [replace(one, people_only=other) for one, other in zip(both.each, alone.each, strict=True)]
    return Controlled(replace(both.overall, people_only=alone.overall), each, both.weight)


class _Regression:
    def __init__(
        self,
        data: Paired,
        parts: list[Paired],
        blank: SignificanceTest,
        people: _Fit,
        model: tuple[_Fit, _Fit] | None,
        spread: float | None,
    ) -> None:
        self.data, self.parts, self.blank, self.spread = data, parts, blank, spread
        self.people, self.model, self.count = people, model, people.count
        self.items = np.arange(len(data))
        self.units = self.items if data.clusters is None else data.clusters
        # The paper's formulas are for an outcome, with the same rows on both sides and the same columns in all fits.
        self.is_papers = bool(
            spread is None
            and model
            and model[0].kept == model[1].kept == people.kept
            and np.array_equal(model[0].items, people.items)
            and np.allclose(people.weights, 1)
        )
        self.weight = self._weight()

    def result(self) -> Controlled:
        people, count, n, clusters = self.people, self.count, self.blank.n, self.blank.clusters
        values = people.coefficients[-count:]
        if self.model:
            values = values + self.weight * (self.model[1].coefficients[-count:] - self.model[0].coefficients[-count:])
        if self.data.is_rate and np.abs(values).max() > 1 + 1e-9:
            raise Undefined("A straight line does not fit: it puts the two rates more than 100 points apart.")
        sizes = np.array([each.people_weights.sum() for each in self.parts])
        is_small = sizes.min() < SMALL_SAMPLE or n < _ITEMS_PER_COLUMN * len(people.kept)
        own = self._own_covariance()
        covariance = self._papers_covariance() if self.is_papers and self.weight else own
        # As for a mean, allow for a few unseen items of the worst kind, in the reference or in the other group.
        distances = np.array([self._distance(each) for each in self.parts])
        steps = [distances[side] / sizes[side] * self._overlap(sizes) for side in (0, slice(1, None))]
        added = [
            np.vectorize(added_items)(np.diag(covariance), step, size)
            for step, size in zip(steps, (sizes[0], sizes[1:]), strict=True)
        ]
        if is_small:
            own = own * max(n / (n - len(people.kept) - (self.weight > 0)), sizes.min() / max(1, sizes.min() - 1))
        if is_small or np.any(added):
            covariance = max(covariance, own, key=np.trace)
        df = clusters - 1 if clusters else max(1.0, sizes.min() - 1) if is_small and not self.data.is_rate else math.inf
        in_reference, in_other = (np.sqrt(each) * step for each, step in zip(added, steps, strict=True))
        covariance = covariance + np.outer(in_reference, in_reference) + np.diag(in_other**2)
        if (np.diag(covariance) <= 1e-20 * float(people.values.var())).any():
            raise Undefined("The outcome does not vary within any group, so its spread cannot be estimated.")
        errors = np.sqrt(np.diag(covariance))
        reaches = (critical(df) * errors).tolist()
        each = [
            tested(self.blank, value, (reach, reach), df, is_rate=self.data.is_rate)
            for value, reach in zip(values.tolist(), reaches, strict=True)
        ]
        overall = each[0] if count == 1 else together(self.blank, values, covariance, df)
        return Controlled(overall, with_holm(each), self.weight)

    def _distance(self, part: Paired) -> float:
        """How far from its group's mean an unseen item could lie."""
        people = float(np.average(part.people, weights=part.people_weights))
        if not self.data.is_rate:
            return self.weight * float(np.mean((self.data.predicted - people) ** 2)) ** 0.5
        rectifier = people - self.weight * float(part.predicted.mean())
        return max(1 - rectifier, rectifier + self.weight)

    def _overlap(self, sizes: np.ndarray) -> np.ndarray:
        """How many times further an item moves each coefficient than it would without the control."""
        return np.sqrt(np.diag(self.people.bread)[-self.count :] / (1 / sizes[0] + 1 / sizes[1:]))

    def _weight(self) -> float:
        if not self.model:
            return 0.0
        if self.is_papers:
            gain, cost = self._papers_trade()
        else:
            people, on_sample, on_rest = (each.influence(self.items) for each in (self.people, *self.model))
            # Where the rest is small its own residuals are too, so the sample's stand in for them.
            as_rest = (on_sample**2).sum() * len(self.model[0].items) / len(self.model[1].items)
            gain, cost = (people * on_sample).sum(), (on_sample**2).sum() + max((on_rest**2).sum(), as_rest)
        return min(1.0, float(gain / cost)) if gain > 1e-9 * cost > 0 else 0.0

    def _own_covariance(self) -> np.ndarray:
        influence = self.people.influence(self.units)
        if self.model and self.weight:
            influence += self.weight * (self.model[1].influence(self.units) - self.model[0].influence(self.units))
        clusters = self.blank.clusters
        return influence.T @ influence * (clusters / (clusters - 1) if clusters else 1)

    def _papers_terms(self, weight: float) -> tuple[np.ndarray, list[tuple[_Fit, np.ndarray]]]:
        """The inverse Hessian over all items, and each fit with its residuals from the corrected coefficients."""
        assert self.model
        on_sample, on_rest = self.model
        corrected = self.people.coefficients + weight * (on_rest.coefficients - on_sample.coefficients)
        bread = np.linalg.inv((on_sample.gram + on_rest.gram) / (len(on_sample.items) + len(on_rest.items)))
        return bread, [(each, each.residuals(corrected)) for each in (self.people, on_sample, on_rest)]

    def _papers_trade(self) -> tuple[float, float]:
        """λ is their ratio, which minimises the sum of all coefficients' variances."""
        bread, terms = self._papers_terms(1.0)
        people, on_sample, on_rest = (fit.design.multiply(residuals[:, None]).tocsr() for fit, residuals in terms)
        n, rest = on_sample.shape[0], on_rest.shape[0]
        if not np.ptp(terms[1][0].values):
            return 0.0, 0.0

        def summed(one: Columns, other: Columns) -> float:
            centred = (one.T @ other).toarray() - np.outer(one.sum(axis=0), other.sum(axis=0)) / one.shape[0]
            return float(np.trace(bread @ centred @ bread))

        pooled = scipy.sparse.vstack([on_sample, on_rest])
        return summed(people, on_sample) / n, (1 + n / rest) * summed(pooled, pooled) / (n + rest - 1)

    def _papers_covariance(self) -> np.ndarray:
        bread, terms = self._papers_terms(self.weight)
        n, rest = len(terms[0][0].items), len(terms[2][0].items)
        people, on_sample, on_rest = (fit.summed(self.units, residuals, bread, centre=True) for fit, residuals in terms)
        influence = (people - self.weight * on_sample) / math.sqrt(n * (n - 1))
        influence += self.weight * on_rest / math.sqrt(rest * max(1, rest - 1))
        clusters = self.blank.clusters
        return influence.T @ influence * (clusters / (clusters - 1) if clusters else 1)
