"""What a pre-label on screen does to people's answers."""

import marshal
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from django.db.models import Count, Max

from apps.agreement.caching import Source
from apps.agreement.measures.estimate import Estimate
from apps.agreement.measures.ragged import entries
from apps.agreement.measures.rates import clustered_rate, rate_difference
from apps.agreement.table import ReadingTable, as_text, decoded, fetch_by_key, fetch_columns
from apps.corpus.models import Final
from apps.formats.records import Answer
from apps.questions.kinds.kind import Kind
from apps.questions.models import Question
from apps.taggers.models import Prediction

NONE_WITH = "No item read twice had a pre-label on screen."
NONE_WITHOUT = "Every item read twice had a pre-label on screen."
NONE_WRONG = "No pre-label that was shown differs from its item’s final yet."
NONE_UNSEEN = "No item read without a pre-label has both a final and a prediction that differs from it."
_ABSENT = -1


@dataclass(frozen=True)
class Contrast:
    assisted: Estimate
    unassisted: Estimate
    difference: Estimate


@dataclass(frozen=True)
class Rate:
    hits: int
    cases: int
    estimate: Estimate


@dataclass(frozen=True)
class Anchoring:
    assisted_items: int  # of those read twice or more, the ones on which anyone saw a pre-label
    unassisted_items: int
    agreement: dict[str, Contrast]
    accepted: Rate  # of the tagger's mistakes that were on screen
    unprompted: Rate  # of those that were not
    excess: Estimate
    unchecked: int  # unanimous finals that repeat their pre-label


def anchoring(source: Source) -> Anchoring | None:
    """None if nobody has been shown a pre-label."""

    def compute() -> Anchoring | None:
        table = source.table()
        if not table.is_assisted.any():
            return None
        compared = table.compared()
        assisted = np.logical_or.reduceat(compared.is_assisted, compared.starts)
        accepted, unprompted, unchecked = _following(source, table)
        excess = rate_difference(accepted.estimate, unprompted.estimate)
        sizes = int(assisted.sum()), int((~assisted).sum())
        return Anchoring(*sizes, _contrasts(source, assisted), accepted, unprompted, excess, unchecked)

    # An import writes finals chunk by chunk, ahead of its event.
    finals = Final.objects.filter(project=source.project).aggregate(Count("pk"), Max("at"))
    return source.cached("anchoring", compute, finals, source.last_write())


def _contrasts(source: Source, assisted: np.ndarray) -> dict[str, Contrast]:
    parts, names = source.subsets(), list(dict.fromkeys([*source.scoring.titles, *source.scoring.subset_measures]))
    shown, unseen = (
        parts.draws(np.flatnonzero(side), names, seed) if side.any() else {}
        for seed, side in enumerate((assisted, ~assisted))
    )
    return {
        name: Contrast(
            shown[name].estimate() if shown else Estimate.undefined(NONE_WITH, 0),
            unseen[name].estimate() if unseen else Estimate.undefined(NONE_WITHOUT, 0),
            shown[name].less(unseen[name]) if shown and unseen else Estimate.undefined("It needs both figures.", 0),
        )
        for name in shown or unseen
    }


class _Answers:
    """Numbers the answers, so that equal ones get one number whether they are readings, pre-labels or finals."""

    def __init__(self, kind: Kind) -> None:
        self._kind = kind
        self._units: dict[Hashable, int] = {}
        self._numbers: dict[tuple[int, ...], int] = {}  # by the numbers of the answer's units
        self._parsed: dict[bytes, int] = {}
        self._stored: dict[str | None, int] = {}

    def numbers(self, texts: Sequence[str | None]) -> np.ndarray:
        key, parsed, stored = self._kind.key, self._parsed, self._stored
        new = [text for text in dict.fromkeys(texts) if text not in stored]
        for text, answer in zip(new, decoded(new), strict=True):
            value = answer.get(key) if answer else None
            # Pre-labels differ by their scores, but have far fewer answers between them. Marshal is the quickest way
            # to something hashable; equal values that it writes differently still meet in `_number`.
            written = marshal.dumps(value, 2)
            if (number := parsed.get(written)) is None:
                number = parsed[written] = _ABSENT if value is None else self._number(answer)
            stored[text] = number
        return np.fromiter(map(stored.__getitem__, texts), dtype=np.int64, count=len(texts))

    def _number(self, answer: Answer) -> int:
        units = sorted([self._units.setdefault(unit, len(self._units)) for unit in self._kind.units(answer)])
        return self._numbers.setdefault(tuple(units), len(self._numbers))

    def of_items(self, items: np.ndarray, keys: list[int], texts: list[str]) -> np.ndarray:
        return _spread(items, keys, self.numbers(texts))

    def mistakes(self, suggested: np.ndarray, given: np.ndarray, final: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each reading of a wrong suggestion: the mistakes that the person made too, and all that it had."""
        if self._kind.is_single:
            return given == suggested, np.ones(len(given))
        sizes = np.array(list(map(len, self._numbers)), dtype=np.int64)
        units, width = np.fromiter(chain.from_iterable(self._numbers), dtype=np.int64), max(1, len(self._units))
        offer, own, right = (
            reading * width + units[at] for reading, at in (entries(sizes, each) for each in (suggested, given, final))
        )
        made, own_mistakes = (np.setxor1d(each, right, assume_unique=True) for each in (offer, own))
        repeated = np.intersect1d(made, own_mistakes, assume_unique=True)
        return np.bincount(repeated // width, minlength=len(given)), np.bincount(made // width, minlength=len(given))


def _spread(items: np.ndarray, keys: list[int], values: np.ndarray) -> np.ndarray:
    """The value for each of the sorted `items`, from values that come with their items' keys."""
    at = np.searchsorted(items, wanted := np.asarray(keys))
    known = np.append(items, _ABSENT)[at] == wanted
    found = np.full(len(items), _ABSENT)
    found[at[known]] = values[known]
    return found


def _predictions(question: Question, items: list[int]) -> tuple[list[int], list[str]]:
    keys: list[int] = []
    texts: list[str] = []
    for _, found in fetch_by_key(Prediction.objects.prelabels(question), items, as_text("answer"), key="item"):
        keys += found[0]
        texts += found[1]
    return keys, texts


def _following(source: Source, table: ReadingTable) -> tuple[Rate, Rate, int]:
    project, items, place = source.project, table.items, table.place
    answers = _Answers(project.question.kind)
    given = answers.numbers(table.answer_texts)[table.answer]
    shown = answers.numbers(table.prelabel_texts)[table.prelabel]
    # A final made of one reading is that reading, so it could never show an accepted pre-label to be wrong.
    finals = Final.objects.filter(project=project).exclude(source=Final.Source.SINGLE)
    keys, texts, sources = fetch_columns(finals, "item", as_text("answer"), "source")
    final = answers.of_items(items, keys, texts)[place]
    unanimous = _spread(items, keys, np.array([each == "unanimous" for each in sources], dtype=bool))[place] == 1
    # What a fellow reader saw is closer to what this one would have seen than today's prediction is.
    fellows = np.maximum.reduceat(shown, table.starts)
    never_shown = items[(fellows == _ABSENT) & (final[table.starts] != _ABSENT)].tolist()
    predicted = answers.of_items(items, *_predictions(project.question, never_shown))
    saw = shown != _ABSENT
    suggested = np.where(saw, shown, np.where(fellows == _ABSENT, predicted, fellows)[place])
    wrong = (suggested != _ABSENT) & (final != _ABSENT) & (suggested != final)

    def rate(rows: np.ndarray, reason: str) -> Rate:
        repeated, made = answers.mistakes(suggested[rows], given[rows], final[rows])
        hits, cases = (np.bincount(place[rows], each) for each in (repeated, made))
        return Rate(int(hits.sum()), int(cases.sum()), clustered_rate(hits, cases, reason=reason))

    unchecked = np.count_nonzero(np.bincount(place[saw & unanimous & (shown == final)]))
    return rate(wrong & saw, NONE_WRONG), rate(wrong & ~saw, NONE_UNSEEN), int(unchecked)
