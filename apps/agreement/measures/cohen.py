"""Cohen's kappa for each pair of annotators, plain and weighted, and its mean over the pairs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple

import numpy as np

from .bootstrap import Draws, batches, bounds, ratio, resample
from .grouped_sum import GroupedSum
from .pair_list import PairBlock, PairList
from .patterns import Patterns, ReadingPatterns
from .ragged import ranges

WEIGHTED = ("kappa_linear", "kappa_quadratic")

PAIR_NEVER_VARIES = (
    "These two gave one and the same answer on every item they share, so their agreement cannot be told from chance."
)
NO_PAIR_VARIES = (
    "Each pair of annotators gave one and the same answer on every item they share, "
    "so their agreement cannot be told from chance."
)


class Uses(NamedTuple):
    """How often one side of the comparisons uses each category. A cell is `partner * categories + category`."""

    column: np.ndarray  # of the weights: the entry's pattern or item
    cell: np.ndarray
    times: np.ndarray

    def by_cell(self, cells: np.ndarray, columns: int) -> GroupedSum:
        """Sums the uses in each of the sorted `cells`."""
        at = np.searchsorted(cells, self.cell)
        kept = np.append(cells, -1)[at] == self.cell
        return GroupedSum(self.column[kept], at[kept], amounts=self.times[kept], shape=(columns, len(cells)))


@dataclass(frozen=True)
class _Comparisons:
    """One annotator's readings, each compared with those of their partners: the later annotators in its pattern."""

    first: int
    partners: np.ndarray
    patterns: np.ndarray
    # One entry per comparison. `partner` and `pattern` index the two arrays above.
    partner: np.ndarray
    pattern: np.ndarray
    own_answer: np.ndarray
    their_answer: np.ndarray

    def sums(self, weights: np.ndarray, amounts: np.ndarray | None = None) -> np.ndarray:
        """Per row of weights and partner."""
        shape = (len(self.patterns), len(self.partners))
        return GroupedSum(self.pattern, self.partner, amounts=amounts, shape=shape).sums(weights)

    def uses(self, category: np.ndarray) -> list[Uses]:
        """Of both sides, given each answer's category."""
        offset, once = self.partner * len(category), np.ones(len(self.partner))
        return [Uses(self.pattern, offset + category[each], once) for each in (self.own_answer, self.their_answer)]


def cohen_kappa(
    readings: ReadingPatterns, seed: int = 0, positions: np.ndarray | None = None
) -> tuple[dict[str, Draws], PairList]:
    """The mean over the pairs, weighted by shared items, and the pairs. `positions` adds the weighted kappas."""
    patterns = readings.patterns
    weights = resample(patterns.counts, work=int((patterns.sizes * (patterns.sizes - 1)).sum()) // 2, seed=seed)
    by_pattern = np.ascontiguousarray(weights.T)
    names = ["cohen_kappa", *(() if positions is None else WEIGHTED)]
    sums, counted = np.zeros((2, len(names), len(weights)))
    contributes = np.zeros((len(names), len(patterns.counts)), dtype=bool)
    blocks = []
    # One annotator at a time, because all pairs of readings together can outnumber the readings hundreds of times.
    for comparisons in by_annotator(patterns, len(readings.answers)):
        drawn = by_pattern[comparisons.patterns].T.astype(float)
        shared = comparisons.sums(drawn)
        agreed = comparisons.sums(drawn, comparisons.own_answer == comparisons.their_answer)
        sides = comparisons.uses(np.arange(len(readings.answers)))
        chance = chance_agreement(sides, drawn, len(readings.answers), len(comparisons.partners))
        # Multiplied through by shared², every term is a whole number and an undefined kappa is an exact zero.
        kappas = [ratio(agreed * shared - chance, shared**2 - chance)]
        if positions is not None:
            kappas += _weighted(comparisons, drawn, shared, positions)
        for at, kappa in enumerate(kappas):
            defined = ~np.isnan(kappa)
            weight = shared * defined
            # An undefined kappa has no weight, and fmax is the quickest way to any finite number in its place.
            sums[at] += np.einsum("ij,ij->i", np.fmax(kappa, -1e30), weight)
            counted[at] += weight.sum(axis=1)
            contributes[at, comparisons.patterns[comparisons.pattern[defined[0, comparisons.partner]]]] = True
        who = np.array([np.full(len(comparisons.partners), comparisons.first), comparisons.partners, shared[0]])
        blocks.append(PairBlock(who, np.array([bounds(ratio(agreed, shared)), bounds(kappas[0])])))

    reasons = {"observed": "These two share no item.", "cohen_kappa": PAIR_NEVER_VARIES}
    pairs = PairList(readings.annotators, reasons, blocks)
    means = {
        name: Draws(
            _centred(figures) if pairs.is_sparse else figures,
            int(patterns.counts[used].sum()) or patterns.items,
            NO_PAIR_VARIES,
        )
        for name, figures, used in zip(names, ratio(sums, counted), contributes, strict=True)
    }
    return means, pairs


def _centred(figures: np.ndarray) -> np.ndarray:
    """The resamples, moved so that their median is the value, and spread as widely as they lay around the value.

    A resample leaves each pair fewer distinct items, which lowers its kappa. Over many small pairs that adds up, and
    nearly every resample would fall below the value. Moved alone, they would make too narrow an interval.
    """
    value, drawn = figures[0], figures[1:]
    if np.isnan(value) or np.isnan(drawn).all():
        return figures
    middle, spread = np.nanmedian(drawn), np.nanstd(drawn)
    stretch = np.hypot(spread, value - middle) / spread if spread > 1e-9 else 1
    return np.append(value, np.clip(value + (drawn - middle) * stretch, min(value, -1), 1))


def by_annotator(patterns: Patterns, answers: int) -> Iterator[_Comparisons]:
    annotator, answer = np.divmod(patterns.codes, answers)
    # A pattern is sorted by annotator, so an entry's partners are the entries from it to the pattern's end.
    following = patterns.sizes.cumsum()[patterns.pattern] - np.arange(len(annotator)) - 1
    leading = np.flatnonzero(following)
    leading = leading[np.argsort(annotator[leading], kind="stable")]
    for own in np.split(leading, np.flatnonzero(np.diff(annotator[leading])) + 1):
        pattern, theirs = ranges(own + 1, following[own])
        partners, partner = np.unique(annotator[theirs], return_inverse=True)
        first = int(annotator[own[0]])
        yield _Comparisons(
            first, partners, patterns.pattern[own], partner, pattern, answer[own][pattern], answer[theirs]
        )


def chance_agreement(sides: Sequence[Uses], weights: np.ndarray, categories: int, partners: int) -> np.ndarray:
    """Per row of weights and partner: Σ own uses * their uses, over the categories."""
    # Only categories that both of a pair used add to chance, which keeps this sparse when there are many.
    cells = np.intersect1d(sides[0].cell, sides[1].cell)
    own, theirs = (side.by_cell(cells, weights.shape[1]) for side in sides)
    by_partner = GroupedSum(np.arange(len(cells)), cells // categories, shape=(len(cells), partners))
    blocks = (weights[rows] for rows in batches(len(weights), len(cells)))
    return np.concatenate([by_partner.sums(own.sums(block) * theirs.sums(block)) for block in blocks])


def _weighted(
    comparisons: _Comparisons, weights: np.ndarray, shared: np.ndarray, positions: np.ndarray
) -> list[np.ndarray]:
    """Linear and quadratic: one minus the distance on the items over the distance between any two of their answers."""
    points, rank = np.unique(positions, return_inverse=True)
    apart = np.abs(positions[comparisons.own_answer] - positions[comparisons.their_answer])
    sides = comparisons.uses(rank)
    cells = np.union1d(*(side.cell for side in sides))
    partner, point = cells // len(rank), points[cells % len(rank)]
    own_uses, their_uses = (side.by_cell(cells, weights.shape[1]) for side in sides)
    sizes = np.bincount(partner)
    # The pairs that used the most points of the scale come first, so those with a point still to go are a slice.
    order = np.argsort(-sizes, kind="stable")
    starts, sizes = (sizes.cumsum() - sizes)[order], sizes[order]

    # Walking up the points that a pair used, sum the distance from each answer to the other person's lower ones.
    # No term is negative, so nothing cancels, and a pair that never varies gets an exact zero.
    linear, quadratic = np.zeros((2, len(sizes), len(weights)))
    for rows in batches(len(weights), len(cells)):
        for uses, others in permutations([side.sums(weights[rows]).T for side in (own_uses, their_uses)]):
            below = others[starts]
            distance, squares = np.zeros((2, *below.shape))
            for step in range(1, sizes[0]):
                on = slice(np.count_nonzero(sizes > step))
                cell = starts[on] + step
                gap, here = (point[cell] - point[cell - 1])[:, np.newaxis], uses[cell]
                squares[on] += gap * distance[on]
                distance[on] += gap * below[on]
                squares[on] += gap * distance[on]
                linear[on, rows] += here * distance[on]
                quadratic[on, rows] += here * squares[on]
                below[on] += others[cell]
    back = np.argsort(order)
    return [
        1 - ratio(shared * comparisons.sums(weights, apart), linear[back].T),
        1 - ratio(shared * comparisons.sums(weights, apart**2), quadratic[back].T),
    ]
