"""Disagreement as a result: how an item's readers voted on a question, and how likely Dawid-Skene finds each label.

Both rest on the readings that count (`Annotation.objects.counted()`), among those who answered the question. Finals
play no part, so anyone can compute them again from an export. Nothing here writes.
"""

import json
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import numpy as np

from apps.agreement.measures import dawid_skene, evidence
from apps.annotation.models import Annotation, AnnotationQuerySet
from apps.core.db.json_conditions import AnswerText
from apps.formats.records import Answer
from apps.questions.answers import labels_in
from apps.questions.models import Question

MOST_LABELS = 100  # each costs a fit, or a row and a column of everyone's matrix
_MOST_CELLS = 10_000_000  # in all the readers' matrices together
_FEWEST_CHECKED, _READINGS_PER_CELL = 10, 5
_ITEMS_AT_ONCE = 2000


def has_shares(question: Question) -> bool:
    """Spans and free text have no fixed choices to vote for."""
    return question.kind.makes_disputes and not question.kind.marks_text


def has_posteriors(question: Question) -> bool:
    """The model needs the same choices on every item, which a ranking of each item's own parts lacks."""
    return has_shares(question) and question.kind.has_labels


def choices_in(answer: Answer, question: Question) -> list[str]:
    """What the answer votes for: its labels by their current names, or else its whole value in words."""
    return labels_in(answer, question) if question.kind.has_labels else [question.kind.describe(answer, "")]


def vote_shares(question: Question, answers: Iterable[Answer]) -> dict[str, float] | None:
    """For each choice that has a vote, the share of those who answered. None if nobody did.

    With several labels, each label has its own share, so they need not add up to 1.
    """
    given = [answer for answer in answers if question.key in answer] if has_shares(question) else []
    votes = Counter(choice for answer in given for choice in choices_in(answer, question))
    return {choice: votes[choice] / len(given) for choice in sorted(votes)} if given else None


class Posteriors:
    """Fits Dawid-Skene to a question's readings: one model for a single label, and a yes-or-no one each for several.

    It keeps a few numbers for each reading, and works out posteriors as they are asked for.
    """

    def __init__(self, question: Question, rows: AnnotationQuerySet | None = None) -> None:
        """`rows` are the readings, if not those that count: a release holds the blind ones."""
        self.question, self._rows = question, Annotation.objects.counted() if rows is None else rows
        self.labels: list[str] = []  # those that anyone gave, in the question's order
        self.readings = self.readers = 0
        self.is_thin = False  # the usual reader has few readings for their matrix, so the posteriors are too sure
        self._models: list[dawid_skene.DawidSkene] = []
        self._block: tuple[int, np.ndarray] = (-1, np.empty(0))
        self.reason = self._fit()  # why there are none, if so

    def of(self, item_id: int) -> dict[str, float] | None:
        """How likely each of `labels` is to be right. None if nobody answered. Quickest in the order of the ids."""
        if (index := self._index(item_id)) is None:
            return None
        number, row = divmod(index, _ITEMS_AT_ONCE)
        if self._block[0] != number:
            self._block = number, self._compute(number * _ITEMS_AT_ONCE)
        return dict(zip(self.labels, self._block[1][row].tolist(), strict=True))

    def can_weigh(self, item_id: int) -> bool:
        """Two readers who differ can be told apart only if their work on other items was checked against a third's."""
        if (index := self._index(item_id)) is None:
            return False
        readers = self._readers[self._starts[index] : self._starts[index + 1]]
        return len(readers) > 2 or bool((self._checked[readers] >= _FEWEST_CHECKED).all())

    def _index(self, item_id: int) -> int | None:
        if self.reason:
            return None
        index = int(self._ids.searchsorted(item_id))
        return index if index < len(self._ids) and self._ids[index] == item_id else None

    def _fit(self) -> str:
        question = self.question
        if not has_posteriors(question):
            return f"Dawid-Skene needs the same labels on every item, and a {question.kind.noun} has none."
        item_ids, people, self._given, choices = _load(question, self._rows)
        self._ids, self._items = np.unique(item_ids, return_inverse=True)
        everyone, self._readers = np.unique(people, return_inverse=True)
        self._starts = np.searchsorted(self._items, np.arange(len(self._ids) + 1))
        self.readings, self.readers = len(item_ids), len(everyone)
        used = {name for names in choices for name in names}
        self.labels = [name for name in question.label_names if name in used] + sorted(used - {*question.label_names})
        count, is_single = len(self.labels), question.kind.is_single
        if self.readings == len(self._ids):
            return "No item has two readings."
        if len(choices) < 2:
            return "Every answer is the same, so there is nothing to tell apart."
        if count > MOST_LABELS:
            return f"{count:,} labels are in use, and Dawid-Skene is fitted for up to {MOST_LABELS}."
        if self.readers * count * (count if is_single else 4) > _MOST_CELLS:
            return f"{self.readers:,} readers with {count} labels each are too many for Dawid-Skene to be fitted."
        self._checked = evidence.cross_checked_items(self._items, self._readers)
        if not self._checked.any():
            return "Two people’s answers cannot show which of them errs. It takes a third who shares items with both."
        # For each model, the class of each distinct answer.
        self._classes = np.array(
            [[self.labels.index(names[0]) for names in choices]]
            if is_single
            else [[label in names for names in choices] for label in self.labels],
            dtype=np.int8,
        )
        unknown, classes = np.full(len(self._ids), dawid_skene.UNKNOWN), count if is_single else 2
        self.is_thin = bool(np.median(np.bincount(self._readers)) < _READINGS_PER_CELL * classes**2)
        # With no pseudo-counts, so that it is the published model, and other programs give the same.
        self._models = [
            dawid_skene.fit(
                self._items, self._readers, each[self._given], unknown, classes, smoothing=dawid_skene.PLAIN
            )
            for each in self._classes
        ]
        return ""

    def _compute(self, first: int) -> np.ndarray:
        rows = slice(self._starts[first], self._starts[min(first + _ITEMS_AT_ONCE, len(self._ids))])
        found = [
            model.posterior(self._items[rows] - first, self._readers[rows], classes[self._given[rows]])
            for model, classes in zip(self._models, self._classes, strict=True)
        ]
        return found[0] if self.question.kind.is_single else np.stack([each[:, 1] for each in found], axis=1)


def _load(
    question: Question, readings: AnnotationQuerySet
) -> tuple[np.ndarray, np.ndarray, np.ndarray, Sequence[tuple[str, ...]]]:
    """Each reading's item, reader and answer, in the order of the items. An answer is an index into the last list."""
    codes: dict[tuple[str, ...], int] = {}

    @lru_cache(maxsize=4096)
    def code_of(text: str) -> int | None:
        answer = json.loads(text)
        if answer.get(question.key) is None:
            return None
        return codes.setdefault(tuple(labels_in(answer, question)), len(codes))

    def numbers() -> Iterator[int]:
        counted = readings.filter(project=question.project_id)
        rows = counted.values_list("item", "annotator", AnswerText("answer", key=question.key))
        for item, person, text in rows.iterator(chunk_size=5000):
            if (code := code_of(text)) is not None:
                yield from (item, person, code)

    table = np.array(array("q", numbers()), dtype=np.int64).reshape(-1, 3)
    items, people, given = table[np.argsort(table[:, 0], kind="stable")].T
    return items, people, given.copy(), list(codes)
