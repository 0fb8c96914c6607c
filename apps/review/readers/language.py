"""Whether a post is in another language. Where it declares none, only a plain case counts."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

# Codes for no language in particular; those in q are X's, for posts of only links, tags or media.
_UNDECLARED = {"", "und", "mul", "zxx", "art", "qam", "qct", "qht", "qme", "qst"}
_RENAMED = {"iw": "he", "in": "id", "nb": "no", "nn": "no", "eng": "en"}
_COMMON = {
    language: frozenset(words.split())
    for language, words in {
        "en": "the and of to is in that it for you with this are was not have be on but they what we my a i",
        "de": "der die das und ist nicht ich ein eine zu mit den von sich auch auf für wir sind dass aber es in was",
        "es": "el la los las que de y en un una es por con para no se del pero como más muy está lo a",
        "fr": "le la les des et est un une que pas pour dans je il ce qui sur avec nous vous du de mais très on a",
        "it": "il la che di e non un una per sono con del della gli le ma anche questo è più molto in a i",
        "nl": "de het een en van ik niet dat is op te zijn voor met maar ook je er naar wij in we was",
        "pt": "o os as que de e não um uma para com do da em é mais mas por você muito eu a",
    }.items()
}
_SCRIPTS = {
    language: scripts.split()
    for scripts, languages in {
        "LATIN": "en de es fr it nl pt ca cs cy da et eu fi ga gl hr hu id is lt lv no pl ro sk sl sv tr vi",
        "CYRILLIC": "ru uk bg be mk",
        "GREEK": "el",
        "ARABIC": "ar fa ur",
        "HEBREW": "he",
        "DEVANAGARI": "hi mr ne",
        "THAI": "th",
        "CJK": "zh",
        "CJK HIRAGANA KATAKANA KATAKANA-HIRAGANA": "ja",
        "HANGUL CJK": "ko",
    }.items()
    for language in languages.split()
}
_NOT_PROSE = re.compile(r"https?://\S+|[@#]\S+")
_WORD = re.compile(r"[^\W\d_]+")
_CHARACTERS_READ = 500
_LETTERS_NEEDED = 8
_COMMON_WORDS_NEEDED = 4


def is_foreign(text: str, declared: Sequence[str], language: str) -> bool:
    language = _primary(language)
    if codes := {_primary(code) for code in declared} - _UNDECLARED:
        return language not in codes
    # Decorative alphabets, such as bold letters, are Latin underneath.
    prose = unicodedata.normalize("NFKC", _NOT_PROSE.sub(" ", text[:_CHARACTERS_READ])).lower()
    words = _WORD.findall(prose)
    return _in_other_script("".join(words), language) or _in_other_words(set(words), language)


def _primary(code: str) -> str:
    primary = code.strip().lower().replace("_", "-").partition("-")[0]
    return _RENAMED.get(primary, primary)


@cache
def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]


def _in_other_script(letters: str, language: str) -> bool:
    scripts = _SCRIPTS.get(language)
    if not scripts or len(letters) < _LETTERS_NEEDED or (letters.isascii() and "LATIN" in scripts):
        return False
    return sum(_script(letter) in scripts for letter in letters) * 5 < len(letters)


def _in_other_words(words: set[str], language: str) -> bool:
    """Several of another language's commonest words, and none that only ours has. Single letters may be variables."""
    if not (ours := _COMMON.get(language)):
        return False
    words = {word for word in words if len(word) > 1}
    return any(
        len(words & theirs - ours) >= _COMMON_WORDS_NEEDED and not words & ours - theirs for theirs in _COMMON.values()
    )
