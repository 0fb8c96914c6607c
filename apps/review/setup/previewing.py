"""What a file of posts would give, before it is imported. It reads the file alone, and nothing of the lists."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from apps.exchange.importing.head import head_of
from apps.formats.mapping.proposal import Proposal
from apps.formats.records import BadRow, FormatError, ReadOptions
from apps.formats.source import Source
from apps.formats.workbooks.sheet import PREVIEW_ROWS, is_workbook, read_sheets
from apps.review.readers.names import canonical
from apps.review.readers.posts import PostsFile
from apps.review.readers.rows import LeftOut, PostRow

_SHOWN = 3
_MOST_ROWS = PREVIEW_ROWS - 1000  # so that a workbook's first rows cannot pass for all of them


@dataclass
class Preview:
    posts: int = 0
    accounts: int = 0
    rows: int = 0
    is_whole: bool = True
    first: list[PostRow] = field(default_factory=list)
    bad_rows: list[BadRow] = field(default_factory=list)
    notes: Counter[str] = field(default_factory=Counter)


def needs_preview(path: Path, options: ReadOptions) -> bool:
    """False where there is nothing to choose: for a network's own JSON, and for the native file."""
    with head_of(path) as head:
        try:
            file = PostsFile(head, options, preview=True)
            if file.is_table or not file.is_flat:
                return file.is_table
            proposal, layout = file.mapping.proposal(), file.mapping.layout
        except FormatError:
            return True
    is_native = all(column == role for column, role in proposal.roles.items())
    return bool(layout.lacking) or not (is_native or layout.is_reddit)


def is_table(path: Path, options: ReadOptions) -> bool:
    return PostsFile(path, options, preview=True).is_table


def propose(path: Path, options: ReadOptions) -> Proposal | None:
    file = PostsFile(path, options, preview=True)
    return file.mapping.proposal() if file.is_flat else None


def preview(path: Path, options: ReadOptions, *, is_cut: bool) -> Preview:
    """Raises FormatError. `is_cut`: the file is only the start of one, so its last row may be half a row."""
    shown, read = Preview(is_whole=not is_cut), list[PostRow | BadRow]()
    try:
        for row in PostsFile(path, options, preview=True).read(shown.notes):
            read.append(row)
            if len(read) + _left_out(shown.notes) >= _MOST_ROWS:
                shown.is_whole = is_cut = False
                break
    except FormatError:
        if not (is_cut and read):
            raise
    if is_cut and read and isinstance(read[-1], BadRow):
        read.pop()
    posts = {row.key: row for row in read if isinstance(row, PostRow)}
    shown.rows, shown.bad_rows = len(read) + _left_out(shown.notes), [row for row in read if isinstance(row, BadRow)]
    shown.posts, shown.first = len(posts), list(posts.values())[:_SHOWN]
    shown.accounts = len({canonical(row.author.key) for row in posts.values()})
    shown.notes["rows that repeat an earlier row's id"] = len(read) - len(posts) - len(shown.bad_rows)
    return shown


def _left_out(notes: Counter[str]) -> int:
    return sum(notes[reason] for reason in LeftOut)


def sheet_choices(path: Path) -> list[tuple[Any, str]]:
    """By number, since a sheet may be named after an account. Empty unless several hold data."""
    with suppress(FormatError):
        source = Source(path, discreet=True)
        sheets = read_sheets(source, preview=True) if is_workbook(source.path) else []
        if len(filled := [number for number, sheet in enumerate(sheets, 1) if not sheet.is_empty]) > 1:
            return [("", "Choose one"), *((number, f"Sheet {number}") for number in filled)]
    return []
