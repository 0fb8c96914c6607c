"""The words of many texts at once: the same as `split_words` finds, without a match object for each."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from apps.core.words import split_words

from .marked import Texts

# How a character splits: as a space does, as a letter, as a full stop, or depending on its neighbours.
_BLANK, _LETTER, _ALONE, _DEPENDS = range(4)


def split_texts(batches: Iterable[Sequence[str]]) -> Texts:
    found = [_split([]), *map(_split, batches)]
    return Texts(*map(np.concatenate, zip(*found, strict=True)))


def _behaviour(character: str) -> list[tuple[int, int]]:
    return split_words(f"a{character}a.{character}{character}.")


_PLAIN = [_behaviour(character) for character in " a."]


@lru_cache(maxsize=2**16)
def _role(code: int) -> int:
    """Most characters split as a space, a letter or a full stop does. Marks, joiners and flags do not."""
    behaviour = _behaviour(chr(code))
    return _PLAIN.index(behaviour) if behaviour in _PLAIN else _DEPENDS


def _split(texts: Sequence[str]) -> Texts:
    lengths = np.fromiter(map(len, texts), dtype=np.int64, count=len(texts))
    # With a space before and after each text, no word runs on into the next.
    offsets = np.append(0, (lengths + 1).cumsum()) + 1
    codes = np.frombuffer(f" {' '.join(texts)} ".encode("utf-32-le", "surrogatepass"), dtype="<u4").astype(np.intp)
    roles = np.zeros(codes.max() + 1, dtype=np.uint8)
    roles[codes] = 1
    used = np.flatnonzero(roles)
    roles[used] = list(map(_role, used.tolist()))
    role = roles[codes]

    is_edge = (role[1:] != _LETTER) | (role[:-1] != _LETTER)
    begins, ends = is_edge & (role[1:] != _BLANK), is_edge & (role[:-1] != _BLANK)
    for at in np.unique(np.searchsorted(offsets, np.flatnonzero(role == _DEPENDS), side="right") - 1).tolist():
        words = np.array(split_words(texts[at]), dtype=np.int64).reshape(-1, 2)
        for edges, places in zip((begins, ends), words.T, strict=True):
            within = edges[offsets[at] - 1 : offsets[at + 1] - 1]
            within[:] = False
            within[places] = True
    words = np.column_stack([np.flatnonzero(begins), np.flatnonzero(ends)]) + 1
    counts = np.diff(np.searchsorted(words[:, 0], offsets))
    return Texts(lengths, counts, (words - np.repeat(offsets[:-1], counts)[:, np.newaxis]).astype(np.int32))
