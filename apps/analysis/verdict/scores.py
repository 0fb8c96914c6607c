"""Scores a tagger and each person against the other people on an item, and sums that up."""

import json
from dataclasses import dataclass

import numpy as np

from apps.agreement.measures.bootstrap import Draws, batches, resample
from apps.agreement.measures.estimate import Estimate
from apps.agreement.measures.likeness import Likeness, Measure
from apps.agreement.measures.ragged import pairs_within
from apps.agreement.measures.scoring import Scoring
from apps.agreement.table import ReadingTable
from apps.analysis.statistics.alt_test import Wins
from apps.analysis.verdict.pairing import ABSTAINED, Pairing
from apps.analysis.verdict.readings import Readings
from apps.formats.records import Answer

_ROUNDING = 1e-12  # relative error, which must not break a tie
_ONE_ITEM = "It needs two items or more."


@dataclass(frozen=True)
class Scores:
    measure: Measure
    with_people: Estimate
    among_people: Estimate
    difference: Estimate  # the first less the second, item by item
    people: np.ndarray  # ids, in the order of `wins`
    wins: Wins
    commonest: Answer
    commonest_wins: Wins  # of a tagger that always gives that answer


@dataclass(frozen=True)
class Alphas:
    """Corrected for chance. An abstention has no place in alpha, so both are of the items that the tagger answered."""

    with_people: Estimate
    among_people: Estimate


class _Votes:
    """An entry for each answer given on an item, so that a crowd costs no more than its different answers."""

    def __init__(self, readings: Readings, likeness: Likeness) -> None:
        width, self._likeness = len(readings.answers), likeness
        keys = readings.item_index * width + readings.answer
        keys, self._of_reading, self.votes = np.unique(keys, return_inverse=True, return_counts=True)
        self.item, self.answer = np.divmod(keys, width)
        self.people, self._person = np.unique(readings.person, return_inverse=True)
        first, second = pairs_within(np.bincount(self.item))
        between, count = likeness.between(self.answer[first], self.answer[second]), len(keys)
        # Of a person who gave this answer, summed over the others.
        self.person_score = (
            (self.votes - 1) * likeness.between(self.answer, self.answer)
            + np.bincount(first, between * self.votes[second], count)
            + np.bincount(second, between * self.votes[first], count)
        )

    def total(self, amounts: np.ndarray) -> np.ndarray:
        """For each item, over its readings."""
        return np.bincount(self.item, amounts * self.votes)

    def likeness_of(self, tagger: np.ndarray) -> np.ndarray:
        given = tagger[self.item]
        scored = self._likeness.between(np.maximum(given, 0), self.answer)
        return np.where(given == ABSTAINED, self._likeness.worst(self.answer), scored)

    def wins(self, tagger: np.ndarray, likeness: np.ndarray) -> Wins:
        total = self.total(likeness)[self.item]
        lead, tolerance = self.person_score - (total - likeness), _ROUNDING * (abs(total) + abs(self.person_score))
        has_abstained = tagger[self.item] == ABSTAINED
        won = (lead > tolerance) | has_abstained, (lead < -tolerance) & ~has_abstained
        person, model = (np.bincount(self._person, each[self._of_reading]).astype(int) for each in won)
        return Wins(np.bincount(self._person), person, model)


def score(pairing: Pairing, scoring: Scoring) -> Scores:
    """Needs an item. Raises OffScaleError."""
    readings, tagger = pairing.readings, pairing.tagger
    likeness = scoring.likeness(readings.answers)
    votes, sizes = _Votes(readings, likeness), readings.sizes
    own = votes.likeness_of(tagger)
    by_item = votes.total(own) / sizes, votes.total(votes.person_score) / (sizes * (sizes - 1))
    # Each on its own too, so that the people's interval is the same beside every tagger with the same items.
    with_people, among_people = (likeness.shown(_resampled_means(each, each)[0]) for each in by_item)
    paired = likeness.shown(_resampled_means(*by_item))
    commonest = int(np.bincount(readings.answer).argmax())
    constant = np.full_like(tagger, commonest)
    return Scores(
        likeness.measure,
        with_people=_estimate(with_people, len(sizes)),
        among_people=_estimate(among_people, len(sizes)),
        difference=_estimate(paired[0] - paired[1], len(sizes)),
        people=votes.people,
        wins=votes.wins(tagger, own),
        commonest=readings.answers[commonest],
        commonest_wins=votes.wins(constant, votes.likeness_of(constant)),
    )


def _resampled_means(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A row for each, over the same resamples of the items."""
    # As complex numbers, since NumPy finds distinct rows far more slowly.
    pairs, counts = np.unique(first + 1j * second, return_counts=True)
    weights, columns = resample(counts, work=len(counts), seed=0), np.column_stack([pairs.real, pairs.imag])
    sums = np.concatenate([weights[rows].astype(float) @ columns for rows in batches(*weights.shape)])
    return np.asarray(sums.T / len(first))


def _estimate(figures: np.ndarray, items: int) -> Estimate:
    return Draws(figures, items, _ONE_ITEM).estimate() if items > 1 else Estimate.undefined(_ONE_ITEM, items)


def alphas(pairing: Pairing, scoring: Scoring) -> Alphas | None:
    """None if the kind of question has no such measure."""
    has_answer = pairing.tagger != ABSTAINED
    if "alpha" not in scoring.subset_measures or has_answer.sum() < 2:
        return None
    readings, tagger = pairing.readings.of_items(has_answer), pairing.tagger[has_answer]
    texts, starts = [json.dumps(each) for each in readings.answers], readings.starts
    reader = np.arange(len(readings.item)) - starts[readings.item_index]  # alpha does not ask who read

    def table(item: np.ndarray, reader: np.ndarray, answer: np.ndarray) -> ReadingTable:
        unused, names = np.zeros_like(item), [str(each) for each in range(reader.max() + 1)]
        return ReadingTable(item, reader, answer, unused, unused, unused, names, texts, [None])

    both = table(
        np.insert(readings.item, starts, readings.items),
        np.insert(reader + 1, starts, 0),
        np.insert(readings.answer, starts, tagger),
    )
    if not (with_people := scoring.across(both, both.annotator == 0)):
        return None
    subsets = scoring.subsets(table(readings.item, reader, readings.answer))
    return Alphas(with_people, subsets.draws(np.arange(len(starts)), ["alpha"])["alpha"].estimate())
