"""Metadata columns that differ between the rows of one item. Such a column is never that item's."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from enum import StrEnum
from typing import Any

from apps.core.numbers import as_number
from apps.core.wording import counted
from apps.formats.records import Record

_OF_THE_ROW = re.compile(r"comment|note|remark|reason|time|date|second|duration|^(row|line|index|unnamed)", re.I)
_RATERS = "(annotator|rater|coder|worker|judge|labell?er)[ _.-]"
_USUAL_TRAIT = re.compile(
    f"{_RATERS}.+|age([ _]?(group|range))?|gender|sex|race|ethnicity|education|occupation|religion|nationality", re.I
)
_WRITER = re.compile("author|speaker|writer|user|participant|respondent|interview|patient", re.I)
_USUAL_NOTE = re.compile(f"({_RATERS})?(comment|note|remark|reason|rationale|confidence)s?", re.I)
_MOST_NAMED = 40


class Fate(StrEnum):
    TRAIT = "Constant for each rater, so their trait"
    LEFT_OUT = "Differs within items, so left out"
    PARTLY = "Left out of the few items within which it differs"


def rater_of(record: Record) -> str:
    """Whose judgment the row is, if it is one person's."""
    is_single = len(record.annotations) == 1 and not record.final
    return record.rater or (record.annotations[0].annotator if is_single else "")


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _is_same(one: Any, other: Any) -> bool:
    """One file may have 3 where another has "3.0". A long number is an id, which a float would round."""
    one, other = str(one).strip(), str(other).strip()
    return one == other or (len(one) < 16 and (number := as_number(one)) is not None and number == as_number(other))


def _named(columns: Iterable[str]) -> str:
    names = [f"“{column[:80]}”" for column in columns]
    return ", ".join(names[:_MOST_NAMED]) + (f" and {len(names) - _MOST_NAMED:,} more" if names[_MOST_NAMED:] else "")


class _ByRater:
    """Each rater's value in each column, and whether their other rows bear it out."""

    def __init__(self) -> None:
        self.values: dict[str, dict[str, Any]] = defaultdict(dict)  # by column, then by rater
        self.unsteady: dict[str, set[str]] = defaultdict(set)  # raters, by column
        self.repeated: dict[str, Counter[str]] = defaultdict(Counter)  # how often, by column and rater
        self._late: set[str] = set()  # columns that were blank on someone's first row
        self._rows = Counter[str]()

    def add(self, rater: str, cells: dict[str, Any]) -> None:
        self._rows[rater] += 1
        for column, value in cells.items():
            if (held := self.values[column].get(rater)) == value and held is not None:
                self.repeated[column][rater] += 1
            elif rater in self.unsteady[column] or _is_blank(value):
                continue
            elif held is None:
                self.values[column][rater] = value
                if self._rows[rater] > 1:
                    self._late.add(column)
            elif not _is_same(held, value):
                self.unsteady[column].add(rater)

    def steady(self, column: str) -> dict[str, Any]:
        return {rater: value for rater, value in self.values[column].items() if rater not in self.unsteady[column]}

    def is_always_repeated(self, column: str) -> bool:
        """Nobody has two values, and at least half of the raters give theirs again."""
        return not self.unsteady[column] and 2 * len(self.repeated[column]) >= len(self.values[column]) > 0

    def is_constant(self, column: str, *, needs_proof: bool) -> bool:
        """One rater in five may have a typo. With `needs_proof`, two raters must each repeat a value of their own."""
        steady, repeated = self.steady(column), self.repeated[column]
        proven = [value for rater, value in steady.items() if rater in repeated]
        different = len(set(map(str, proven if needs_proof or self.unsteady[column] else steady.values())))
        if different < 2 or 4 * len(self.unsteady[column]) > len(proven):
            return False
        if not proven and (_OF_THE_ROW.search(column) or different == len(steady) > 50):
            return False
        # A trait is on most of a rater's rows, or on their first. An occasional comment is neither.
        filled = len(steady) + sum(repeated[rater] for rater in steady)
        return column not in self._late or 2 * filled >= sum(self._rows[rater] for rater in steady)


class Varying:
    """Call `observe` for each row, `merged` for each item that has several, and then `settle`."""

    def __init__(self) -> None:
        self.fates: dict[str, Fate] = {}
        self.dropped: set[str] = set()  # from every item
        self._found, self._declared = _ByRater(), _ByRater()  # in metadata, and in columns that are said to be traits
        self._compared, self._varied = Counter[str](), Counter[str]()  # items, by column
        self._has_rater_rows = False  # a row for each judgment, which our own exports never have

    def observe(self, record: Record) -> None:
        if rater := rater_of(record):
            self._found.add(rater, record.meta)
            self._has_rater_rows = self._has_rater_rows or bool(record.rater)
        for rater, traits in record.traits.items():
            self._declared.add(rater, traits)

    def merged(self, rows: Iterable[dict[str, Any]]) -> dict[str, Any]:
        """What one item's rows agree on. A blank contradicts nothing but a rater's note."""
        meta: dict[str, Any] = {}
        compared, varied, lacking = set[str](), set[str](), set[str]()
        for number, row in enumerate(rows):
            if number and row.keys() != meta.keys():
                lacking |= row.keys() ^ meta.keys()
            for column, value in row.items():
                if column in varied:
                    continue
                if (held := meta.get(column)) is None or _is_blank(held):
                    meta[column] = value
                elif held == value or not _is_blank(value):
                    compared.add(column)
                    if held != value and not _is_same(held, value):
                        varied.add(column)
        if lacking and self._has_rater_rows:
            varied.update(filter(_USUAL_NOTE.fullmatch, lacking))
        for column in meta:
            self._compared[column] += column in compared
            self._varied[column] += column in varied
        return {column: value for column, value in meta.items() if column not in varied} if varied else meta

    def settle(self, is_stored_trait: Callable[[str], bool], of_items: Collection[str], *, keeps_raters: bool) -> None:
        """`of_items` are the columns that are known as metadata. Their names alone do not make them traits.

        In a file of one rater's work, only its name or the project's stored traits tell a trait from metadata.
        """
        found = self._found
        has_writers = any(map(_WRITER.search, found.values))  # whose age it may be, as in one person's interview
        for column in dict.fromkeys([*self._varied, *found.values]):
            varied, compared = self._varied[column], self._compared[column]
            is_rare = varied <= max(2, compared // 20) and 10 * varied <= compared
            is_rare = is_rare and not _USUAL_NOTE.fullmatch(column)
            is_known = found.values[column] and not found.unsteady[column] and is_stored_trait(column)
            if self._has_rater_rows and _USUAL_TRAIT.fullmatch(column) and found.is_always_repeated(column):
                is_known = is_known or varied > 0 or not (compared or has_writers or column in of_items)
            if is_known or (varied and found.is_constant(column, needs_proof=is_rare)):
                self.fates[column] = Fate.TRAIT if keeps_raters else Fate.LEFT_OUT
            elif varied:
                self.fates[column] = Fate.PARTLY if is_rare else Fate.LEFT_OUT
        self.dropped = {column for column, fate in self.fates.items() if fate != Fate.PARTLY}

    def drop_from(self, record: Record) -> None:
        record.meta = {column: value for column, value in record.meta.items() if column not in self.dropped}

    def _with(self, fate: Fate) -> list[str]:
        return [column for column, each in self.fates.items() if each == fate]

    def _trait_columns(self) -> list[tuple[_ByRater, str]]:
        found = [(self._found, column) for column in self._with(Fate.TRAIT)]
        return found + [(self._declared, column) for column in self._declared.values]

    def traits(self) -> dict[str, dict[str, Any]]:
        """By the rater's name in the file."""
        traits: dict[str, dict[str, Any]] = defaultdict(dict)
        for source, column in self._trait_columns():
            for rater, value in source.steady(column).items():
                traits[rater][column] = value
        return traits

    def remarks(self, stored_keys: Collection[str]) -> list[str]:
        """`stored_keys` are the metadata columns that the project has already."""
        remarks = []
        if columns := self._with(Fate.TRAIT):
            remarks.append(f"Constant for each rater, so their traits and not the items’ metadata: {_named(columns)}.")
        if columns := self._with(Fate.LEFT_OUT):
            remarks.append(f"Left out, differing between the rows of one item: {_named(columns)}.")
        remarks += [
            f"{_named([column])} is left out of {counted(self._varied[column], 'item')} whose rows differ in it."
            for column in self._with(Fate.PARTLY)[:_MOST_NAMED]
        ]
        remarks += [
            f"{_named([column])} is left out for {counted(len(raters), 'rater')} whose rows differ in it."
            for source, column in self._trait_columns()
            if (raters := source.unsteady[column])
        ]
        if columns := [column for column in self.fates if column in self.dropped and column in stored_keys]:
            remarks.append(f"Items keep what an earlier import gave them as {_named(columns)}. Undo that to remove it.")
        return remarks
