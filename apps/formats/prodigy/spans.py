"""A task's spans, checked against whatever else the task says of their place."""

from collections import Counter
from functools import cached_property
from typing import Any

from apps.formats import answers, values
from apps.formats.answers import Span
from apps.formats.offsets import CONVERTED, Utf16
from apps.formats.values import RowError, shown


def read_spans(row: dict[str, Any], text: str, notes: Counter[str]) -> list[Span]:
    places, spans = _Places(text, values.array(row.get("tokens"), "tokens"), notes), []
    for each in values.array(row.get("spans"), "spans"):
        if values.mapping(each, "a span").get("answer") in ("reject", "ignore"):
            notes["rejected or ignored spans not kept"] += 1
            continue
        spans.append(answers.span(*places.of(each), each.get("label"), text))
    return spans


class _Places:
    def __init__(self, text: str, tokens: list[Any], notes: Counter[str]) -> None:
        self.text, self.tokens, self.notes = text, tokens, notes

    @cached_property
    def units(self) -> Utf16:
        return Utf16(self.text)

    def of(self, span: Span) -> tuple[int, int]:
        start, end, quoted = span.get("start"), span.get("end"), span.get("text")
        edges = self._edge_tokens(span)
        if start is None and end is None and edges:
            start, end = edges[0].get("start"), edges[1].get("end")
        start, end = values.integer(start, "the start of a span"), values.integer(end, "the end of a span")
        # Python counts code points, but what a browser script measured is in UTF-16 units.
        if not self._agrees(start, end, quoted, edges) and (quoted or edges):
            first, last = self.units.point(start), self.units.point(end)
            if first is not None and last is not None and self._agrees(first, last, quoted, edges):
                self.notes[CONVERTED] += 1
                start, end = first, last
        start, end = values.extent(start, end, self.text, "a span")
        if isinstance(quoted, str) and quoted.split() != self.text[start:end].split():
            raise RowError(f"the span {start} to {end} covers {shown(self.text[start:end])}, but says {shown(quoted)}")
        return start, end

    def _edge_tokens(self, span: Span) -> tuple[Span, Span] | None:
        first, last = span.get("token_start"), span.get("token_end")  # both inclusive
        if type(first) is not int or type(last) is not int or not 0 <= first <= last < len(self.tokens):
            return None
        edges = self.tokens[first], self.tokens[last]
        return edges if all(isinstance(token, dict) for token in edges) else None

    def _agrees(self, start: int, end: int, quoted: Any, edges: tuple[Span, Span] | None) -> bool:
        if not 0 <= start < end <= len(self.text):
            return False
        covered = self.text[start:end]
        if isinstance(quoted, str) or not edges:
            return bool(covered == quoted)
        return covered.startswith(str(edges[0].get("text", ""))) and covered.endswith(str(edges[1].get("text", "")))
