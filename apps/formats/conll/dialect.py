"""How a token file's lines divide into cells: as a corpus tool wrote them, or as a spreadsheet saved them again."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from apps.formats import cells
from apps.formats.conll.tags import is_tag
from apps.formats.source import Line

_SPACES = re.compile(r"[ \t]+")
_QUOTED_TAG = re.compile(r'\t"O"(\t|$)|\t"[BIES]-|(^|\t)""""\t')


@dataclass(frozen=True)
class TokenDialect:
    delimiter: str  # a space stands for any run of spaces and tabs
    quoted: bool = False

    def split(self, line: str) -> list[str]:
        """No cells for a line that ends a sentence. An ideographic or no-break space can be a token."""
        if not line.strip():
            return []
        line = line.rstrip("\r\n\t ")
        if self.quoted:
            [row] = cells.split_rows([Line(0, line)], cells.Dialect(self.delimiter), Counter())
            found = [cell.strip(" ") for cell in row.cells] if isinstance(row, cells.Row) else [line]
            while found and not found[-1]:
                found.pop()
            return found
        if self.delimiter == "\t" and "\t" in line:
            return [cell.strip(" ") for cell in line.split("\t")]
        return _SPACES.split(line.lstrip("\t "))

    def plain(self, line: str) -> str:
        """A comment line without the quotes and empty cells that a spreadsheet gave it."""
        line = line.rstrip("\r\n")
        if self.quoted and line.startswith(("#", '"#')) and len(found := self.split(line)) == 1:
            return found[0]
        return line


def find_dialect(lines: Sequence[str]) -> TokenDialect:
    rows = [row for line in lines if (row := line.strip(" \t\r\n")) and not row.startswith(("#", '"#'))]
    tabbed = sum("\t" in row for row in rows)
    for delimiter in ",;":
        tagged = sum(any(is_tag(cell.strip('"')) for cell in row.split(delimiter)[1:]) for row in rows)
        if tagged * 2 > len(rows) > tabbed * 2:
            return TokenDialect(delimiter, quoted=True)
    if tabbed < sum("\t" not in row and " " in row for row in rows):
        return TokenDialect(" ")
    # Corpora quote nothing, so a quote that stands alone is a token and settles the matter.
    lone_quote = any('"' in row.split("\t") for row in rows)
    return TokenDialect("\t", quoted=not lone_quote and any(map(_QUOTED_TAG.search, rows)))
