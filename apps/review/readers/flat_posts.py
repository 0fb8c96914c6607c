"""Making a post of a table's row or a flat JSON object, by the roles of its columns."""

import hashlib
import html
import json
import re
from collections import Counter
from collections.abc import Callable
from typing import Any

from apps.formats.dates import Dates
from apps.formats.mapping.assigning import Assignment
from apps.formats.values import RowError, folded
from apps.review.readers import quoting, rows, x
from apps.review.readers.post_columns import REDDIT, PostRole
from apps.review.readers.rows import AccountName, Context, LeftOut, PostRow

Row = dict[str, Any]

# How R, Python and databases write "none". In a text, an account or an id, these are words like any other.
_NONE = frozenset(("NA", "N/A", "None", "null", "NULL", "nan", "NaN", "\\N"))
_ALWAYS_WORDS = (PostRole.ACCOUNT, PostRole.ID, PostRole.VISIBILITY)
_YES = frozenset(("true", "yes", "1", "1.0", "t", "y", "wahr", "vrai", "verdadero"))
_NO = frozenset(("", "none", "false", "no", "0", "0.0", "f", "n", "falsch", "faux", "falso"))
# Reddit's marks. They are known in any file, since its columns are often renamed.
_DELETED_ACCOUNT = re.compile(r"(?:/?u/)?\[(?:deleted|removed)\]", re.IGNORECASE)
_DELETED_TEXT = re.compile(r"\s*\[ ?(?:deleted|removed)(?: by [\w ]{1,30})? ?\]\s*", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w+;")
_SPACER = re.compile(r"&(?:#x200B|nbsp);", re.IGNORECASE)  # what Reddit's editor writes for an empty paragraph
_KIND = re.compile(r"^t[13]_")  # before the id of a comment or a submission


class Layout:
    """Where a row has each part of a post."""

    def __init__(self, assignment: Assignment, *, is_table: bool) -> None:
        self.assignment, self._is_table = assignment, is_table
        self.is_reddit = bool(assignment.export and assignment.export.title == REDDIT)
        self.texts = sorted(assignment.having(PostRole.TEXT), key=lambda column: folded(column) != "title")
        several = (PostRole.TEXT, PostRole.IGNORED)
        self.others = {role: column for column, role in assignment.roles.items() if role not in several}
        if PostRole.CREATED_AT not in self.others:
            self.others.pop(PostRole.TIME, None)
        # In a table of comments and submissions, a comment's row may repeat the title of its thread.
        is_mixed = self.is_reddit and assignment.grid.named("selftext") and assignment.said.isdisjoint(self.texts)
        self._body = next(iter(assignment.grid.named("body")), None) if is_mixed else None

    @property
    def used(self) -> list[str]:
        return [*self.texts, *self.others.values()]

    @property
    def lacking(self) -> list[str]:
        found = {PostRole.ACCOUNT: PostRole.ACCOUNT in self.others, PostRole.TEXT: bool(self.texts)}
        return [role for role, is_there in found.items() if not is_there]

    def date(self, row: Row) -> Any:
        return row.get(self.others.get(PostRole.CREATED_AT, ""))

    def post(self, row: Row, dates: Dates, notes: Counter[str], drop: Callable[[str], None]) -> PostRow | LeftOut:
        """`drop` is told the id of a post that is left out."""
        cells = {role: row.get(column) for role, column in self.others.items()}
        if self._is_table:
            cells = {role: _cell(role, str(cell)) for role, cell in cells.items()}
        texts = self._texts(row)
        if reason := self._why_left_out(cells, texts):
            drop(str(cells.get("id")))
            return reason
        author = AccountName(rows.account(cells.get("account"), "account"))
        text = texts[0] if len(texts) == 1 else "\n\n".join(each for each in texts if each.strip())
        context: tuple[Context, ...] = ()
        created_at = dates.read(_with_time(cells.get("created_at"), cells.get("time")), "created_at")
        if has_id := cells.get("id") not in (None, ""):
            key = rows.identifier(cells["id"], "id", rows.MAX_POST_ID)
        else:
            # From the content, so that the same file gives the same ids.
            content = json.dumps([rows.fold(author.key), text, str(created_at)])
            key = hashlib.blake2b(content.encode(), digest_size=12).hexdigest()
        address, parent = cells.get("url"), _parent(cells.get("replies_to"), notes)
        if self.is_reddit:
            text, context = quoting.split_markdown(_unescaped(text))
            address = f"https://www.reddit.com{address}" if str(address).startswith("/") else address
            parent = parent if _KIND.match(key) else _KIND.sub("", parent)  # spelt as that post's id is
        if not (url := rows.link(address)) and address:
            notes["links left out, not http or https"] += 1
        if not created_at:
            notes["posts with no date"] += 1
        return PostRow(
            key=key,
            has_id=has_id,
            author=author,
            text=text,
            context=context,
            created_at=created_at,
            url=url,
            replies_to=parent,
            warning=rows.optional(cells.get("warning"), "warning"),
            languages=_languages(cells.get("language")),
        )

    def _texts(self, row: Row) -> list[str]:
        columns = [self._body] if self._body and _is_filled(row.get(self._body)) else self.texts
        if len(columns) < 2:
            return [rows.string(row.get(columns[0]) if columns else None, "text")]
        texts = [rows.optional(row.get(column), "text") for column in columns]
        return [each for each in texts if _is_filled(each)] or [""]

    def _why_left_out(self, cells: Row, texts: list[str]) -> LeftOut | None:
        account = cells.get("account")
        # Reddit's Python client gives no author for a deleted account.
        if (self.is_reddit and account in (None, "", "None")) or _DELETED_ACCOUNT.fullmatch(str(account).strip()):
            return LeftOut.DELETED_ACCOUNT
        if any(map(_DELETED_TEXT.fullmatch, texts)):
            return LeftOut.DELETED_TEXT
        if x.RETWEET.match(texts[0]) or ("is_repost" in cells and _is_repost(cells["is_repost"])):
            return LeftOut.REPOST
        if str(cells.get("visibility") or "public").lower() not in ("public", "unlisted"):
            return LeftOut.NOT_PUBLIC
        return None


def _cell(role: str, cell: str) -> str:
    cell = cell.strip()
    return "" if cell in _NONE and role not in _ALWAYS_WORDS else cell


def _is_filled(text: Any) -> bool:
    """For one of several columns of text, where a mark for "none" is likelier than that word."""
    return isinstance(text, str) and bool(text.strip()) and text not in _NONE


def _is_repost(value: Any) -> bool:
    if (word := str(value).strip().lower()) not in _YES and word not in _NO:
        raise RowError("is_repost must be true or false")
    return word in _YES


def _with_time(date: Any, time: Any) -> Any:
    is_apart = isinstance(date, str) and isinstance(time, str) and date and ":" not in date and ":" in time
    return f"{date} {time}" if is_apart else date


def _parent(value: Any, notes: Counter[str]) -> str:
    """A data frame rounds long ids in a column with gaps, as this one has. The post is worth having all the same."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    try:
        return rows.parent(value)
    except RowError:
        notes["parents left out, whose id is rounded or cannot be read"] += 1
        return ""


def _languages(value: Any) -> tuple[str, ...]:
    """A cell may hold several, as in en,de or ['en', 'de']."""
    if isinstance(value, str) and len(value) > 2:
        value = re.split(r"""[\s,;|'"\[\]]+""", value)
    return rows.languages(value)


def _unescaped(text: str) -> str:
    """Only whole entities: html.unescape alone would turn an address's &copy=1 into ©=1."""
    if "&" not in text:
        return text
    return _SPACER.sub("", _ENTITY.sub(lambda entity: html.unescape(entity[0]), text))
