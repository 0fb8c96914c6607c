"""A text as the network reads it: words, each word's tokens, and the gazetteer's hints."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from apps.core.words import split_words
from apps.gazetteer.matching import HINT, Match
from workers.nlp.bases import Base
from workers.nlp.tybert.tags import WordRun, words_under
from workers.nlp.windows import Window, covering

Hints = dict[WordRun, bool]  # the gazetteer's matches, each with whether a person made the entry


@dataclass(frozen=True)
class Passage:
    places: Sequence[tuple[int, int]]  # each word's start and end in the text
    pieces: Sequence[Sequence[int]]  # each word's token ids, at least one
    hints: Hints = field(default_factory=dict)
    edits: Hints = field(default_factory=dict)  # more hints, which affect only the words under them

    def windows(self, size: int) -> list[Window]:
        """In words, each window holding at most `size` tokens."""
        edges = [0, *accumulate(map(len, self.pieces))]
        return [
            Window(
                range(bisect_left(edges, read.start), bisect_right(edges, read.stop) - 1),
                range(bisect_left(edges, keep.start), bisect_left(edges, keep.stop)),
            )
            for read, keep in covering(edges[-1], size)
            if bisect_left(edges, keep.start) < bisect_left(edges, keep.stop)
        ]

    def cut(self, words: range) -> "Passage":
        part = WordRun(words.start, words.stop, 0)
        hints, edits = (
            {span.shifted(-words.start): by_person for span, by_person in each.items() if part.contains(span)}
            for each in (self.hints, self.edits)
        )
        return Passage(self.places[words.start : words.stop], self.pieces[words.start : words.stop], hints, edits)

    def __len__(self) -> int:
        return sum(map(len, self.pieces)) + 2


def read_passages(base: Base, texts: Iterable[str], window: int) -> list[Passage]:
    """Tokenised word by word, so that no token straddles two words, whatever the tokenizer."""
    known: dict[str, list[int]] = {}
    # A word no longer than the windows' overlap lies whole in the window whose output is kept for it.
    longest = max(1, window // 8)
    passages = []
    for text in texts:
        places = split_words(text)
        pieces = []
        for number, (start, end) in enumerate(places):
            # RoBERTa's tokens carry the space before them.
            word = text[start:end] if number and places[number - 1][1] == start else f" {text[start:end]}"
            if word not in known:
                known[word] = base.encode(word).ids[:longest] or [base.tokenizer.unk_token_id or 0]
            pieces.append(known[word])
        passages.append(Passage(places, pieces))
    return passages


def hints_from(matches: Iterable[Match], places: Sequence[tuple[int, int]], types: Sequence[str]) -> Hints:
    """A person's entry overrides the same one harvested from finals. Labels not among `types` are ignored."""
    hints: Hints = {}
    for match in matches:
        first, stop = words_under(places, match.start, match.end)
        if match.pattern.mode == HINT and match.pattern.label in types and first < stop:
            span = WordRun(first, stop, types.index(match.pattern.label))
            hints[span] = match.pattern.by_person or hints.get(span, False)
    return hints
