"""The row that names a token file's columns, and what those names usually mean."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from apps.formats.conll.tags import is_tag, is_typed, tags_in

_NUMBER = r"(#|id|idx|index|no|nr|num|number)"
TOKEN = re.compile(r"(tok|token|word|form|surface|orth|wort|mot|palabra|palavra|parola)(s|text|form)?")
TEXT = re.compile(r"text")
TAG = re.compile(r"(.*(tag|label)s?|ne|ner|entity|entities|(ent|ner)?iob2?|bio)")
PART_OF_SPEECH = re.compile(r"[ux]?pos(tags?)?")
SENTENCE = re.compile(rf"(sent|sentence|utterance|seq|sequence|satz|phrase){_NUMBER}?|sid")
DOCUMENT = re.compile(
    rf"(doc|document|file)({_NUMBER}|name)?|(article|text|tweet|post|message|paragraph|para){_NUMBER}"
)
ANNOTATOR = re.compile(rf"(annotator|coder|rater|worker)({_NUMBER}|name)?")
_MOST_LINES_ABOVE = 10


class Header(NamedTuple):
    line: int
    cells: list[str]


def is_named(title: str, *meanings: re.Pattern[str]) -> bool:
    plain = re.sub(r"[^a-z0-9#]", "", title.casefold())
    return any(meaning.fullmatch(plain) for meaning in meanings)


def names_both(cells: Sequence[str]) -> bool:
    """The row names a column of tokens and one of tags."""
    return any(is_named(cell, TOKEN) for cell in cells) and any(is_named(cell, TAG) for cell in cells)


def find_header(rows: Sequence[tuple[int, list[str]]]) -> Header | None:
    """`rows` have their line's number. A header stands above the first tag, and has another word in the tags' place."""
    first = next((at for at, (_, cells) in enumerate(rows) if len(cells) > 1 and any(map(is_tag, cells))), len(rows))
    above = [Header(*row) for row in rows[: min(first, _MOST_LINES_ABOVE + 1)] if len(row[1]) > 1]
    if named := [each for each in above if names_both(each.cells)]:
        return max(reversed(named), key=lambda each: " " not in each.cells[0])
    if not above or first == len(rows):
        return None
    place = max(at for at, cell in enumerate(rows[first][1]) if is_tag(cell))
    tags = {cells[place] for _, cells in rows[first:] if len(cells) > place}
    labels = {tag.label.casefold() for cell in tags for tag in tags_in(cell)}
    for header in reversed(above):
        title = header.cells[min(place, len(header.cells) - 1)]
        if is_named(title, TAG) and title not in tags:
            return header
        # Otherwise the line could be a token whose tag is mistyped, or lacks its B-.
        is_a_tag = len(title) < 2 or not labels.isdisjoint({title.casefold(), title[1:].lstrip(" .").casefold()})
        if any(map(is_typed, tags)) and not is_a_tag and (first <= 3 or any(is_named(c, TOKEN) for c in header.cells)):
            return header
    return None
