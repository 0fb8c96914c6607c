"""Each pair of annotators' span F1 and Cohen's kappa over words, and the kappas' mean."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from ..bootstrap import batches, bounds, estimate, ratio
from ..estimate import Estimate
from ..pair_list import PairBlock, PairList
from ..tally import Tally
from .marked import MarkedText, Span, columns, sums

PAIR_HAS_NO_SPANS = "Neither of these two marked a span in the items they share."
PAIR_NEVER_VARIES = "These two treated every word they share alike, so their agreement cannot be told from chance."
NO_PAIR_VARIES = "Each pair treated every word they share alike, so their agreement cannot be told from chance."

WordLabels = dict[int, tuple[str, ...]]


@dataclass
class _Meetings:
    """One annotator's readings, each set against those of later annotators on the same item. Rows end to end."""

    totals: list[int] = field(default_factory=list)  # item, partner, words, words agreed on, spans, spans shared
    own_uses: list[int] = field(default_factory=list)  # item, partner, category, words
    their_uses: list[int] = field(default_factory=list)


def compare_pairs(items: Sequence[MarkedText], weights: np.ndarray) -> tuple[Estimate, PairList]:
    """The mean kappa, weighted by shared items, and the pairs behind it."""
    names = sorted({name for item in items for name in item.readings})
    weighted_kappas, counted = np.zeros((2, len(weights)))
    contributes = np.zeros(len(items), dtype=bool)
    blocks = []
    # One annotator at a time, because a crowd has too many pairs to hold every resample of each.
    for first, meetings in sorted(_meetings(items, names).items()):
        item, second, *counts = columns(meetings.totals, 6)
        read, item = np.unique(item, return_inverse=True)
        partners, partner = np.unique(second, return_inverse=True)
        drawn = weights.take(read, axis=1)
        shared, words, agreed, spans, matches = (
            sums(drawn, item, partner, each, len(partners)) for each in (np.ones_like(item), *counts)
        )
        chance = _chance(meetings, drawn, read, partners)
        kappas = ratio(agreed * words - chance, words**2 - chance)
        defined = ~np.isnan(kappas)
        weighted_kappas += (kappas * shared).sum(axis=1, where=defined)
        counted += shared.sum(axis=1, where=defined)
        contributes[read[item[defined[0, partner]]]] = True
        who = np.array([np.full(len(partners), first), partners, shared[0]])
        blocks.append(PairBlock(who, np.array([bounds(ratio(2 * matches, spans)), bounds(kappas)])))
    pairs = PairList(names, {"span_f1": PAIR_HAS_NO_SPANS, "cohen_kappa": PAIR_NEVER_VARIES}, blocks)
    n = int(contributes.sum()) or len(items)
    return estimate(ratio(weighted_kappas, counted), n=n, reason=NO_PAIR_VARIES), pairs


def _meetings(items: Sequence[MarkedText], names: Sequence[str]) -> dict[int, _Meetings]:
    number = {name: at for at, name in enumerate(names)}
    categories: dict[tuple[str, ...], int] = {}
    meetings: dict[int, _Meetings] = defaultdict(_Meetings)
    for at, item in enumerate(items):
        starts, ends = item.words.T.tolist()
        readings = []
        for name, spans in sorted(item.readings.items()):
            labelled = _word_labels(spans, starts, ends)
            uses = Counter(labelled.values())
            uses[()] = len(starts) - len(labelled)
            readings.append((number[name], spans, labelled, uses))
        for (first, ours, our_words, our_uses), (second, theirs, their_words, their_uses) in combinations(readings, 2):
            differing = len({word for word, _ in our_words.items() ^ their_words.items()})
            own = meetings[first]
            own.totals += (
                at,
                second,
                len(starts),
                len(starts) - differing,
                len(ours) + len(theirs),
                len(ours & theirs),
            )
            for flat, counted in ((own.own_uses, our_uses), (own.their_uses, their_uses)):
                for category, count in counted.items():
                    flat += (at, second, categories.setdefault(category, len(categories)), count)
    return meetings


def _word_labels(spans: Set[Span], starts: list[int], ends: list[int]) -> WordLabels:
    """For each word that a span touches, the labels of all that do."""
    labelled: WordLabels = {}
    for start, end, label in spans:
        for word in range(bisect_right(ends, start), bisect_left(starts, end)):
            labelled[word] = tuple(sorted({*labelled[word], label})) if word in labelled else (label,)
    return labelled


def _chance(meetings: _Meetings, drawn: np.ndarray, read: np.ndarray, partners: np.ndarray) -> np.ndarray:
    """Per row of weights and partner: Σ own uses * their uses, over the categories."""
    sides = [columns(flat, 4) for flat in (meetings.own_uses, meetings.their_uses)]
    categories = max(int(side[2].max()) for side in sides) + 1
    codes = [np.searchsorted(partners, side[1]) * categories + side[2] for side in sides]
    cells = np.intersect1d(*codes)

    def uses(side: np.ndarray, code: np.ndarray) -> Tally:
        kept = np.isin(code, cells)
        item, cell = np.searchsorted(read, side[0][kept]), np.searchsorted(cells, code[kept])
        return Tally(item, cell, amounts=side[3][kept], shape=(len(read), len(cells)))

    own, theirs = map(uses, sides, codes)
    by_partner = Tally(np.arange(len(cells)), cells // categories, shape=(len(cells), len(partners)))
    return np.concatenate(
        [by_partner.sums(own.sums(drawn[rows]) * theirs.sums(drawn[rows])) for rows in batches(len(drawn), len(cells))]
    )
