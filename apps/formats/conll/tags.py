"""Tags to spans and back, in every scheme. A run is a Span whose offsets count tokens, not characters."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from apps.core.spans import Span
from apps.formats.offsets import Extent

SCHEMES = ("iob2", "iob1", "io", "bioes", "bilou")
OUTSIDE = "O"
UNTYPED = "entity"  # the label of a lone B or I

# M is the inside of BMES, which Chinese corpora use.
_PREFIXED = re.compile(r"([BIESLUM])[-_](\S.*)|([BIES])")
_SUFFIXED = re.compile(r"(\S.*)-([BIES])")
_ROLES = {"L": "E", "U": "S", "M": "I"}


class BioTag(NamedTuple):
    role: str  # B, I, E or S
    label: str


def parse_tag(cell: str) -> BioTag | None:
    """None for O, and for a cell with no B, I, E or S."""
    if found := _PREFIXED.fullmatch(cell):
        role = found[1] or found[3]
        return BioTag(_ROLES.get(role, role), found[2] or UNTYPED)
    found = _SUFFIXED.fullmatch(cell)
    return BioTag(found[2], found[1]) if found else None


def is_tag(cell: str) -> bool:
    return cell == OUTSIDE or parse_tag(cell) is not None


def decode(tags: Iterable[BioTag | None]) -> list[Span]:
    """One rule reads every scheme, as conlleval does: a tag that cannot continue a span begins one."""
    runs: list[Span] = []
    open_label = None
    for at, tag in enumerate(tags):
        if tag and tag.role in "IE" and tag.label == open_label:
            runs[-1] = runs[-1]._replace(end=at + 1)
        elif tag:
            runs.append(Span(at, at + 1, tag.label))
        open_label = tag.label if tag and tag.role in "BI" else None
    return runs


def spans_of(runs: Iterable[Span], tokens: Sequence[Extent]) -> list[Span]:
    return [Span(tokens[run.start][0], tokens[run.end - 1][1], run.label) for run in runs]


def encode(runs: Sequence[Span], length: int, scheme: str) -> list[str]:
    """`runs` are in order and share no token."""
    tags = [OUTSIDE] * length
    for before, run in zip([None, *runs], runs, strict=False):
        roles = ["I"] * (run.end - run.start)
        if scheme in ("bioes", "bilou"):
            last, single = "ES" if scheme == "bioes" else "LU"
            roles = ["B", *roles[2:], last] if len(roles) > 1 else [single]
        elif scheme == "iob2" or (scheme == "iob1" and before and are_adjacent(before, run)):
            roles[0] = "B"
        tags[run.start : run.end] = [f"{role}-{run.label}" for role in roles]
    return tags


def are_adjacent(first: Span, second: Span) -> bool:
    """Whether the two would read as one span without a B tag."""
    return first.end == second.start and first.label == second.label
