"""What the span measures take, and the steps that they share."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ..grouped_sum import GroupedSum
from ..patterns import numbered
from ..ragged import entries, pairs_within

Extent = tuple[int, int]


class Texts(NamedTuple):
    """The compared items' texts, as far as the measures need them."""

    lengths: np.ndarray
    word_counts: np.ndarray
    words: np.ndarray  # a row of start and end within its own text, for each word of each text in turn


class SpanColumns(NamedTuple):
    """A column per field. Sorted by owner (an answer, a reading or a comparison), then by label, start and end."""

    owner: np.ndarray
    label: np.ndarray
    start: np.ndarray
    end: np.ndarray

    def of(self, owners: np.ndarray) -> "SpanColumns":
        """The spans of each of these in turn, each with the owner's index in `owners`."""
        owner, at = entries(np.bincount(self.owner, minlength=owners.max(initial=0) + 1), owners)
        return SpanColumns(owner, self.label[at], self.start[at], self.end[at])


@dataclass(frozen=True)
class MarkedSpans:
    """The spans of the items with two or more readings. A comparison is a pair of readings of one item."""

    annotators: list[str]  # sorted
    labels: list[str]  # most used first
    item: np.ndarray  # of each reading, counted from 0 and in order
    annotator: np.ndarray  # of each reading: an index into `annotators`, in order within an item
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
        """One entry per reading in each array. `annotator` and `answer` are indices into the two lists."""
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
        index = np.zeros(len(annotators), dtype=np.int64)
        index[people] = np.arange(len(people))
        order = np.argsort(item * len(people) + index[annotator], kind="stable")
        return cls(
            [annotators[at] for at in people],
            [names[at] for at in ranked if uses[at]],
            item[order],
            index[annotator[order]],
            SpanColumns(*distinct[:, np.lexsort(distinct[::-1])]).of(answer[order]),
        )

    @property
    def readings_per_item(self) -> np.ndarray:
        return np.bincount(self.item)

    @cached_property
    def comparisons(self) -> tuple[np.ndarray, np.ndarray]:
        """The first reading of each, and the second."""
        return pairs_within(self.readings_per_item)


def sums(weights: np.ndarray, item: np.ndarray, group: np.ndarray, amounts: np.ndarray, groups: int) -> np.ndarray:
    """For each row of weights and each group, the sum of its amounts, each counted as often as its item was drawn."""
    kept = amounts != 0
    return GroupedSum(item[kept], group[kept], amounts=amounts[kept], shape=(weights.shape[1], groups)).sums(weights)


def with_total(by_label: np.ndarray) -> np.ndarray:
    return np.column_stack([by_label, by_label.sum(axis=1)])
