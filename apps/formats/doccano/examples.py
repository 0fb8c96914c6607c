"""Reads one line of a doccano file, which doccano calls an example."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from apps.core.spans import Span
from apps.formats import answers, native, objects, offsets, values
from apps.formats.doccano.writer import exported_answer
from apps.formats.objects import OURS, JsonRow
from apps.formats.offsets import Utf16
from apps.formats.records import Annotation, Answer, Comment, Final, ReadOptions, Record
from apps.formats.values import MAX_NAME, RowError, folded, shown

ANSWER_FIELDS = ("label", "labels", "entities", "cats")


def is_span(given: Any) -> bool:
    return isinstance(given, list) or (isinstance(given, dict) and "start_offset" in given)


@dataclass
class ExampleReader:
    options: ReadOptions
    answer_field: str | None  # where an option names it
    annotator: str | None
    notes: Counter[str]

    def record(self, row: JsonRow, line: int) -> Record:
        options = self.options
        text = objects.take(row, options.text_column or ("data" if "text" not in map(folded, row) else "text"))
        ours = row.pop(OURS) if isinstance(row.get(OURS), dict) else {}
        item = {"text": text, "id": objects.take(row, options.id_column or "id")}
        record = native.to_record({key: ours.get(key) for key in native.KEYS} | item, line, self.notes)
        who = None if options.annotator_column else self.annotator
        who = who or objects.take(row, options.annotator_column or "annotator")
        who = None if who in (None, "") else values.name(who, "the annotator's name", MAX_NAME)
        is_approved = bool(row.pop("annotation_approver", None))

        by_user: dict[str, list[Any]] = {}
        for each in values.array(row.pop("annotations", None), "annotations"):  # before version 1.3
            user = values.name(values.mapping(each, "an annotation").get("user"), "an annotation's user", MAX_NAME)
            by_user.setdefault(user, []).append(each if is_span(each) else each.get("label"))
        for user, theirs in by_user.items():
            self._attach(record, user, self._answer(theirs, record.text))

        given = self._take_answer(row)
        may_be_empty = options.answer_key != "label" and (is_approved or options.empty_is_answer)
        if given or (given is not None and may_be_empty):
            answer = self._answer(given, record.text)
            if options.annotator_column and not who:
                raise RowError(f"the line has an answer, but no annotator under {shown(options.annotator_column)}")
            if who or not (ours and answer == exported_answer(record)):
                self._attach(record, who, answer)
        elif given is not None and options.answer_key != "label" and (who or not ours):
            self.notes["empty answers read as not yet answered, since doccano writes both alike"] += 1

        for each in values.array(row.pop("Comments", None), "the comments"):
            if who:
                words = each.get("comment") if isinstance(each, dict) else each
                record.comments.append(Comment(who, values.string(words, "a comment")))
            else:
                self.notes["comments not kept, since the file does not say whose they are"] += 1
        if relations := values.array(row.pop("relations", None), "relations"):
            self.notes["relations not kept"] += len(relations)
        record.meta = objects.unnested(row, "meta", "metadata")  # as old versions, and our export, have it
        return record

    def _take_answer(self, row: JsonRow) -> list[Any] | None:
        """Remove every answer field from the row, and return the one that fits the project. None if it has none."""
        found = None if self.answer_field is None else objects.take(row, self.answer_field)
        wrong_field = "cats" if self.options.answer_key == "spans" else "entities"
        for key in ANSWER_FIELDS:
            if (given := objects.take(row, key)) is None:
                continue
            is_wrong_kind = (
                isinstance(given, list) and given and is_span(given[0]) != (self.options.answer_key == "spans")
            )
            others = found or any(row.get(other) for other in ANSWER_FIELDS)
            if self.answer_field is None and key != wrong_field and not found and not (is_wrong_kind and others):
                found = given
            elif given:
                self.notes[f"answers under {shown(key)} not kept"] += len(given) if isinstance(given, list) else 1
        return found if found is None or isinstance(found, list) else [] if found == "" else [found]

    def _answer(self, given: list[Any], text: str) -> Answer:
        if self.options.answer_key == "spans":
            utf16 = Utf16(text)
            return answers.of_spans(self._span(each, text, utf16) for each in given)
        answer = answers.of_labels([values.name(each, "a label") for each in given], self.options.answer_key)
        assert answer  # an empty list is an answer only where the project takes several labels
        return answer

    def _span(self, given: Any, text: str, utf16: Utf16) -> Span:
        if isinstance(given, dict):
            given = [given.get(key) for key in ("start_offset", "end_offset", "label")]
        if not isinstance(given, list) or len(given) != 3:
            raise RowError(f"a span must be [start, end, label], not {shown(given)}")
        units = values.integer(given[0], "the start of a span"), values.integer(given[1], "the end of a span")
        points = utf16.to_code_point(units[0]), utf16.to_code_point(units[1])
        if None in points:
            raise RowError(f"the span {shown(given)} cuts a character in two; doccano's offsets are UTF-16 units")
        span = answers.checked_span(*points, given[2], text)
        if points != units:
            self.notes[offsets.CONVERTED] += 1
        return span

    def _attach(self, record: Record, who: str | None, answer: Answer) -> None:
        earlier = next((each for each in record.annotations if each.annotator == who), None)
        if who is None:
            record.final = Final(answer)
        elif earlier is None:
            record.annotations.append(Annotation(who, answer))
        elif earlier.answer != answer:
            self.notes["answers not kept, since the line has another by the same person"] += 1
