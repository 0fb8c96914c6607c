"""From records to tasks that Label Studio imports."""

from collections import Counter
from collections.abc import Iterable, Iterator

from apps.formats import losses, native
from apps.formats.answers import labels_in, spans_in
from apps.formats.label_studio.json_min import BOOKKEEPING
from apps.formats.losses import Field
from apps.formats.objects import OURS, JsonRow, line_of
from apps.formats.records import Answer, Layout, Record, tally

QUESTION = "label"
MENTION = "mention"
# JSON-MIN writes over data with one of these names.
_RESERVED = ("text", QUESTION, MENTION, OURS, *BOOKKEEPING)
_CONTEXT = 40  # characters either side of a mention
_KEPT = {
    *(Field.METADATA, Field.MENTION, Field.SOURCE, Field.GOLD, Field.PREDICTION),
    *(Field.ANNOTATIONS, Field.LATE, Field.TIMES, Field.SECONDS),
}
_AS_THE_IMPORTERS = "annotations that Label Studio will show as the importer's (the task's data keeps the names)"


def write(records: Iterable[Record], layout: Layout, notes: Counter[str]) -> Iterator[bytes]:
    yield b"["
    for number, record in enumerate(records):
        losses.count(record, notes, kept=_KEPT)
        tally(notes, _AS_THE_IMPORTERS, len(record.annotations))
        yield (b",\n" if number else b"\n") + line_of(_task(record)).rstrip()
    yield b"\n]\n"


def model_version(tagger: str, version: int | None) -> str:
    return tagger if version is None else f"{tagger} v{version}"


def _task(record: Record) -> JsonRow:
    data = {"text": record.text} | {key: value for key, value in record.meta.items() if key not in _RESERVED}
    ours: JsonRow = {"id": record.id}
    task: JsonRow = {"data": data, "annotations": [], "predictions": []}
    if displaced := {key: value for key, value in record.meta.items() if key in _RESERVED}:
        ours["meta"] = displaced
    if record.mention:
        start, end = record.mention
        ours["mention"] = native.from_mention(record.mention)
        text = record.text
        data[MENTION] = f"{text[max(0, start - _CONTEXT) : start]}[{text[start:end]}]{text[end : end + _CONTEXT]}"
    # There is no completed_by: Label Studio refuses a whole file that names someone with no account there.
    for number, (answer, about) in enumerate(_answers(record), 1):
        ours.setdefault("annotations", []).append({key: value for key, value in about.items() if value is not None})
        task["annotations"].append(
            {
                "id": number,
                "result": _result(answer, record.text),
                "was_cancelled": False,
                "ground_truth": bool(about.get("ground_truth")),  # true if left out
                "lead_time": about.get("seconds"),
            }
        )
    if record.final:
        ours["final"] = {"source": record.final.source, "gold": record.final.gold}
    if prediction := record.prediction:
        ours["prediction"] = {"tagger": prediction.tagger, "version": prediction.version}
        fields = {
            "model_version": model_version(prediction.tagger, prediction.version),
            "result": _result(prediction.answer, record.text),
        }
        task["predictions"].append(fields | ({} if prediction.score is None else {"score": prediction.score}))
    data[OURS] = ours
    return task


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


def _result(answer: Answer, text: str) -> list[JsonRow]:
    names = {"from_name": QUESTION, "to_name": "text"}
    if "spans" not in answer:
        choices = labels_in(answer)
        return [{**names, "type": "choices", "value": {"choices": choices}}] if choices else []
    return [
        {
            "id": f"span-{number}",
            **names,
            "type": "labels",
            "value": {"start": start, "end": end, "text": text[start:end], "labels": [label]},
        }
        for number, (start, end, label) in enumerate(spans_in(answer), 1)
    ]
