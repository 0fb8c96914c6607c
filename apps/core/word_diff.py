"""What changed between two texts, word by word."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Literal

from apps.core.words import split_words

_MOST_COMPARISONS = 4_000_000  # the matcher is quadratic; past this, a passage counts as replaced whole


@dataclass(frozen=True)
class Piece:
    kind: Literal["kept", "removed", "added"]
    text: str


@dataclass(frozen=True)
class DiffPassage:
    heading: str  # the Markdown heading above it
    pieces: list[Piece]


def changed_passages(before: str, after: str) -> list[DiffPassage]:
    """Lines are matched first, so that untouched ones are left out and a long text stays quick."""
    old, new = before.splitlines(), after.splitlines()
    passages = []
    for action, i, j, k, m in SequenceMatcher(None, old, new).get_opcodes():
        was, now = "\n".join(old[i:j]).strip("\n"), "\n".join(new[k:m]).strip("\n")
        if action != "equal" and was.split() != now.split():
            heading = next((line.strip("# ") for line in reversed(new[:k]) if re.match(r"#{1,6} ", line)), "")
            passages.append(DiffPassage("" if now.startswith("#") else heading, compare_words(was, now)))
    return passages


def compare_words(before: str, after: str) -> list[Piece]:
    """The kept and removed pieces spell `before`, and the kept and added ones `after`."""
    old, new = _tokens(before), _tokens(after)
    fits = len(old) * len(new) <= _MOST_COMPARISONS
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()[:-1] if fits else []
    pieces, i, k = [], 0, 0
    for start, new_start, size in [*blocks, (len(old), len(new), 0)]:
        kept = "".join(old[start : start + size])
        if kept.isspace():  # a space shared by chance would chop a rewritten phrase into single words
            continue
        pieces += [Piece("removed", "".join(old[i:start])), Piece("added", "".join(new[k:new_start]))]
        pieces.append(Piece("kept", kept))
        i, k = start + size, new_start + size
    return [piece for piece in pieces if piece.text]


def _tokens(text: str) -> list[str]:
    cuts = sorted({0, len(text), *(edge for word in split_words(text) for edge in word)})
    return [text[start:end] for start, end in pairwise(cuts)]
