"""Adjudicated examples as the guidelines' Markdown holds them. Releases and erasure look for this same form."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from apps.core import markdown

HEADING = "## Adjudicated examples"
_EXAMPLE = re.compile(
    r"^> “(?P<quote>[^\r\n]*)”\s+\*\*(?P<answer>(?:\\.|[^\\\r\n])*?)\*\*(?P<rest>[^\r\n]*)(?P<gap>[\r\n]*)", re.M
)


class Example(NamedTuple):
    """Each part is Markdown."""

    quote: str
    answer: str
    rest: str  # of the answer's line: the ruling's note, or what a manager has made of it

    def __str__(self) -> str:
        return f"> “{self.quote}”\n\n**{self.answer}**{self.rest}"


def quote_of(text: str, mention_start: int | None, mention_end: int | None) -> str:
    start, end = mention_start or 0, mention_end or 0
    before, name, after = (markdown.literal(part) for part in (text[:start], text[start:end], text[end:]))
    return f"{before}{f'**{name}**' if name else ''}{after}"


def example_of(quote: str, answer: str, note: str) -> Example:
    return Example(quote, markdown.literal(answer), f". {markdown.literal(note.strip())}" if note.strip() else "")


def found_in(guidelines: str) -> list[Example]:
    return [Example(*found.group("quote", "answer", "rest")) for found in _EXAMPLE.finditer(guidelines)]


def added(guidelines: str, example: Example) -> str:
    parts = (guidelines.rstrip(), "" if HEADING in guidelines else HEADING, str(example))
    return "\n\n".join(filter(None, parts))


def corrected(guidelines: str, wanted: Mapping[str, Sequence[Example]], *, reworded: Example | None = None) -> str:
    """Rewrite in place the examples of each quotation in `wanted`, so that each wanted answer appears at most once.

    An example whose answer is already right keeps its note, which a manager may have edited, unless it is `reworded`.
    This never adds an example.
    """
    present = {each[:2] for each in found_in(guidelines)}
    placed: set[tuple[str, str]] = set()

    def correct(found: re.Match[str]) -> str:
        old = Example(*found.group("quote", "answer", "rest"))
        if old.quote not in wanted:
            return found[0]
        free = [each for each in wanted[old.quote] if each[:2] not in placed]
        is_right = any(each.answer == old.answer for each in free)
        new = old if is_right else next((each for each in free if each[:2] not in present), None)
        if new is None:
            return ""
        placed.add(new[:2])
        new = reworded if reworded and reworded[:2] == new[:2] else new
        return found[0] if new == old else f"{new}{found['gap']}"

    text = _EXAMPLE.sub(correct, guidelines)
    return guidelines if text == guidelines else text.rstrip().removesuffix(HEADING).rstrip()
