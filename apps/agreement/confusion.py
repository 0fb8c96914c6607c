"""The confusion matrix between annotators. A cell is the set of the two labels, or of one where they agree."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from itertools import chain, groupby, islice
from operator import itemgetter

import numpy as np

from apps.agreement.coverage import is_always_answered, own_texts
from apps.agreement.measures.patterns import Patterns, find_patterns, numbered
from apps.agreement.measures.ragged import entries, equal_keys, pairs_within
from apps.agreement.snapshot import Snapshot, cached
from apps.agreement.table import as_text, decoded
from apps.annotation.models import Annotation
from apps.questions.kinds.kind import Unit
from apps.questions.models import Question

NOTHING = ""  # the side that gave no label
_ITEMS_AT_ONCE = 500

Cell = frozenset[str]


@cached()
def confusion(snapshot: Snapshot) -> Counter[Cell]:
    table = snapshot.table.compared()
    patterns, _ = find_patterns(table.item_index, table.answer)
    cells, cell, pattern = _cells(patterns, map(snapshot.question.kind.units, table.answers()))
    return Counter(dict(zip(cells, map(int, np.bincount(cell, patterns.counts[pattern])), strict=True)))


def items_in_cell(question: Question, wanted: Cell, after: int = 0) -> Iterator[int]:
    """The cell may come from a bookmark, and so have a label's former name."""
    wanted = frozenset(question.current_names.get(name, name) for name in wanted)
    rows = Annotation.objects.measured().filter(project=question.project, item__gt=after).order_by("item")
    stored = rows.values_list("item", as_text("answer")).iterator()
    by_item = groupby(stored if is_always_answered(question) else _own(stored, question), key=itemgetter(0))
    while batch := {item: [text for _, text in readings] for item, readings in islice(by_item, _ITEMS_AT_ONCE)}:
        texts, answer = numbered(list(chain.from_iterable(batch.values())))
        patterns, of_item = find_patterns(np.repeat(np.arange(len(batch)), list(map(len, batch.values()))), answer)
        cells, cell, pattern = _cells(patterns, map(question.kind.units, decoded(texts)))
        if wanted in cells:
            yield from np.array(list(batch))[np.isin(of_item, pattern[cell == cells.index(wanted)])].tolist()


def _own(stored: Iterator[tuple[int, str]], question: Question) -> Iterator[tuple[int, str]]:
    while batch := list(islice(stored, _ITEMS_AT_ONCE)):
        texts, _ = own_texts(decoded([text for _, text in batch]), question)
        yield from ((item, text) for (item, _), text in zip(batch, texts, strict=True) if text)


def _cells(patterns: Patterns, answers: Iterable[set[Unit]]) -> tuple[list[Cell], np.ndarray, np.ndarray]:
    """The cells that occur, and for each occurrence its index among them and its pattern.

    In each pair of readings, a unit that both gave is on the diagonal. Any other is counted against each different
    label that the other reading has in the same place, or else against NOTHING. Two empty answers agree on NOTHING.
    """
    labels, places, lengths, flat = {NOTHING: 0}, dict[Hashable, int](), [], list[int]()
    for units in answers:
        lengths.append(len(units))
        for name, where in units:
            flat += (places.setdefault(where, len(places)), labels.setdefault(name, len(labels)))
    sizes, (place, label) = np.array(lengths, dtype=np.int64), np.array(flat, dtype=np.int64).reshape(-1, 2).T
    first, second = pairs_within(patterns.sizes)
    answer_pairs, width, height = (patterns.codes[first], patterns.codes[second]), len(labels), max(1, len(places))
    # Each unit becomes one integer, whose digits are its pair of readings, its place and its label.
    ours, theirs = (
        np.sort((pair * height + place[at]) * width + label[at])
        for pair, at in (entries(sizes, side) for side in answer_pairs)
    )
    own, other = equal_keys(ours, theirs)
    both, ours, theirs = ours[own], np.delete(ours, own), np.delete(theirs, other)
    own, other = equal_keys(ours // width, theirs // width)
    alone = np.append(np.delete(ours, own), np.delete(theirs, other))
    empty = np.flatnonzero(sizes[answer_pairs[0]] + sizes[answer_pairs[1]] == 0) * height * width
    given = np.concatenate([both, ours[own], alone, empty])
    sides = given % width, np.concatenate([both, theirs[other], np.zeros_like(alone), empty]) % width
    codes, cell = np.unique(np.minimum(*sides) * width + np.maximum(*sides), return_inverse=True)
    names = list(labels)
    cells = [frozenset(names[at] for at in divmod(code, width)) for code in codes.tolist()]
    return cells, cell, patterns.pattern[first][given // (height * width)]
