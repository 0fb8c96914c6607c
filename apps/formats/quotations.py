"""Comparing the words that a span quotes with the text at its offsets."""

import unicodedata
from os.path import commonprefix

import regex

from apps.formats.values import RowError, shown

_UNSEEN = regex.compile(r"[\s\p{Cc}\p{Cf}\p{Variation_Selector}]+")
_SHOWN_BEFORE = 8  # characters, which leaves room for the difference even if each is escaped


def visible(words: str) -> str:
    """What a reader sees, without the spacing, which editors and browsers change."""
    return unicodedata.normalize("NFC", _UNSEEN.sub("", words))


def contrasted(one: str, other: str) -> tuple[str, str, str]:
    """Two different strings as a message shows them, and a remark if their difference could still be overlooked."""
    at = len(commonprefix([one, other]))  # noqa: RUF071
    is_cut = at > _SHOWN_BEFORE and not (shown(one).endswith('"') and shown(other).endswith('"'))
    first, second = (shown(f"…{each[at - _SHOWN_BEFORE :]}" if is_cut else each) for each in (one, other))
    differing = one[at : at + 1], other[at : at + 1]
    if "".join(differing).isascii():
        return first, second, ""
    names = [unicodedata.name(each, f"U+{ord(each):04X}").lower() if each else "the end" for each in differing]
    return first, second, f" (they first differ in {names[0]} and {names[1]})"


def require_quoted(text: str, start: int, end: int, quoted: object) -> None:
    """Raises RowError if a span quotes other words than it covers."""
    if isinstance(quoted, str) and quoted != (covered := text[start:end]) and visible(quoted) != visible(covered):
        covers, says, detail = contrasted(" ".join(covered.split()), " ".join(quoted.split()))
        raise RowError(f"the span {start} to {end} covers {covers}, but says {says}{detail}")
