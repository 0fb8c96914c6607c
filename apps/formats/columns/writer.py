"""A record as a row, with a column per annotator."""

import json
from collections import Counter
from collections.abc import Callable

from apps.formats import losses
from apps.formats.columns import ANNOTATOR, META, PREDICTION, STATUS
from apps.formats.losses import Field
from apps.formats.records import Answer, Layout, Record
from apps.formats.shapes import shapes_for

# Late annotations are left out, since they would be imported as ordinary ones. Of a ruling, only the outcome is kept.
_KEPT = {Field.METADATA, Field.MENTION, Field.ANNOTATIONS, Field.SOURCE, Field.PREDICTION, Field.RULING}


class RowWriter:
    """Formulas are not escaped here: CSV needs that, but a workbook marks each cell as text."""

    def __init__(self, layout: Layout, notes: Counter[str]) -> None:
        self.layout, self.notes = layout, notes
        self._shape = shapes_for(layout)[layout.answer_key]
        self.header = [
            "id",
            "text",
            *(("mention", "mention_start", "mention_end") if layout.has_mentions else ()),
            self._shape.final_column,
            *STATUS,
            *(ANNOTATOR + name for name in layout.annotators),
            *PREDICTION,
            *(META + key for key in layout.meta_keys),
        ]
        self._places = {name: place for place, name in enumerate(self.header)}

    def cells(self, record: Record, convert: Callable[[str], str] = str) -> list[str]:
        """Only cells that hold something are converted: with thousands of annotators, nearly all are empty."""
        cells = [""] * len(self.header)
        for name, cell in self._filled(record).items():
            cells[self._places[name]] = convert(cell)
        return cells

    def _filled(self, record: Record) -> dict[str, str]:
        row = {"id": record.id or "", "text": record.text}
        if record.mention and self.layout.has_mentions:
            start, end = record.mention
            row |= {"mention": record.text[start:end], "mention_start": str(start), "mention_end": str(end)}
        elif record.mention:
            self._lost("mentions")
        if final := record.final:
            row[self._shape.final_column] = self._answer(final.answer)
            row |= {"final_source": final.source, "set_apart": "true" if final.set_apart else "false"}
        if record.adjudication:
            row["adjudication"] = record.adjudication.outcome
            self._lost("adjudicators' names, reasons and notes")
        for annotation in record.annotations:
            if annotation.late:
                continue
            if ANNOTATOR + annotation.annotator in self._places:
                row[ANNOTATOR + annotation.annotator] = self._answer(annotation.answer)
            else:
                self._lost("annotations")
        if prediction := record.prediction:
            parts = (self._answer(prediction.answer), prediction.tagger, prediction.score, prediction.version)
            row |= {name: str(part) for name, part in zip(PREDICTION, parts, strict=True) if part is not None}
        for key, value in record.meta.items():
            if META + key not in self._places or value == "":
                self._lost("empty metadata values" if value == "" else "metadata values")
            elif isinstance(value, str):
                row[META + key] = value
            else:
                row[META + key] = json.dumps(value, ensure_ascii=False)
                self.notes["metadata values written as text"] += 1
        losses.count(record, self.notes, kept=_KEPT)
        return row

    def _lost(self, what: str) -> None:
        self.notes[f"{what} not written"] += 1

    def _answer(self, answer: Answer) -> str:
        key = self.layout.answer_key
        if key not in answer:
            self._lost("answers of another kind")
            return ""
        return self._shape.to_cell(answer[key])
