"""Tags to runs of tokens and back, in every scheme."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from apps.formats.answers import Span

SCHEMES = ("iob2", "iob1", "io", "bioes", "bilou")
OUTSIDE = "O"
UNTYPED = "entity"  # the label of a lone B or I

# M is the inside of BMES, which Chinese corpora use.
_PREFIXED = re.compile(r"([BIESLUM])[-_](\S.*)|([BIES])")
_SUFFIXED = re.compile(r"(\S.*)-([BIES])")
_ROLES = {"L": "E", "U": "S", "M": "I"}


class Tag(NamedTuple):
    role: str  # B, I, E or S
    label: str


class Run(NamedTuple):
    start: int
    end: int  # in tokens, exclusive
    label: str


def marked(cell: str) -> Tag | None:
    """The tag, if the cell says where in a span its token stands."""
    if found := _PREFIXED.fullmatch(cell):
        role = found[1] or found[3]
        return Tag(_ROLES.get(role, role), found[2] or UNTYPED)
    found = _SUFFIXED.fullmatch(cell)
    return Tag(found[2], found[1]) if found else None


def is_tag(cell: str) -> bool:
    return cell == OUTSIDE or marked(cell) is not None


def decode(tags: Iterable[Tag | None]) -> list[Run]:
    """One rule reads every scheme, as conlleval does: a tag that cannot continue a span begins one."""
    runs: list[Run] = []
    open_label = None
    for at, tag in enumerate(tags):
        if tag and tag.role in "IE" and tag.label == open_label:
            runs[-1] = runs[-1]._replace(end=at + 1)
        elif tag:
            runs.append(Run(at, at + 1, tag.label))
        open_label = tag.label if tag and tag.role in "BI" else None
    return runs


def spans_of(runs: Iterable[Run], extents: Sequence[tuple[int, int]]) -> list[Span]:
    return [{"start": extents[run.start][0], "end": extents[run.end - 1][1], "label": run.label} for run in runs]


def encode(runs: Sequence[Run], length: int, scheme: str) -> list[str]:
    """`runs` are in order and share no token."""
    tags = [OUTSIDE] * length
    for before, run in zip([None, *runs], runs, strict=False):
        roles = ["I"] * (run.end - run.start)
        if scheme in ("bioes", "bilou"):
            last, single = "ES" if scheme == "bioes" else "LU"
            roles = ["B", *roles[2:], last] if len(roles) > 1 else [single]
        elif scheme == "iob2" or (scheme == "iob1" and before and touch(before, run)):
            roles[0] = "B"
        tags[run.start : run.end] = [f"{role}-{run.label}" for role in roles]
    return tags


def touch(first: Run, second: Run) -> bool:
    """Whether only a B can tell the two apart."""
    return first.end == second.start and first.label == second.label
