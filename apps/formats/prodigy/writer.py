"""Writes an item as Prodigy tasks: one for each person's answer, and one with no annotator for the final."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import pairwise

from apps.core.spans import Span
from apps.core.words import split_words
from apps.formats import losses, native
from apps.formats.answers import any_overlap, labels_in, spans_in
from apps.formats.losses import Field
from apps.formats.objects import JsonRow, line_of
from apps.formats.records import Annotation, Answer, Layout, Record

_KEPT = {Field.METADATA, Field.MENTION, Field.ANNOTATIONS, Field.TIMES}


def write(records: Iterable[Record], layout: Layout, notes: Counter[str]) -> Iterator[bytes]:
    for record in records:
        answers = [(each.answer, _annotator_fields(each)) for each in record.annotations if not each.late]
        if record.final:
            answers.append((record.final.answer, {}))
        losses.count(record, notes, kept=_KEPT)
        task = _task(record, [span for answer, _ in answers for span in spans_in(answer)], layout)
        for answer, by in answers:
            yield line_of(task | _answered(answer, task) | {"answer": "accept"} | by)
        if not answers:
            # Prodigy takes a task with no answer as accepted, which would say "no spans".
            yield line_of(task | {"answer": "ignore"})


def _annotator_fields(annotation: Annotation) -> JsonRow:
    by: JsonRow = {"_annotator_id": annotation.annotator, "_session_id": annotation.annotator}
    if annotation.at:
        at = datetime.fromisoformat(annotation.at)
        by["_timestamp"] = int(at.replace(tzinfo=at.tzinfo or UTC).timestamp())
    return by


def _task(record: Record, spans: list[Span], layout: Layout) -> JsonRow:
    task: JsonRow = {"id": record.id, "text": record.text, "meta": record.meta}
    if record.mention:
        task["mention"] = native.from_mention(record.mention)
    if layout.answer_key == "spans":
        return task | {"tokens": _tokens(record.text, spans), "_view_id": "ner_manual"}
    if record.mention:
        task["spans"] = [task["mention"] | {"label": "MENTION"}]
    if layout.answer_key == "labels":
        task["config"] = {"choice_style": "multiple"}
    return task | {"options": [{"id": label, "text": label} for label in layout.labels], "_view_id": "choice"}


def _answered(answer: Answer, task: JsonRow) -> JsonRow:
    if "spans" not in answer:
        return {"accept": labels_in(answer)}
    first = {token["start"]: token["id"] for token in task["tokens"]}
    last = {token["end"]: token["id"] for token in task["tokens"]}
    spans = spans_in(answer)
    written = [span.as_json() | {"token_start": first[span.start], "token_end": last[span.end]} for span in spans]
    return {"spans": written, "_view_id": "spans_manual" if any_overlap(spans) else "ner_manual"}


def _tokens(text: str, spans: list[Span]) -> list[JsonRow]:
    """Tokens as spaCy has them, split at every span's edges. They cover the text; "ws" means a space follows."""
    starts, ends = {span.start for span in spans}, {span.end for span in spans}
    edges = sorted({0, len(text), *starts, *ends, *(edge for word in split_words(text) for edge in word)})
    tokens: list[JsonRow] = []
    for start, end in pairwise(edges):
        if text[start] == " " and tokens and not tokens[-1]["ws"] and start not in starts and start + 1 not in ends:
            tokens[-1]["ws"] = True
            start += 1
        if start < end:
            tokens.append({"text": text[start:end], "start": start, "end": end, "id": len(tokens), "ws": False})
    return tokens
