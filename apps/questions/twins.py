"""Spellings that are surely one label, and those that may be."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator

_INVISIBLE = re.compile("[\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufe0f\ufeff]")
_STRAIGHT = str.maketrans("‘’‚“”„«»「」‐‑–—\N{MINUS SIGN}", '\'\'\'"""""""-----')
_QUOTED = re.compile(r"""(["'])(.+)\1""")
_LETTER = r"[^\W\d_]"
# A hyphen beside a digit or at an end may be a minus.
_SEPARATOR = re.compile(rf"(?<=[^\W_])[ _]+(?=[^\W_])|(?<={_LETTER}) ?- ?(?={_LETTER})")
_MARKS = re.compile(rf"[ \u200c\u200d!?¡¿()\[\]]|(?<={_LETTER})[-./'](?={_LETTER})|^#")
# Around a word, such as a bullet or a footnote's star. In a short code, such as A- or C#, they mean something.
_STRAY = " .,;:*_-/\\'\"`´~^•·"
_ACCENTS = re.compile("[\u0300-\u036f]")
_WORD = re.compile(rf"[A-Z]?[a-z]+(?=[A-Z])|{_LETTER}+")
_ROMAN = re.compile("[ivx]+")
# From Devanagari on, one character can be a whole word, such as the “not” in 非常不满意.
_LAST_ALPHABETIC = "\u08ff"
_SHORTEST_WORD = 4


def plain(name: str) -> str:
    """Without what a keyboard or a word processor adds: widths, odd spaces, curls, quotes and a closing stop."""
    name = " ".join(unicodedata.normalize("NFKC", _INVISIBLE.sub("", name)).translate(_STRAIGHT).split())
    bare = name.rstrip(" .,;:。、")
    bare = quoted[2].strip().rstrip(".,;:。、") if (quoted := _QUOTED.fullmatch(bare)) else bare
    # A tag set may have punctuation for labels.
    return bare if any(map(str.isalnum, bare)) else name


def sure_key(name: str) -> str:
    """Equal for spellings that are surely one label."""
    return _SEPARATOR.sub(" ", plain(name).casefold())


def _loose_key(name: str) -> str:
    """Equal for `yes` and `yes?`, `not hate` and `nothate`, `négatif` and `negatif`, `complaint` and `complaints`."""
    key = sure_key(name)
    if any(map(str.isdigit, key)) or not any(map(str.isalpha, key)):
        return key
    key = _MARKS.sub("", key)
    if len(word := key.strip(_STRAY)) >= _SHORTEST_WORD:
        key = _ACCENTS.sub("", unicodedata.normalize("NFD", word))
    return key.removesuffix("s") if len(key) > _SHORTEST_WORD else key


class NearTwins:
    """Finds the labels that a spelling may stand for, without comparing it with each."""

    def __init__(self, labels: Iterable[str]) -> None:
        self._loose: dict[str, list[str]] = defaultdict(list)
        self._shortened: dict[str, list[str]] = defaultdict(list)
        for label in labels:
            self._loose[_loose_key(label)].append(label)
            for key in _with_a_letter_dropped(label):
                self._shortened[key].append(label)

    def variants(self, name: str) -> list[str]:
        """Those that differ only in marks, spaces, accents or a plural."""
        return [label for label in self._loose.get(_loose_key(name), ()) if label != name]

    def mistyped(self, name: str) -> Iterator[str]:
        """Those that differ by one letter or by two swapped ones, and do not look like others of a series."""
        near = dict.fromkeys(label for key in _with_a_letter_dropped(name) for label in self._shortened.get(key, ()))
        return (label for label in near if _is_slip(name, label))


def _with_a_letter_dropped(name: str) -> list[str]:
    """Two spellings that are one slip apart share one of these. Labels that differ in a digit share none."""
    key = sure_key(name)
    return [key, *(key[:at] + key[at + 1 :] for at, each in enumerate(key) if _may_slip(each))]


def _may_slip(character: str) -> bool:
    return character.isalpha() and (character <= _LAST_ALPHABETIC or "\u1e00" <= character <= "\u1fff")


def _is_slip(typed: str, meant: str) -> bool:
    words = [[word.casefold() for word in _WORD.findall(plain(each))] for each in (typed, meant)]
    if len(words[0]) != len(words[1]):
        return False
    differing = [pair for pair in zip(*words, strict=True) if pair[0] != pair[1]]
    if len(differing) != 1:
        return False
    [(typed, meant)] = differing
    # NN and NNS, AA and AAA, XVII and XVIII, typical and atypical
    is_code = min(len(set(typed)), len(set(meant))) < 3 or _ROMAN.fullmatch(meant)
    if is_code or typed == f"a{meant}" or meant == f"a{typed}":
        return False
    extra, lacking = difference(typed, meant)
    if len(extra) == 2:
        return extra == lacking[::-1]
    if len(extra) > 1 or len(lacking) > 1:
        return False
    if extra and lacking and typed[0] != meant[0]:  # hate and late, but not a Cyrillic letter that looks the same
        return extra.isascii() != lacking.isascii()
    return len(meant) >= _SHORTEST_WORD or (not lacking and extra * 2 in typed)


def difference(typed: str, meant: str) -> tuple[str, str]:
    """What is left of each without their common start and end."""
    while typed and typed[:1] == meant[:1]:
        typed, meant = typed[1:], meant[1:]
    while typed and typed[-1:] == meant[-1:]:
        typed, meant = typed[:-1], meant[:-1]
    return typed, meant
