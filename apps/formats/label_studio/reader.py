"""From tasks to records."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from apps.formats import native, objects, questions, values
from apps.formats.documents import JsonEntry
from apps.formats.label_studio import json_min, paragraphs, results, tasks
from apps.formats.label_studio.controls import Controls, controls_in
from apps.formats.label_studio.writer import MENTION, model_version
from apps.formats.objects import OURS, JsonRow
from apps.formats.records import (
    ANSWERS,
    Annotation,
    Answer,
    BadRow,
    Final,
    FormatError,
    Prediction,
    ReadOptions,
    Record,
    tally,
)
from apps.formats.source import Source
from apps.formats.values import MAX_NAME, RowError, shown

_SAMPLE_SIZE = 1000  # rows with an answer, and as many without


def read(source: Source, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    if options.annotator_columns or options.annotator_column not in (None, "annotator"):
        raise FormatError("A Label Studio file names its own annotators. Leave out the annotator columns.")
    layer = options.layer or options.label_column
    rows = _sample(source)
    entries = objects.entries(source, notes)
    is_json_min = not any(map(tasks.is_task, rows))
    has_several = options.answer_key == ANSWERS or len(options.questions) > 1
    if is_json_min:
        sure, possible = json_min.question_keys(rows, options.text_column)
        if layer and (named := objects.key_named(layer, (key for row in rows for key in row))):
            possible = {named}
        if has_several:
            asked = options.questions.values()
            columns = {key for row in rows for key in row} - {*json_min.BOOKKEEPING, "text"}
            sure |= {key for key in columns if questions.named(key, asked) or ":" in options.columns.get(key, "")}
        question = _question(_rebuilt(rows, sure | possible), options, layer, has_several, possible - sure)
        keys = sure | (possible & (question.asks.keys() if isinstance(question, Controls) else {question.name}))
        sample, entries = _rebuilt(rows, keys), json_min.as_tasks(entries, keys)
    else:
        sample = [tasks.as_task(row) for row in rows]
        question = _question(sample, options, layer, has_several, set())
    text_key = options.text_column and tasks.data_key(sample, options.text_column, "--text-column")
    names_task_id = options.id_column == "id" and not any("id" in data for data in tasks.data_of(sample))
    id_key = None if names_task_id else options.id_column and tasks.data_key(sample, options.id_column, "--id-column")
    text_key = text_key or _dialogue_key(sample, options) or tasks.text_key(sample, question.name)
    return objects.read_each(entries, _TaskReader(question, text_key, id_key, is_json_min, notes).record)


def _question(
    sample: list[JsonRow], options: ReadOptions, layer: str | None, has_several: bool, unsure: set[str]
) -> results.ResultReader | Controls:
    if has_several:
        return controls_in(sample, options, unsure=unsure)
    names = {results.name_of(each) for task in sample for each in results.results_of(task, "annotations")}
    own = options.question if options.question != options.answer_key and options.question in names else None
    return results.choose_question(sample, options.answer_key, layer or own)


def _dialogue_key(sample: list[JsonRow], options: ReadOptions) -> str | None:
    """The only key that holds Paragraphs, unless another is named like a text."""
    given = [(key, value) for data in tasks.data_of(sample) for key, value in data.items()]
    keys = {key for key, value in given if paragraphs.are_paragraphs(value)}
    has_text = any(isinstance(value, str) and values.folded(key) in tasks.TEXT_NAMES for key, value in given)
    return keys.pop() if len(keys) == 1 and not has_text and options.answer_key != "spans" else None


def _sample(source: Source) -> list[JsonRow]:
    """Rows from which to infer the question and the text's key. Answers may begin after any number of tasks."""
    sample: list[JsonRow] = []
    taken = Counter[tuple[bool, bool]]()
    for row in objects.valid_rows(source):
        is_answered = tasks.has_results(row) if tasks.is_task(row) else json_min.is_annotation(row)
        sort = (is_answered, bool(row.get("predictions")))
        taken[sort] += 1
        if taken[sort] <= _SAMPLE_SIZE:
            sample.append(row)
        elif is_answered:
            break
    return sample


def _rebuilt(rows: list[JsonRow], keys: set[str]) -> list[JsonRow]:
    rebuilt = json_min.as_tasks((JsonEntry(0, row) for row in rows), keys)
    return [each.value for each in rebuilt if isinstance(each, JsonEntry)]


@dataclass
class _Submission:
    """An annotation, before it is known whether it is a reading, the final or both."""

    annotation: Annotation  # with no name where the file gives none
    is_ground_truth: bool
    changed: str


@dataclass
class _TaskReader:
    question: results.ResultReader | Controls
    text_key: str
    id_key: str | None
    is_json_min: bool
    notes: Counter[str]

    def record(self, row: JsonRow, line: int) -> Record:
        task = tasks.as_task(row)
        data = dict(values.mapping(task.get("data"), "the task's data"))
        ours = data.pop(OURS) if isinstance(data.get(OURS), dict) else {}
        content = self._content(data, ours)
        if self.id_key:
            key = data.pop(self.id_key, None)
        else:
            key = ours.get("id") if ours else task["id"] if task.get("id") is not None else data.pop("id", None)
        if ours.get("mention") is not None:
            data.pop(MENTION, None)
        item = {**content, "id": key, "meta": data, "mention": ours.get("mention")}
        record = native.to_record(item, line, self.notes)
        text = record.text
        for more in (ours.get("meta"), task.get("meta")):
            for name, value in values.mapping(more or {}, "meta").items():
                if record.meta.setdefault(name, value) != value:
                    self.notes["values in a task's meta not kept, since its data has the same key"] += 1

        annotations = values.mappings(task["annotations"], "annotations", "an annotation")
        written = self._exported_details(annotations, ours)
        given = [self._submission(each, written.get(at), text) for at, each in enumerate(annotations)]
        self._add_answers(record, [each for each in given if each])
        if record.final and (final := values.mapping(ours.get("final") or {}, "the final")):
            record.final.source = values.choice(final.get("source"), "the final's source", native.SOURCES)
            record.final.gold = values.boolean(final.get("gold"), '"gold" in the final')
        self._add_prediction(record, values.array(task.get("predictions"), "predictions"), ours)
        tally(self.notes, "drafts not kept", len(values.array(task.get("drafts"), "drafts")))
        comments = len(objects.only_objects(task.get("comments"))) or task.get("comment_count")
        tally(self.notes, "comments not kept", max(comments, 0) if type(comments) is int else 0)
        return record

    def _content(self, data: JsonRow, ours: JsonRow) -> JsonRow:
        """Takes the text and any parts out of the data."""
        given = data.pop(self.text_key, None)
        if paragraphs.are_paragraphs(given):
            parts = paragraphs.as_parts(given)
        else:
            parts = [{"id": self.text_key, "text": values.filled(given, f"the text under {shown(self.text_key)}")}]
        if "parts" in ours:  # our export shows even a plain text as a paragraph
            data.pop("candidates", None)
            written = data.pop("parts", None)
            return {"text": given, "parts": written if ours["parts"] else None}
        is_ranked = isinstance(self.question, Controls) and self.question.rankers
        for key in [key for key, value in data.items() if is_ranked and paragraphs.is_ranked_list(value)]:
            parts += paragraphs.as_candidates(data.pop(key))
        return {"text": given} if isinstance(given, str) and len(parts) == 1 else {"parts": parts}

    def _exported_details(self, annotations: list[JsonRow], ours: JsonRow) -> dict[int, JsonRow]:
        """By position, the annotator and time that our export stored in the data, since Label Studio drops them."""
        written = values.mappings(ours.get("annotations"), "annotations", "an annotation")
        if not self.is_json_min:
            numbers = [each.get("import_id" if each.get("completed_by") else "id") for each in annotations]
            return {at: written[n - 1] for at, n in enumerate(numbers) if type(n) is int and 0 < n <= len(written)}
        if not written or not annotations:
            return {}
        # JSON-MIN drops the ids that we gave, but Label Studio numbers imported annotations consecutively.
        ids = [values.integer(each["id"], "the annotation's id") for each in annotations]
        found = {at: written[n - min(ids)] for at, n in enumerate(ids) if n - min(ids) < len(written)}
        if len(found) != len(written) or any(annotations[at]["lead_time"] != found[at].get("seconds") for at in found):
            raise RowError("annotations were changed in Label Studio, and JSON-MIN does not say whose; export as JSON")
        return found

    def _submission(self, fields: JsonRow, written: JsonRow | None, text: str) -> _Submission | None:
        tally(self.notes, "reviews not kept", len(objects.only_objects(fields.get("reviews"))))
        if results.was_skipped(fields):
            self.notes["skips not kept"] += 1
            return None
        empty = None if written is None else values.array(written.get("empty"), "empty")
        answer = self.question.answer(fields.get("result"), text, self.notes, empty)
        if answer is None and written is not None and isinstance(self.question, Controls) and not fields.get("result"):
            answer = {ANSWERS: {}}  # every question was optional, or no value was everyone's
        if answer is None:
            self.notes["annotations with no answer to the question, not kept"] += 1
            return None
        who, at = fields.get("completed_by"), fields.get("created_at")
        is_ground_truth = fields.get("ground_truth") is True
        if written is not None:
            who, at = written.get("annotator"), written.get("at")
            is_ground_truth = written.get("ground_truth") is True if self.is_json_min else is_ground_truth
        elif isinstance(who, dict):
            who = who.get("email") or who.get("username") or who.get("id")
        annotation = Annotation(
            "" if who in (None, "") else values.name(who, "an annotator's name", MAX_NAME),
            answer,
            at=self._time(at),
            prelabel=self._prelabel(fields.get("prediction"), text),
            late=bool(written and written.get("late")),
            seconds=self._seconds(fields.get("lead_time")),
        )
        return _Submission(annotation, is_ground_truth, str(fields.get("updated_at") or fields.get("created_at") or ""))

    def _seconds(self, given: Any) -> float | None:
        if given in (None, ""):
            return None
        with suppress(TypeError, ValueError, OverflowError):
            if 0 <= (seconds := float(given)) < math.inf:
                return seconds
        self.notes["lead times not kept, since they are not a number of seconds"] += 1
        return None

    def _time(self, given: Any) -> str | None:
        try:
            is_unix = type(given) in (int, float)  # before version 1
            return values.unix_time(given, "the time") if is_unix else values.time(given or None, "the time")
        except RowError:
            self.notes["times not kept, since they are not ISO 8601"] += 1
            return None

    def _add_answers(self, record: Record, given: list[_Submission]) -> None:
        truths = [each.annotation.answer for each in given if each.is_ground_truth]
        if len({_comparable(answer) for answer in truths}) > 1:
            self.notes["items with no final, since their ground truths differ"] += 1
        elif truths:
            record.final = Final(truths[0])
            given = [each for each in given if each.annotation.annotator or not each.is_ground_truth]
        elif len(given) == 1 and not given[0].annotation.annotator:
            record.final = Final(given.pop().annotation.answer)

        for number, each in enumerate([each for each in given if not each.annotation.annotator], 1):
            each.annotation.annotator = f"unknown-{number}"
            self.notes['annotations that name nobody, credited to "unknown-1" and so on'] += 1
        # Keep one per person: the latest, but their own annotation before a ground truth that they entered.
        ranked = sorted(given, key=lambda each: (not each.is_ground_truth, each.changed))
        latest = {each.annotation.annotator: each for each in ranked}
        record.annotations = [each.annotation for each in given if latest[each.annotation.annotator] is each]
        dropped = [each for each in given if latest[each.annotation.annotator] is not each]
        lost = sum(not (each.is_ground_truth and record.final) for each in dropped)
        tally(self.notes, "earlier annotations by the same person not kept", lost)

    def _add_prediction(self, record: Record, predictions: list[Any], ours: JsonRow) -> None:
        whole = objects.only_objects(predictions)
        tally(self.notes, "predictions not kept, since the file has only their ids", len(predictions) - len(whole))
        written = objects.only_objects(ours.get("predictions"))
        if not written and len(whole) == 1:
            written = [values.mapping(ours.get("prediction") or {}, "the prediction")]
        pairs = zip(whole, written if len(written) == len(whole) else [{}] * len(whole), strict=True)
        # Each question shows its latest prediction, and keeps the latest of every other model beside it.
        prelabels: list[Prediction] = []
        others: list[Prediction] = []
        answered = defaultdict[str, set[str]](set)  # the keys, by the model's name in the file
        for fields, made in sorted(pairs, key=lambda each: str(each[0].get("created_at") or ""))[::-1]:
            empty = values.array(made.get("empty"), "empty")
            if not (prediction := self._prediction(fields, record.text, self.notes, empty)):
                self.notes["predictions with no answer to the question, not kept"] += 1
                continue
            given, taken = prediction.answer.get(ANSWERS, prediction.answer), set().union(*answered.values())
            tally(self.notes, "earlier predictions not kept", len(given.keys() & answered[prediction.tagger]))
            new = {key: value for key, value in given.items() if key not in answered[prediction.tagger]}
            answered[prediction.tagger].update(new)
            if made:
                _name_tagger(prediction, made)
            for found, is_taken in ((prelabels, False), (others, True)):
                if part := {key: value for key, value in new.items() if (key in taken) == is_taken}:
                    found.append(replace(prediction, answer={ANSWERS: part} if ANSWERS in prediction.answer else part))
        kept = prelabels[::-1] + others
        record.prediction, record.other_predictions = next(iter(kept), None), kept[1:]

    def _prediction(
        self, fields: JsonRow, text: str, notes: Counter[str], empty: Collection[str] = ()
    ) -> Prediction | None:
        result = fields.get("result")
        names = {results.name_of(each) for each in objects.only_objects(result)}
        answer = self.question.answer(result, text, notes, empty)
        if answer is None or (names and ANSWERS not in answer and self.question.name not in names):
            return None
        tagger = str(fields.get("model_version") or "")
        score = values.score(fields.get("score"), "the prediction's score")
        return Prediction(tagger[:MAX_NAME] if tagger.strip() else "imported", answer, score)

    def _prelabel(self, fields: Any, text: str) -> JsonRow | None:
        seen = isinstance(fields, dict) and "result" in fields and self._prediction(fields, text, Counter())
        return native.from_prediction(seen) if seen else None


def _name_tagger(prediction: Prediction, made: JsonRow) -> None:
    """Our export joins a tagger's name and version, and keeps them apart in the data."""
    tagger = values.name(made.get("tagger"), "the tagger", MAX_NAME)
    version = values.version(made.get("version"), "the tagger's version")
    if prediction.tagger == model_version(tagger, version)[:MAX_NAME]:
        prediction.tagger, prediction.version = tagger, version


def _comparable(answer: Answer) -> object:
    [given] = answer.values()
    if isinstance(given, dict):
        return json.dumps(given, sort_keys=True)
    return frozenset(map(str, given)) if isinstance(given, list) else given
