"""Which column means what, and a row as a record."""

import re
import sqlite3
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from apps.core.numbers import as_number
from apps.formats import native, values
from apps.formats.cells import Row
from apps.formats.columns import ANNOTATOR, META, PREDICTION, STATUS, unescape
from apps.formats.dates import Dates
from apps.formats.format import column_options
from apps.formats.records import Answer, BadRow, FormatError, ReadOptions, Record
from apps.formats.shapes import BUILT_IN, shapes_for
from apps.formats.source import Source
from apps.formats.table import Table
from apps.formats.values import RowError, shown
from apps.formats.workbooks.sheet import Sheet

KNOWN = ("id", "label", "labels", "final", "annotator", "mention", "mention_start", "mention_end", "final_source")
TIME = ("annotated_at", "answered_at", "labelled_at", "labeled_at")  # "date" could as well be the text's

WHOLE = re.compile(r"(-?[0-9]{1,18})([.,]0+)?")
ROUNDED = re.compile(r"[0-9]([.,][0-9]+)?E\+[0-9]{2}|[0-9][.,][0-9]+e\+[0-9]{2}|[0-9]{16,}[.,]0+")
POINT_ZERO = re.compile(r"([0-9]{1,15})[.,]0+")


def known_columns(options: ReadOptions) -> list[str]:
    return [*KNOWN, "text", *(name for _, name in column_options(options))]


def read_items(source: Source | Sheet, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    table = Table(source, key=[options.text_column or "text"], known=known_columns(options))
    reader = RowReader(table, options)
    if reader.answer_key == "labels" and reader.annotator is not None:
        yield from _with_labels_joined(reader, notes)
    else:
        yield from reader.records(notes)


class RowReader:
    def __init__(self, table: Table, options: ReadOptions) -> None:
        self.table = table
        self.used: dict[int, str] = {}  # by position, the flag or default name that claimed a column
        for flag, name in column_options(options):
            position = table.require(name, f"Check {flag}.")
            # A text may well be its own id.
            if position in self.used and {flag, self.used[position]} != {"--text-column", "--id-column"}:
                raise FormatError(f"The column {shown(name)} is named twice, by {self.used[position]} and {flag}.")
            self.used[position] = flag
        self.is_our_export = table.find("final_source") is not None and table.find("set_apart") is not None
        self.shapes, self.answer_key = shapes_for(options), options.answer_key
        if self.is_our_export:
            # Our own export tells the shape of its answers by the name of its final column.
            keys = (
                key for key in (self.answer_key, *self.shapes) if table.find(self.shapes[key].final_column) is not None
            )
            self.answer_key = next(keys, self.answer_key)
        self.shape = self.shapes[self.answer_key]

        advice = "Name the text's column with --text-column"
        advice += "." if isinstance(table.source, Sheet) else ", or take each line as an item with --format text."
        self.text = table.require(options.text_column or "text", advice)
        self.used[self.text] = "text"
        self.id = self._claim(options.id_column, "id")
        self._claim_answers(options)
        self._claim_mention()
        self.time = None if self.annotator is None else self._claim(None, *TIME)
        self.float_columns = [
            at for at in (self.id, self.annotator) if at is not None and self._was_saved_as_floats(at)
        ]
        self.dates = Dates(options.date_order, self._times)
        self.exported = {name: self._claim(None, name) for name in (*STATUS, *PREDICTION) if self.is_our_export}
        self.meta = {
            position: self._title(position, META) for position in range(len(table.columns)) if position not in self.used
        }
        for titles in (self.meta, self.annotators):
            if repeated := [title for title, count in Counter(titles.values()).items() if count > 1]:
                raise table.duplicate_column(repeated[0])

    def _claim(self, named: str | None, *defaults: str) -> int | None:
        """The column that the user named, or else the first of `defaults` that has no other use yet."""
        if named:
            return self.table.find(named)
        for default in defaults:
            if (position := self.table.find(default)) is not None and position not in self.used:
                self.used[position] = default
                return position
        return None

    def _title(self, position: int, prefix: str) -> str:
        """A column's name, without the prefix that our export gave it."""
        name = self.table.columns[position]
        if self.is_our_export and name.lower().startswith(prefix):
            return self.table.header.cells[position].lstrip()[len(prefix) :]
        return name

    def _claim_answers(self, options: ReadOptions) -> None:
        table = self.table
        positions = [table.require(name, "") for name in options.annotator_columns]
        if self.is_our_export and not positions:
            positions = [at for at, name in enumerate(table.columns) if name.lower().startswith(ANNOTATOR)]
            self.used |= dict.fromkeys(positions, ANNOTATOR)
        self.annotators = {position: self._title(position, ANNOTATOR) for position in positions}
        self.annotator = None if positions else self._claim(options.annotator_column, "annotator")
        self.label = self._claim(options.label_column, "label", "labels", *({self.answer_key} - BUILT_IN.keys()))
        self.final = None
        if self.annotator is not None:
            if self.label is None:
                table.require("label", "The file names annotators, so name their answers' column with --label-column.")
            self.final = self._claim(None, "final")
        elif self.label is None:
            self.final = self._claim(None, self.shape.final_column, "final")
        elif options.label_column or table.find("final") in (None, *self.used):
            self.label, self.final = None, self.label
        else:
            raise FormatError(f"{table.place}: there is a label column and a final one. Pick one with --label-column.")

    def _claim_mention(self) -> None:
        table = self.table
        self.mention = self._claim(None, "mention")
        self.start, self.end = self._claim(None, "mention_start"), self._claim(None, "mention_end")
        if (self.start is None) != (self.end is None):
            table.require("mention_start" if self.start is None else "mention_end", "A mention needs both offsets.")
        if self.start is None and (start := table.find("start")) is not None and table.find("end") is not None:
            # In a transcript or a calendar these two hold times, which are metadata.
            cells = [row[start].strip() for row in table.header.sample if len(row) > start and row[start].strip()]
            if sum(bool(WHOLE.fullmatch(cell)) for cell in cells) * 2 >= len(cells):
                self.start, self.end = self._claim(None, "start"), self._claim(None, "end")

    def _was_saved_as_floats(self, at: int) -> bool:
        """Whether a column of whole numbers was saved as 1.0, 2.0. If it also holds 1.1, then 1.0 is a real id."""
        cells = [row[at].strip() for row in self.table.header.sample if len(row) > at and row[at].strip()]
        is_plain = bool(cells) and not self.is_our_export and at != self.text
        return is_plain and all(POINT_ZERO.fullmatch(cell) or ROUNDED.fullmatch(cell) for cell in cells)

    def _times(self) -> Iterator[str]:
        return (row.cells[self.time or 0] for row in self.table.rows(Counter()) if isinstance(row, Row))

    def records(self, notes: Counter[str]) -> Iterator[Record | BadRow]:
        for row in self.table.rows(notes, needed=self.used):
            try:
                yield row if isinstance(row, BadRow) else self.record(row, notes)
            except RowError as error:
                yield BadRow(row.line, str(error))

    def record(self, row: Row, notes: Counter[str]) -> Record:
        """Raises RowError."""
        is_escaped = self.is_our_export and not isinstance(self.table.source, Sheet)
        cells = [unescape(each) for each in row.cells] if is_escaped else row.cells

        def cell(position: int | None) -> str:
            if position is None or not cells[position].strip():
                return ""
            if position in self.float_columns and (whole := POINT_ZERO.fullmatch(cells[position].strip())):
                return whole[1]
            return cells[position] if self.is_our_export else cells[position].strip()

        text = values.filled(cells[self.text], "the text")
        for what, written in (("id", cell(self.id)), ("annotator", cell(self.annotator))):
            if ROUNDED.fullmatch(written):
                raise RowError(f"the {what} {shown(written)} was rounded by a spreadsheet; format its column as text")
        annotations = [
            {"annotator": name, **self._answer(cell(at))} for at, name in self.annotators.items() if cell(at)
        ]
        if cell(self.label) and cell(self.annotator):
            time = self.dates.read(cell(self.time), "the annotation's time")
            given = {"annotator": unicodedata.normalize("NFC", cell(self.annotator)), "at": time and time.isoformat()}
            annotations.append(given | self._answer(cell(self.label)))
        elif cell(self.label):
            raise RowError("the row has an answer, but its annotator is blank")
        elif cell(self.annotator):
            notes["rows with an annotator and no answer"] += 1
        item: dict[str, Any] = {
            "id": cell(self.id),
            "text": text,
            "meta": {key: cells[position] for position, key in self.meta.items() if cells[position]},
            "mention": _mention(text, cell(self.start), cell(self.end), cell(self.mention)),
            "annotations": annotations,
            "final": self._answer(cell(self.final)) if cell(self.final) else None,
        }
        if self.is_our_export:
            self._add_exported(item, {name: cell(position) for name, position in self.exported.items()}, notes)
        else:
            answers = [each for each in (*annotations, item["final"]) if each]
            if any(
                len(labels := each.get("labels", ())) == 1 and re.search("[,;]", str(labels[0])) for each in answers
            ):
                notes["rows where a comma or semicolon was read as part of a label; only | joins labels"] += 1
        return native.to_record(item, row.line, notes, self.shapes)

    def _add_exported(self, item: dict[str, Any], cells: dict[str, str], notes: Counter[str]) -> None:
        # The status describes the export's own final, not a column that --label-column put in its place.
        if item["final"] and self.final == self.table.find(self.shape.final_column):
            item["final"]["source"] = cells["final_source"].strip().lower() or None
            item["final"]["set_apart"] = cells["set_apart"].strip().lower() in ("true", "yes", "1")
        if cells["adjudication"]:
            notes["adjudication outcomes not kept"] += 1  # the table does not say who decided
        if cells["prediction"]:
            item["prediction"] = self._answer(cells["prediction"]) | {
                "tagger": cells["prediction_tagger"] or None,
                "score": _number(cells["prediction_score"]),
                "version": _whole(cells["prediction_version"]),
            }

    def _answer(self, cell: str) -> Answer:
        return {self.answer_key: self.shape.from_cell(cell)}


def _whole(cell: str) -> int | str | None:
    """What is not a number is passed on as it is, for the shape check to refuse."""
    found = WHOLE.fullmatch(cell.strip())
    return int(found[1]) if found else cell or None


def _number(cell: str) -> float | str | None:
    # A score has no thousands, so its comma is always a decimal one.
    number = as_number(cell.replace(",", "."))
    return (cell or None) if number is None else number


def _mention(text: str, start: str, end: str, name: str) -> dict[str, Any] | None:
    if start or end:
        first, last = values.extent(_whole(start), _whole(end), text, "the mention")
        if name and text[first:last].strip() != name.strip():
            raise RowError(
                f"the mention is {shown(name)}, but the text at {first} to {last} is {shown(text[first:last])}"
            )
        return {"start": first, "end": last}
    if not name:
        return None
    size = len(name)
    starts = [found.start() for found in re.finditer(re.escape(name), text)]
    if len(starts) > 1:
        # "Ann" in "Annual" is no second mention.
        words = [at for at in starts if not (text[at - 1 : at].isalnum() or text[at + size : at + size + 1].isalnum())]
        starts = words or starts
    if len(starts) != 1:
        count = f"{len(starts)} times" if starts else "nowhere"
        raise RowError(f"the mention {shown(name)} occurs {count} in the text; give mention_start and mention_end")
    return {"start": starts[0], "end": starts[0] + size}


def _with_labels_joined(reader: RowReader, notes: Counter[str]) -> Iterator[Record | BadRow]:
    """In a multi-label file with a row per ticked label, one person's rows for an item make one answer.

    Reads twice, since those rows may lie anywhere. Where some cell holds several labels, each row is a whole answer,
    and two that differ are left to be refused.
    """
    with closing(sqlite3.connect("")) as ticks:
        ticks.execute("CREATE TABLE tick (judgment TEXT, label TEXT, line INTEGER, PRIMARY KEY (judgment, label))")
        for row in reader.records(Counter()):
            if isinstance(row, Record) and (labels := _labels(row)):
                if len(labels) > 1:
                    ticks.execute("DELETE FROM tick")
                    break
                ticks.execute("INSERT OR IGNORE INTO tick VALUES (?, ?, ?)", [_judgment(row), labels[0], row.line])
        for row in reader.records(notes):
            if isinstance(row, Record) and _labels(row):
                query = "SELECT label, line FROM tick WHERE judgment = ? ORDER BY line"
                if len(found := ticks.execute(query, [_judgment(row)]).fetchall()) > 1:
                    row.annotations[0].answer = {"labels": [label for label, _ in found]}
                    if row.line != found[0][1]:
                        notes["rows that add a label to the same person's answer"] += 1
                        if row.id is None:
                            continue  # it would count as a further item with the same text
            yield row


def _labels(record: Record) -> list[str]:
    return record.annotations[0].answer.get("labels", []) if len(record.annotations) == 1 else []


def _judgment(record: Record) -> str:
    return values.digest(record.id, record.text, record.mention, record.annotations[0].annotator)
