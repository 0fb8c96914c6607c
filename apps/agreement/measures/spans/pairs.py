"""Each pair of annotators' span F1 and Cohen's kappa over words, and the kappas' mean."""

from typing import NamedTuple

import numpy as np

from ..bootstrap import bounds, estimate, ratio
from ..cohen import Uses, chance_agreement
from ..estimate import Estimate
from ..pair_list import PairBlock, PairList
from ..patterns import find_patterns
from ..ragged import entries, equal_keys, ranges, run_starts
from .f1 import Matches
from .marked import MarkedSpans, Texts, sums

PAIR_HAS_NO_SPANS = "Neither of these two marked a span in the items they share."
PAIR_NEVER_VARIES = "These two treated every word they share alike, so their agreement cannot be told from chance."
NO_PAIR_VARIES = "Each pair treated every word they share alike, so their agreement cannot be told from chance."


class _LabelledWords(NamedTuple):
    """An entry for each word that a span touches in a reading, in order. A category is a set of labels."""

    reading: np.ndarray
    word: np.ndarray
    category: np.ndarray  # from 1, since 0 stands for the empty set


class _CategoryCounts(NamedTuple):
    """How many words each reading has in each category that it uses, in the order of the readings."""

    starts: np.ndarray  # where each reading's entries begin
    sizes: np.ndarray  # how many it has
    category: np.ndarray
    words: np.ndarray


def compare_pairs(marks: MarkedSpans, texts: Texts, found: Matches, weights: np.ndarray) -> tuple[Estimate, PairList]:
    """The mean kappa, weighted by shared items, and the pairs behind it."""
    names, (ours, theirs) = marks.annotators, marks.comparisons
    labelled = _labelled_words(marks, texts)
    word_counts = texts.word_counts[marks.item]
    used = _category_counts(labelled, word_counts)
    categories = int(used.category.max()) + 1
    counts = [
        np.ones_like(ours),
        word_counts[ours],
        word_counts[ours] - _differing(labelled, marks),
        *(np.bincount(found.comparison, each, len(ours)) for each in (found.marked, found.exact)),
    ]
    weighted_kappas, counted = np.zeros((2, len(weights)))
    contributes = np.zeros(len(texts.lengths), dtype=bool)
    blocks = []
    order = np.argsort(marks.annotator[ours], kind="stable")
    # One annotator at a time, because a crowd has too many pairs to hold every resample of each.
    for own in np.split(order, np.flatnonzero(np.diff(marks.annotator[ours[order]])) + 1):
        first = marks.annotator[ours[own[0]]]
        read, item = np.unique(marks.item[ours[own]], return_inverse=True)
        partners, partner = np.unique(marks.annotator[theirs[own]], return_inverse=True)
        drawn = weights.T[read].astype(float).T
        shared, words, agreed, spans, matches = (
            sums(drawn, item, partner, each[own], len(partners)) for each in counts
        )
        sides = [
            Uses(item[comparison], partner[comparison] * categories + used.category[at], used.words[at])
            for comparison, at in (ranges(used.starts[side], used.sizes[side]) for side in (ours[own], theirs[own]))
        ]
        chance = chance_agreement(sides, drawn, categories, len(partners))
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


def _labelled_words(marks: MarkedSpans, texts: Texts) -> _LabelledWords:
    spans, labels, width = marks.spans, max(1, len(marks.labels)), texts.word_counts.sum() + 1
    # The texts end to end, so that one search finds the words of every span.
    room = max(texts.lengths.max(), spans.end.max(initial=0)) + 1
    offsets = np.repeat(np.arange(len(texts.lengths)) * room, texts.word_counts)
    offset = marks.item[spans.owner] * room
    first = np.searchsorted(offsets + texts.words[:, 1], offset + spans.start, side="right")
    span, word = ranges(first, np.searchsorted(offsets + texts.words[:, 0], offset + spans.end) - first)
    touches = np.sort((spans.owner[span] * width + word) * labels + spans.label[span])
    reading_word, label = np.divmod(touches[run_starts(touches)], labels)
    is_new = run_starts(reading_word)
    reading, word = np.divmod(reading_word[is_new], width)
    # Nearly every word has one label, which can stand for its set.
    row, category = is_new.cumsum() - 1, label[is_new] + 1
    several = np.bincount(row) > 1
    kept = several[row]
    category[several] = labels + 1 + find_patterns(is_new[kept].cumsum() - 1, label[kept])[1]
    return _LabelledWords(reading, word, category)


def _category_counts(labelled: _LabelledWords, word_counts: np.ndarray) -> _CategoryCounts:
    readings, categories = len(word_counts), labelled.category.max(initial=0) + 1
    cells = np.append(labelled.reading * categories + labelled.category, np.arange(readings) * categories)
    cells, words = np.unique(cells, return_counts=True)
    reading, category = np.divmod(cells, categories)
    words[category == 0] = word_counts - np.bincount(labelled.reading, minlength=readings)
    return _CategoryCounts(np.flatnonzero(category == 0), np.bincount(reading), category, words)


def _differing(labelled: _LabelledWords, marks: MarkedSpans) -> np.ndarray:
    """For each comparison, the words that the two put in different categories."""
    sizes, width = np.bincount(labelled.reading, minlength=len(marks.item)), labelled.word.max(initial=0) + 1
    (comparison, ours), (their_comparison, theirs) = (entries(sizes, side) for side in marks.comparisons)
    own, other = equal_keys(comparison * width + labelled.word[ours], their_comparison * width + labelled.word[theirs])
    # A word that both labelled is counted twice at first: once too often, or twice if they agree.
    excess = 1 + (labelled.category[ours[own]] == labelled.category[theirs[other]])
    first, second = marks.comparisons
    return sizes[first] + sizes[second] - np.bincount(comparison[own], excess, len(first))
