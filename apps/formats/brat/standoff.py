"""The lines of an .ann file, checked against the text that they point into."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from apps.core.spans import Span
from apps.formats.offsets import Collapsed, Extent, ToCodePoint, Utf16, extent_in
from apps.formats.quotations import contrasted
from apps.formats.records import BadRow
from apps.formats.source import Line
from apps.formats.values import shown

# Editors turn tabs into spaces, so either will do.
SPAN = re.compile(r"T\S*[\t ]+([^\t]{1,300}?) +(\d{1,12} +\d{1,12}(?:; *\d{1,12} +\d{1,12})*)(?:[\t ](.*))?", re.ASCII)
_OTHER = re.compile(r"([REAMN#*])\S*[\t ]")
_LEFT_OUT = {
    "R": "relations left out",
    "*": "equivalences left out",
    "E": "events left out (their triggers are kept as spans)",
    "A": "attributes left out",
    "M": "attributes left out",
    "N": "normalisations left out",
    "#": "annotators' notes left out",
}


class _TextBound(NamedTuple):
    """brat's name for a line that marks a span."""

    line: int
    type: str
    fragments: list[Extent]
    quoted: str


def read_spans(lines: Iterable[Line], text: str, notes: Counter[str]) -> list[Span] | BadRow:
    """One bad line makes the whole answer bad: the rest would look like all that the annotator marked."""
    bounds = []
    for line in lines:
        content = line.text.rstrip("\r\n").lstrip()
        if line.fault:
            return BadRow(line.number, line.fault)
        if found := SPAN.fullmatch(content):
            numbers = [int(number) for number in found[2].replace(";", " ").split()]
            fragments = list(zip(numbers[::2], numbers[1::2], strict=True))
            bounds.append(_TextBound(line.number, found[1], fragments, found[3] or ""))
        elif other := _OTHER.match(content):
            notes[_LEFT_OUT[other[1]]] += 1
        elif content:
            return BadRow(line.number, f"{shown(content)} is not a line of brat's, such as T1<tab>LOC 0 5<tab>North")
    misfits = []
    for how, convert in _ways_to_count(text):
        if misfit := next((bound for bound in bounds if not _located(bound, text, convert)), None):
            misfits.append(misfit)
            continue
        if how:
            notes[f"files whose offsets {how}, converted"] += 1
        return [span for bound in bounds for span in _spans_of(bound, text, convert, notes)]
    return _explain(max(misfits), text)


def _ways_to_count(text: str) -> Iterator[tuple[str, ToCodePoint]]:
    """In the order to try them. brat counts code points, but scripts and Git's changes of line ends may not."""
    yield "", lambda offset: offset
    if "\r\n" in text:
        yield "count a CRLF as one character", Collapsed(text, "\r\n").to_code_point
    elif "\n" in text:
        widened = [found.start() + before for before, found in enumerate(re.finditer("\n", text))]
        yield "count a line end as two characters", lambda offset: offset - bisect_left(widened, offset)
    if (utf16 := Utf16(text)).differs:
        yield "count UTF-16 units", utf16.to_code_point
    yield "count a byte-order mark", lambda offset: offset - 1


def _located(bound: _TextBound, text: str, convert: ToCodePoint) -> list[Extent] | None:
    """The fragments in code points, or None unless the text there is what the line quotes."""
    located = [extent for fragment in bound.fragments if (extent := extent_in(text, *fragment, convert))]
    if len(located) < len(bound.fragments):
        return None
    # The quotation is empty for a span of spaces, and in files that some scripts write.
    if bound.quoted.strip() and " ".join(text[start:end] for start, end in located).split() != bound.quoted.split():
        return None
    return located


def _spans_of(bound: _TextBound, text: str, convert: ToCodePoint, notes: Counter[str]) -> Iterator[Span]:
    pieces: list[Extent] = []
    for start, end in sorted(_located(bound, text, convert) or ()):
        # brat itself breaks a span at each line end.
        if pieces and not text[pieces[-1][1] : start].strip():
            pieces[-1] = (pieces[-1][0], max(end, pieces[-1][1]))
        else:
            pieces.append((start, end))
    if len(pieces) > 1:
        notes["spans in fragments, each fragment taken as a span"] += 1
    for start, end in pieces:
        if start == end:
            notes["spans of no characters left out"] += 1
            continue
        if not bound.quoted.strip() and text[start:end].strip():
            notes["spans that quote no text, taken unchecked"] += 1
        yield Span(start, end, bound.type)


def _explain(bound: _TextBound, text: str) -> BadRow:
    where = ";".join(f"{start} {end}" for start, end in bound.fragments[:5])
    if not all(start <= end <= len(text) for start, end in bound.fragments):
        return BadRow(bound.line, f"the offsets {where} do not lie within the text of {len(text):,} characters")
    there = " ".join(text[start:end] for start, end in bound.fragments)
    quoted, there, detail = contrasted(" ".join(bound.quoted.split()), " ".join(there.split()))
    cause = f"the line quotes {quoted}, but the text at {where} is {there}{detail}"
    return BadRow(bound.line, f"{cause}. Use the .txt file that was annotated")
