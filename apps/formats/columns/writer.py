"""A record as a row, with a column per annotator. With several questions, each such column is there for each."""

import json
from collections import Counter
from collections.abc import Callable, Iterator

from apps.formats import losses
from apps.formats.columns import ANNOTATOR, META, PREDICTION, PREDICTION_DETAILS, STATUS
from apps.formats.lines import prelabels_in, values_in
from apps.formats.losses import Field
from apps.formats.records import ANSWERS, Answer, Layout, Record, tally
from apps.formats.shapes import shapes_for

# Late annotations are left out, since they would be imported as ordinary ones. Of a ruling, only the outcome is kept.
_KEPT = {Field.METADATA, Field.MENTION, Field.ANNOTATIONS, Field.SOURCE, Field.PREDICTION, Field.RULING, Field.PARTS}
_SOFT_LABELS = {"shares": "share:", "posteriors": "posterior:"}  # what their columns begin with


class RowWriter:
    """Formulas are not escaped here: CSV needs that, but a workbook marks each cell as text."""

    def __init__(self, layout: Layout, notes: Counter[str]) -> None:
        self.layout, self.notes = layout, notes
        self._is_keyed = layout.answer_key == ANSWERS
        if self._is_keyed:
            self._final, self._shapes = "final", {each.key: each.shape for each in layout.questions}
        else:
            shape = shapes_for(layout)[layout.answer_key]
            self._final, self._shapes = shape.final_column, {layout.answer_key: shape}
        endings = [self._ending(key) for key in self._shapes]
        self._details = PREDICTION[1:] + (PREDICTION_DETAILS if layout.has_prediction_details else ())
        self.header = [
            "id",
            "text",
            *(("parts",) if layout.has_parts else ()),
            *(("mention", "mention_start", "mention_end") if layout.has_mentions else ()),
            *(self._final + ending for ending in endings),
            *STATUS,
            *self._soft_label_columns(),
            *(ANNOTATOR + name + ending for name in layout.annotators for ending in endings),
            *(name + ending for ending in endings for name in (PREDICTION[0], *self._details)),
            *(META + key for key in layout.meta_keys),
        ]
        self._places = {name: place for place, name in enumerate(self.header)}
        self._kept = _KEPT | {Field.OTHER_PREDICTIONS} if self._is_keyed else _KEPT
        if layout.has_prediction_details:
            self._kept = self._kept | {Field.PREDICTION_DETAILS}

    def _ending(self, key: str) -> str:
        return f":{key}" if self._is_keyed else ""

    def _soft_label_columns(self) -> Iterator[str]:
        for question in (each for each in self.layout.questions if each.soft_labels):
            ending = self._ending(question.key)
            yield "votes" + ending
            yield from (
                _SOFT_LABELS[sort] + label + ending for sort in question.soft_labels for label in question.labels
            )

    def cells(self, record: Record, convert: Callable[[str], str] = str) -> list[str]:
        """Only cells that hold something are converted: with thousands of annotators, nearly all are empty."""
        cells = [""] * len(self.header)
        for name, cell in self._filled(record).items():
            cells[self._places[name]] = convert(cell)
        return cells

    def _filled(self, record: Record) -> dict[str, str]:
        row = {"id": record.id or "", "text": record.text}
        if record.parts and self.layout.has_parts:
            row["parts"] = json.dumps(record.parts, ensure_ascii=False)
        elif record.parts:
            self._lost(Field.PARTS)
        if record.mention and self.layout.has_mentions:
            start, end = record.mention
            row |= {"mention": record.text[start:end], "mention_start": str(start), "mention_end": str(end)}
        elif record.mention:
            self._lost("mentions")
        if final := record.final:
            self._put(row, self._final, final.answer)
            row |= {"final_source": final.source, "set_apart": "true" if final.set_apart else "false"}
        if record.adjudication:
            row["adjudication"] = record.adjudication.outcome
            self._lost("adjudicators' names, reasons and notes")
        for annotation in record.annotations:
            if not annotation.late:
                self._put(row, ANNOTATOR + annotation.annotator, annotation.answer)
                if annotation.answer.get(ANSWERS) == {}:
                    self._lost("annotations that answer no question")
        if record.prediction:
            self._put_predictions(row, record)
        if record.soft_labels:
            self._put_soft_labels(row, record)
        for key, value in record.meta.items():
            if META + key not in self._places or value == "":
                self._lost("empty metadata values" if value == "" else "metadata values")
            elif isinstance(value, str):
                row[META + key] = value
            else:
                row[META + key] = json.dumps(value, ensure_ascii=False)
                self.notes["metadata values written as text"] += 1
        losses.count(record, self.notes, kept=self._kept)
        return row

    def _lost(self, what: str) -> None:
        self.notes[f"{what} not written"] += 1

    def _put(self, row: dict[str, str], column: str, answer: Answer) -> None:
        for key, value in (values_in(answer) if self._is_keyed else answer).items():
            if key not in self._shapes:
                self._lost("answers of another kind")
            elif (name := column + self._ending(key)) in self._places:
                row[name] = self._shapes[key].to_cell(value)
            else:  # someone's first answer, given during the export
                self._lost("annotations")
                return

    def _put_predictions(self, row: dict[str, str], record: Record) -> None:
        shown = prelabels_in(record) if self._is_keyed else record.predictions[:1]
        if self._is_keyed:
            tally(self.notes, f"{Field.OTHER_PREDICTIONS} not written", len(record.predictions) - len(shown))
        for prediction in reversed(shown):  # so that the first to answer a question has its cells
            self._put(row, PREDICTION[0], prediction.answer)
            shares = prediction.probabilities and json.dumps(prediction.probabilities, ensure_ascii=False)
            details = (prediction.tagger, prediction.score, prediction.version, shares, prediction.rationale)
            for key in self._shapes.keys() & prediction.answer.get(ANSWERS, prediction.answer):
                for name, detail in zip(self._details, details, strict=False):
                    row[name + self._ending(key)] = "" if detail is None else str(detail)

    def _put_soft_labels(self, row: dict[str, str], record: Record) -> None:
        for key, soft in (record.soft_labels or {}).items():
            ending = self._ending(key)
            row["votes" + ending] = str(soft["votes"])
            for sort, beginning in _SOFT_LABELS.items():
                cells = {beginning + label + ending: str(number) for label, number in soft.get(sort, {}).items()}
                row |= {name: cell for name, cell in cells.items() if name in self._places}
