"""From records to tasks that Label Studio imports."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from apps.formats import losses
from apps.formats.answers import labels_in
from apps.formats.label_studio.minimal import BOOKKEEPING
from apps.formats.label_studio.tasks import Task
from apps.formats.losses import Part
from apps.formats.objects import OURS, line_of
from apps.formats.records import Answer, Layout, Record

QUESTION = "label"
MENTION = "mention"
# JSON-MIN writes over data with one of these names.
_TAKEN = ("text", QUESTION, MENTION, OURS, *BOOKKEEPING)
_CONTEXT = 40  # characters either side of a mention
_KEPT = {
    *(Part.METADATA, Part.MENTION, Part.SOURCE, Part.GOLD, Part.PREDICTION),
    *(Part.ANNOTATIONS, Part.LATE, Part.TIMES, Part.SECONDS),
}
_AS_THE_IMPORTERS = "annotations that Label Studio will show as the importer's (the task's data keeps the names)"


def write(records: Iterable[Record], layout: Layout, notes: Counter[str]) -> Iterator[bytes]:
    yield b"["
    for number, record in enumerate(records):
        losses.count(record, notes, kept=_KEPT)
        if record.annotations:
            notes[_AS_THE_IMPORTERS] += len(record.annotations)
        yield (b",\n" if number else b"\n") + line_of(_task(record)).rstrip()
    yield b"\n]\n"


def model_version(tagger: str, version: int | None) -> str:
    return tagger if version is None else f"{tagger} v{version}"


def _task(record: Record) -> Task:
    data = {"text": record.text} | {key: value for key, value in record.meta.items() if key not in _TAKEN}
    ours: dict[str, Any] = {"id": record.id}
    task: Task = {"data": data, "annotations": [], "predictions": []}
    if displaced := {key: value for key, value in record.meta.items() if key in _TAKEN}:
        ours["meta"] = displaced
    if record.mention:
        start, end = record.mention
        ours["mention"] = {"start": start, "end": end}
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
    if guess := record.prediction:
        ours["prediction"] = {"tagger": guess.tagger, "version": guess.version}
        fields = {
            "model_version": model_version(guess.tagger, guess.version),
            "result": _result(guess.answer, record.text),
        }
        task["predictions"].append(fields | ({} if guess.score is None else {"score": guess.score}))
    data[OURS] = ours
    return task


def _answers(record: Record) -> list[tuple[Answer, dict[str, Any]]]:
    """The final is a mark on a reading that gave it, as in Label Studio, and else an annotation of its own."""
    answers: list[tuple[Answer, dict[str, Any]]] = [
        (each.answer, {"annotator": each.annotator, "at": each.at, "seconds": each.seconds, "late": each.late or None})
        for each in record.annotations
    ]
    if record.final:
        if all(answer != record.final.answer for answer, _ in answers):
            answers.append((record.final.answer, {}))
        next(about for answer, about in answers if answer == record.final.answer)["ground_truth"] = True
    return answers


def _result(answer: Answer, text: str) -> list[dict[str, Any]]:
    names = {"from_name": QUESTION, "to_name": "text"}
    if "spans" not in answer:
        choices = labels_in(answer)
        return [{**names, "type": "choices", "value": {"choices": choices}}] if choices else []
    return [
        {
            "id": f"span-{number}",
            **names,
            "type": "labels",
            "value": {"start": start, "end": end, "text": text[start:end], "labels": [span["label"]]},
        }
        for number, span in enumerate(answer["spans"], 1)
        for start, end in [(span["start"], span["end"])]
    ]
