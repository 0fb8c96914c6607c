"""A file's blocks of #Text lines and token rows, as sentences with the pieces of their spans."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from apps.core.spans import Span
from apps.formats.offsets import Extent, ToCodePoint, Utf16, extent_in
from apps.formats.records import BadRow, FormatError
from apps.formats.source import MAX_LINE, Line, Source
from apps.formats.values import shown
from apps.formats.webanno import layers
from apps.formats.webanno.layers import LabelFeature, TsvLayer

_ROW = re.compile(r"(\d{1,12}-\d{1,12})(\.\d{1,12})?\t(\d{1,12})-(\d{1,12})\t([^\t]*)(?:\t(.*))?", re.DOTALL | re.ASCII)
_ESCAPE = re.compile(r"\\(->|[\\\[\]|_;*tnrfb])")
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "b": "\b"}
_STACKED = re.compile(r"(?:\\.|[^|])+")
_NUMBERED = re.compile(r"\[(\d{1,12})\]$")
WIDEST_GAP = 1000


class SpanPiece(NamedTuple):
    """The part of a span that lies on one token."""

    number: str | None  # shared by the pieces of one span
    span: Span


@dataclass
class TsvSentence:
    line: int
    text: str = ""
    id: str | None = None
    start: int = 0  # in the document, as the file counts
    end: int = 0
    pieces: list[SpanPiece] = field(default_factory=list)
    fault: BadRow | None = None


class _Token(NamedTuple):
    line: int
    id: str
    is_subtoken: bool
    start: int
    end: int
    text: str
    cells: list[str]


class _BadLine(Exception):
    """Its arguments are those of a BadRow."""


def read(source: Source, choice: LabelFeature | None, notes: Counter[str]) -> Iterator[TsvSentence]:
    reader = _LayerReader(layers.read_header(source), choice, notes)
    for block in _blocks(source, notes):
        sentence = TsvSentence(block[0].number)
        try:
            tokens = _parse(block, sentence, reader.width)
            sentence.pieces = reader.pieces(tokens, _locate_tokens(tokens, sentence, notes))
        except _BadLine as fault:
            sentence.fault = BadRow(*fault.args)
            # Keep the span numbers, so that a neighbour which shares a span is refused too and not cut short.
            numbers = {number for line in block for number in re.findall(r"\[(\d{1,12})\]", line.text)}
            sentence.pieces = [SpanPiece(number, Span(0, 0, "")) for number in numbers]
        yield sentence


def _blocks(source: Source, notes: Counter[str]) -> Iterator[list[Line]]:
    block: list[Line] = []
    size = 0
    for line in source.lines(notes):
        text = line.text.rstrip("\r\n")
        if not text.strip() or text.startswith(("#T_", "# ")) or layers.FORMAT_LINE.match(text):
            if text.startswith("#T_") and block:
                raise FormatError(f"line {line.number}: a second file begins here. Zip the files; do not join them.")
            continue
        if block and text.startswith(("#Text=", "#Sentence.")) and not block[-1].text.startswith("#"):
            yield block
            block, size = [], 0
        if (size := size + len(text) + 1) > 5 * MAX_LINE:
            raise FormatError(f"line {block[0].number}: the sentence that begins here has too many rows to read.")
        block.append(line._replace(text=text))
    if block:
        yield block


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: _CONTROLS.get(found[1], found[1]), text) if "\\" in text else text


def _parse(block: list[Line], sentence: TsvSentence, width: int) -> list[_Token]:
    texts, tokens = [], []
    for line in block:
        if line.fault:
            raise _BadLine(line.number, line.fault)
        if line.text.startswith("#Text="):
            # A tab of the text is escaped, so these are a spreadsheet's padding.
            texts.append(line.text.removeprefix("#Text=").rstrip("\t"))
        elif line.text.startswith("#Sentence.id="):
            sentence.id = _unescaped(line.text.partition("=")[2].strip())
        elif row := _ROW.fullmatch(line.text):
            cells = [cell.strip() for cell in (row[6] or "").split("\t")]
            while cells and not cells[-1]:
                cells.pop()
            if len(cells) != width and (width or cells != ["_"]):
                raise _BadLine(line.number, f"the row has {len(cells) + 3} columns, but the header gives {width + 3}")
            tokens.append(_Token(line.number, row[1], bool(row[2]), int(row[3]), int(row[4]), row[5], cells))
        elif not line.text.startswith("#"):
            raise _BadLine(line.number, f"{shown(line.text)} is not a token's row, such as 1-1<tab>0-5<tab>North")
    if not tokens:
        raise _BadLine(sentence.line, "the sentence has no token rows")
    sentence.text = "\n".join(texts)
    sentence.start, sentence.end = tokens[0].start, max(token.end for token in tokens)
    return tokens


def _locate_tokens(tokens: list[_Token], sentence: TsvSentence, notes: Counter[str]) -> list[Extent]:
    """Where each token lies. Also sets the sentence's text: unescaped, as written, or rebuilt from the tokens."""
    written = sentence.text
    # Early versions escape nothing in #Text, and scripts count code points.
    for text in dict.fromkeys([_unescaped(written), written]):
        ways: list[ToCodePoint] = [Utf16(text).to_code_point, int]
        for convert in ways:
            if len(extents := _extents(tokens, text, convert)) == len(tokens):
                sentence.text = text
                return extents
    text = _from_tokens(tokens)
    if len(extents := _extents(tokens, text, Utf16(text).to_code_point)) < len(tokens):
        token = tokens[len(extents)]
        raise _BadLine(token.line, f"the token {shown(token.text)} is not at {token.start}-{token.end} in the text")
    notes["sentences rebuilt from their tokens, which their #Text line does not fit"] += 1
    sentence.text = text
    return extents


def _extents(tokens: list[_Token], text: str, convert: ToCodePoint) -> list[Extent]:
    """Those of the tokens up to the first that does not match the text."""
    extents = []
    for token in tokens:
        extent = extent_in(text, token.start - tokens[0].start, token.end - tokens[0].start, convert)
        if not extent or text[slice(*extent)] not in (token.text, _unescaped(token.text)):
            break
        extents.append(extent)
    return extents


def _from_tokens(tokens: list[_Token]) -> str:
    parts, at, size = [], tokens[0].start, 0
    for token in tokens:
        if not token.is_subtoken:
            if not 0 <= token.start - at <= WIDEST_GAP or size > MAX_LINE:
                break
            parts.append(" " * (token.start - at) + _unescaped(token.text))
            at, size = token.end, size + len(parts[-1])
    return "".join(parts)


def _entries(cell: str) -> list[tuple[str, str | None]]:
    """Each stacked annotation's value, still escaped, and its number."""
    entries = []
    for entry in _STACKED.findall(cell):
        numbered = _NUMBERED.search(entry)
        value = entry[: numbered.start()] if numbered else entry
        if (len(value) - len(value.rstrip("\\"))) % 2:  # the bracket is escaped
            value, numbered = entry, None
        if value != "_":
            entries.append((value, numbered[1] if numbered else None))
    return entries


class _LayerReader:
    """Takes the chosen column's spans, and counts what the others hold."""

    def __init__(self, header: list[TsvLayer], choice: LabelFeature | None, notes: Counter[str]) -> None:
        self.width = sum(layer.width for layer in header)
        self._notes = notes
        self._layer = next((each for each in header if choice and each.type == choice.type), None)
        self._label: int | None = None
        if self._layer and choice and choice.feature in self._layer.features:
            self._label = self._layer.column + self._layer.features.index(choice.feature)
        self._others = [layer for layer in header if layer is not self._layer]
        self._counted: set[tuple[int, str]] = set()

    def pieces(self, tokens: list[_Token], extents: list[Extent]) -> list[SpanPiece]:
        self._count_left_out(tokens)
        if not self._layer:
            return []
        found = [
            (token, number, value, extent)
            for token, extent in zip(tokens, extents, strict=True)
            for value, number in self._values(self._layer, token)
        ]
        # A span that ends within a token may be written on the whole token too.
        narrowed = {(token.id, number) for token, number, _, _ in found if token.is_subtoken and number}
        return [
            SpanPiece(number, Span(*extent, "" if value == "*" else _unescaped(value).strip()))
            for token, number, value, extent in found
            if token.is_subtoken or (token.id, number) not in narrowed
        ]

    def _values(self, layer: TsvLayer, token: _Token) -> list[tuple[str, str | None]]:
        if self._label is None:
            return [("*", number) for _, number in _entries(token.cells[layer.column])]
        return _entries(token.cells[self._label])

    def _count_left_out(self, tokens: list[_Token]) -> None:
        earlier, self._counted = self._counted, set()
        for layer in self._others:
            what = {layers.SPAN: "spans", layers.CHAIN: "links of chains", layers.RELATION: "relations"}[layer.kind]
            hint = " (--layer chooses the layer)" if layer.kind == layers.SPAN else ""
            for token in tokens:
                cells = token.cells[layer.column : layer.column + layer.width]
                entries = max((_entries(cell) for cell in cells if cell != "_"), key=len, default=[])
                for value, number in entries:
                    # A chain's links are numbered as in *->1-2.
                    key = value.rpartition("->")[2] if layer.kind == layers.CHAIN else number
                    key = None if layer.kind == layers.RELATION else key
                    self._count(f"{what} of the layer {layer.name} left out{hint}", layer.column, key, earlier)
        if chosen := self._layer:
            for column, feature in enumerate(chosen.features, chosen.column):
                for token in tokens if column != self._label else ():
                    for value, number in _entries(token.cells[column]):
                        if value != "*":
                            self._count(f"values of {chosen.name}.{feature} left out", column, number, earlier)

    def _count(self, what: str, column: int, number: str | None, earlier: set[tuple[int, str]]) -> None:
        """Count each numbered annotation once, however many tokens or sentences it covers."""
        if number is None or ((column, number) not in earlier and (column, number) not in self._counted):
            self._notes[what] += 1
        if number is not None:
            self._counted.add((column, number))
