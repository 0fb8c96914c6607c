"""Finding the columns that hold tags, and reading a token's tags from one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from apps.formats.conll import attributes
from apps.formats.conll.header import TAG, is_named
from apps.formats.conll.sample import Rows, Sample
from apps.formats.conll.tags import OUTSIDE, decode, is_tag, tags_in

NO_TAG = ("", "_", "-")
UNMARKED = (OUTSIDE, "o", *NO_TAG)
# The phrase chunks of CoNLL-2000 and 2003 are tagged just as entities are.
_CHUNKS = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP", "NC", "VC", "PC"}


@dataclass(frozen=True)
class TagColumn:
    at: int
    key: str = ""  # of the attribute that is the tag, where cells hold several
    labels_at: int | None = None  # the column of labels, where this one has only B, I and O
    annotator: str = ""
    has_brackets: bool = False  # in place of tags; see attributes.Brackets
    numbers_entities: bool = False  # in place of tags; see attributes.are_numbered
    has_prefixes: bool = False  # most tags have B- or I-, so a bare label is an error and not the IO scheme
    opens_with_b: bool = False  # most spans do, so one that opens with I- is an error and not IOB1
    has_numbers: bool = False  # which stand for tags, as in Hugging Face's datasets
    omits_o: bool = False  # a token outside any span has an empty cell
    marks_anything: bool = False
    is_chunks: bool = False

    def cell(self, row: Sequence[str]) -> str:
        cell = row[self.at] if self.at < len(row) else ""
        if self.key:
            return attributes.value_of(cell, self.key)
        if "=" in cell:
            cell = attributes.without_attributes(cell)
        if self.labels_at is not None and self.labels_at < len(row) and cell not in UNMARKED:
            return cell if row[self.labels_at] in UNMARKED else f"{cell}-{row[self.labels_at]}"
        return OUTSIDE if self.omits_o and cell in NO_TAG else cell


def column_of(rows: Rows, at: int) -> list[str]:
    return [row[at] for row in rows if len(row) > at]


def find_tag_columns(sample: Sample, table: dict[int, list[str]]) -> list[TagColumn]:
    rows, found = sample.rows, list[TagColumn]()
    for at, column in table.items():
        if at not in (each.labels_at for each in found) and _holds_tags(column):
            found.append(describe(rows, at))
        found += [describe(rows, at, key) for key in attributes.values_with_entities(column)]
    found = [each for each in found if each.at not in (other.labels_at for other in found)]
    titled = [at for at, title in enumerate(sample.titles) if at in table and is_named(title, TAG)]
    numbers = [at for at in titled if table[at] and all(map(str.isdecimal, table[at]))]
    return found or [describe(rows, at) for at in numbers[-1:]]


def _holds_tags(column: list[str]) -> bool:
    cells = Counter[str]()
    for cell, count in Counter(column).items():
        if (cell := attributes.without_attributes(cell) if "=" in cell else cell) not in NO_TAG:
            cells[cell] += count
    if sum(count for cell, count in cells.items() if is_tag(cell)) >= 0.7 * cells.total():
        return bool(cells)
    # The IO scheme may write bare labels, so the only sign of tags is that many cells are O.
    return cells[OUTSIDE] >= 0.25 * cells.total()


def describe(rows: Rows, at: int, key: str = "") -> TagColumn:
    column = TagColumn(at, key)
    rows = [row for row in rows if len(row) > at]
    cells = [column.cell(row) for row in rows]
    if attributes.are_brackets(key, cells):
        return replace(column, has_brackets=True, marks_anything=True)
    if key and attributes.are_numbered(cells) and not any(map(is_tag, set(cells) - {OUTSIDE})):
        return replace(column, numbers_entities=True, marks_anything=True)
    if not key and (labels_at := _labels_beside(rows, at, cells)) is not None:
        column = replace(column, labels_at=labels_at)
        cells = [column.cell(row) for row in rows]
    inside = [cell for cell in cells if cell not in UNMARKED]
    has_prefixes = sum(map(is_tag, inside)) * 2 >= len(inside) > 0
    tags = [tags_in(cell) if cell not in NO_TAG else () for cell in cells]
    roles = [tags[run.start][0].role for run in decode(tags)]
    labels = {tag.label for each in set(tags) for tag in each}
    return replace(
        column,
        has_prefixes=has_prefixes,
        opens_with_b=roles.count("I") * 2 < len(roles),
        omits_o=has_prefixes and not {OUTSIDE, "o"} & set(cells),
        has_numbers=bool(inside) and all(map(str.isdecimal, cells)),
        marks_anything=bool(inside),
        is_chunks=has_prefixes and bool(labels) and labels <= _CHUNKS,
    )


def _labels_beside(rows: Rows, at: int, cells: list[str]) -> int | None:
    """spaCy gives a token's B, I or O apart from its label, which is empty or O outside a span."""
    inside = [cell not in UNMARKED for cell in cells]
    if not any(inside) or all(inside) or any(len(cell) > 1 for cell in cells):
        return None
    for other in (at + 1, at - 1):
        if other > 0 and inside == [other < len(row) and row[other] not in UNMARKED for row in rows]:
            return None if any(map(is_tag, set(column_of(rows, other)) - set(UNMARKED))) else other
    return None
