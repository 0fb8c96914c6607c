"""Finals as lines of token, tab and tag. No other line holds a tab."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

from apps.core.words import split_words
from apps.formats import losses
from apps.formats.answers import Span
from apps.formats.conll import spacing
from apps.formats.conll.tags import Run, encode, touch
from apps.formats.objects import on_one_line
from apps.formats.records import Layout, Record

_NOT_FOR_A_LINE = re.compile(r"[\x00-\x1f\x85\u2028\u2029]|^\s|\s$")
_UNBROKEN = re.compile(r"\S+")


def write(records: Iterable[Record], layout: Layout, notes: Counter[str]) -> Iterator[bytes]:
    for record in records:
        if not record.final:
            # All O would say "no spans", and tokens without tags would trip other readers.
            notes["items left out, having no final"] += 1
        elif not (words := split_words(record.text)):
            notes["items left out, having no visible character"] += 1
        else:
            yield _sentence(record, record.final.answer["spans"], words, layout, notes).encode()


def tag(
    text: str, spans: list[Span], words: spacing.Extents, scheme: str, notes: Counter[str], *, space: str
) -> tuple[list[str], list[str]]:
    """Tokens and their tags. `space` stands for the spaces in a label."""
    kept = _flat(spans)
    extents = _cut(text, words, kept)
    runs = _runs(kept, extents, notes, space)
    lost = {"spans left out, overlapping a longer or earlier one": len(spans) - len(kept)}
    if scheme == "io":
        lost["spans merged with the one before, since IO has no B tag"] = sum(touch(*pair) for pair in pairwise(runs))
    notes.update(+Counter(lost))
    return [text[start:end] for start, end in extents], encode(runs, len(extents), scheme)


def _sentence(record: Record, spans: list[Span], words: spacing.Extents, layout: Layout, notes: Counter[str]) -> str:
    text = record.text
    tokens, tags = tag(text, spans, words, layout.scheme, notes, space="_")
    lines = ["\t".join(cells) for cells in zip(tokens, tags, strict=True)]
    losses.count(record, notes, kept=())
    if layout.tokens_only:
        lost = {
            "ids not written": int(record.id is not None),
            "texts whose spacing is not written": int(spacing.join(tokens)[0] != text),
        }
        notes.update(+Counter(lost))
    else:
        lines = [*([_comment("sent_id", record.id)] if record.id else []), _comment("text", text), *lines]
    return "\n".join(lines) + "\n\n"


def _comment(key: str, value: str) -> str:
    return f"# {key}_json = {on_one_line(value)}" if _NOT_FOR_A_LINE.search(value) else f"# {key} = {value}"


def _flat(spans: list[Span]) -> list[Span]:
    """Of spans that overlap, the longest, and then the first. In the text's order."""
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: (span["start"] - span["end"], span["start"], span["label"])):
        at = bisect_right(kept, span["start"], key=lambda other: other["end"])
        if at == len(kept) or kept[at]["start"] >= span["end"]:
            kept.insert(at, span)
    return kept


def _cut(text: str, words: spacing.Extents, spans: list[Span]) -> spacing.Extents:
    edges = sorted({span[side] for span in spans for side in ("start", "end")})
    return [
        piece.span()
        for start, end in words
        for extent in pairwise([start, *edges[bisect_right(edges, start) : bisect_left(edges, end)], end])
        for piece in _UNBROKEN.finditer(text, *extent)
    ]


def _runs(spans: list[Span], extents: spacing.Extents, notes: Counter[str], space: str) -> list[Run]:
    starts, runs = [start for start, _ in extents], []
    for span in spans:
        first, beyond = bisect_left(starts, span["start"]), bisect_left(starts, span["end"])
        if first == beyond:
            notes["spans left out, holding only spaces"] += 1
            continue
        if (starts[first], extents[beyond - 1][1]) != (span["start"], span["end"]):
            notes["spans written without their edge spaces"] += 1
        label = space.join(span["label"].split())
        if label != span["label"]:
            notes[f"spans whose label is written with {space.strip() or 'one space'} for its spaces"] += 1
        runs.append(Run(first, beyond, label))
    return runs
