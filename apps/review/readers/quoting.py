"""Separating an author's own words from what they quote or strike out."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import groupby
from typing import Any

from apps.formats.values import RowError
from apps.review.readers import rows
from apps.review.readers.rows import Context, ContextKind

Piece = str | Context  # a stretch of the author's own words, or something that stood among them
_MARKDOWN_QUOTE = re.compile(r" {0,3}(?:>|&gt;)(?!!) ?")  # >! begins one of Reddit's spoilers
_TYPED_QUOTE = re.compile(r"> ")  # without the space it is as often a face or a story of one's own
_STRUCK = re.compile(r"~~(?=\S)((?:(?!~~).)+)(?<=\S)~~")


def split(pieces: Sequence[Piece]) -> tuple[str, tuple[Context, ...]]:
    """The own words joined up, and the rest with the places where it stood."""
    if len(pieces) == 1 and isinstance(pieces[0], str):
        return pieces[0].strip(), ()
    kept: list[str] = []
    context: list[Context] = []
    length, gap, unplaced = 0, "", 0
    for is_own, run in groupby(pieces, key=lambda piece: isinstance(piece, str)):
        if not is_own:
            context += [each for each in run if isinstance(each, Context)]
            continue
        text = "".join(map(str, run))
        words = text.strip()
        # White space on both sides of a removed piece would leave a double gap.
        gap = max(gap, text[: len(text) - len(text.lstrip())], key=lambda each: (each.count("\n"), len(each)))
        if words:
            kept += [gap := gap if length else "", words]
            context[unplaced:] = [replace(each, at=length + len(gap)) for each in context[unplaced:]]
            length, gap, unplaced = length + len(gap) + len(words), text[len(text.rstrip()) :], len(context)
    context[unplaced:] = [replace(each, at=length) for each in context[unplaced:]]
    return "".join(kept), tuple(context)


def split_markdown(text: str) -> tuple[str, tuple[Context, ...]]:
    if ">" not in text and "&gt;" not in text and "~~" not in text:
        return text, ()
    pieces: list[Piece] = []
    for piece in quoted_lines(text, _MARKDOWN_QUOTE, runs_on=True):
        parts = _STRUCK.split(piece) if isinstance(piece, str) else [piece]
        pieces += [Context(ContextKind.STRUCK, str(each)) if at % 2 else each for at, each in enumerate(parts)]
    own, context = split(pieces)
    return (own, context) if context else (text, ())


def quoted_lines(text: str, mark: re.Pattern[str] = _TYPED_QUOTE, *, runs_on: bool = False) -> Iterator[Piece]:
    """With `runs_on`, as in Markdown, a quotation takes in the unmarked lines up to the next blank one."""
    quoted: list[str] = []
    for line in text.splitlines(keepends=True):
        if found := mark.match(line):
            quoted.append(line[found.end() :])
        elif quoted and runs_on and line.strip():
            quoted.append(line)
        else:
            yield from _quotation(quoted)
            yield line
            quoted = []
    yield from _quotation(quoted)


def _quotation(lines: list[str]) -> list[Piece]:
    text = "".join(lines).strip()
    return [Context(ContextKind.QUOTE, text), "\n"] if text else []


def poll(options: Any, key: str) -> list[Context]:
    titles = [words_at(each, key) for each in options] if isinstance(options, list) else []
    return [Context(ContextKind.POLL, "\n".join(titles))] if any(titles) else []


def card(page: Any, address: Any) -> list[Context]:
    text = "\n".join(filter(None, (words_at(page, "title"), words_at(page, "description"))))
    return [Context(ContextKind.CARD, text, rows.link(address))] if text or rows.link(address) else []


def media(attachments: list[Any], key: str) -> list[Context]:
    """Only the alt text. No address is kept, so no page can load a remote image."""
    return [Context(ContextKind.MEDIA, words_at(each, key)) for each in attachments]


def looks_like_link(shown: str) -> bool:
    """Whether a link's visible text is its address, whole or shortened, and not words that the author chose."""
    return bool(re.fullmatch(r"https?://\S*|[\w-]+(?:\.[\w-]+)+(?:[/:?#…]\S*|\.\.\.)?", shown.strip()))


def value_at(value: Any, *path: str) -> Any:
    """None where the path breaks off: a fault in what a post shows must not lose the post."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def list_at(value: Any, *path: str) -> list[Any]:
    return found if isinstance(found := value_at(value, *path), list) else []


def words_at(value: Any, *path: str) -> str:
    return found.strip() if isinstance(found := value_at(value, *path), str) else ""


def moment_at(value: Any, key: str) -> datetime | None:
    with suppress(RowError):
        return rows.moment(value_at(value, key), key)
    return None
