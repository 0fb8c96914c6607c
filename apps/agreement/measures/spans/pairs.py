"""Each pair of annotators' span F1 and Cohen's kappa over words, and the kappas' mean."""

from typing import NamedTuple

import numpy as np

from ..bootstrap import batches, bounds, estimate, ratio
from ..estimate import Estimate
from ..pair_list import PairBlock, PairList
from ..patterns import find_patterns
from ..ragged import entries, joined, ranges, run_starts
from ..tally import Tally
from .f1 import Matches
from .marked import Marks, Texts, sums

PAIR_HAS_NO_SPANS = "Neither of these two marked a span in the items they share."
PAIR_NEVER_VARIES = "These two treated every word they share alike, so their agreement cannot be told from chance."
NO_PAIR_VARIES = "Each pair treated every word they share alike, so their agreement cannot be told from chance."


class _Labelled(NamedTuple):
    """An entry for each word that a span touches in a reading, in order. A category is a set of labels."""

    reading: np.ndarray
    word: np.ndarray
    category: np.ndarray  # from 1, since 0 stands for the empty set


class _Uses(NamedTuple):
    """How many words each reading has in each category that it uses, in the order of the readings."""

    starts: np.ndarray  # of each reading, as are the sizes
    sizes: np.ndarray
    category: np.ndarray
    words: np.ndarray


def compare_pairs(marks: Marks, texts: Texts, found: Matches, weights: np.ndarray) -> tuple[Estimate, PairList]:
    """The mean kappa, weighted by shared items, and the pairs behind it."""
    names, (ours, theirs) = marks.annotators, marks.meetings
    labelled = _labelled(marks, texts)
    word_counts = texts.word_counts[marks.item]
    uses = _uses(labelled, word_counts)
    counts = [
        np.ones_like(ours),
        word_counts[ours],
        word_counts[ours] - _differing(labelled, marks),
        *(np.bincount(found.meeting, each, len(ours)) for each in (found.marked, found.exact)),
    ]
    weighted_kappas, counted = np.zeros((2, len(weights)))
    contributes = np.zeros(len(texts.lengths), dtype=bool)
    blocks = []
    order = np.argsort(marks.reader[ours], kind="stable")
    # One annotator at a time, because a crowd has too many pairs to hold every resample of each.
    for own in np.split(order, np.flatnonzero(np.diff(marks.reader[ours[order]])) + 1):
        first = marks.reader[ours[own[0]]]
        read, item = np.unique(marks.item[ours[own]], return_inverse=True)
        partners, partner = np.unique(marks.reader[theirs[own]], return_inverse=True)
        drawn = weights.T[read].astype(float).T
        shared, words, agreed, spans, matches = (
            sums(drawn, item, partner, each[own], len(partners)) for each in counts
        )
        chance = _chance(uses, (ours[own], theirs[own]), item, partner, drawn)
        kappas = ratio(agreed * words - chance, words**2 - chance)
        defined = ~np.isnan(kappas)
        weighted_kappas += (kappas * shared).sum(axis=1, where=defined)
        counted += shared.sum(axis=1, where=defined)
        contributes[read[item[defined[0, partner]]]] = True
        who = np.array([np.full(len(partners), first), partners, shared[0]])
        blocks.append(PairBlock(who, np.array([bounds(ratio(2 * matches, spans)), bounds(kappas)])))
    pairs = PairList(names, {"span_f1": PAIR_HAS_NO_SPANS, "cohen_kappa": PAIR_NEVER_VARIES}, blocks)
    n = int(contributes.sum()) or len(contributes)
    return estimate(ratio(weighted_kappas, counted), n=n, reason=NO_PAIR_VARIES), pairs


def _labelled(marks: Marks, texts: Texts) -> _Labelled:
    spans, labels, width = marks.spans, max(1, len(marks.labels)), texts.word_counts.sum() + 1
    # The texts end to end, so that one search finds the words of every span.
    room = max(texts.lengths.max(), spans.end.max(initial=0)) + 1
    offsets = np.repeat(np.arange(len(texts.lengths)) * room, texts.word_counts)
    offset = marks.item[spans.owner] * room
    first = np.searchsorted(offsets + texts.words[:, 1], offset + spans.start, side="right")
    span, word = ranges(first, np.searchsorted(offsets + texts.words[:, 0], offset + spans.end) - first)
    touches = np.sort((spans.owner[span] * width + word) * labels + spans.label[span])
    seat, label = np.divmod(touches[run_starts(touches)], labels)
    is_new = run_starts(seat)
    reading, word = np.divmod(seat[is_new], width)
    # Nearly every word has one label, which can stand for its set.
    row, category = is_new.cumsum() - 1, label[is_new] + 1
    several = np.bincount(row) > 1
    kept = several[row]
    category[several] = labels + 1 + find_patterns(is_new[kept].cumsum() - 1, label[kept])[1]
    return _Labelled(reading, word, category)


def _uses(labelled: _Labelled, word_counts: np.ndarray) -> _Uses:
    readings, categories = len(word_counts), labelled.category.max(initial=0) + 1
    cells = np.append(labelled.reading * categories + labelled.category, np.arange(readings) * categories)
    cells, words = np.unique(cells, return_counts=True)
    reading, category = np.divmod(cells, categories)
    words[category == 0] = word_counts - np.bincount(labelled.reading, minlength=readings)
    return _Uses(np.flatnonzero(category == 0), np.bincount(reading), category, words)


def _differing(labelled: _Labelled, marks: Marks) -> np.ndarray:
    """For each meeting, the words that the two put in different categories."""
    sizes, width = np.bincount(labelled.reading, minlength=len(marks.item)), labelled.word.max(initial=0) + 1
    (meeting, ours), (their_meeting, theirs) = (entries(sizes, side) for side in marks.meetings)
    own, other = joined(meeting * width + labelled.word[ours], their_meeting * width + labelled.word[theirs])
    # A word that both labelled is counted twice at first: once too often, or twice if they agree.
    excess = 1 + (labelled.category[ours[own]] == labelled.category[theirs[other]])
    first, second = marks.meetings
    return sizes[first] + sizes[second] - np.bincount(meeting[own], excess, len(first))


def _chance(
    uses: _Uses, readings: tuple[np.ndarray, np.ndarray], item: np.ndarray, partner: np.ndarray, drawn: np.ndarray
) -> np.ndarray:
    """Per row of weights and partner: Σ own uses * their uses, over the categories."""
    sides = [ranges(uses.starts[side], uses.sizes[side]) for side in readings]
    categories = max(int(uses.category[at].max()) for _, at in sides) + 1
    codes = [partner[meeting] * categories + uses.category[at] for meeting, at in sides]
    cells = np.intersect1d(*codes)

    def tally(side: tuple[np.ndarray, np.ndarray], code: np.ndarray) -> Tally:
        (meeting, at), kept = side, np.isin(code, cells)
        cell, shape = np.searchsorted(cells, code[kept]), (drawn.shape[1], len(cells))
        return Tally(item[meeting[kept]], cell, amounts=uses.words[at[kept]], shape=shape)

    own, theirs = map(tally, sides, codes)
    by_partner = Tally(np.arange(len(cells)), cells // categories, shape=(len(cells), partner.max() + 1))
    return np.concatenate(
        [by_partner.sums(own.sums(drawn[rows]) * theirs.sums(drawn[rows])) for rows in batches(len(drawn), len(cells))]
    )
