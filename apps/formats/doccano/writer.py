"""Writes an item as one example. What doccano has no place for goes under the key OURS."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from apps.formats import answers, native, objects
from apps.formats.objects import OURS
from apps.formats.offsets import Utf16
from apps.formats.records import Answer, Layout, Record


def exported_answer(record: Record) -> Answer | None:
    """An import into doccano takes one answer per item: the final, or else the one that all readers gave."""
    given = [record.final.answer] if record.final else [each.answer for each in record.annotations if not each.late]
    return given[0] if given and all(each == given[0] for each in given) else None


def write(records: Iterable[Record], layout: Layout, notes: Counter[str]) -> Iterator[bytes]:
    for record in records:
        answer = exported_answer(record)
        _count_losses(record, answer, notes)
        ours = {key: value for key, value in native.from_record(record).items() if key not in ("id", "text", "meta")}
        # Every line has the same keys, or doccano's data frame fills the gaps with NaN, which it cannot store.
        row = {
            "id": record.id,
            "text": record.text,
            "label": _label(answer, record.text),
            "meta": record.meta,
            OURS: ours,
        }
        yield objects.line_of(row)


def _label(answer: Answer | None, text: str) -> list[Any]:
    if answer is None:
        return []
    if "spans" in answer:
        to_units = Utf16(text).from_code_point
        return [[to_units(start), to_units(end), label] for start, end, label in answers.spans_in(answer)]
    return answers.labels_in(answer)


def _count_losses(record: Record, answer: Answer | None, notes: Counter[str]) -> None:
    counts = {
        "annotations kept only as metadata, since doccano imports one answer per item": len(record.annotations),
        "predictions kept only as metadata": int(record.prediction is not None),
    }
    if answer is None:
        counts["items written with no label, since their annotators differ"] = int(bool(record.annotations))
    elif not any(answer.values()):
        counts["empty answers that doccano will show as not yet answered"] = 1
    elif answers.any_overlap(answers.spans_in(answer)):
        counts["items with overlapping spans, which doccano drops unless its project allows them"] = 1
    notes.update(+Counter(counts))
