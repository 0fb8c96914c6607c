"""Entities as runs of words, and as BIO tags, one per word: 0 is O, then B- and I- for each type in turn."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import NamedTuple

OUTSIDE = 0
BEGINS, INSIDES = slice(1, None, 2), slice(2, None, 2)


class WordRun(NamedTuple):
    """The words from `first` up to, but not including, `stop`. `type` indexes the model's entity types."""

    first: int
    stop: int
    type: int

    def tags(self) -> list[int]:
        return [1 + 2 * self.type, *[2 + 2 * self.type] * (self.stop - self.first - 1)]

    def overlaps(self, other: "WordRun") -> bool:
        return self.first < other.stop and other.first < self.stop

    def contains(self, other: "WordRun") -> bool:
        return self.first <= other.first and other.stop <= self.stop

    def shifted(self, by: int) -> "WordRun":
        return WordRun(self.first + by, self.stop + by, self.type)


def words_under(places: Sequence[tuple[int, int]], start: int, end: int) -> tuple[int, int]:
    """(first, stop) of the words that these code points touch."""
    return bisect_right(places, start, key=itemgetter(1)), bisect_left(places, end, key=itemgetter(0))


def without_overlaps(spans: Iterable[WordRun]) -> list[WordRun]:
    """Of spans that overlap, the one with most words stays; of equals, the earlier, then the first type."""
    taken: set[int] = set()
    kept = []
    for span in sorted(spans, key=lambda span: (span.first - span.stop, span)):
        words = range(span.first, span.stop)
        if words and taken.isdisjoint(words):
            taken.update(words)
            kept.append(span)
    return sorted(kept)


def to_tags(spans: Iterable[WordRun], length: int) -> list[int]:
    tags = [OUTSIDE] * length
    for span in spans:
        tags[span.first : span.stop] = span.tags()
    return tags


def to_spans(tags: Sequence[int]) -> list[WordRun]:
    """An I- tag that continues nothing begins a span, as in IOB1."""
    spans: list[WordRun] = []
    for word, tag in enumerate(tags):
        if tag == OUTSIDE:
            continue
        kind, is_inside = divmod(tag - 1, 2)
        continues = is_inside and spans and spans[-1].stop == word and spans[-1].type == kind
        spans.append(WordRun(spans.pop().first if continues else word, word + 1, kind))
    return spans
