"""Whether words could be some language's. A text that was decoded with the wrong code page has many that could not."""

import re
from collections import Counter
from typing import NamedTuple

import regex

# The letters beyond a to z, of each language that has a Latin code page.
_ALPHABETS = [
    frozenset(letters)
    for letters in (
        *("àâæçéèêëîïôœùûüÿ", "äöüßé", "áéíñóúü", "áàâãçéêíóôõúü", "àèéìíòóù", "àçèéíïòóúü"),  # fr de es pt it ca
        *("áèéëíïóöúü", "åäöéü", "æøåéóòô", "áæðéíóöúýþ", "äöõüšž", "çë"),  # nl sv da is et sq
        *("áčďéěíňóřšťúůýž", "áäčďéíĺľňóôŕšťúýž", "ąćęłńóśźż", "áéíóöőúüű", "čćđšž", "ăâîșşțţ"),  # cs sk pl hu hr ro
        *("âçğıîöşûü", "ąčęėįšųūž", "āčēģīķļņšūž", "àċèġħìòùż", "ĉĝĥĵŝŭ", "âêîôûŵŷ"),  # tr lt lv mt eo cy
    )
]
_WORD = regex.compile(r"(?V1)[[A-Za-z\P{ASCII}]--[\xa0\xad’´–—…·•]]+")
_BEFORE, _AFTER = "“”„‘‚«»‹›¡¿°µ", "“”‘«»‹›™®°ºª²€"
_SIGN = regex.compile(
    r"(?V1)m³|[£€](m|k|bn)|[[\p{P}\p{S}\p{N}\p{Z}ºªµ]--[\p{Sk}\p{Box_Drawing}\p{Block_Elements}\ufffd¤¦]]"
)
_EAST_ASIAN = regex.compile(r"[\p{Han}\p{Hangul}\u3000-\u30ff\uff01-\uff5e]")
_AMID_LATIN = re.compile(r"[A-Za-z]*[^A-Za-z][a-z]+|[A-Za-z]+[a-z][^A-Za-z]")
_NON_ASCII_CAPITAL = r"[\p{Lu}--\p{ASCII}]"
_SIGN_OR_CAPITAL_WITHIN = regex.compile(
    rf"(?V1)[^\p{{L}}\p{{M}}]|\p{{Ll}}{_NON_ASCII_CAPITAL}|\p{{Lu}}{_NON_ASCII_CAPITAL}\p{{Ll}}"
    r"|[\p{Ll}--[\p{ASCII}ß]]\p{Lu}"
)
_LATIN = regex.compile(r"\p{Latin}")


class Spelling(NamedTuple):
    """Counts of the different words that are not ASCII."""

    words: int
    impossible: int  # in any language
    foreign: int  # possible, but not in the language that spells the most


def check(text: str) -> Spelling:
    found = [_alphabets_of(word) for word in set(_WORD.findall(text)) if not word.isascii()]
    latin = [alphabets for alphabets in found if alphabets]
    native = max(Counter(each for alphabets in latin for each in alphabets).values(), default=0)
    return Spelling(len(found), found.count(None), len(latin) - native)


def _alphabets_of(word: str) -> list[frozenset[str]] | None:
    """Empty for a sign, or for a word in another script than Latin. None for an impossible word."""
    if _EAST_ASIAN.search(word):
        return None if _AMID_LATIN.fullmatch(word) else []
    if _SIGN.fullmatch(word) or (word := word.lstrip(_BEFORE).rstrip(_AFTER)).isascii():
        return []
    if _SIGN_OR_CAPITAL_WITHIN.search(word):
        return None
    if not _LATIN.search(word):
        return []
    letters = {each for each in word.replace("İ", "ı").lower() if not each.isascii()}
    return [alphabet for alphabet in _ALPHABETS if letters <= alphabet] or None
