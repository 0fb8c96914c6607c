"""Which column of a token file holds what, inferred from its first lines."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from apps.core.words import is_unspaced
from apps.formats.conll.boundaries import Boundaries, find_boundaries, repeats
from apps.formats.conll.header import TEXT, TOKEN, is_named
from apps.formats.conll.sample import Rows, Sample
from apps.formats.conll.tag_columns import NO_TAG, TagColumn, column_of, describe, find_tag_columns
from apps.formats.conll.tags import is_tag

MAX_COLUMNS = 30
# The Weibo corpus writes each character with its position in the word, and a lost character as a run of U+FFFD.
WITH_POSITION = re.compile(r"(\ufffd+|.)[0-9]{1,2}")
NUMBER = re.compile(r"[0-9]+([-.,][0-9]+)?(E\+[0-9]+)?")


@dataclass(frozen=True)
class TokenColumns:
    """Columns are numbered from 0."""

    width: int
    token: int
    tags: tuple[TagColumn, ...]  # those to read: the final's, or one for each annotator
    other_tags: tuple[TagColumn, ...]  # such as a nested layer
    boundaries: Boundaries
    numbered: bool  # the first column numbers the tokens
    has_positions: bool  # see WITH_POSITION
    by_character: bool  # every token is one character

    @property
    def tag(self) -> TagColumn | None:
        return self.tags[0] if self.tags else None

    @property
    def used(self) -> set[int | None]:
        tags = (at for each in (*self.tags, *self.other_tags) for at in (each.at, each.labels_at))
        return {self.token, *tags, *self.boundaries.columns, self.boundaries.counter}


def infer(sample: Sample, token: int | None = None, tags: Sequence[int] = (), id: int | None = None) -> TokenColumns:
    """The arguments are the columns that a person has named."""
    every_row = sample.rows
    width = _width(every_row)
    rows = [row for row in every_row if len(row) == width]
    table = {at: column_of(rows, at) for at in range(min(width, MAX_COLUMNS))}
    titled = [at for name in (TOKEN, TEXT) for at, title in enumerate(sample.titles) if is_named(title, name)]
    token = next((at for at in titled if at in table), None) if token is None else token
    found = find_tag_columns(sample, {at: column for at, column in table.items() if at != token})
    taken = {at for each in found for at in (each.at, each.labels_at)} | set(tags)
    free = {at: column for at, column in table.items() if at not in taken and any(column)}
    token = _token_column(sample, free) if token is None else token
    free.pop(token, None)
    found = [each for each in found if each.at != token]
    layers = [each for each in found if not each.is_chunks] or found
    if tags:
        chosen = [
            next((each for each in (*layers, *found) if each.at == at), None) or describe(every_row, at) for at in tags
        ]
    else:
        # The first, since a nested layer or a system's output follows the main one.
        chosen = sorted(layers, key=lambda each: not each.marks_anything)[:1]
    tokens = column_of(rows, token)
    bare = [parts[1] for cell in tokens if (parts := WITH_POSITION.fullmatch(cell))]
    has_positions = len(bare) >= 0.98 * len(tokens) and any(map(is_unspaced, bare))
    return TokenColumns(
        width=width,
        token=token,
        tags=tuple(chosen),
        other_tags=tuple(each for each in layers if each not in chosen),
        boundaries=find_boundaries(sample, free, token, id),
        numbered=token > 0 and 0 in free and _is_numbered(sample, free[0]),
        has_positions=has_positions,
        by_character=has_positions or (all(len(cell) == 1 for cell in tokens) and is_unspaced("".join(tokens))),
    )


def _width(rows: Rows) -> int:
    widths = Counter(len(row) for row in rows if len(row) > 1)
    # Sentences without tags may outnumber the tagged ones.
    tagged = any(is_tag(cell) for row in rows if len(row) > 1 for cell in row[:MAX_COLUMNS])
    return widths.most_common(1)[0][0] if widths and (tagged or widths.total() * 2 > len(rows)) else 1


def _token_column(sample: Sample, free: dict[int, list[str]]) -> int:
    """The first, after those that number the tokens or name their sentence."""
    filled = {at: column for at, column in free.items() if set(column) - set(NO_TAG)} or free
    words = (at for at, column in filled.items() if not _is_numbered(sample, column) and not repeats(column))
    after_numbers = (at for at, column in filled.items() if at or not _is_numbered(sample, column))
    return next(words, next(after_numbers, next(iter(filled), 0)))


def _is_numbered(sample: Sample, column: list[str]) -> bool:
    """Whether the column numbers the tokens. Where every sentence is one token, it must begin at 1."""
    counted = sum(bool(NUMBER.fullmatch(cell)) for cell in column) >= 0.9 * len(column)
    return counted and (len(column) > len(sample.sentences) or column[0] == "1")
