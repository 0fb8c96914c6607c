"""Making one post of two copies. Nothing that the stored copy says is lost to a poorer one."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from apps.archiving.scrubbing import ERASED
from apps.core.language import declared_codes
from apps.review.data.context import Stored

_LINK = re.compile(r"https?://\S+|(?<![\w.@-])(?:[\w-]+\.)+[a-z]{2,}/\S*", re.IGNORECASE)
_QUOTE_LINE = re.compile(r"^\s*RE: *(?=https?://)|\bRE: *(?=https?://\S+\s*$)")  # Mastodon's stand-in for a quote
_CUT_MARK = re.compile(r"(?:…|\.\.\.)\s*(?:https?://\S+\s*)?$")  # X adds a link to the rest
_TAG = re.compile(r"</?(?:p|br|a|span|del|s|b|i|u|em|strong|code|pre|blockquote|ul|ol|li)(?:\s[^<>]*)?/?>")
_BLEMISH = re.compile(rf"&#?\w+;|\ufffd|{_TAG.pattern}")
# Scripts without spaces go by the character. Emoji and dashes count, so that garbling them is a loss.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W\u0e00-\u0eff\u3040-\u9fff]+|[^\x00-\x7f\s\ufffd]")
_ZONES_APART = timedelta(hours=26)


class Copy(NamedTuple):
    """What one file, or the database, says of a post."""

    text: str
    context: list[Stored]
    created_at: datetime | None
    url: str
    replies_to: str
    warning: str
    languages: list[str] | None


# What an import can mend, as a sentence names it.
PARTS = {
    "text": "text",
    "context": "quotation, alt text, poll or card",
    "created_at": "date",
    "url": "link",
    "replies_to": "parent",
    "warning": "content warning",
    "languages": "declared language",
    "key": "id",
}


def changed_parts(before: Any, after: Any, parts: Iterable[str] = PARTS) -> list[str]:
    return [name for name in parts if getattr(before, name) != getattr(after, name)]


def merged(old: Copy, new: Copy, *, may_correct: bool) -> Copy | None:
    """None if each has words that the other lacks: nothing tells an edit from an older copy, or from a reused id.

    Without `may_correct`, a value is only filled in or completed.
    """
    takes_text = False
    if old.text != new.text:
        lost, gained = _beyond(old, new), _beyond(new, old)
        if (lost and gained) or ((lost or gained) and _are_days_apart(old.created_at, new.created_at)):
            return None
        takes_text = gained or (not lost and _finish(new) > _finish(old))
    is_reply_kept = old.replies_to == ERASED or ("://" in old.replies_to and "://" not in new.replies_to)
    replies_to = new.replies_to if "://" in new.replies_to and "://" not in old.replies_to else old.replies_to
    codes, known = declared_codes(new.languages or ()), declared_codes(old.languages or ())
    return Copy(
        text=new.text if takes_text else old.text,
        context=_context(old, new, takes_text=takes_text),
        created_at=_date(old.created_at, new.created_at, may_correct),
        url=_value(old.url, new.url, may_correct),
        replies_to=old.replies_to if is_reply_kept else _value(replies_to, new.replies_to, may_correct),
        warning=_value(old.warning, new.warning, may_correct),
        languages=new.languages if codes - known and (may_correct or known < codes) else old.languages,
    )


def prose(text: str) -> str:
    """Without what depends on how the post was saved: markup, links, case, spacing, and the mark of a cut."""
    text = html.unescape(_TAG.sub(" ", text))
    if "/" in text:  # looking for links is slow
        text = _LINK.sub(" ", _QUOTE_LINE.sub(" ", text))
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(". ")


def is_marked_as_cut(text: str) -> bool:
    return bool(_CUT_MARK.search(text))


def is_rounded(moment: datetime, exact: datetime) -> bool:
    """Whether it is that time, perhaps saved only to the second, the minute or the day."""
    second = exact.replace(microsecond=0)
    return moment in (exact, second, second.replace(second=0), second.replace(hour=0, minute=0, second=0))


def _beyond(one: Copy, other: Copy) -> bool:
    """Whether `one` has words that `other` has nowhere, not even as a quotation."""
    own = _WORD.findall(prose(one.text))
    mine = Counter(own) + _words_of(_inline(one))
    theirs = Counter(_WORD.findall(prose(other.text))) + _words_of(other.context)
    if own and any(word.startswith(own[-1]) for word in theirs - mine):  # a cut may fall within a word
        mine[own[-1]] -= 1
    return bool(mine - theirs)


def _words_of(parts: list[Stored]) -> Counter[str]:
    return Counter(word for part in parts for word in _WORD.findall(prose(part.get("text", ""))))


def _inline(copy: Copy) -> list[Stored]:
    return [part for part in copy.context if "at" in part]


def _finish(copy: Copy) -> tuple[int, ...]:
    """Ranks copies with the same words: quotations kept apart, then links, whole and clean."""
    links = _LINK.findall(_CUT_MARK.sub("…", copy.text))
    blemishes = len(_BLEMISH.findall(copy.text)) + sum(link.endswith(("...", "…")) for link in links)
    return sum(part["kind"] in ("quote", "struck") for part in copy.context), len(links), -blemishes


def _context(old: Copy, new: Copy, *, takes_text: bool) -> list[Stored]:
    """Parts within the text go with the text that is kept. Of those below it, each kind comes from the fuller copy."""
    if old.context == new.context:
        return old.context
    inline = _inline(new if takes_text or (old.text == new.text and not old.context) else old)
    below: list[Stored] = []
    for kind in dict.fromkeys(part["kind"] for part in old.context + new.context):
        had, has = ([part for part in each.context if part["kind"] == kind and "at" not in part] for each in (old, new))
        is_erased = any(part.get("erased") for part in had)
        below += has if not is_erased and _size(has) > _size(had) else had
    context = inline + below
    return old.context if sorted(context, key=_in_order) == sorted(old.context, key=_in_order) else context


def _in_order(part: Stored) -> str:
    return str(sorted(part.items()))


def _size(parts: list[Stored]) -> tuple[int, int]:
    return sum(len(part.get("text", "")) for part in parts), sum(map(len, parts))


def _are_days_apart(one: datetime | None, other: datetime | None) -> bool:
    return bool(one and other and abs(one - other) > _ZONES_APART)


def _date(old: datetime | None, new: datetime | None, may_correct: bool) -> datetime | None:
    if not (old and new):
        return old or new
    return old if is_rounded(new, old) or not (may_correct or is_rounded(old, new)) else new


def _value(old: str, new: str, may_correct: bool) -> str:
    if old.startswith(_CUT_MARK.sub("", new)):
        return old
    return new if may_correct or new.startswith(_CUT_MARK.sub("", old)) else old
