"""Estimates with their intervals, as one SVG that serves both the page and a download."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any
from unicodedata import east_asian_width

from django.template.loader import render_to_string

_WIDTH, _ROW, _LONGEST_NAME = 640, 28, 28
# On a phone the chart is laid out afresh, since shrinking it would shrink its text too.
_NARROW, _TALL_ROW = 320, 40
# The stylesheet's first hues, repeated here for a file that is opened without it.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#c9bb1e", "#7a68c9")


@dataclass(frozen=True)
class Point:
    name: str
    n: int
    value: float | None = None
    interval: tuple[float, float] | None = None
    reason: str = ""  # why there is no value
    hue: int = 0  # never the only cue: the name must tell points apart too
    beside: "Point | None" = None  # the same measured another way, drawn hollow just below


@dataclass(frozen=True)
class Plot:
    title: str
    points: Sequence[Point]
    measure: str  # what the axis shows
    names: str = "Group"  # what the points are
    is_share: bool = False
    is_sequence: bool = False  # the points follow each other, left to right, joined by a line
    include: Sequence[float] = ()  # values that the axis must reach, such as 0 and 1
    legend: tuple[str, str] | None = None  # what the points are, and what those beside them are

    def shown(self, value: float) -> str:
        return f"{value:.1%}" if self.is_share else f"{value:,.3f}" if abs(value) < 100 else f"{value:,.0f}"

    @property
    def rows(self) -> list[tuple[Point, str, str]]:
        """Each point with its value and interval as text, for the table."""
        return [(point, *self.figures(point)) for point in self.points]

    @property
    def rows_beside(self) -> list[tuple[Point, str, str, tuple[str, str] | None]]:
        return [(*row, self.figures(other) if (other := row[0].beside) else None) for row in self.rows]

    def figures(self, point: Point) -> tuple[str, str]:
        value = "" if point.value is None else self.shown(point.value)
        return value, " to ".join(map(self.shown, point.interval or ()))

    @property
    def name(self) -> str:
        return _short(self.title, 300)

    def svg(self) -> str:
        return self._drawn(_WIDTH, _as_sequence if self.is_sequence else _as_rows)

    def narrow_svg(self) -> str:
        return self._drawn(_NARROW, _as_sequence if self.is_sequence else _as_tall_rows)

    def _drawn(self, width: int, lay_out: Callable[["Plot", Sequence[float], int], dict[str, Any]]) -> str:
        ticks = _ticks([*self.include, *(v for p in self.points if p.value is not None for v in _reach(p))])
        drawn = _with_legend(self, lay_out(self, ticks, width), width)
        return render_to_string("core/_plot.svg", {"plot": self, "width": width, **drawn})


def _reach(point: Point) -> tuple[float, ...]:
    return (point.value or 0.0, *(point.interval or ()), *(_reach(point.beside) if point.beside else ()))


def _ticks(values: Sequence[float]) -> list[float]:
    low, high = min(values, default=0.0), max(values, default=1.0)
    if math.isclose(low, high, abs_tol=1e-12):
        low, high = low - max(0.5, abs(low) / 10), high + max(0.5, abs(high) / 10)
    rough = high / 5 - low / 5
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 2.5, 5, 10) if power * factor >= rough * (1 - 1e-9))
    return [step * n for n in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)]


def _place(value: float, ticks: Sequence[float], start: float, end: float) -> float:
    return round(start + (end - start) * (value - ticks[0]) / (ticks[-1] - ticks[0]), 1)


def _tick_text(plot: Plot, tick: float) -> str:
    return f"{tick * 100:g}%" if plot.is_share else f"{tick:,g}"


def _short(name: str, longest: int = _LONGEST_NAME) -> str:
    # XML forbids control characters, which a file's metadata may hold.
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    if _letters(name) <= longest:
        return name
    kept = sum(reach < longest for reach in accumulate(map(_letters, name[:longest])))
    return f"{name[:kept]}…"


def _letters(words: str) -> int:
    """How many Latin letters would take as much room."""
    return sum(2 if east_asian_width(letter) in "WF" else 1 for letter in words)


def _text(x: float, y: float, words: str, anchor: str, *, faint: bool = False) -> dict[str, Any]:
    return {"x": x, "y": y, "words": words, "anchor": anchor, "faint": faint}


def _mark(point: Point, x: float, y: float, whisker: Sequence[float]) -> dict[str, Any]:
    hue = point.hue % len(_COLOURS)
    return {"x": x, "y": y, "whisker": whisker, "hue": hue, "colour": _COLOURS[hue]}


def _row_marks(point: Point, y: float, ticks: Sequence[float], left: float, right: float) -> list[dict[str, Any]]:
    marks = []
    for each, at in [(point, y - 4), (point.beside, y + 5)] if point.beside else [(point, y)]:
        if each.value is not None:
            low, high = (_place(end, ticks, left, right) for end in each.interval or (each.value, each.value))
            mark = _mark(point, _place(each.value, ticks, left, right), at, (low, at, high, at))
            marks.append(mark | {"is_hollow": each is not point})
    return marks


def _with_legend(plot: Plot, drawn: dict[str, Any], width: int) -> dict[str, Any]:
    y = drawn["height"] + 8
    for is_hollow, words in enumerate(plot.legend or ()):
        x = width / 2 - 110 + 125 * is_hollow
        mark = {"x": x, "y": y, "whisker": (x - 12, y, x + 12, y), "hue": "none", "colour": "#9a9a94"}
        drawn["marks"].append(mark | {"is_hollow": is_hollow})
        drawn["texts"].append(_text(x + 20, y + 4, words, "start", faint=True))
    return drawn | {"height": y + 14} if plot.legend else drawn


def _as_rows(plot: Plot, ticks: Sequence[float], width: int) -> dict[str, Any]:
    left = 24 + 7 * max((_letters(_short(point.name)) for point in plot.points), default=0)
    right, bottom = width - 150, 8 + _ROW * len(plot.points)
    xs = [_place(tick, ticks, left, right) for tick in ticks]
    texts = [_text(x, bottom + 16, _tick_text(plot, t), "middle", faint=True) for x, t in zip(xs, ticks, strict=True)]
    texts.append(_text((left + right) / 2, bottom + 36, _short(plot.measure, 70), "middle", faint=True))
    marks = []
    for row, point in enumerate(plot.points):
        y = 8 + _ROW * row + _ROW / 2
        texts.append(_text(left - 16, y + 4, _short(point.name), "end"))
        texts.append(_text(width - 4, y + 4, f"n = {point.n:,}", "end", faint=True))
        if point.value is None:
            texts.append(_text(left + 6, y + 4, _short(point.reason, (right + 60 - left) // 6), "start", faint=True))
            continue
        marks += _row_marks(point, y, ticks, left, right)
        texts.append(_text(right + 62, y + 4, plot.shown(point.value), "end"))
    return {"height": bottom + 44, "grid": [(x, 4, x, bottom) for x in xs], "texts": texts, "marks": marks}


def _as_tall_rows(plot: Plot, ticks: Sequence[float], width: int) -> dict[str, Any]:
    """Each point's words on a line above its mark, which leaves the whole width to the axis."""
    left, right, bottom = 22, width - 22, _TALL_ROW * len(plot.points)
    xs = [_place(tick, ticks, left, right) for tick in ticks]
    every = math.ceil(7 * (1 + max(len(_tick_text(plot, tick)) for tick in ticks)) / (xs[1] - xs[0]))
    named = list(zip(xs, ticks, strict=True))[::every]
    texts = [_text(x, bottom + 14, _tick_text(plot, tick), "middle", faint=True) for x, tick in named]
    texts.append(_text(width / 2, bottom + 34, _short(plot.measure, width // 7), "middle", faint=True))
    marks, grid = [], []
    for row, point in enumerate(plot.points):
        top, size = _TALL_ROW * row, f"n = {point.n:,}"
        y, figures = top + 27, size if point.value is None else f"{plot.shown(point.value)}, {size}"
        texts.append(_text(0, top + 14, _short(point.name, max(8, width // 7 - len(figures) - 2)), "start"))
        texts.append(_text(width, top + 14, figures, "end", faint=True))
        if point.value is None:
            texts.append(_text(0, y + 4, _short(point.reason, width * 2 // 13), "start", faint=True))
            continue
        grid += [(left, y, right, y), *((x, y - 5, x, y + 5) for x in xs)]
        marks += _row_marks(point, y, ticks, left, right)
    return {"height": bottom + 42, "grid": grid, "texts": texts, "marks": marks}


def _as_sequence(plot: Plot, ticks: Sequence[float], width: int) -> dict[str, Any]:
    left, right, top, bottom = 56, width - 16, 34, 200
    ys = [_place(tick, ticks, bottom, top) for tick in ticks]
    texts = [_text(left - 8, y + 4, _tick_text(plot, t), "end", faint=True) for y, t in zip(ys, ticks, strict=True)]
    texts += [
        _text(4, 14, _short(plot.measure, min(70, width // 7)), "start", faint=True),
        _text((left + right) / 2, bottom + 40, _short(plot.names, min(70, width // 8)), "middle", faint=True),
    ]
    step = (right - left) / max(1, len(plot.points))
    every = math.ceil(7 * (2 + max((_letters(_short(point.name, 14)) for point in plot.points), default=0)) / step)
    marks = []
    for place, point in enumerate(plot.points):
        x = round(left + step * (place + 0.5), 1)
        if place % every == 0 and (place == 0 or x + 3.5 * _letters(_short(point.name, 14)) <= width):
            texts.append(_text(x, bottom + 20, _short(point.name, 14), "middle"))
        if point.value is not None:
            low, high = (_place(end, ticks, bottom, top) for end in point.interval or (point.value, point.value))
            marks.append(_mark(point, x, _place(point.value, ticks, bottom, top), (x, low, x, high)))
    line = " ".join(f"{mark['x']},{mark['y']}" for mark in marks)
    grid = [(left, y, right, y) for y in ys]
    return {"height": bottom + 48, "grid": grid, "texts": texts, "marks": marks, "line": line}
