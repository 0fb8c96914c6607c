"""The report's charts as SVG files that stand alone: on white, with a title and a line on what they rest on."""

import re
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple
from unicodedata import east_asian_width

from django.template.loader import render_to_string
from django.utils.safestring import SafeString

_MARGIN, _LEAST_WIDTH, _LETTER, _LINE = 16, 640, 7, 18
_CELL_WIDTH, _LONGEST_NAME = 92, 28
_AGREES = ("#f6f5f1", "#e0eef6", "#c2dded", "#99c7e0", "#70b0d4")
_DIFFERS = ("#f6f5f1", "#fcf3e0", "#f9e8c2", "#f5d999", "#f1c970")


class Cell(NamedTuple):
    lines: Sequence[str]  # the figure, then any small print
    shade: int
    agrees: bool = True


def standalone(drawing: SafeString, title: str, note: str) -> str:
    """`drawing` is an SVG whose view box starts at 0 0."""
    own_width, own_height = map(int, re.findall(r'viewBox="0 0 (\d+) (\d+)"', drawing)[0])
    width = max(_LEAST_WIDTH, own_width)
    titles, notes = _wrapped(title, width // 10), _wrapped(note, width // _LETTER)
    top = _MARGIN + _LINE * len(titles) + 12
    bottom = top + own_height + 8
    context = {
        "title": _printable(title),
        "titles": [(_MARGIN + _LINE * at, line) for at, line in enumerate(titles, 1)],
        "notes": [(bottom + _LINE * at, line) for at, line in enumerate(notes, 1)],
        "drawing": drawing,
        "box": {"x": _MARGIN, "y": top, "width": own_width, "height": own_height},
        "width": width + 2 * _MARGIN,
        "height": bottom + _LINE * len(notes) + _MARGIN,
    }
    return render_to_string("agreement/standalone.svg", context)


def matrix(columns: Sequence[str], rows: Sequence[tuple[str, Sequence[Cell]]]) -> SafeString:
    """A lower triangle, with the columns' names beneath it."""
    names = [_wrapped(name, _LONGEST_NAME, 2) for name, _ in rows]
    left = 12 + 8 * max((_letters(line) for lines in names for line in lines), default=0)
    height = 24 + 14 * max((len(cell.lines) for _, cells in rows for cell in cells), default=1)
    boxes: list[tuple[int, int, str]] = []
    texts: list[dict[str, Any]] = []

    def write(lines: Sequence[str], x: float, y: float, anchor: str = "middle", *, is_figure: bool = False) -> None:
        for at, line in enumerate(lines):
            size = 10 if is_figure and at else 13
            texts.append({"x": x, "y": y + 14 * at, "words": line, "anchor": anchor, "size": size})

    for row, (name, (_, cells)) in enumerate(zip(names, rows, strict=True)):
        middle = row * height + height / 2 + 10
        write(name, left - 10, middle - 7 * len(name), "end")
        for column, cell in enumerate(cells):
            x = left + column * _CELL_WIDTH
            boxes.append((x, row * height, (_AGREES if cell.agrees else _DIFFERS)[cell.shade]))
            write(cell.lines, x + _CELL_WIDTH / 2, middle - 7 * len(cell.lines), is_figure=True)
    beneath = [_wrapped(name, _CELL_WIDTH // _LETTER - 1, 3) for name in columns]
    for column, lines in enumerate(beneath):
        write(lines, left + (column + 0.5) * _CELL_WIDTH, len(rows) * height + 16)
    size = {"width": left + _CELL_WIDTH * len(columns), "height": len(rows) * height + 8 + 14 * max(map(len, beneath))}
    context = size | {"boxes": boxes, "texts": texts, "cell": (_CELL_WIDTH - 3, height - 3)}
    return render_to_string("agreement/matrix.svg", context)


def _printable(words: str) -> str:
    """XML forbids control characters, which a file's own words may hold."""
    return "".join(letter if letter.isprintable() else " " for letter in words)


def _letters(words: str) -> int:
    return sum(2 if east_asian_width(letter) in "WF" else 1 for letter in words)


def _wrapped(words: str, room: int, most_lines: int = 6) -> list[str]:
    words = _printable(words)
    width = max(2, room * len(words) // max(1, _letters(words)))
    return textwrap.wrap(words, width, max_lines=most_lines, placeholder="…")
