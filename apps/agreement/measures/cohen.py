"""Cohen's kappa for each pair of annotators, and its mean over the pairs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .bootstrap import batches, estimate, estimates, ratio, resample
from .estimate import Estimate
from .patterns import Readings
from .summary import Pair
from .tally import Tally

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


def cohen_kappa(readings: Readings, seed: int) -> tuple[Estimate, list[Pair]]:
    """The mean weighted by shared items, and the pairs behind it, most shared first."""
    patterns, names = readings.patterns, readings.annotators
    weights = resample(patterns.counts, work=int((patterns.sizes * (patterns.sizes - 1)).sum()) // 2, seed=seed)
    weighted_kappas, counted = np.zeros((2, len(weights)))
    contributes = np.zeros(len(patterns.counts), dtype=bool)
    pairs = []
    # One annotator at a time, because all pairs of readings together can outnumber the readings hundreds of times.
    for meetings in _meetings(readings):
        shared, agreed, chance = _count(meetings, weights.take(meetings.patterns, axis=1), len(readings.answers))
        # Multiplied through by shared², every term is a whole number and an undefined kappa is an exact zero.
        kappas = ratio(agreed * shared - chance, shared**2 - chance)
        defined = ~np.isnan(kappas)
        weighted_kappas += (kappas * shared).sum(axis=1, where=defined)
        counted += shared.sum(axis=1, where=defined)
        contributes[meetings.patterns[meetings.pattern[defined[0, meetings.partner]]]] = True

        sizes = shared[0].astype(int).tolist()
        pairs += [
            Pair(names[meetings.first], names[second], size, {"observed": observed, "cohen_kappa": kappa})
            for second, size, observed, kappa in zip(
                meetings.partners.tolist(),
                sizes,
                estimates(ratio(agreed, shared), n=sizes, reason="These two share no item."),
                estimates(kappas, n=sizes, reason=PAIR_NEVER_VARIES),
                strict=True,
            )
        ]
    pairs.sort(key=lambda pair: (-pair.shared, pair.first, pair.second))
    items = int(patterns.counts[contributes].sum()) or patterns.items
    return estimate(ratio(weighted_kappas, counted), n=items, reason=NO_PAIR_VARIES), pairs


def _meetings(readings: Readings) -> Iterator[_Meetings]:
    patterns = readings.patterns
    annotator, answer = np.divmod(patterns.codes, len(readings.answers))
    # A pattern is sorted by annotator, so an entry's partners are the entries from it to the pattern's end.
    following = patterns.sizes.cumsum()[patterns.pattern] - np.arange(len(annotator)) - 1
    for first in np.unique(annotator[following > 0]).tolist():
        own = np.flatnonzero((annotator == first) & (following > 0))
        lengths = following[own]
        pattern = np.repeat(np.arange(len(own)), lengths)
        theirs = (own + 1 - (lengths.cumsum() - lengths))[pattern] + np.arange(len(pattern))
        partners, partner = np.unique(annotator[theirs], return_inverse=True)
        yield _Meetings(first, partners, patterns.pattern[own], partner, pattern, answer[own][pattern], answer[theirs])


def _count(meetings: _Meetings, weights: np.ndarray, answers: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Per row of weights and partner: items shared, items agreed on, and Σ own uses * their uses over the answers."""
    pattern, partner = meetings.pattern, meetings.partner
    shape = (len(meetings.patterns), len(meetings.partners))
    same = meetings.own_answer == meetings.their_answer
    shared = Tally(pattern, partner, shape=shape).sums(weights)
    agreed = Tally(pattern[same], partner[same], shape=shape).sums(weights)

    # Only answers that both of a pair used add to chance, which keeps this sparse when there are many answers.
    own_cell, their_cell = partner * answers + meetings.own_answer, partner * answers + meetings.their_answer
    cells = np.intersect1d(own_cell, their_cell)

    def uses(cell: np.ndarray) -> Tally:
        kept = np.isin(cell, cells)
        return Tally(pattern[kept], np.searchsorted(cells, cell[kept]), shape=(shape[0], len(cells)))

    own_uses, their_uses = uses(own_cell), uses(their_cell)
    by_partner = Tally(np.arange(len(cells)), cells // answers, shape=(len(cells), shape[1]))
    chance = np.empty_like(shared)
    for rows in batches(len(weights), len(cells)):
        chance[rows] = by_partner.sums(own_uses.sums(weights[rows]) * their_uses.sums(weights[rows]))
    return shared, agreed, chance
