"""A text with its spans as HTML. static/js/spans/drawing.js makes the same markup in the browser."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from django.utils.html import escape
from django.utils.safestring import SafeString

Span = Mapping[str, Any]
_DEEPEST_LANE = 3  # that the stylesheet knows


def lanes(spans: Sequence[Span]) -> list[int]:
    """How far under the text each span's line runs: below every shorter span that it overlaps."""
    heights: defaultdict[int, int] = defaultdict(int)
    found = [0] * len(spans)
    for index, span in sorted(enumerate(spans), key=lambda each: each[1]["end"] - each[1]["start"]):
        covered = range(span["start"], span["end"])
        found[index] = max(heights[at] for at in covered)
        heights.update(dict.fromkeys(covered, found[index] + 1))
    return found


def draw(text: str, spans: Sequence[Span], hues: Mapping[str, str]) -> SafeString:
    """Elements must nest, so where two spans cross, the shorter is drawn in pieces."""
    spans = [span for span in spans if 0 <= span["start"] < span["end"] <= len(text)]
    lane = lanes(spans)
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
            classes += filter(None, ["opens" if span["start"] == start else "", span.get("class")])
            html.append(f'<span class="{escape(" ".join(classes))}">')
            opened.append(index)
        # The HTML parser folds a literal CRLF, which would shift every offset read from the page.
        html.append(escape(text[start:end]).replace("\r", "&#13;"))
    close(0, len(text))
    return SafeString("".join(html))
