"""From records to tasks that Label Studio imports."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from apps.core import candidates
from apps.core.spans import from_json
from apps.formats import losses, native
from apps.formats.label_studio import config
from apps.formats.label_studio.config import CANDIDATES, MENTION, PARTS, QUESTION
from apps.formats.label_studio.json_min import BOOKKEEPING
from apps.formats.lines import prelabels_in, values_in
from apps.formats.losses import Field
from apps.formats.objects import OURS, JsonRow, line_of
from apps.formats.records import ANSWERS, Answer, Layout, Prediction, Record, tally

# JSON-MIN writes over data with one of these names, or with that of a control.
_RESERVED = ("text", QUESTION, MENTION, OURS, *BOOKKEEPING)
_CONTEXT = 40  # characters either side of a mention
_KEPT = {
    *(Field.METADATA, Field.MENTION, Field.PARTS, Field.SOURCE, Field.GOLD, Field.PREDICTION),
    *(Field.ANNOTATIONS, Field.LATE, Field.TIMES, Field.SECONDS, Field.OTHER_PREDICTIONS),
}
_AS_THE_IMPORTERS = "annotations that Label Studio will show as the importer's (the task's data keeps the names)"


def write(records: Iterable[Record], layout: Layout, notes: Counter[str]) -> Iterator[bytes]:
    writer = _TaskWriter(layout, notes)
    yield b"["
    for number, record in enumerate(records):
        yield (b",\n" if number else b"\n") + line_of(writer.task(record)).rstrip()
    yield b"\n]\n"


def model_version(tagger: str, version: int | None) -> str:
    return tagger if version is None else f"{tagger} v{version}"


class _TaskWriter:
    def __init__(self, layout: Layout, notes: Counter[str]) -> None:
        self.layout, self.notes, self._is_keyed = layout, notes, layout.answer_key == ANSWERS
        self._questions = {each.key: each for each in layout.questions if self._is_keyed}
        self._text, self._has_ranking = config.object_name("text", layout), config.has_ranking(layout)
        self._reserved = {*_RESERVED, *self._questions}
        self._reserved |= {PARTS, CANDIDATES} if layout.has_parts or self._has_ranking else set()

    def task(self, record: Record) -> JsonRow:
        losses.count(record, self.notes, kept=_KEPT)
        tally(self.notes, _AS_THE_IMPORTERS, len(record.annotations))
        data, ours = self._data(record)
        task: JsonRow = {"data": data, "annotations": [], "predictions": []}
        # There is no completed_by: Label Studio refuses a whole file that names someone with no account there.
        for number, (answer, about) in enumerate(_answers(record), 1):
            given = {key: value for key, value in about.items() if value is not None}
            ours.setdefault("annotations", []).append(given | self._empty(answer))
            task["annotations"].append(
                {
                    "id": number,
                    "result": self._result(answer, record.text),
                    "was_cancelled": False,
                    "ground_truth": bool(about.get("ground_truth")),  # true if left out
                    "lead_time": about.get("seconds"),
                }
            )
        if record.final:
            ours["final"] = {"source": record.final.source, "gold": record.final.gold}
        shown = prelabels_in(record) if self._is_keyed else record.predictions[:1]
        # The pre-labels come last, since a reader takes the last for the latest.
        every = [each for each in record.predictions if not any(each is one for one in shown)][::-1] + shown
        task["predictions"] = [self._prediction(each, record.text) for each in every]
        made = [{"tagger": each.tagger, "version": each.version} | self._empty(each.answer) for each in every]
        if made:
            ours |= {"predictions": made} if self._is_keyed or made[1:] else {"prediction": made[0]}
        data[OURS] = ours
        return task

    def _data(self, record: Record) -> tuple[JsonRow, JsonRow]:
        """What Label Studio shows, and what only our own reader needs."""
        text, meta = record.text, record.meta
        data: JsonRow = {"text": text} | {key: value for key, value in meta.items() if key not in self._reserved}
        ours: JsonRow = {"id": record.id}
        if displaced := {key: value for key, value in meta.items() if key in self._reserved}:
            ours["meta"] = displaced
        if record.mention:
            start, end = record.mention
            ours["mention"] = native.from_mention(record.mention)
            data[MENTION] = f"{text[max(0, start - _CONTEXT) : start]}[{text[start:end]}]{text[end : end + _CONTEXT]}"
        if record.parts or self.layout.has_parts or self._has_ranking:
            # Label Studio refuses a task that lacks a key of the config, so a plain text is one paragraph.
            parts = record.parts or [{"id": "text", "speaker": "", "start": 0, "end": len(text)}]
            ours[PARTS] = bool(record.parts)
            data[PARTS] = [
                {"id": each["id"], "speaker": each["speaker"] or "", "text": text[each["start"] : each["end"]]}
                for each in parts
            ]
        if self._has_ranking:
            data[CANDIDATES] = [
                {"id": each["id"], "title": each["speaker"] or each["id"], "body": each["text"]}
                for each in _ranked(record, data[PARTS], self.layout)
            ]
        return data, ours

    def _empty(self, answer: Answer) -> JsonRow:
        """An empty set has no result, and neither has a question that was not asked."""
        keys = [key for key, value in values_in(answer).items() if value == []] if self._is_keyed else []
        return {"empty": keys} if keys else {}

    def _prediction(self, prediction: Prediction, text: str) -> JsonRow:
        fields = {
            "model_version": model_version(prediction.tagger, prediction.version),
            "result": self._result(prediction.answer, text),
        }
        return fields | ({} if prediction.score is None else {"score": prediction.score})

    def _result(self, answer: Answer, text: str) -> list[JsonRow]:
        if not self._is_keyed:
            [(kind, value)] = answer.items()
            return _results(kind, value, text, {"from_name": QUESTION, "to_name": "text"})
        found = []
        for key, value in values_in(answer).items():
            question = self._questions.get(key)
            if not question or question.kind not in config.CONTROLS:
                self.notes[f"answers to “{key}” not written, since Label Studio has no control for them"] += 1
                continue
            target = config.list_name(question, self.layout) if question.kind == "ranking" else self._text
            found += _results(question.kind, value, text, {"from_name": key, "to_name": target})
        return found


def _ranked(record: Record, parts: list[JsonRow], layout: Layout) -> list[JsonRow]:
    """The parts that people put in order. Where nobody has, the item's candidates, or else all."""
    keys = [each.key for each in layout.questions if each.kind == "ranking"]
    given = [values_in(answer) for answer, _ in _answers(record)]
    ids = {part for values in given for key in keys for part in values.get(key, ())}
    ids = ids or {each.part_id for each in candidates.find(record.parts or [], expected=True)}
    return [part for part in parts if part["id"] in ids] or parts


def _answers(record: Record) -> list[tuple[Answer, JsonRow]]:
    """The final is written as `ground_truth` on an annotation that equals it, or else as one of its own."""
    answers: list[tuple[Answer, JsonRow]] = [
        (each.answer, {"annotator": each.annotator, "at": each.at, "seconds": each.seconds, "late": each.late or None})
        for each in record.annotations
    ]
    if record.final:
        if all(answer != record.final.answer for answer, _ in answers):
            answers.append((record.final.answer, {}))
        next(about for answer, about in answers if answer == record.final.answer)["ground_truth"] = True
    return answers


def _results(kind: str, value: Any, text: str, names: dict[str, str]) -> list[JsonRow]:
    name = names["from_name"]
    if kind == "text":
        return [{**names, "type": "textarea", "value": {"text": [value]}}]
    if kind == "ranking":
        return [{**names, "type": "ranker", "value": {"ranker": {name: value}}}]
    if kind != "spans":
        choices = value if kind == "labels" else [value]
        return [{**names, "type": "choices", "value": {"choices": choices}}] if choices else []
    return [
        {
            # Results with one id are one region, whatever their questions.
            "id": f"span-{number}" if name == QUESTION else f"{name}-span-{number}",
            **names,
            "type": "labels",
            "value": {"start": start, "end": end, "text": text[start:end], "labels": [label]},
        }
        for number, (start, end, label) in enumerate(from_json(value), 1)
    ]
