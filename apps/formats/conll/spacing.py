"""Offsets of tokens: found in the text that the file gives, or in one joined from the tokens."""

from collections.abc import Sequence

import regex

from apps.core.words import is_unspaced
from apps.formats.offsets import Extent

_INVISIBLE = regex.compile(r"[\s\p{Cc}\p{Cf}]*")


def locate(tokens: Sequence[str], text: str) -> list[Extent] | None:
    """None unless the tokens, in order, are all that is visible in the text."""
    extents, at = [], 0
    for token in tokens:
        start = text.find(token, at, _visible_from(text, at) + len(token))
        if start < 0:
            return None
        at = start + len(token)
        extents.append((start, at))
    return extents if _visible_from(text, at) == len(text) else None


def _visible_from(text: str, at: int) -> int:
    found = _INVISIBLE.match(text, at)
    return found.end() if found else at


def join(tokens: Sequence[str], *, by_character: bool = False) -> tuple[str, list[Extent]]:
    """`by_character` is for files in which Latin words and numbers too have a token per letter."""
    unspaced = is_unspaced(" ".join(tokens))
    parts, extents, at = [], [], 0
    for before, token in zip(["", *tokens], tokens, strict=False):
        if before and not by_character and _needs_space(before, token, unspaced):
            parts.append(" ")
            at += 1
        parts.append(token)
        extents.append((at, at + len(token)))
        at += len(token)
    return "".join(parts), extents


def _needs_space(left: str, right: str, unspaced: bool) -> bool:
    edges = left[-1] + right[0]
    if unspaced:
        # "New York" within Chinese keeps its space; a word that is spelled out letter by letter gets none.
        return edges.isascii() and edges.isalnum() and len(left + right) > 2
    return edges.isascii() or not all(map(is_unspaced, edges))
