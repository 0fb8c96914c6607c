"""A file of follows: a table of pairs, or saved replies of Mastodon's following or Bluesky's getFollows."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from apps.formats import documents
from apps.formats.records import BadRow, FormatError
from apps.formats.source import Source
from apps.formats.table import Table, find_header
from apps.formats.values import RowError, folded
from apps.formats.workbooks.sheet import Sheet, open_sheet
from apps.review.readers import bluesky, kinds, mastodon, rows
from apps.review.readers.kinds import ADDRESS, Kind
from apps.review.readers.names import as_written
from apps.review.readers.rows import AccountName, FollowRow

ACCEPTED = (
    "Follows are a table with the header account,follows, or saved replies of Mastodon's following or "
    "Bluesky's getFollows"
)
EMPTY_REPLIES = "empty replies, which may hide follows and so leave them unknown"
_COLUMNS = ("account", "follows")


def read_follows(
    path: Path, *, owner: str = "", encoding: str | None = None, sheet: str | None = None, notes: Counter[str]
) -> Iterator[FollowRow | BadRow]:
    """`owner` is the account whose follows these are, for files that do not say."""
    source = Source(path, encoding, discreet=True)
    table = open_sheet(source, sheet, discreet=True)
    if source.is_parquet:
        raise FormatError(f"The file is Parquet; save it as CSV. {ACCEPTED}.")
    if (kind := kinds.of(table or source)) and kind not in (Kind.FOLLOWS, Kind.FOLLOWING, Kind.PROFILES):
        raise kinds.refusal(kind, "a file of follows", f"{ACCEPTED}.")
    if table:
        return _from_table(table, owner, notes)
    return (_from_replies if documents.is_json(source) else _from_table)(source, owner, notes)


def _owner(owner: str) -> AccountName:
    if not owner.strip():
        raise FormatError("A Mastodon following list does not say whose it is. Give its owner, as name@server.")
    try:
        name = as_written(rows.account(owner, "the owner"))
    except RowError as error:
        raise FormatError(f"The file cannot be read: {error}.") from None
    if "@" not in name.key.strip("@"):
        raise FormatError("Give the owner with its server, as name@server.")
    return name


def _from_table(source: Source | Sheet, owner: str, notes: Counter[str]) -> Iterator[FollowRow | BadRow]:
    # Checked here, since Table's own error would quote the first row, which may be two accounts.
    header = find_header(source, key=_COLUMNS, known=[ADDRESS], sure=True)
    assert header is not None
    names = Counter(folded(cell) for cell in header.cells)
    is_own_export = names[folded(ADDRESS)] == 1 and not names["follows"]
    if not is_own_export and (names["account"], names["follows"]) != (1, 1):
        raise FormatError(f"line {header.line}: the header must name account and follows, once each. {ACCEPTED}.")
    if header.dialect.delimiter == "|":
        raise FormatError(f"line {header.line}: the columns are separated by |. Use commas, semicolons or tabs.")
    table = Table(source, key=_COLUMNS, known=[ADDRESS])
    whose = _owner(owner) if is_own_export else None
    account_at, target_at = table.find("account") or 0, table.find("follows", ADDRESS) or 0
    for row in table.rows(notes, needed=(account_at, target_at)):
        if isinstance(row, BadRow):
            yield row
            continue
        try:
            account = whose or as_written(rows.account(row.cells[account_at], "account"))
            if row.cells[target_at].strip():
                yield FollowRow(account, as_written(rows.account(row.cells[target_at], "follows")))
            else:
                notes["rows left out, naming nobody followed"] += 1
        except RowError as error:
            yield BadRow(row.line, str(error))


def _from_replies(source: Source, owner: str, notes: Counter[str]) -> Iterator[FollowRow | BadRow]:
    is_empty = True
    has_more: dict[str, bool] = {}
    for entry in documents.entries(source, notes):
        is_empty = False
        if isinstance(entry, BadRow):
            yield entry
            continue
        try:
            value = rows.mapping(entry.value, "each entry")
            if "subject" in value:
                subject = bluesky.name(value["subject"], "the subject")
                has_more[subject.key] = has_more.get(subject.key, True) and bool(value.get("cursor"))
                yield from _from_page(subject, value)
            elif "acct" in value:
                whose = _owner(owner)
                yield FollowRow(whose, mastodon.name(value, whose.key.rpartition("@")[2]))
            elif "error" in value:
                notes["errors in the saved replies"] += 1
            else:
                raise RowError(f"this is not a follow. {ACCEPTED}")
        except RowError as error:
            yield entry.bad(error)
    if is_empty:
        notes[EMPTY_REPLIES] += 1
    if unfinished := sum(has_more.values()):
        notes["accounts whose last page of follows is not in this file"] += unfinished


def _from_page(subject: AccountName, page: dict[str, Any]) -> list[FollowRow]:
    if page.get("follows") is None:
        raise RowError("follows is missing; a reply of getFollowers lists the other direction")
    targets = [bluesky.name(each, "a followed account") for each in rows.array(page["follows"], "follows")]
    return [FollowRow(subject, target) for target in targets] or [FollowRow(subject, None)]
