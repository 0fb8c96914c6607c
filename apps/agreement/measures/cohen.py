"""Cohen's kappa for each pair of annotators, plain and weighted, and its mean over the pairs."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple

import numpy as np

from .bootstrap import Draws, batches, bounds, ratio, resample
from .pair_list import PairBlock, PairList
from .patterns import Patterns, Readings
from .tally import Tally

WEIGHTED = ("kappa_linear", "kappa_quadratic")

PAIR_NEVER_VARIES = (
    "These two gave one and the same answer on every item they share, so their agreement cannot be told from chance."
)
NO_PAIR_VARIES = (
    "Each pair of annotators gave one and the same answer on every item they share, "
    "so their agreement cannot be told from chance."
)


@dataclass(frozen=True)
class _Meetings:
    """One annotator's readings, each set against those of later annotators on the same pattern."""

    first: int
    partners: np.ndarray
    patterns: np.ndarray
    # One entry per meeting. `partner` and `pattern` index the two arrays above.
    partner: np.ndarray
    pattern: np.ndarray
    own_answer: np.ndarray
    their_answer: np.ndarray

    def sums(self, weights: np.ndarray, amounts: np.ndarray | None = None) -> np.ndarray:
        """Per row of weights and partner."""
        shape = (len(self.patterns), len(self.partners))
        return Tally(self.pattern, self.partner, amounts=amounts, shape=shape).sums(weights)


class Kappas(NamedTuple):
    means: dict[str, Draws]  # over the pairs, weighted by shared items
    pairs: PairList


def cohen_kappa(readings: Readings, seed: int, positions: np.ndarray | None = None) -> Kappas:
    """With `positions`, each answer's place on a scale, the weighted kappas too."""
    patterns = readings.patterns
    weights = resample(patterns.counts, work=int((patterns.sizes * (patterns.sizes - 1)).sum()) // 2, seed=seed)
    by_pattern = np.ascontiguousarray(weights.T)
    names = ["cohen_kappa", *(() if positions is None else WEIGHTED)]
    sums, counted = np.zeros((2, len(names), len(weights)))
    contributes = np.zeros((len(names), len(patterns.counts)), dtype=bool)
    blocks = []
    # One annotator at a time, because all pairs of readings together can outnumber the readings hundreds of times.
    for meetings in _meetings(patterns, len(readings.answers)):
        drawn = by_pattern[meetings.patterns].T.astype(float)
        shared = meetings.sums(drawn)
        agreed = meetings.sums(drawn, meetings.own_answer == meetings.their_answer)
        chance = _chance(meetings, drawn, len(readings.answers))
        # Multiplied through by shared², every term is a whole number and an undefined kappa is an exact zero.
        kappas = [ratio(agreed * shared - chance, shared**2 - chance)]
        if positions is not None:
            kappas += _weighted(meetings, drawn, shared, positions)
        for at, kappa in enumerate(kappas):
            defined = ~np.isnan(kappa)
            weight = shared * defined
            # An undefined kappa has no weight, and fmax is the quickest way to any finite number in its place.
            sums[at] += np.einsum("ij,ij->i", np.fmax(kappa, -1e30), weight)
            counted[at] += weight.sum(axis=1)
            contributes[at, meetings.patterns[meetings.pattern[defined[0, meetings.partner]]]] = True
        who = np.array([np.full(len(meetings.partners), meetings.first), meetings.partners, shared[0]])
        blocks.append(PairBlock(who, np.array([bounds(ratio(agreed, shared)), bounds(kappas[0])])))

    means = {
        name: Draws(figures, int(patterns.counts[rests_on].sum()) or patterns.items, NO_PAIR_VARIES)
        for name, figures, rests_on in zip(names, ratio(sums, counted), contributes, strict=True)
    }
    reasons = {"observed": "These two share no item.", "cohen_kappa": PAIR_NEVER_VARIES}
    return Kappas(means, PairList(readings.annotators, reasons, blocks))


def _meetings(patterns: Patterns, answers: int) -> Iterator[_Meetings]:
    annotator, answer = np.divmod(patterns.codes, answers)
    # A pattern is sorted by annotator, so an entry's partners are the entries from it to the pattern's end.
    following = patterns.sizes.cumsum()[patterns.pattern] - np.arange(len(annotator)) - 1
    leading = np.flatnonzero(following)
    leading = leading[np.argsort(annotator[leading], kind="stable")]
    for own in np.split(leading, np.flatnonzero(np.diff(annotator[leading])) + 1):
        lengths = following[own]
        pattern = np.repeat(np.arange(len(own)), lengths)
        theirs = (own + 1 - (lengths.cumsum() - lengths))[pattern] + np.arange(len(pattern))
        partners, partner = np.unique(annotator[theirs], return_inverse=True)
        first = int(annotator[own[0]])
        yield _Meetings(first, partners, patterns.pattern[own], partner, pattern, answer[own][pattern], answer[theirs])


def _uses(meetings: _Meetings, cell: np.ndarray, cells: np.ndarray) -> Tally:
    """How often each of the sorted `cells` occurs, given each meeting's."""
    at = np.searchsorted(cells, cell)
    kept = np.append(cells, -1)[at] == cell
    return Tally(meetings.pattern[kept], at[kept], shape=(len(meetings.patterns), len(cells)))


def _chance(meetings: _Meetings, weights: np.ndarray, answers: int) -> np.ndarray:
    """Per row of weights and partner: Σ own uses * their uses, over the answers."""
    sides = [meetings.partner * answers + answer for answer in (meetings.own_answer, meetings.their_answer)]
    # Only answers that both of a pair used add to chance, which keeps this sparse when there are many answers.
    cells = np.intersect1d(*sides)
    own, theirs = (_uses(meetings, side, cells) for side in sides)
    by_partner = Tally(np.arange(len(cells)), cells // answers, shape=(len(cells), len(meetings.partners)))
    return np.concatenate(
        [
            by_partner.sums(own.sums(weights[rows]) * theirs.sums(weights[rows]))
            for rows in batches(len(weights), len(cells))
        ]
    )


def _weighted(meetings: _Meetings, weights: np.ndarray, shared: np.ndarray, positions: np.ndarray) -> list[np.ndarray]:
    """Linear and quadratic: one minus the distance on the items over the distance between any two of their answers."""
    places, rank = np.unique(positions, return_inverse=True)
    own, theirs = rank[meetings.own_answer], rank[meetings.their_answer]
    apart = np.abs(places[own] - places[theirs])
    sides = [meetings.partner * len(places) + side for side in (own, theirs)]
    cells = np.union1d(*sides)
    partner, place = cells // len(places), places[cells % len(places)]
    own_uses, their_uses = (_uses(meetings, side, cells) for side in sides)
    sizes = np.bincount(partner)
    # The pairs that used most places first, so that those with a place still to go are a slice.
    going = np.argsort(-sizes, kind="stable")
    starts, sizes = (sizes.cumsum() - sizes)[going], sizes[going]

    # Walking up the places that a pair used, sum the distance from each answer to the other person's lower ones.
    # No term is negative, so nothing cancels, and a pair that never varies gets an exact zero.
    linear, quadratic = np.zeros((2, len(sizes), len(weights)))
    for rows in batches(len(weights), len(cells)):
        for uses, others in permutations([side.sums(weights[rows]).T for side in (own_uses, their_uses)]):
            below = others[starts]
            distance, squares = np.zeros((2, *below.shape))
            for step in range(1, sizes[0]):
                on = slice(np.count_nonzero(sizes > step))
                cell = starts[on] + step
                gap, here = (place[cell] - place[cell - 1])[:, np.newaxis], uses[cell]
                squares[on] += gap * distance[on]
                distance[on] += gap * below[on]
                squares[on] += gap * distance[on]
                linear[on, rows] += here * distance[on]
                quadratic[on, rows] += here * squares[on]
                below[on] += others[cell]
    back = np.argsort(going)
    return [
        1 - ratio(shared * meetings.sums(weights, apart), linear[back].T),
        1 - ratio(shared * meetings.sums(weights, apart**2), quadratic[back].T),
    ]
