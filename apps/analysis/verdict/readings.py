"""The people's side: unassisted readings of the items that two or more read, as columns."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np

from apps.agreement.measures.patterns import numbered
from apps.agreement.measures.ragged import run_starts
from apps.annotation import unassisted
from apps.formats.records import Answer
from apps.questions.models import Question

_TOO_UNLIKELY = 1e-6


@dataclass(frozen=True)
class Readings:
    """Each array has an entry per reading. Those of one item stand together, in the order in which they were stored."""

    item: np.ndarray  # ids, ascending
    person: np.ndarray  # ids
    answer: np.ndarray  # indices into `answers`
    answers: list[Answer]

    @cached_property
    def starts(self) -> np.ndarray:
        return np.flatnonzero(run_starts(self.item))

    @cached_property
    def items(self) -> np.ndarray:
        return self.item[self.starts]

    @cached_property
    def item_index(self) -> np.ndarray:
        """For each reading, its item's index in `items`."""
        return run_starts(self.item).cumsum() - 1

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.item_index)

    @property
    def is_unanimous(self) -> np.ndarray:
        """For each item."""
        index = self.item_index
        return np.asarray(np.bincount(index, self.answer != self.answer[self.starts][index]) == 0)

    def among(self, ids: Collection[int]) -> np.ndarray:
        """For each item, whether it is one of these."""
        return np.isin(self.items, np.fromiter(ids, np.int64, len(ids)))

    def of_items(self, is_kept: np.ndarray) -> Self:
        return self if is_kept.all() else self._taking(is_kept[self.item_index])

    def without_tie_breaks(self) -> Self:
        """A file seldom says that a third reading was asked for only because the first two differed, but it shows."""
        starts, is_read_again = self.starts, self.sizes > 2
        differ = self.answer[starts] != self.answer[starts + 1]
        if not is_read_again.any() or not differ[is_read_again].all():
            return self
        if differ.mean() ** is_read_again.sum() > _TOO_UNLIKELY:
            return self
        return self._taking(np.arange(len(self.item)) - starts[self.item_index] < 2)

    def _taking(self, rows: np.ndarray) -> Self:
        return replace(self, item=self.item[rows], person=self.person[rows], answer=self.answer[rows])


def load(question: Question, left_out: Counter[str]) -> Readings:
    by_item = unassisted.readings(question)
    ids = sorted(item for item, given in by_item.items() if len(given) > 1)
    left_out["read_once"] = len(by_item) - len(ids)
    given = [by_item[item] for item in ids]
    item = np.repeat(np.array(ids, dtype=np.int64), list(map(len, given)))
    person = np.fromiter(chain.from_iterable(given), np.int64, len(item))
    answers, answer = distinct([answer for each in given for answer in each.values()], question.key)
    return Readings(item, person, answer, answers)


def distinct(answers: Sequence[Answer], key: str) -> tuple[list[Answer], np.ndarray]:
    """The different answers in the order of their first use, and each one's index among them."""
    # Equal answers are mostly one object, and `id` is far quicker than `repr`.
    objects = dict(zip(addresses := list(map(id, answers)), answers, strict=True))
    index = numbered([repr(answer[key]) for answer in objects.values()])[1][numbered(addresses)[1]]
    firsts = np.unique(index, return_index=True)[1]
    return [{key: answers[at][key]} for at in firsts.tolist()], index
