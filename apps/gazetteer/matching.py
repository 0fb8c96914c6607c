"""Finding entries in a text. Free of Django, because training must match exactly as tagging does."""

import itertools
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from apps.core.spans import Span
from apps.core.words import split_words

HINT, ALWAYS, NEVER = "hint", "always", "never"


def _words(text: str, places: Iterable[tuple[int, int]]) -> list[str]:
    if text.isascii():
        return [text[start:end] for start, end in places]
    return [unicodedata.normalize("NFC", text[start:end]).replace("’", "'") for start, end in places]


def name_key(name: str) -> str:
    """Names match word for word and in case ("US" is not "us"), whatever the spacing or the form of their accents."""
    return " ".join(_words(name, split_words(name)))


def head_of(key: str) -> str:
    """The first two words, by which a database finds the few entries that a text could hold."""
    return " ".join(key.split(" ")[:2])


def heads_in(text: str) -> set[str]:
    words = _words(text, split_words(text))
    return {*words, *map(" ".join, itertools.pairwise(words))}


@dataclass(frozen=True)
class Pattern:
    """What matching and tagging need of an entry. Unlike the model, it can be hashed and needs no database."""

    key: str
    label: str  # empty only with NEVER: not a span with any label
    mode: str = HINT
    context: tuple[str, ...] = ()  # if any, the text must hold one of these, in any case
    by_person: bool = True  # or else harvested from finals


@dataclass(frozen=True)
class Match:
    start: int
    end: int
    pattern: Pattern

    @property
    def span(self) -> Span:
        return Span(self.start, self.end, self.pattern.label)


class Matcher:
    def __init__(self, patterns: Iterable[Pattern]) -> None:
        self._patterns: dict[str, list[Pattern]] = defaultdict(list)
        self._prefixes: set[str] = set()
        for pattern in patterns:
            self._patterns[pattern.key].append(pattern)
            words = pattern.key.split(" ")
            self._prefixes.update(" ".join(words[:length]) for length in range(1, len(words) + 1))

    def find(self, text: str) -> list[Match]:
        """Every match, overlapping ones too, in order of start and then end."""
        places = split_words(text)
        words = _words(text, places)
        folded = f" {' '.join(words).casefold()} "
        matches: list[Match] = []
        applying: dict[str, list[Pattern]] = {}  # once for each name, since context words are sought in the whole text
        for first in range(len(words)):
            key = ""
            for last in range(first, len(words)):
                key = f"{key} {words[last]}" if key else words[last]
                if key not in self._prefixes:
                    break
                if key not in applying:
                    applying[key] = _applying(self._patterns.get(key, ()), folded)
                matches += [Match(places[first][0], places[last][1], pattern) for pattern in applying[key]]
        return matches


def _applying(patterns: Sequence[Pattern], folded_text: str) -> list[Pattern]:
    """Where a name has entries for this context, they replace its general ones, except that a ban only adds."""
    specific = [
        pattern
        for pattern in patterns
        if any(f" {name_key(word).casefold()} " in folded_text for word in pattern.context)
    ]
    general = [pattern for pattern in patterns if not pattern.context]
    applying = specific if any(pattern.mode != NEVER for pattern in specific) else general + specific
    return sorted(applying, key=lambda pattern: (pattern.label, pattern.mode, pattern.context))
