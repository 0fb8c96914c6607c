"""Reads a list of accounts: one per line, like Mastodon's blocked list, or a table, like its muted list."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from apps.formats import documents
from apps.formats.cells import Dialect, Row, join_row, split_rows
from apps.formats.records import BadRow, FormatError
from apps.formats.source import HEAD_LINES, Line, Source
from apps.formats.table import MAX_TITLE_ROWS, cell_fault
from apps.formats.values import RowError, folded
from apps.formats.workbooks.sheet import Sheet, open_sheet
from apps.review.readers import kinds, rows
from apps.review.readers.kinds import COMMENT, LIST_HEADINGS, Kind
from apps.review.readers.names import as_written, in_address
from apps.review.readers.rows import ListRow

_ONE_PER_LINE = "A list has one account per line."
_ONLY_ADDRESSES = 'If these accounts do belong on the list, keep only their column, and head it "account".'
_ADVICE = {
    Kind.FOLLOWING: f"Import it as follows. {_ONLY_ADDRESSES}",
    Kind.LISTS: _ONLY_ADDRESSES,
    Kind.DOMAINS: 'If these are accounts, such as Bluesky handles, add a first line that reads "account".',
    Kind.BOOKMARKS: 'If their authors do belong on the list, add a first line that reads "account".',
}
# The address of a server, or of a post or a page on X that does not say whose it is.
_NOBODY = re.compile(
    r"https?://[^/]+/?|https?://\S+/(?:notes|objects|notice)/\S+|(?:https?://)?(?:\w+\.)?(?:x|twitter)\.com/i/\S*"
)
_MOST_WORDS = 5  # in a name


def read_list(
    path: Path,
    *,
    group: str = "listed",
    has_domains_as_names: bool = False,
    encoding: str | None = None,
    sheet: str | None = None,
    notes: Counter[str],
) -> Iterator[ListRow | BadRow]:
    source = Source(path, encoding, discreet=True)
    table = open_sheet(source, sheet, discreet=True)
    if source.is_parquet:
        raise FormatError(f"The file is Parquet. {_ONE_PER_LINE} Save their column as CSV.")
    kind = kinds.of(table or source)
    if kind and not table and documents.is_json(source):
        raise kinds.refusal(kind, "a seed list", f"{_ONE_PER_LINE} This file is JSON.")
    _check_kind(kind, group, has_domains_as_names)
    if table:
        header, dialect, column = _find_header(islice(_as_lines(table, Counter()), HEAD_LINES))
        lines = _as_lines(table, notes, needed=column + _empty_left_columns(table))
    elif documents.is_json(source) or any(line.text.lstrip().startswith('{"') for line in source.head):
        raise FormatError(f"The file appears to be JSON, as posts are. {_ONE_PER_LINE}")
    else:
        header, dialect, column = _find_header(source.head)
        lines = source.lines(notes)
    for line in lines:
        if not line.fault and not line.text.strip(",;\t\r\n \xa0\ufeff"):
            continue
        if header and line.number < header.number:
            notes["lines above the header skipped"] += 1
        elif header and line.text.lstrip("\ufeff").strip() == header.text.strip():
            notes["lines read as a header"] += 1
        elif COMMENT.match(line.text):
            notes["comment lines skipped"] += 1
        else:
            try:
                name = as_written(_account(line, dialect, column, alone=not header))
                if kind is Kind.MUTES and "@" not in name.key:
                    raise RowError("the account has no server, though Mastodon's export gives each as name@server")
                yield ListRow(name, line.number)
            except RowError as error:
                yield BadRow(line.number, str(error))


def _check_kind(kind: Kind | None, group: str, has_domains_as_names: bool) -> None:
    if kind in (Kind.MUTES, Kind.MEASURES):
        if group != "listed":
            raise kinds.refusal(kind, f"a {group} list", f"It can be imported as listed. {_ONLY_ADDRESSES}")
    elif kind and kind is not Kind.ACCOUNTS and not (kind is Kind.DOMAINS and has_domains_as_names):
        raise kinds.refusal(kind, "a seed list", _ADVICE.get(kind, _ONE_PER_LINE))


def _empty_left_columns(sheet: Sheet) -> int:
    return min(next((at for at, cell in enumerate(row.cells) if cell), 0) for row in sheet.head)


def _as_lines(sheet: Sheet, notes: Counter[str], needed: int | None = None) -> Iterator[Line]:
    indent = _empty_left_columns(sheet)
    for row in sheet.rows(notes):
        bad = cell_fault(row, [needed])
        cells = row.cells if any(row.cells[:indent]) else row.cells[indent:]
        yield Line(row.line, join_row(cell.strip() for cell in cells), bad.cause if bad else None)


def _find_header(head: Iterable[Line]) -> tuple[Line | None, Dialect, int]:
    """The header if there is one, the dialect, and the accounts' column."""
    lines = [line for line in head if line.text.strip(",;\t\r\n ")][: MAX_TITLE_ROWS + 1]
    for line in lines:
        delimiter = max(",;\t", key=line.text.count)
        row = next(split_rows([line], Dialect(delimiter), Counter()))
        names = [folded(cell) for cell in row.cells] if isinstance(row, Row) else []
        if columns := [at for at, name in enumerate(names) if name in LIST_HEADINGS]:
            return line, Dialect(delimiter), columns[0]
        # Stop at a line that looks like an account, unless it is a title above a blank line.
        is_set_off = line.number + 1 not in {each.number for each in lines}
        if not COMMENT.match(line.text) and len(line.text.split()) == 1 and not (is_set_off and line is lines[0]):
            break
    return None, Dialect(","), 0


def _account(line: Line, dialect: Dialect, column: int, *, alone: bool) -> str:
    row = next(split_rows([Line(line.number, line.text.strip(" \ufeff"), line.fault)], dialect, Counter()))
    if isinstance(row, BadRow):
        raise RowError(row.cause)
    found = rows.account(row.cells[column].rstrip(";\t") if column < len(row.cells) else "", "the account")
    # Older muted lists have no header, and true or false in a second column.
    more = any(cell.strip().lower() not in ("", "true", "false") for cell in row.cells[1:])
    if (alone and more) or re.search(r"[;\t]|\s@", found):
        raise RowError('the line holds more than an account; give one per line, or head their column "account"')
    if len(found.split()) > _MOST_WORDS:
        raise RowError("the line reads as a sentence; a list has one account per line")
    if "/" in found and _NOBODY.fullmatch(found) and not in_address(found):
        raise RowError("the address names no account; give the handle, or the address of the profile")
    return found
