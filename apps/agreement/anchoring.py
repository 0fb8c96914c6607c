"""What a pre-label on screen does to people's answers."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import Count, Max

from apps.agreement.caching import Source
from apps.agreement.measures.estimate import Estimate
from apps.agreement.measures.patterns import numbered
from apps.agreement.measures.rates import clustered_rate, rate_difference
from apps.agreement.table import Table, as_text, decoded, fetch_columns
from apps.corpus.answers import kind_of
from apps.corpus.answers.kind import Kind
from apps.corpus.models import Final
from apps.formats.records import Answer
from apps.taggers.models import Prediction

NONE_WITH = "No item read twice had a pre-label on screen."
NONE_WITHOUT = "Every item read twice had a pre-label on screen."
NONE_WRONG = "No pre-label that was shown differs from its item’s final yet."
NONE_UNSEEN = "No item read without a pre-label has both a final and a prediction that differs from it."
_ABSENT = -1
_ITEMS_PER_QUERY = 900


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
    parts, names = source.parts(), list(dict.fromkeys([*source.scoring.titles, *source.scoring.part_measures]))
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
        self._numbers: dict[frozenset[Hashable], int] = {}

    def numbers(self, answers: list[Answer | None]) -> np.ndarray:
        kind, known = self._kind, self._numbers

        def number(value: Any) -> int:
            return _ABSENT if value is None else known.setdefault(frozenset(kind.units({kind.key: value})), len(known))

        values = [answer.get(kind.key) if answer else None for answer in answers]
        if kind.key == "label":
            # Pre-labels differ by their scores, but have few labels between them.
            distinct, value = numbered(values)
            return np.array(list(map(number, distinct)), dtype=np.int64)[value]
        return np.array(list(map(number, values)), dtype=np.int64)

    def of_items(self, items: np.ndarray, keys: list[int], texts: list[str]) -> np.ndarray:
        distinct, text = numbered(texts)
        return _spread(items, keys, self.numbers(decoded(distinct))[text])

    def mistakes(self, suggested: np.ndarray, given: np.ndarray, final: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each reading of a wrong suggestion: the mistakes that the person made too, and all that it had."""
        if self._kind.key == "label":
            return given == suggested, np.ones(len(given))
        units = list(self._numbers)
        counts = [
            (len((wrong := units[offer] ^ units[right]) & (units[own] ^ units[right])), len(wrong))
            for offer, own, right in zip(suggested.tolist(), given.tolist(), final.tolist(), strict=True)
        ]
        repeated, made = np.array(counts, dtype=np.int64).reshape(-1, 2).T
        return repeated, made


def _spread(items: np.ndarray, keys: list[int], values: np.ndarray) -> np.ndarray:
    """The value for each of the sorted `items`, from values that come with their items' keys."""
    at = np.searchsorted(items, keys)
    known = np.append(items, _ABSENT)[at] == keys
    found = np.full(len(items), _ABSENT)
    found[at[known]] = values[known]
    return found


def _predictions(items: list[int]) -> tuple[list[int], list[str]]:
    keys: list[int] = []
    texts: list[str] = []
    for start in range(0, len(items), _ITEMS_PER_QUERY):
        rows = Prediction.objects.filter(pk__in=items[start : start + _ITEMS_PER_QUERY])
        found = fetch_columns(rows, "item", as_text("answer"))
        keys += found[0]
        texts += found[1]
    return keys, texts


def _following(source: Source, table: Table) -> tuple[Rate, Rate, int]:
    project, items, place = source.project, table.items, table.place
    answers = _Answers(kind_of(project))
    given = answers.numbers(decoded(table.answer_texts))[table.answer]
    shown = answers.numbers(decoded(table.prelabel_texts))[table.prelabel]
    # A final made of one reading is that reading, so it could never show an accepted pre-label to be wrong.
    finals = Final.objects.filter(project=project).exclude(source=Final.Source.SINGLE)
    keys, texts, sources = fetch_columns(finals, "item", as_text("answer"), "source")
    final = answers.of_items(items, keys, texts)[place]
    unanimous = _spread(items, keys, np.array([each == "unanimous" for each in sources], dtype=bool))[place] == 1
    # What a fellow reader saw is closer to what this one would have seen than today's prediction is.
    fellows = np.maximum.reduceat(shown, table.starts)
    never_shown = items[(fellows == _ABSENT) & (final[table.starts] != _ABSENT)].tolist()
    predicted = answers.of_items(items, *_predictions(never_shown))
    saw = shown != _ABSENT
    suggested = np.where(saw, shown, np.where(fellows == _ABSENT, predicted, fellows)[place])
    wrong = (suggested != _ABSENT) & (final != _ABSENT) & (suggested != final)

    def rate(rows: np.ndarray, reason: str) -> Rate:
        repeated, made = answers.mistakes(suggested[rows], given[rows], final[rows])
        hits, cases = (np.bincount(place[rows], each) for each in (repeated, made))
        return Rate(int(hits.sum()), int(cases.sum()), clustered_rate(hits, cases, reason=reason))

    unchecked = np.count_nonzero(np.bincount(place[saw & unanimous & (shown == final)]))
    return rate(wrong & saw, NONE_WRONG), rate(wrong & ~saw, NONE_UNSEEN), int(unchecked)
