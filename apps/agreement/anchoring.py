"""Anchoring: whether people agree more, and repeat the tagger's mistakes, when a pre-label is on screen."""

import marshal
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from apps.agreement.measures.estimate import Estimate
from apps.agreement.measures.ragged import entries
from apps.agreement.measures.rates import clustered_rate, rate_difference
from apps.agreement.snapshot import Snapshot, cached, finals_version, last_event
from apps.agreement.table import ReadingTable, as_text, decoded, fetch_by_key, fetch_columns
from apps.corpus.models import Final
from apps.formats.records import Answer
from apps.questions.kinds.kind import Kind, Unit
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
    accepted: Rate  # how often people repeated a mistake of the tagger that was on screen
    unprompted: Rate  # how often they made the same mistake without seeing it
    excess: Estimate  # accepted minus unprompted
    unchecked: int  # unanimous finals that repeat their pre-label, and so may hide an accepted mistake
    unchecked_by_rule: int  # the same, of finals that a rule made from the readers' votes


@cached(finals_version, last_event)
def anchoring(snapshot: Snapshot) -> Anchoring | None:
    """None if nobody has been shown a pre-label."""
    table = snapshot.table
    if not table.is_assisted.any():
        return None
    compared = table.compared()
    assisted = np.logical_or.reduceat(compared.is_assisted, compared.starts)
    accepted, unprompted, *unchecked = _repeated_mistakes(snapshot.question, table)
    excess = rate_difference(accepted.estimate, unprompted.estimate)
    sizes = int(assisted.sum()), int((~assisted).sum())
    return Anchoring(*sizes, _contrasts(snapshot, assisted), accepted, unprompted, excess, *unchecked)


def _contrasts(snapshot: Snapshot, assisted: np.ndarray) -> dict[str, Contrast]:
    subsets, names = (
        snapshot.subsets(),
        list(dict.fromkeys([*snapshot.scoring.titles, *snapshot.scoring.subset_measures])),
    )
    shown, unseen = (
        subsets.draws(np.flatnonzero(side), names, seed) if side.any() else {}
        for seed, side in enumerate((assisted, ~assisted))
    )
    return {
        name: Contrast(
            shown[name].estimate() if shown else Estimate.undefined(NONE_WITH, 0),
            unseen[name].estimate() if unseen else Estimate.undefined(NONE_WITHOUT, 0),
            shown[name].minus(unseen[name]) if shown and unseen else Estimate.undefined("It needs both figures.", 0),
        )
        for name in shown or unseen
    }


class _AnswerCodes:
    """Gives equal answers the same integer, whether they are readings, pre-labels or finals."""

    def __init__(self, kind: Kind) -> None:
        self._kind = kind
        self._units: dict[Unit, int] = {}
        self._by_units: dict[tuple[int, ...], int] = {}
        self._by_value: dict[bytes, int] = {}
        self._by_text: dict[str | None, int] = {}

    def of(self, texts: Sequence[str | None]) -> np.ndarray:
        """From stored JSON."""
        key, by_value, by_text = self._kind.key, self._by_value, self._by_text
        new = [text for text in dict.fromkeys(texts) if text not in by_text]
        for text, answer in zip(new, decoded(new), strict=True):
            value = answer.get(key) if answer else None
            # Most pre-labels differ only in their scores. Marshal is the quickest way to make the value hashable;
            # if it writes two equal values differently, `_code` still gives them one code.
            written = marshal.dumps(value, 2)
            if (code := by_value.get(written)) is None:
                code = by_value[written] = _ABSENT if value is None else self._code(answer)
            by_text[text] = code
        return np.fromiter(map(by_text.__getitem__, texts), dtype=np.int64, count=len(texts))

    def _code(self, answer: Answer) -> int:
        units = sorted([self._units.setdefault(unit, len(self._units)) for unit in self._kind.units(answer)])
        return self._by_units.setdefault(tuple(units), len(self._by_units))

    def mistakes(self, suggested: np.ndarray, given: np.ndarray, final: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each reading: how many of the tagger's mistakes the person made too, and how many there were."""
        if self._kind.is_single:
            return given == suggested, np.ones(len(given))
        sizes = np.array(list(map(len, self._by_units)), dtype=np.int64)
        units, width = np.fromiter(chain.from_iterable(self._by_units), dtype=np.int64), max(1, len(self._units))
        # Each unit of each reading becomes one integer, so that the set operations cover all readings at once.
        offer, own, right = (
            reading * width + units[at] for reading, at in (entries(sizes, each) for each in (suggested, given, final))
        )
        made, own_mistakes = (np.setxor1d(each, right, assume_unique=True) for each in (offer, own))
        repeated = np.intersect1d(made, own_mistakes, assume_unique=True)
        return np.bincount(repeated // width, minlength=len(given)), np.bincount(made // width, minlength=len(given))


def _by_item(items: np.ndarray, keys: list[int], values: np.ndarray) -> np.ndarray:
    """Lines `values` up with the sorted `items`. `keys` has each value's item, and an item without one is _ABSENT."""
    at = np.searchsorted(items, wanted := np.asarray(keys))
    known = np.append(items, _ABSENT)[at] == wanted
    found = np.full(len(items), _ABSENT)
    found[at[known]] = values[known]
    return found


def _repeated_mistakes(question: Question, table: ReadingTable) -> tuple[Rate, Rate, int, int]:
    """`accepted`, `unprompted`, `unchecked` and `unchecked_by_rule` of `Anchoring`."""
    codes, items, item = _AnswerCodes(question.kind), table.items, table.item_index
    given, shown = codes.of(table.answer_texts)[table.answer], codes.of(table.prelabel_texts)[table.prelabel]
    # A final made of one reading is that reading, so it could never show an accepted pre-label to be wrong.
    finals = Final.objects.filter(project=question.project).exclude(source=Final.Source.SINGLE)
    keys, texts, sources = fetch_columns(finals, "item", as_text("answer"), "source")
    final = _by_item(items, keys, codes.of(texts))[item]
    unanimous = _by_item(items, keys, np.array([each == "unanimous" for each in sources], dtype=bool))[item] == 1
    by_rule = _by_item(items, keys, np.array([each in Final.RULES for each in sources], dtype=bool))[item] == 1
    # Someone who saw no pre-label is compared with the one that another annotator saw, or else today's prediction.
    seen_by_any = np.maximum.reduceat(shown, table.starts)
    never_shown = items[(seen_by_any == _ABSENT) & (final[table.starts] != _ABSENT)].tolist()
    keys, texts = [], []
    for _, found in fetch_by_key(Prediction.objects.prelabels(question), never_shown, as_text("answer"), key="item"):
        keys += found[0]
        texts += found[1]
    predicted = _by_item(items, keys, codes.of(texts))
    saw = shown != _ABSENT
    suggested = np.where(saw, shown, np.where(seen_by_any == _ABSENT, predicted, seen_by_any)[item])
    wrong = (suggested != _ABSENT) & (final != _ABSENT) & (suggested != final)

    def rate(rows: np.ndarray, reason: str) -> Rate:
        repeated, made = codes.mistakes(suggested[rows], given[rows], final[rows])
        hits, cases = (np.bincount(item[rows], each) for each in (repeated, made))
        return Rate(int(hits.sum()), int(cases.sum()), clustered_rate(hits, cases, reason=reason))

    unchecked, ruled = (len(np.unique(item[saw & each & (shown == final)])) for each in (unanimous, by_rule))
    return rate(wrong & saw, NONE_WRONG), rate(wrong & ~saw, NONE_UNSEEN), unchecked, ruled
