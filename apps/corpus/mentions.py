"""Finding a roster's people in a text (address paper, 2.1)."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

from apps.core.extents import Extent
from apps.corpus.models import Person

_LINK = re.compile(
    r"(?:\b[a-z][a-z0-9+.-]{0,20}://|\bwww\.)\S+"
    r"|(?<![\w.+-])[\w.+-]+@[\w-]+\.[\w.-]+"
    # Without a scheme, only a path or a common ending tells a link from a missing space after a full stop.
    r"|(?<![\w.-])(?:[\w-]+\.)+(?:[a-z]{2,}/\S*|(?:com|org|net|gov|edu)\b)",
    re.IGNORECASE,
)
# Accents and vowel signs, which \w leaves out: Latin, Hebrew, Arabic and the Indic scripts.
_MARKS = r"\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
# An apostrophe joins O'Brien, but leaves "Mira" a word in "Mira's".
_WORD = re.compile(rf"(?:\b[OoDd]['’])?[^\W_][\w{_MARKS}]*")
_JOINS_A_NAME = re.compile(r"[ \t\u00a0]+|-")


def outside_links(text: str, extents: Iterable[Extent]) -> list[Extent]:
    links = [match.span() for match in _LINK.finditer(text)]
    return [(start, end) for start, end in extents if not any(start < to and at < end for at, to in links)]


def _folded(word: str) -> str:
    return unicodedata.normalize("NFC", word.casefold()).replace("’", "'")


def _words(name: str) -> tuple[str, ...]:
    return tuple(_folded(word) for word in _WORD.findall(name))


def _gaps(text: str) -> list[tuple[str, str]]:
    """(word, the punctuation between it and the next word), for each word but the last."""
    words = _WORD.finditer(text)
    return [(_folded(one[0]), _folded(text[one.end() : other.start()].strip())) for one, other in pairwise(words)]


class Roster:
    """Knows each person by full name, first name, last name and variants, in any case."""

    def __init__(self, people: Iterable[Person]) -> None:
        self._people: dict[tuple[str, ...], list[Person]] = defaultdict(list)
        self._by_name: dict[tuple[str, ...], Person] = {}
        self._gaps: set[tuple[str, str]] = set()  # as in "King, Jr."
        for person in people:
            self._gaps.update(gap for name in (person.name, *person.variants) for gap in _gaps(name))
            full = _words(person.name)
            self._by_name[full] = person
            parts = [_words(part) for part in person.name.split()]
            ends = {part for part in parts[:1] + parts[-1:] if len("".join(part)) > 1}
            for form in {full, *ends, *map(_words, person.variants)} - {()}:
                self._people[form].append(person)
        self._longest = max(map(len, self._people), default=0)

    def __bool__(self) -> bool:
        return bool(self._people)

    def named(self, name: str) -> Person | None:
        return self._by_name.get(_words(name))

    def find(self, text: str, only: Person | None = None) -> list[tuple[Extent, Person | None]]:
        """Mentions, each with its person unless the name fits several. "Jimmy Boozeman" is one mention, not two."""
        # Blanked first, so that a name at a link's end is not joined to the name that follows it.
        text = _LINK.sub(lambda link: "/" * len(link[0]), text)
        words = list(_WORD.finditer(text))
        folded = tuple(_folded(word[0]) for word in words)
        joined = [self._may_be_inside_a_name(*gap) for gap in _gaps(text)]
        found: list[tuple[Extent, list[Person]]] = []
        at = 0
        while at < len(words):
            length, people = self._longest_match(folded, joined, at, only)
            if people:
                start, end = words[at].start(), words[at + length - 1].end()
                follows = found and _JOINS_A_NAME.fullmatch(text, found[-1][0][1], start)
                if follows and (shared := [person for person in people if person in found[-1][1]]):
                    start, people = found.pop()[0][0], shared
                found.append(((start, end), people))
            at += length
        return [(extent, people[0] if len(people) == 1 else None) for extent, people in found]

    def _may_be_inside_a_name(self, word: str, mark: str) -> bool:
        return mark in ("", "-") or (len(word) == 1 and mark == ".") or (word, mark) in self._gaps

    def _longest_match(
        self, words: tuple[str, ...], joined: list[bool], at: int, only: Person | None
    ) -> tuple[int, list[Person]]:
        for length in range(min(self._longest, len(words) - at), 0, -1):
            if (people := self._people.get(words[at : at + length])) and all(joined[at : at + length - 1]):
                # Matched even when it is someone else, so that "Jim Other" is no mention of our Jim.
                return length, [person for person in people if only in (None, person)]
        return 1, []
