"""Reads a table of items by its mapping. Our own export has more in it than a mapping can say."""

from collections import Counter
from collections.abc import Iterator

from apps.core.numbers import as_number
from apps.formats import values
from apps.formats.columns import ANNOTATOR, META, PREDICTION, PREDICTION_DETAILS, STATUS, unescape
from apps.formats.mapping.assigning import Assignment
from apps.formats.mapping.choices import RESERVED, Role
from apps.formats.mapping.grid import TableGrid
from apps.formats.mapping.header_rows import open_table
from apps.formats.mapping.known_exports import OUR_OWN
from apps.formats.mapping.mentions import whole_number
from apps.formats.mapping.proposal import Proposal
from apps.formats.mapping.proposing import USUAL_NAMES, propose
from apps.formats.mapping.row_per_label import with_labels_joined
from apps.formats.mapping.rows import Row, RowReader
from apps.formats.records import ANSWERS, Answer, BadRow, FormatError, ReadOptions, Record
from apps.formats.source import Source
from apps.formats.workbooks.sheet import Sheet

KNOWN = (*USUAL_NAMES, "final_source", "HITId", "WorkerId", "StartDate", "ResponseId")


def propose_for_table(source: Source | Sheet, options: ReadOptions) -> Proposal:
    opened = open_table(source, options, key=["text"], known=KNOWN)
    try:
        proposal = propose(opened.grid, options, opened.header_rows)
    except FormatError:
        if opened.doubt:  # a wrong header is the likelier cause
            raise opened.doubt from None
        raise
    if opened.doubt:
        proposal.doubt = opened.doubt
    return proposal


def read_items(source: Source | Sheet, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    found = propose_for_table(source, options).settled(notes)
    if found.export is OUR_OWN:
        yield from _ExportReader(found, notes).records()
    elif options.answer_key == "labels" and found.having(Role.ANSWER) and found.having(Role.ANNOTATOR):
        yield from with_labels_joined(lambda notes: RowReader(found, notes).records(), notes)
    else:
        yield from RowReader(found, notes).records()


class _ExportReader(RowReader):
    """Cells are taken exactly as they were written: no label in them is in doubt, and spaces count."""

    def __init__(self, found: Assignment, notes: Counter[str]) -> None:
        super().__init__(found, notes)
        assert isinstance(self.grid, TableGrid)
        table = self.grid.table
        self._is_escaped = not isinstance(table.source, Sheet)
        self._float_columns = []
        self._exported = {name: self.grid.find(name) for name in (*STATUS, *PREDICTION)}
        written = dict(zip(table.columns, table.header.cells, strict=True))
        for titles, prefix in ((self.meta, META), (self.coders, ANNOTATOR)):
            titles |= {
                each: written[each].lstrip()[len(prefix) :] for each in titles if each.lower().startswith(prefix)
            }
            if self.several and titles is self.coders:
                continue
            if repeated := [title for title, count in Counter(titles.values()).items() if count > 1]:
                raise table.duplicate_column(repeated[0])
        for question in self.several.questions if self.several else ():
            own = [column for column in question.coders if column.lower().startswith(ANNOTATOR)]
            self.coders |= {column: self.coders[column].rpartition(":")[0] for column in own}
            question.coders = {column: self.coders[column] for column in question.coders}
        self._parts = self.grid.find("parts") if found.roles.get(self.grid.find("parts") or "") == RESERVED else None
        # The name of the final column tells the shape of the answers.
        keys = (key for key in (self.options.answer_key, *self.shapes) if self.grid.find(self.shapes[key].final_column))
        self._key = next(keys, self.options.answer_key)
        self._has_work, self._needs_text = True, False

    def record(self, row: Row, line: int) -> Record | None:
        return super().record({key: unescape(cell) for key, cell in row.items()} if self._is_escaped else row, line)

    def cell(self, row: Row, column: str | None) -> str:
        return row[column] if column is not None and row[column].strip() else ""

    def read_answer(self, row: Row, column: str, text: str, line: int) -> Answer | None:
        return {self._key: self.shapes[self._key].from_cell(cell)} if (cell := self.cell(row, column)) else None

    def checked(self, item: Row, row: Row, line: int) -> Record:
        cells = {name: self.cell(row, column) for name, column in self._exported.items()}
        if self.several and cells["final_source"] and not item["final"]:  # which has no value that everyone gave
            item["final"] = {ANSWERS: {}}
        # The status describes the export's own final, not a column that --label-column put in its place.
        if item["final"] and not self.answer:
            item["final"]["source"] = cells["final_source"].strip().lower() or None
            item["final"]["set_apart"] = cells["set_apart"].strip().lower() in ("true", "yes", "1")
        if cells["adjudication"]:
            self.notes["adjudication outcomes not kept"] += 1  # the table does not say who decided
        if parts := self.cell(row, self._parts):
            item["parts"] = values.parse_json(parts)
        text, column = item["text"], self._exported["prediction"]
        if cells["prediction"] and (answer := self.read_answer(row, column or "", text, line)):
            item["prediction"] = answer | self._origin(row, "")
        for each in self.several.questions if self.several else ():
            if (value := each.read(row, self.grid.find(f"prediction:{each.key}"), text, line)) is not None:
                prediction = {ANSWERS: {each.key: value}} | self._origin(row, f":{each.key}")
                item.setdefault("predictions", []).append(prediction)
        return super().checked(item, row, line)

    def _origin(self, row: Row, ending: str) -> Row:
        tagger, score, version = (self.cell(row, self.grid.find(name + ending)) for name in PREDICTION[1:])
        number = as_number(score.replace(",", "."))  # a score has no thousands, so its comma is a decimal one
        given, rationale = (self.cell(row, self.grid.find(name + ending)) for name in PREDICTION_DETAILS)
        return {
            "probabilities": values.parse_json(given) if given else None,
            "rationale": rationale or None,
            "tagger": tagger or None,
            "score": (score or None) if number is None else number,
            "version": whole_number(version),
        }
