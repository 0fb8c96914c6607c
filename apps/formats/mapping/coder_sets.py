"""Finds the columns that could each be one coder's answers to the same question, since they share their codes."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from apps.core.numbers import as_number
from apps.formats.mapping import column_names as names
from apps.formats.mapping.column_names import is_named
from apps.formats.mapping.grid import Cells
from apps.formats.mapping.guessing import MOST_LABELS, Code, codes_in, filled, share_of_labels
from apps.formats.mapping.header_rows import NUMBER_OR_DATE

_OTHER_NAMES = (names.ID, names.NOTE, names.TEXT, names.FINAL, names.MODEL, names.NOT_A_CODER)
_SETS_TRIED = 4


@dataclass
class _Set:
    columns: list[str] = field(default_factory=list)
    codes: set[Code] = field(default_factory=set)


def coder_sets(
    columns: Sequence[str], rows: Sequence[Cells], labels: Collection[str], *, expected: bool
) -> list[list[str]]:
    """Unless coders are `expected`, they must also agree: likes and shares have their small numbers in common too."""
    found = _sharing_codes([column for column in columns if _may_be_coder(column, rows)], rows)
    labelled = [each for each in found if all(share_of_labels(filled(column, rows), labels) >= 0.8 for column in each)]
    found = [each for each in labelled or found if expected or _look_like_coders(each, rows, bool(labelled))]
    return [part for each in found for part in _by_question(each)]


def _may_be_coder(column: str, rows: Sequence[Cells]) -> bool:
    if is_named(column, names.NUMBERED_CODER) and not names.is_note(column) and not is_named(column, names.MODEL):
        return True
    return not any(is_named(column, each) for each in _OTHER_NAMES) and not _counts_rows(column, rows)


def _counts_rows(column: str, rows: Sequence[Cells]) -> bool:
    """Whether it is the first column, and its numbers rise by one from row to row."""
    if len(rows) < 2 or column != next(iter(rows[0])) or (first := as_number(rows[0][column])) is None:
        return False
    return all(as_number(row[column]) == first + at for at, row in enumerate(rows))


def _sharing_codes(columns: Sequence[str], rows: Sequence[Cells]) -> list[list[str]]:
    """Each column joins a set that has its codes, or begins one. Those with the most codes go first."""
    cells = {column: Counter(map(codes_in, filled(column, rows))) for column in columns}
    codes = {column: frozenset().union(*counts) for column, counts in cells.items() if counts}
    sets: list[_Set] = []
    first_with: dict[Code, int] = {}  # so that a wide table does not compare all pairs of columns
    for column in sorted(codes, key=lambda column: -len(codes[column])):
        votes = Counter(first_with[code] for code in codes[column] if code in first_with)
        tried = [*(at for at, _ in votes.most_common(_SETS_TRIED)), *range(min(len(sets), _SETS_TRIED))]
        at = next((at for at in tried if _fits(cells[column], codes[column], sets[at].codes)), len(sets))
        if at == len(sets):
            sets.append(_Set())
        sets[at].columns.append(column)
        sets[at].codes |= codes[column]
        first_with |= {code: at for code in codes[column] if code not in first_with}
    places = {column: at for at, column in enumerate(columns)}
    return [sorted(each.columns, key=places.__getitem__) for each in sets if len(each.columns) > 1]


def _fits(cells: Counter[frozenset[Code]], own: frozenset[Code], shared: set[Code]) -> bool:
    """Whether half of a column's cells have one of the `shared` codes, or its numbers cover much the same range."""
    if 2 * sum(count for codes, count in cells.items() if codes & shared) >= cells.total():
        return True
    mine, theirs = ([code for code in each if isinstance(code, float)] for each in (own, shared))
    if len(mine) < len(own) or len(theirs) < len(shared) or not mine or not theirs:
        return False
    overlap = min(max(mine), max(theirs)) - max(min(mine), min(theirs))
    return 2 * overlap >= max(*mine, *theirs) - min(*mine, *theirs)


def _look_like_coders(columns: Sequence[str], rows: Sequence[Cells], hold_labels: bool) -> bool:
    """By their names, by holding the project's labels, or by agreeing more often than by chance."""
    if all(is_named(column, names.NUMBERED_CODER) for column in columns):
        return True
    pairs = [
        (row[one].casefold(), row[other].casefold())
        for one, other in combinations(columns[:8], 2)
        for row in rows
        if row[one] and row[other]
    ]
    counts = Counter(cell for pair in pairs for cell in pair)
    are_numbers = all(map(NUMBER_OR_DATE.fullmatch, counts))
    if len(counts) < 2 or (are_numbers and not hold_labels):
        return False
    if hold_labels and not are_numbers:
        return True
    observed = sum(one == other for one, other in pairs) / len(pairs)
    by_chance = sum(count**2 for count in counts.values()) / counts.total() ** 2
    return len(counts) <= MOST_LABELS and observed > by_chance + 0.1 * (1 - by_chance)


def _by_question(columns: list[str]) -> list[list[str]]:
    """Columns such as ana_tone, bo_tone, ana_topic and bo_topic answer two questions, by one half of their names."""
    halves = {column: re.split(r"[\W_]+", column, maxsplit=1) for column in columns}
    if any(len(each) < 2 for each in halves.values()):
        return [columns]
    words = [list(dict.fromkeys(each)) for each in zip(*halves.values(), strict=True)]  # the first, and the second
    if min(map(len, words)) < 2 or len(words[0]) * len(words[1]) != len(columns):
        return [columns]
    # Unless one half plainly names the coders, either may name the question.
    sides = [side for side in (0, 1) if not all(is_named(word, names.NUMBERED_CODER) for word in words[side])]
    return [
        [column for column in columns if halves[column][side] == word]
        for side in sides or (0, 1)
        for word in words[side]
    ]
