"""A text with its spans as HTML. static/js/spans/drawing.js makes the same markup in the browser."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

from django.utils.html import escape
from django.utils.safestring import SafeString

Drawn = Mapping[str, Any]  # a span as it is stored, perhaps with a "class" for its element
_DEEPEST_LANE = 3  # that the stylesheet knows
# Unicode's bidirectional classes. A new line ends the reach of the letters before it.
_DIRECTIONS = {"L": "ltr", "R": "rtl", "AL": "rtl", "B": ""}
_TAKES_DIRECTION = ("EN", "AN", "NSM")


def lanes(spans: Sequence[Drawn]) -> list[int]:
    """How far under the text each span's line runs: below every shorter span that it overlaps."""
    edges = sorted({span[edge] for span in spans for edge in ("start", "end")})
    place = {edge: index for index, edge in enumerate(edges)}
    heights = [0] * len(edges)  # from each edge to the next
    found = [0] * len(spans)
    for index, span in sorted(enumerate(spans), key=lambda each: each[1]["end"] - each[1]["start"]):
        first, last = place[span["start"]], place[span["end"]]
        found[index] = max(heights[first:last])
        heights[first:last] = [found[index] + 1] * (last - first)
    return found


def directions(text: str, ends: Iterable[int]) -> dict[int, str]:
    """The text's direction ("ltr" or "rtl") just before each of these offsets, or "" after punctuation.

    A span's label must take the direction of its last word, or in mixed text the browser draws it far from that word.
    """
    found, direction, read = {}, "", 0
    for end in sorted(set(ends)):
        classes = (unicodedata.bidirectional(text[at]) for at in range(end - 1, read - 1, -1))
        direction, read = next((_DIRECTIONS[each] for each in classes if each in _DIRECTIONS), direction), end
        last = unicodedata.bidirectional(text[end - 1])
        found[end] = direction if last in _DIRECTIONS or last in _TAKES_DIRECTION else ""
    return found


def draw_spans(text: str, spans: Sequence[Drawn], hues: Mapping[str, str]) -> SafeString:
    """Elements must nest, so where two spans cross, the shorter is drawn in pieces."""
    spans = [span for span in spans if 0 <= span["start"] < span["end"] <= len(text)]
    lane, direction = lanes(spans), directions(text, (span["end"] for span in spans))
    starting = defaultdict(list)
    for index, span in enumerate(spans):
        starting[span["start"]].append(index)
    cuts = sorted({0, len(text), *starting, *(span["end"] for span in spans)})
    html: list[str] = []
    opened: list[int] = []

    def close(kept: int, at: int) -> None:
        while len(opened) > kept:
            span = spans[opened.pop()]
            tag = f'<span class="span-tag" data-label="{escape(span["label"])}"></span>' if span["end"] == at else ""
            html.append(f"{tag}</span>")

    for start, end in pairwise(cuts):
        covering = [index for index in opened if spans[index]["end"] > start] + starting[start]
        covering.sort(key=lambda index: -lane[index])
        kept = 0
        while kept < min(len(opened), len(covering)) and opened[kept] == covering[kept]:
            kept += 1
        close(kept, start)
        for index in covering[kept:]:
            span = spans[index]
            classes = ["span", hues.get(span["label"], "hue-none"), f"lane-{min(lane[index], _DEEPEST_LANE)}"]
            classes += filter(
                None, ["opens" if span["start"] == start else "", direction[span["end"]], span.get("class")]
            )
            html.append(f'<span class="{escape(" ".join(classes))}">')
            opened.append(index)
        # The HTML parser folds a literal CRLF, which would shift every offset read from the page.
        html.append(escape(text[start:end]).replace("\r", "&#13;"))
    close(0, len(text))
    return SafeString("".join(html))
