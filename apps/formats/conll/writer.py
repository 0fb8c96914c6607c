"""Finals as lines of token, tab and tag. No other line holds a tab."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

from apps.core.spans import Span
from apps.core.words import split_words
from apps.formats import losses
from apps.formats.answers import spans_in
from apps.formats.conll import spacing
from apps.formats.conll.tags import are_adjacent, encode
from apps.formats.objects import on_one_line
from apps.formats.offsets import Extent
from apps.formats.records import Answer, Layout, Record, tally

_NOT_FOR_A_LINE = re.compile(r"[\x00-\x1f\x85\u2028\u2029]|^\s|\s$")
_UNBROKEN = re.compile(r"\S+")


def write(records: Iterable[Record], layout: Layout, notes: Counter[str]) -> Iterator[bytes]:
    for record, answer in finals(records, notes):
        tokens, tags = tokens_and_tags(record.text, answer, layout.scheme, notes, space="_")
        if not tokens:
            continue
        losses.count(record, notes, kept=())
        lines = [*([_comment("sent_id", record.id)] if record.id else []), _comment("text", record.text)]
        if layout.tokens_only:
            lines = []
            tally(notes, "ids not written", record.id is not None)
            tally(notes, "texts whose spacing is not written", spacing.join(tokens)[0] != record.text)
        yield "\n".join([*lines, *map("\t".join, zip(tokens, tags, strict=True)), "\n"]).encode()


def finals(records: Iterable[Record], notes: Counter[str]) -> Iterator[tuple[Record, Answer]]:
    """Items with no final are left out: tags that are all O would say "no spans", and missing tags break readers."""
    for record in records:
        if record.final:
            yield record, record.final.answer
        else:
            notes["items left out, having no final"] += 1


def tokens_and_tags(
    text: str, answer: Answer, scheme: str, notes: Counter[str], *, space: str
) -> tuple[list[str], list[str]]:
    """`space` replaces the spaces in a label. With no tokens, the item is counted as left out."""
    if not (words := split_words(text)):
        notes["items left out, having no visible character"] += 1
        return [], []
    kept = _without_overlaps(spans := spans_in(answer))
    extents = _split_at_spans(text, words, kept)
    runs = _runs(kept, extents, notes, space)
    tally(notes, "spans left out, overlapping a longer or earlier one", len(spans) - len(kept))
    if scheme == "io":
        tally(notes, "spans merged with the one before, since IO has no B tag", sum(map(are_adjacent, runs, runs[1:])))
    return [text[start:end] for start, end in extents], encode(runs, len(extents), scheme)


def _comment(key: str, value: str) -> str:
    return f"# {key}_json = {on_one_line(value)}" if _NOT_FOR_A_LINE.search(value) else f"# {key} = {value}"


def _without_overlaps(spans: list[Span]) -> list[Span]:
    """Of spans that overlap, keep the longest, and of those the first. The result is in the text's order."""
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start - span.end, span.start, span.label)):
        at = bisect_right(kept, span.start, key=lambda other: other.end)
        if at == len(kept) or kept[at].start >= span.end:
            kept.insert(at, span)
    return kept


def _split_at_spans(text: str, words: list[Extent], spans: list[Span]) -> list[Extent]:
    """The tokens: the words, split wherever a span begins or ends inside one."""
    edges = sorted({edge for span in spans for edge in (span.start, span.end)})
    return [
        piece.span()
        for start, end in words
        for extent in pairwise([start, *edges[bisect_right(edges, start) : bisect_left(edges, end)], end])
        for piece in _UNBROKEN.finditer(text, *extent)
    ]


def _runs(spans: list[Span], extents: list[Extent], notes: Counter[str], space: str) -> list[Span]:
    starts, runs = [start for start, _ in extents], []
    for span in spans:
        first, beyond = bisect_left(starts, span.start), bisect_left(starts, span.end)
        if first == beyond:
            notes["spans left out, holding only spaces"] += 1
            continue
        if (starts[first], extents[beyond - 1][1]) != (span.start, span.end):
            notes["spans written without their edge spaces"] += 1
        label = space.join(span.label.split())
        if label != span.label:
            notes[f"spans whose label is written with {space.strip() or 'one space'} for its spaces"] += 1
        runs.append(Span(first, beyond, label))
    return runs
