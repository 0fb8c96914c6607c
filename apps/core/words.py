"""The one word tokeniser, shared by taggers, the gazetteer, token-level agreement and token files."""

import regex

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
# A run of letters and digits; otherwise one visible character, which also suits scripts written without spaces.
_WORD = regex.compile(rf"(?:[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]\p{{M}}*)+|(?![\s\p{{Cc}}\p{{Cf}}])\X", regex.VERSION1)
_CHARACTER = regex.compile(f"[{_UNSPACED}]")


def split_words(text: str) -> list[tuple[int, int]]:
    """(start, end) in code points."""
    return [match.span() for match in _WORD.finditer(text)]


def is_unspaced(text: str) -> bool:
    """Whether the text is mostly in a script that puts no spaces between words."""
    return 2 * len(_CHARACTER.findall(text)) > len(split_words(text))
