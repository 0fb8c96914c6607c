"""Tags to spans and back, in every scheme. A run is a Span whose offsets count tokens, not characters."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from apps.core.spans import Span
from apps.formats.offsets import Extent
from apps.formats.records import FormatError
from apps.formats.values import RowError, filled, shown

SCHEMES = ("iob2", "iob1", "io", "bioes", "bilou")
OUTSIDE = "O"
SEVERAL = "tokens with several tags, each of which gives a span"
UNTYPED = "entity"  # the label of a lone B or I

# M is the inside of BMES, which Chinese corpora use.
_PREFIXED = re.compile(r"([BIESLUM](?=[-_:])|[bi](?=-)).(\S.*)|([BIES])")
_SUFFIXED = re.compile(r"(\S.*)-([BIES])")
_ROLES = {"L": "E", "U": "S", "M": "I"}
_TAG_WITHIN = re.compile(r"[,;|+=#'\"\[][BI]-\w|=O$")
_BETWEEN_TAGS = re.compile(r" *[,;|+/&] *")


class BioTag(NamedTuple):
    role: str  # B, I, E or S
    label: str


@lru_cache(maxsize=1024)
def parse_tag(cell: str) -> BioTag | None:
    """None for O, and for a cell with no B, I, E or S."""
    if found := _PREFIXED.fullmatch(cell):
        role = (found[1] or found[3]).upper()
        return BioTag(_ROLES.get(role, role), found[2] or UNTYPED)
    found = _SUFFIXED.fullmatch(cell)
    return BioTag(found[2], found[1]) if found else None


def is_tag(cell: str) -> bool:
    return cell in (OUTSIDE, "o") or parse_tag(cell) is not None or (cell[:1] == OUTSIDE and len(split_cell(cell)) > 1)


def is_typed(cell: str) -> bool:
    """A tag with a label, such as B-PER."""
    return len(cell) > 2 and parse_tag(cell) is not None


def split_cell(cell: str) -> list[str]:
    """The tags of a token that is in several spans, as in B-group,B-location. A label may itself hold a comma."""
    if len(parts := _BETWEEN_TAGS.split(cell)) > 1 and all(each == OUTSIDE or is_typed(each) for each in parts):
        return parts
    return cell.split() if " " in cell and all(map(is_typed, cell.split())) else [cell]


@lru_cache(maxsize=1024)
def tags_in(cell: str) -> tuple[BioTag, ...]:
    """Empty for O. A bare label is of the IO scheme."""
    return tuple(parse_tag(each) or BioTag("I", each) for each in split_cell(cell) if each not in (OUTSIDE, "o"))


@lru_cache(maxsize=1024)
def checked_tags(cell: str) -> tuple[BioTag, ...]:
    """Raises RowError where a label would itself hold a tag."""
    tags = tags_in(cell)
    if any(_TAG_WITHIN.search(tag.label) for tag in tags):
        raise RowError(f"the tag {shown(cell)} seems to hold several; write them as B-PER,B-ORG")
    return tags


def name_of(number: int, line: int, names: Sequence[str]) -> str:
    """What a number stands for, by --tag-names."""
    if not names:
        raise FormatError(
            f"line {line}: the tags or labels are numbers, and the file does not say what they stand for. Give their "
            "names in order, with --tag-names, such as --tag-names O,B-PER,I-PER. The dataset's card has them."
        )
    if not 0 <= number < len(names):
        raise RowError(f"the number {shown(number)} has no name: --tag-names gives those of 0 to {len(names) - 1}")
    return filled(names[number], f"name {number} of --tag-names").strip()


def decode(tokens: Iterable[Sequence[BioTag]]) -> list[Span]:
    """One rule reads every scheme, as conlleval does: a tag that cannot continue a span begins one.

    Where several spans with one label are open, the earliest is continued first.
    """
    runs: list[Span] = []
    open_runs: list[int] = []
    for at, tags in enumerate(tokens):
        before, open_runs = open_runs, []
        for role, label in tags:
            run = next((each for each in before if runs[each].label == label), None) if role in "IE" else None
            if run is None:
                run = len(runs)
                runs.append(Span(at, at + 1, label))
            else:
                before.remove(run)
                runs[run] = Span(runs[run].start, at + 1, label)
            if role in "BI":
                open_runs.append(run)
    return list(dict.fromkeys(runs))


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
