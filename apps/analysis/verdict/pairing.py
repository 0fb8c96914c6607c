"""One tagger's answers beside the people's, on the items where that is fair."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from apps.analysis.independence import independent_answers, why_not_fillable
from apps.analysis.statistics.alt_test import FEWEST_ITEMS
from apps.analysis.verdict.readings import Readings, distinct
from apps.analysis.verdict.selection import Skew, read_before, skew
from apps.corpus.queries import state_counts
from apps.taggers.sources import Source

ABSTAINED = -1
# Up to so many items, and this share of all, it is quicker to ask for the tagger's answers on them than to load all.
_FEW, _SMALL_SHARE = 10_000, 0.2


@dataclass(frozen=True)
class Pairing:
    readings: Readings  # whose `answers` include the tagger's
    tagger: np.ndarray  # for each item, an index into those, or ABSTAINED
    left_out: Counter[str]
    how: str  # its answers were kept independent of the people's
    fillable: int  # the items that `start_filling` would bring in
    skew: Skew | None = None  # if set, no fair part is left, and there are no readings


def pair(source: Source, readings: Readings) -> Pairing:
    are_few = len(readings.items) <= min(_FEW, _SMALL_SHARE * state_counts(source.question.project).total())
    found = independent_answers(source, readings.items.tolist() if are_few else None)
    version, left_out = source.version, Counter[str]()
    is_answered = readings.among(found.answers) | readings.among(found.abstained)
    is_taught, is_unasked = (readings.among(each) & ~is_answered for each in (found.taught, found.unasked))
    left_out["taught"], left_out["not_answered"] = int(is_taught.sum()), int((~is_answered & ~is_taught).sum())
    # Running it again mends neither a prompt's few examples, nor an item that it cannot read.
    is_fillable = is_unasked | (is_taught & (not why_not_fillable(source)))
    is_eligible = is_answered | is_fillable if version else np.ones_like(is_answered)
    is_unanimous = readings.is_unanimous

    def skew_among(part: np.ndarray) -> Skew | None:
        return skew(is_unanimous[part], is_answered[part], is_made_here=version is not None)

    is_kept, skewed = is_answered, skew_among(is_eligible)
    if skewed and version:
        # What it learned from and what it passed over cannot depend on answers that were given afterwards.
        is_later = ~readings.among(read_before(version.project, version.created_at))
        people = readings.of_items(is_answered & is_later).person
        most = np.unique(people, return_counts=True)[1].max(initial=0)
        if most >= FEWEST_ITEMS and not skew_among(is_eligible & is_later):
            is_kept, skewed = is_answered & is_later, None
    if skewed:
        is_kept = np.zeros_like(is_answered)
    left_out["skewed"] = int((is_answered & ~is_kept).sum())

    kept, known = readings.of_items(is_kept), len(readings.answers)
    has_answer = kept.among(found.answers)
    given = [found.answers[item] for item in kept.items[has_answer].tolist()]
    answers, index = distinct([*readings.answers, *given], source.question.key)
    tagger = np.full(len(has_answer), ABSTAINED)
    tagger[has_answer] = index[known:]
    fillable = int(is_fillable.sum()) if version else 0
    return Pairing(replace(kept, answers=answers), tagger, left_out, found.how, fillable, skewed)
