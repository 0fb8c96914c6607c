"""Which sheets of a workbook are read: the one that is named, the only one, or one for each coder."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import repeat

from apps.formats.columns.reader import KNOWN, read_items
from apps.formats.conll.choosing import is_token_table
from apps.formats.conll.reader import read as read_tokens
from apps.formats.doubts import Choice, Doubt
from apps.formats.format import Format, Found
from apps.formats.mapping import column_names, parts
from apps.formats.mapping.column_names import is_named
from apps.formats.mapping.parts import Authorship, Part
from apps.formats.records import BadRow, FormatError, ReadOptions, Record
from apps.formats.source import Source
from apps.formats.table import find_header
from apps.formats.values import folded, listed, shown
from apps.formats.workbooks.sheet import Sheet, choose_sheet, read_sheets, visible_sheets

_MOST_COMPARED = 200


def read_table(table: Source | Sheet, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    """Each row is an item or, where it has a tag, a token."""
    return (read_tokens if is_token_table(table, options) else read_items)(table, options, notes)


@dataclass
class Sheets:
    format: Format
    read: list[Sheet]
    authorship: Authorship = field(default_factory=Authorship)
    others: list[Sheet] = field(default_factory=list)  # visible, and not read
    doubt: Doubt | None = None

    @property
    def parts(self) -> list[Part]:
        return [Part(sheet.name, sheet.name, partial(self._rows, sheet)) for sheet in self.read]

    def _rows(self, sheet: Sheet, options: ReadOptions, notes: Counter[str]) -> Found:
        place = f"the sheet {shown(sheet.name)}"
        try:
            for row in read_table(sheet, options, notes):
                if isinstance(row, Record):
                    row.file = place
                yield self.format, row if isinstance(row, Record) else row.within(place)
        except Doubt as doubt:
            raise doubt.within(place) from doubt
        except FormatError as error:
            raise FormatError(f"In {place}: {error}") from error

    def rows(self, options: ReadOptions, notes: Counter[str]) -> Found:
        if self.doubt:
            raise self.doubt
        if self.others:
            notes[f"other sheets not read ({listed(sheet.name for sheet in self.others)})"] = len(self.others)
        if len(self.read) == 1 and not self.authorship.are_coders:
            return zip(repeat(self.format), read_table(self.read[0], options, notes))
        return self.authorship.read(self.parts, options, notes)


def choose_sheets(format: Format, source: Source, options: ReadOptions) -> Sheets:
    sheets = read_sheets(source, preview=bool(options.most_rows))
    visible = visible_sheets(sheets)
    if options.sheet or len(visible) < 2:
        result = Sheets(format, [choose_sheet(sheets, options.sheet)])
        if options.annotator_from == "name":
            result.authorship = parts.authorship(result.parts, options, "sheets")
        return result
    names = {sheet: _column_names(sheet, options) for sheet in visible[:_MOST_COMPARED]}
    group = _sheets_of_items(names, options)
    result = Sheets(format, group, others=[sheet for sheet in visible if sheet not in group])
    result.read[0].skipped_sheets = sum(not sheet.is_empty for sheet in sheets) - len(visible)
    choices = [Choice(f"Read only {shown(sheet.name)}", {"sheet": sheet.name}) for sheet in visible[:40]]
    question = f"Several sheets hold data: {listed(sheet.name for sheet in visible)}."
    if len(group) > 1:
        try:
            result.authorship = parts.authorship(result.parts, options, "sheets")
        except Doubt as doubt:
            result.doubt = doubt
            return result
        if not result.authorship.are_coders and not options.annotator_from:
            titles = listed(sheet.name for sheet in group)
            together = [
                Choice(f"Read {titles} as batches of one table", parts.AS_BATCHES.options),
                Choice(f"Read {titles} as the work of coders with those names", parts.AS_CODERS.options),
            ]
            result.doubt = Doubt(question, [*together, *choices])
    elif not options.may_guess:
        result.doubt = Doubt(question, choices)
    return result


def _sheets_of_items(names: dict[Sheet, set[str]], options: ReadOptions) -> list[Sheet]:
    """The largest group of like sheets that has texts. A workbook often holds its roster or its codebook too."""

    def has(sheet: Sheet, pattern: re.Pattern[str]) -> bool:
        return any(is_named(name, pattern) for name in names[sheet])

    groups = [[other for other in names if _are_alike(names[sheet], names[other])] for sheet in names]
    group = max(groups, key=lambda each: (has(each[0], column_names.TEXT), len(each)))
    answer = folded(options.label_column or "label")
    answered = [sheet for sheet in group if answer in names[sheet]]
    if options.label_column and len(answered) > 1:
        return answered
    # The texts may have a sheet of their own, and each coder's sheet only ids and codes.
    codes = [sheet for sheet in names if sheet not in group and {"id", answer} <= names[sheet]]
    has_only_texts = len(group) == 1 and not answered and "id" in names[group[0]] and not options.label_column
    return group + codes if has_only_texts and len(codes) > 1 else group


def _column_names(sheet: Sheet, options: ReadOptions) -> set[str]:
    header = find_header(sheet, key=[options.text_column or "text"], known=[*KNOWN, *options.column_names()], sure=True)
    return {folded(cell) for cell in header.cells if cell.strip()} if header else set()


def _are_alike(one: set[str], other: set[str]) -> bool:
    return one == other or (len(one & other) >= 2 and 2 * len(one & other) >= len(one | other))
