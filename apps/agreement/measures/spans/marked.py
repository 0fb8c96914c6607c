"""What the span measures take, and the steps that they share."""

from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from apps.core.spans import Span

from ..patterns import numbered
from ..ragged import entries, pairs_within
from ..tally import Tally

Extent = tuple[int, int]


class MarkedText(NamedTuple):
    length: int
    words: np.ndarray  # a row of start and end for each
    readings: Mapping[str, Set[Span]]  # by annotator


class Texts(NamedTuple):
    """The compared items' texts, as far as the measures need them."""

    lengths: np.ndarray
    word_counts: np.ndarray
    words: np.ndarray  # a row of start and end within its own text, for each word of each text in turn


class SpanColumns(NamedTuple):
    """A column per field. Sorted by owner (an answer, a reading or a meeting), then by label, start and end."""

    owner: np.ndarray
    label: np.ndarray
    start: np.ndarray
    end: np.ndarray

    def of(self, owners: np.ndarray) -> "SpanColumns":
        """The spans of each of these in turn, now owned by its place in `owners`."""
        owner, at = entries(np.bincount(self.owner, minlength=owners.max(initial=0) + 1), owners)
        return SpanColumns(owner, self.label[at], self.start[at], self.end[at])


@dataclass(frozen=True)
class Marks:
    """The spans of the items with two or more readings. A meeting is two readings of one item."""

    annotators: list[str]  # sorted
    labels: list[str]  # most used first
    item: np.ndarray  # of each reading, counted from 0 and in order
    reader: np.ndarray  # of each reading: a place in `annotators`, in order within an item
    spans: SpanColumns  # owned by readings

    @classmethod
    def of_columns(
        cls,
        item: np.ndarray,
        annotator: np.ndarray,
        answer: np.ndarray,
        annotators: Sequence[str],
        answers: Iterable[Collection[tuple[int, int, str]]],
    ) -> Self:
        """One entry per reading in each array. `annotator` and `answer` are places in the two lists."""
        sizes: list[int] = []
        flat: list[int | str] = []
        for spans in answers:
            sizes.append(len(spans))
            for span in spans:
                flat += span
        owner = np.repeat(np.arange(len(sizes)), sizes)
        start, end = (np.array(flat[at::3], dtype=np.int64) for at in range(2))
        names, label = numbered(list(map(str, flat[2::3])))
        uses = np.bincount(label, np.bincount(answer, minlength=len(sizes))[owner]).tolist()
        ranked = sorted(range(len(names)), key=lambda at: (-uses[at], names[at]))
        distinct = np.array([owner, np.argsort(ranked)[label], start, end], dtype=np.int64)

        people = sorted(np.flatnonzero(np.bincount(annotator)).tolist(), key=annotators.__getitem__)
        place = np.zeros(len(annotators), dtype=np.int64)
        place[people] = np.arange(len(people))
        order = np.argsort(item * len(people) + place[annotator], kind="stable")
        return cls(
            [annotators[at] for at in people],
            [names[at] for at in ranked if uses[at]],
            item[order],
            place[annotator[order]],
            SpanColumns(*distinct[:, np.lexsort(distinct[::-1])]).of(answer[order]),
        )

    @property
    def readers(self) -> np.ndarray:
        """How many read each item."""
        return np.bincount(self.item)

    @cached_property
    def meetings(self) -> tuple[np.ndarray, np.ndarray]:
        """The first reading of each, and the second."""
        return pairs_within(self.readers)


def as_columns(items: Sequence[MarkedText]) -> tuple[Marks, Texts]:
    annotators, annotator = numbered([name for text in items for name in text.readings])
    item = np.array([at for at, text in enumerate(items) for _ in text.readings], dtype=np.int64)
    answers = [spans for text in items for spans in text.readings.values()]
    texts = Texts(
        np.array([text.length for text in items], dtype=np.int64),
        np.array([len(text.words) for text in items], dtype=np.int64),
        np.concatenate([np.empty((0, 2), dtype=np.int64), *(text.words for text in items)]),
    )
    return Marks.of_columns(item, annotator, np.arange(len(answers)), annotators, answers), texts


def sums(weights: np.ndarray, item: np.ndarray, group: np.ndarray, amounts: np.ndarray, groups: int) -> np.ndarray:
    """For each row of weights and each group, the sum of its amounts, each counted as often as its item was drawn."""
    kept = amounts != 0
    return Tally(item[kept], group[kept], amounts=amounts[kept], shape=(weights.shape[1], groups)).sums(weights)


def with_total(by_label: np.ndarray) -> np.ndarray:
    return np.column_stack([by_label, by_label.sum(axis=1)])
