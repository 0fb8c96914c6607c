"""What the readers yield, and checks on its values. Unlike those in `formats.values`, errors never quote a value."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any
from urllib.parse import urlsplit

from apps.formats.dates import Dates
from apps.formats.values import RowError

MAX_ACCOUNT = 300
MAX_POST_ID = 500
MAX_LINK = 2000
INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069]")
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+|\d{16,}[.,]0+", re.IGNORECASE)
_WHOLE = re.compile(r"(\d+)[.,]0+")
_DATES = Dates()


class LeftOut(StrEnum):
    """Why a valid row gives no post. The values are the import's notes."""

    REPOST = "reposts left out"
    NOT_PUBLIC = "posts left out, not public"
    NO_TEXT = "posts left out, with no text"
    DELETED_ACCOUNT = "posts left out, by a deleted account"
    DELETED_TEXT = "posts left out, deleted or removed"


@dataclass(frozen=True, slots=True)
class AccountName:
    key: str  # a permanent id where the network has one, and otherwise the handle
    handle: str = ""  # only where the key is a permanent id
    aliases: tuple[str, ...] = ()  # the names in a Mastodon account's addresses, in canonical form
    domain_is_assumed: bool = False  # the key's domain is the server's web domain; its handles may have another


class ContextKind(StrEnum):
    QUOTE = "quote"  # another post, or a passage set off as a quotation
    STRUCK = "struck"
    POLL = "poll"  # the options, one on each line
    CARD = "card"  # the title and summary of a linked page
    MEDIA = "media"  # the alt text of a picture, video or recording; empty if it has none


@dataclass(frozen=True, slots=True)
class Context:
    """Something that a post shows, but that is not its author's own claim. No model reads it."""

    kind: ContextKind
    text: str = ""
    url: str = ""
    key: str = ""  # of a quoted post
    author: AccountName | None = None  # of a quoted post
    at: int | None = None  # where in the post's text it stood; None if it is attached below
    digests: tuple[str, ...] = ()  # of a quoted post's addresses and author, in place of them


@dataclass(frozen=True, slots=True)
class About:
    """What an account says of itself in its profile. No model reads it."""

    name: str = ""
    bio: str = ""  # with the profile's other fields, one on each line

    def __bool__(self) -> bool:
        return bool(self.name or self.bio)


@dataclass(slots=True)
class PostRow:
    key: str
    author: AccountName
    text: str
    created_at: datetime | None = None
    url: str = ""
    replies_to: str = ""
    warning: str = ""
    languages: tuple[str, ...] = ()  # as declared
    context: tuple[Context, ...] = ()
    has_id: bool = field(default=True, compare=False)  # or else the key is a hash of its account, text and date
    line: int = field(default=0, compare=False)
    about: About = field(default=About(), compare=False)  # its author


@dataclass(slots=True)
class FollowRow:
    account: AccountName
    target: AccountName | None  # None says that the account's follows were looked at, and there are none


@dataclass(slots=True)
class ListRow:
    account: AccountName
    line: int = 0


def fold(name: str) -> str:
    """Lower case, with no leading @. `names.canonical` also understands the addresses of profiles."""
    return unicodedata.normalize("NFC", name.strip().lstrip("@")).lower()


def identifier(value: Any, what: str, limit: int) -> str:
    if isinstance(value, float) or (isinstance(value, str) and _ROUNDED.fullmatch(value.strip())):
        raise RowError(f"{what} is a rounded number, which may have lost digits; save ids as text")
    found = INVISIBLE.sub("", string(str(value) if type(value) is int else value, what)).strip()
    if not found.lstrip("@"):
        raise RowError(f"{what} is blank")
    if len(found) > limit:
        raise RowError(f"{what} is {len(found):,} characters long; the limit is {limit}")
    if len(found.splitlines()) > 1:
        raise RowError(f"{what} holds a line break")
    # A data frame writes 12 as 12.0 when its column has a gap.
    return whole[1] if (whole := _WHOLE.fullmatch(found)) else found


def account(value: Any, what: str) -> str:
    return identifier(value, what, MAX_ACCOUNT)


def string(value: Any, what: str) -> str:
    if not isinstance(value, str):
        raise RowError(f"{what} is missing" if value is None else f"{what} must be a string")
    return value


def optional(value: Any, what: str) -> str:
    return "" if value is None else string(value, what)


def mapping(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise RowError(f"{what} is missing" if value is None else f"{what} must be a JSON object")
    return value


def array(value: Any, what: str) -> list[Any]:
    if value is not None and not isinstance(value, list):
        raise RowError(f"{what} must be a list")
    return value or []


def link(value: Any) -> str:
    """The address if a page may safely link to it, or else nothing."""
    if not isinstance(value, str) or len(value) > MAX_LINK or not re.fullmatch(r"(?i)https?://\S+", value.strip()):
        return ""
    return value.strip() if host(value) else ""


def host(value: Any) -> str:
    with suppress(ValueError):
        return (urlsplit(value.strip()).hostname or "") if isinstance(value, str) else ""
    return ""


def parent(value: Any) -> str:
    """The id or the web address of the post replied to."""
    if value in (None, ""):
        return ""
    found = identifier(value, "the post replied to", MAX_LINK)
    return link(found) if ":" in found else found


def languages(value: Any) -> tuple[str, ...]:
    return tuple(string(code, "the language") for code in (value if isinstance(value, list) else [value]) if code)


def moment(value: Any, what: str) -> datetime | None:
    """A time with no zone is taken as UTC."""
    return _DATES.read(value, what)
