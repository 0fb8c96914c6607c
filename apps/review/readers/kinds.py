"""Recognising what a file is by its first rows, so that one given for something else is refused by name."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import Enum
from itertools import islice
from typing import Any

from apps.formats import documents
from apps.formats.cells import Dialect, Row, split_rows
from apps.formats.records import FormatError
from apps.formats.source import Source
from apps.formats.table import FENCE, MAX_TITLE_ROWS
from apps.formats.values import folded
from apps.formats.workbooks.sheet import Sheet
from apps.review.readers import post_columns, x
from apps.review.readers.quoting import list_at

ADDRESS = "Account address"
LIST_HEADINGS = {folded(name) for name in (ADDRESS, "account", "accounts", "acct", "handle", "username", "did")}
COMMENT = re.compile(rf"\s*(#|sep=.\s*$|{FENCE})")


class Kind(Enum):
    """Each value completes "This is …"."""

    POSTS = "a file of posts"
    FOLLOWS = "a file of follows"
    FOLLOWING = "Mastodon's export of the accounts that someone follows"
    FOLLOWERS = "a file of someone's followers"
    MUTES = "an export of muted accounts"
    BLOCKS = "an export of blocked accounts"
    DOMAIN_BLOCKS = "an export of blocked domains"
    DOMAINS = "a list of domains, like Mastodon's export of blocked domains"
    BOOKMARKS = "a list of posts' addresses, like Mastodon's export of bookmarks"
    LISTS = "Mastodon's export of someone's lists"
    ACCOUNTS = "a list of accounts, like Mastodon's export of blocks"
    PROFILES = "a file of accounts' profiles"
    MARKUP = "a web page or XML"
    X_ARCHIVE = "a script from X's archive of an account"
    MEASURES = "an export of Doubleread's mutes and blocks"
    REMOVALS = "an export of the mutes and blocks to lift"


_BY_HEADER: list[tuple[Sequence[str], Kind]] = [
    (("account", "follows"), Kind.FOLLOWS),
    ((ADDRESS, "Show boosts"), Kind.FOLLOWING),
    ((ADDRESS, "Notify on new posts"), Kind.FOLLOWING),
    ((ADDRESS, "Languages"), Kind.FOLLOWING),
    ((ADDRESS, "Hide notifications"), Kind.MUTES),
    ((ADDRESS, "List name"), Kind.LISTS),
    (("#domain",), Kind.DOMAIN_BLOCKS),
    (("domain", "severity"), Kind.DOMAIN_BLOCKS),
    (("account", "outcome", "removed_on"), Kind.REMOVALS),
    (("account", "outcome", "decided_on"), Kind.MEASURES),
]
_BY_KEY = {"feed": Kind.POSTS, "follows": Kind.FOLLOWS, "followers": Kind.FOLLOWERS}
_BY_KEY |= {"mutes": Kind.MUTES, "blocks": Kind.BLOCKS, "bookmarks": Kind.BOOKMARKS}
_ACCOUNT = re.compile(r"@?[\w.-]+@[\w-]+(\.[\w-]+)+|did:\w+:\S+")
_DOMAIN = re.compile(r"([\w*-]+\.)+(?!\d)[\w*-]{2,}")  # a published block list may hide letters with *
# What tells a server from a name such as jane.doe: a country's two letters, or an ending that is common among servers.
_SERVER_ENDING = re.compile(
    r"[a-z*]{2}|com|org|net|edu|gov|info|biz|social|online|club|xyz|space|site|town|world|cloud|host|network|zone|"
    r"cafe|party|lol|moe|fun|top|icu|app|dev|pro|live|chat|community|example|test|invalid"
)
_FOLLOWED = re.compile(r"(follow(s|ed|ee|er|ing)|target)_?(account|acct|user|username|handle|name|id|did)?")
_POST = re.compile(
    r"(https?|at)://\S+?/((statuses|status|notes|objects|notice|app\.bsky\.feed\.post|post)/[\w-]+|@[^/\s]+/\d+)([/?#]\S*)?"
)
_ROWS_READ = 200


def of(source: Source | Sheet) -> Kind | None:
    """None where the file bears no sign of what it is."""
    if isinstance(source, Sheet):
        return _of_table([_filled(row.cells) for row in source.head[:_ROWS_READ]])
    if documents.is_json(source):
        with suppress(FormatError):  # the reader reports it
            entries = islice(documents.entries(source, Counter()), MAX_TITLE_ROWS)
            kinds = (_of_json(each.value) for each in entries if isinstance(each, documents.JsonEntry))
            return next(filter(None, kinds), None)
        return None
    lines = source.head[:_ROWS_READ]
    if lines and lines[0].text.startswith("window.YTD."):
        return Kind.X_ARCHIVE
    if lines and lines[0].text.lstrip().lower().startswith(("<!doctype", "<html", "<?xml")):
        return Kind.MARKUP
    rows = (next(split_rows([line], Dialect(max(",;\t", key=line.text.count)), Counter()), None) for line in lines)
    return _of_table([_filled(row.cells) for row in rows if isinstance(row, Row)])


def refusal(kind: Kind, wanted: str, advice: str) -> FormatError:
    return FormatError(f"This is {kind.value}, not {wanted}. {advice}")


def _filled(cells: Sequence[str]) -> list[str]:
    return [text for cell in cells if (text := cell.strip(" \t\r\n\xa0\ufeff"))]


def _of_json(value: Any) -> Kind | None:
    if not isinstance(value, dict):
        return None
    if kind := next((kind for key, kind in _BY_KEY.items() if isinstance(value.get(key), list)), None):
        return None if "text" in value else kind
    first = next(iter(list_at(value, "data")), value)
    if not isinstance(first, dict):
        return None
    if first.keys() & {"text", "content", "body", "post"} or x.is_post(first):
        return Kind.POSTS
    if {"domain", "severity"} <= first.keys():
        return Kind.DOMAIN_BLOCKS
    if "mute_expires_at" in first:
        return Kind.MUTES
    if {"account", "follows"} <= first.keys():
        return Kind.FOLLOWS
    return Kind.PROFILES if "acct" in first or (first is not value and "username" in first) else None


def _of_table(rows: list[list[str]]) -> Kind | None:
    rows = list(filter(None, rows))
    for cells in rows[: MAX_TITLE_ROWS + 1]:
        names = {folded(cell) for cell in cells}
        if post_columns.is_header(cells):
            return Kind.POSTS
        if kind := next((kind for header, kind in _BY_HEADER if names >= set(map(folded, header))), None):
            return kind
        if len(cells) == 2 and _FOLLOWED.fullmatch(folded(cells[1])):
            return Kind.FOLLOWS
        if names & LIST_HEADINGS:
            return None
    return _without_header([cells for cells in rows if not COMMENT.match(cells[0])])


def _without_header(rows: list[list[str]]) -> Kind | None:
    def most(*tests: Callable[[str], Any]) -> bool:
        fit = (
            len(row) == len(tests) and all(test(cell) for test, cell in zip(tests, row, strict=True)) for row in rows
        )
        return 2 * sum(fit) > len(rows)

    def is_switch(cell: str) -> bool:
        return cell.lower() in ("true", "false")

    is_account = _ACCOUNT.fullmatch
    if most(is_account):
        return Kind.ACCOUNTS
    if most(_POST.fullmatch):
        return Kind.BOOKMARKS
    if most(is_account, is_switch):
        return Kind.MUTES  # from before that export had a header
    if most(is_account, is_switch, is_switch):
        return Kind.FOLLOWING
    if most(is_account, is_account):
        return Kind.FOLLOWS
    if most(lambda cell: not is_account(cell), is_account):
        return Kind.LISTS
    return Kind.DOMAINS if _are_servers([cell.lower() for cells in rows for cell in cells]) else None


def _are_servers(names: list[str]) -> bool:
    """Bluesky's handles are domains too. But many share the domain above, which a block list would name instead."""
    if not names or not all(_DOMAIN.fullmatch(name) or name in ("domain", "domains") for name in names):
        return False
    domains = [name for name in names if "." in name]
    if 2 * sum(bool(_SERVER_ENDING.fullmatch(name.rpartition(".")[2])) for name in domains) <= len(domains):
        return False
    above = {name.partition(".")[2] for name in names}
    return "bsky.social" not in above and not (len(names) > 1 and len(above) == 1 and "." in above.pop())
