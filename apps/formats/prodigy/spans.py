"""A task's spans, checked against the text that they quote or else against their first and last tokens."""

from collections import Counter
from functools import lru_cache
from typing import Any

from apps.core.spans import Span
from apps.formats import answers, values
from apps.formats.objects import JsonRow
from apps.formats.offsets import CONVERTED, Extent, Utf16, extent_in
from apps.formats.values import RowError, shown

_utf16 = lru_cache(maxsize=1)(Utf16)  # built at most once for all the spans of a text


def read_spans(row: JsonRow, text: str, notes: Counter[str]) -> list[Span]:
    tokens, spans = values.array(row.get("tokens"), "tokens"), []
    for each in values.array(row.get("spans"), "spans"):
        if values.mapping(each, "a span").get("answer") in ("reject", "ignore"):
            notes["rejected or ignored spans not kept"] += 1
        else:
            spans.append(answers.checked_span(*_locate(each, text, tokens, notes), each.get("label"), text))
    return spans


def _locate(span: JsonRow, text: str, tokens: list[Any], notes: Counter[str]) -> Extent:
    start, end, quoted = span.get("start"), span.get("end"), span.get("text")
    edges = _edge_tokens(span, tokens)
    if start is None and end is None and edges:
        start, end = edges[0].get("start"), edges[1].get("end")
    start, end = values.integer(start, "the start of a span"), values.integer(end, "the end of a span")

    def matches(extent: Extent | None) -> bool:
        if not extent or not (covered := text[slice(*extent)]):
            return False
        if isinstance(quoted, str) or not edges:
            return bool(covered == quoted)
        return covered.startswith(str(edges[0].get("text", ""))) and covered.endswith(str(edges[1].get("text", "")))

    # Python counts code points, but what a browser script measured is in UTF-16 units.
    if (quoted or edges) and not matches(extent_in(text, start, end)):
        converted = extent_in(text, start, end, _utf16(text).to_code_point)
        if converted and matches(converted):
            notes[CONVERTED] += 1
            start, end = converted
    start, end = values.extent(start, end, text, "a span")
    if isinstance(quoted, str) and quoted.split() != text[start:end].split():
        raise RowError(f"the span {start} to {end} covers {shown(text[start:end])}, but says {shown(quoted)}")
    return start, end


def _edge_tokens(span: JsonRow, tokens: list[Any]) -> tuple[JsonRow, JsonRow] | None:
    first, last = span.get("token_start"), span.get("token_end")  # both inclusive
    if type(first) is not int or type(last) is not int or not 0 <= first <= last < len(tokens):
        return None
    edges = tokens[first], tokens[last]
    return edges if all(isinstance(token, dict) for token in edges) else None
