"""How the lines of a token file divide into cells."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from apps.formats.cells import Dialect, Row, split_rows
from apps.formats.conll.header import names_both
from apps.formats.conll.tags import OUTSIDE, is_tag, is_typed, tags_in
from apps.formats.source import Line

_SPACES = re.compile(r"[ \t]+")
_QUOTED_TAG = re.compile(r'\t"O"(\t|$)|\t"[BIES]-|(^|\t)""""\t')
_MOST_LINES_OF_A_TOKEN = 20
_LABEL_STUDIO = ["-X-", "_"]  # between each token and its tag


@dataclass(frozen=True)
class TokenDialect:
    """As a corpus tool wrote the lines, or as a spreadsheet saved them again."""

    delimiter: str  # a space stands for any run of spaces and tabs
    quoted: bool = False
    last_column: int = 0  # where spaces divide the cells and the tag comes last, so that its label may hold spaces
    whole_labels: frozenset[str] = frozenset()  # any words after these are no part of them

    def split(self, line: str) -> list[str]:
        """No cells for a line that ends a sentence. An ideographic or no-break space can be a token."""
        if not line.strip():
            return []
        line = line.rstrip("\r\n\t ")
        if self.quoted:
            found = [cell.strip(" ") for cell in self._unquoted(line)]
            while found and not found[-1]:
                found.pop()
            return found
        if self.delimiter == "\t" and "\t" in line:
            return [cell.strip(" ") for cell in line.split("\t")]
        cells = _SPACES.split(line.lstrip("\t "))
        at = 3 if cells[1:3] == _LABEL_STUDIO else self.last_column
        if at and len(cells) > at + 1 and (cells[1:3] == _LABEL_STUDIO or self._is_one_cell(cells[at:])):
            return [*cells[:at], " ".join(cells[at:])]
        return cells

    def _unquoted(self, line: str) -> list[str]:
        if '"' not in line:
            return line.split(self.delimiter)
        with suppress(csv.Error):  # where a line break lies outside the quotes
            [row] = split_rows([Line(0, line)], Dialect(self.delimiter), Counter())
            if isinstance(row, Row):
                return row.cells
        cells = line.split(self.delimiter)
        return cells if '"' in cells else [line]  # scripts write a quote that is a token as it is

    def whole_rows(self, lines: Iterable[Line]) -> Iterator[Line]:
        """Join the lines of a row whose token holds a line break."""
        held: list[Line] = []
        for line in lines:
            if held:
                inside, closes, _ = line.text.partition('"')
                if self.delimiter in inside or line.fault or len(held) > _MOST_LINES_OF_A_TOKEN:
                    yield from held
                    held = []
                else:
                    held.append(line)
                    if closes:
                        yield held[0]._replace(text="".join(each.text for each in held))
                        held = []
                    continue
            if line.text.count('"') % 2 and self.delimiter not in line.text.rpartition('"')[2]:
                held.append(line)
            else:
                yield line
        yield from held

    def _is_one_cell(self, words: list[str]) -> bool:
        """Several tags, or one whose label has several words."""
        if all(map(is_typed, words)):
            return True
        goes_on = all(word.isalnum() and not is_tag(word) for word in words[1:])
        return goes_on and is_typed(words[0]) and tags_in(words[0])[0].label not in self.whole_labels

    def plain(self, line: str) -> str:
        """A comment line without the quotes and empty cells that a spreadsheet gave it."""
        line = line.rstrip("\r\n")
        if self.quoted and line.startswith(("#", '"#')) and len(found := self.split(line)) == 1:
            return found[0]
        return line


def find_dialect(lines: Sequence[str]) -> TokenDialect:
    rows = [row for line in lines if (row := line.strip(" \t\r\n")) and not row.startswith(("#", '"#'))]
    tabbed = sum("\t" in row for row in rows)
    for delimiter in ",;" if len(rows) > tabbed * 2 else "":
        table = [row.split(delimiter) for row in rows if delimiter in row]
        # In "Bay B-group,B-place" the comma is between tags.
        table = [cells for cells in table if not (" " in cells[0] and is_tag(cells[0].rpartition(" ")[2]))]
        tagged = sum(any(is_tag(cell.strip('" ')) for cell in cells) for cells in table)
        if tagged * 2 > len(rows) or (table and len(table) * 2 > len(rows) and names_both(table[0])):
            return TokenDialect(delimiter, quoted=True)
    if tabbed < sum("\t" not in row and " " in row for row in rows):
        return _spaced([_SPACES.split(row) for row in rows])
    # Corpora quote nothing, so a quote that stands alone is a token and settles the matter.
    lone_quote = any('"' in row.split("\t") for row in rows)
    return TokenDialect("\t", quoted=not lone_quote and any(map(_QUOTED_TAG.search, rows)))


def _spaced(rows: list[list[str]]) -> TokenDialect:
    outside = [row for row in rows if OUTSIDE in row[1:]]
    widths = Counter(len(row) for row in outside if row[-1] == OUTSIDE)
    if widths.total() * 2 <= len(outside):
        return TokenDialect(" ")
    last = widths.most_common(1)[0][0] - 1
    endings = defaultdict(set)
    for row in rows:
        if len(row) > last and is_typed(row[last]):
            endings[tags_in(row[last])[0].label].add(tuple(row[last + 1 :]))
    # Where a label is followed by many different words, those are another column, such as a link.
    whole = frozenset(label for label, found in endings.items() if () in found or len(found) > 3)
    return TokenDialect(" ", last_column=last, whole_labels=whole)
