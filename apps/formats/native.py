"""A Record to and from the JSON object that is one line of the native file."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from apps.core.wording import joined
from apps.formats import item_parts, predictions, values
from apps.formats.records import (
    UNNAMED_TAGGER,
    Adjudication,
    Annotation,
    Answer,
    Comment,
    Final,
    Prediction,
    Record,
    Retest,
)
from apps.formats.shapes import BUILT_IN, Shape, known_fields
from apps.formats.values import MAX_ID, MAX_NAME, RowError, shown

BARE_KEYS = frozenset({"id", "text", "meta"})
_WORK_KEYS = ("annotations", "final", "prediction", "predictions", "adjudication", "comments", "calibration_round")
KEYS = ("id", "text", "parts", "meta", "mention", "soft_labels", *_WORK_KEYS)
PURPOSES = ("reading", "calibration", "third", "gold")
_READING_KEYS = ("at", "prelabel", "guidelines", "seconds")  # of an annotation and of a retest
_ANNOTATION_KEYS = (
    "annotator",
    *_READING_KEYS,
    "late",
    "purpose",
    "blind",
    "sent_back",
    "retests",
    "shown_order",
    "traits",
)
_MOST_ROUNDS = 32_000
SOURCES = ("imported", "unanimous", "single", "adjudicated", "majority", "median", "dawid-skene")
OUTCOMES = ("settled", "discarded", "reopened", "returned")
REASONS = ("misreading", "ambiguous", "guidelines", "")
FLAGS = ("open", "resolved")


def bare_record(item: dict[str, Any], line: int, *, needs_text: bool = True) -> Record:
    """Check an object's BARE_KEYS. Raises RowError."""
    record = Record(values.filled(item.get("text"), "the text") if needs_text else "", line=line)
    if item.get("id") not in (None, ""):
        record.id = values.name(item["id"], "the id", MAX_ID)
    if item.get("meta") is not None:
        record.meta = values.mapping(item["meta"], "meta")
    return record


def to_record(item: dict[str, Any], line: int, notes: Counter[str], shapes: Mapping[str, Shape] = BUILT_IN) -> Record:
    """Check an object that has only KEYS. Null means absent throughout. Raises RowError."""
    record = _with_parts(item, line, notes)
    if item.get("soft_labels") is not None and not _are_soft_labels(item["soft_labels"]):
        record.meta = record.meta | {"soft_labels": item["soft_labels"]}
    checker = _Checker(record.text, notes, shapes)
    if item.get("mention") is not None:
        record.mention = checker.mention(item["mention"])
    if item.get("final") is not None:
        record.final = checker.final(item["final"])
    listed = [checker.prediction(each, "a prediction") for each in values.array(item.get("predictions"), "predictions")]
    if item.get("prediction") is not None:
        record.prediction = checker.prediction(item["prediction"], "the prediction")
    elif listed:
        record.prediction = listed[0]
    if listed and record.prediction == predictions.leading(listed):
        record.prediction = listed[0]  # it only sums them up
    if record.prediction in listed:
        listed.remove(record.prediction)
    record.other_predictions = listed
    if item.get("adjudication") is not None:
        record.adjudication = checker.adjudication(item["adjudication"])
    record.comments = [checker.comment(each) for each in values.array(item.get("comments"), "comments")]
    if item.get("calibration_round") is not None:
        record.round = values.integer(item["calibration_round"], "the calibration round")
        if not 1 <= record.round <= _MOST_ROUNDS:
            raise RowError(f"the calibration round must be from 1 to {_MOST_ROUNDS:,}, not {record.round}")

    annotators = set()
    for each in values.array(item.get("annotations"), "annotations"):
        if values.mapping(each, "an annotation").get("annotator") in (None, ""):
            what = "the answer without an annotator"
            answer = checker.answer(checker.fields(each, what, "annotator", *shapes), what)
            if record.final and record.final.answer != answer:
                raise RowError("an answer without an annotator counts as the final, and the row has another final")
            record.final = record.final or Final(answer)
            continue
        annotation = checker.annotation(each)
        if annotation.annotator in annotators:
            raise RowError(f"the annotator {shown(annotation.annotator)} appears twice")
        annotators.add(annotation.annotator)
        record.annotations.append(annotation)
        if each.get("traits") is not None:
            record.traits[annotation.annotator] = values.mapping(each["traits"], "an annotator's traits")
    return record


def to_prediction(fields: dict[str, Any], text: str, notes: Counter[str], shapes: Mapping[str, Shape]) -> Prediction:
    """Check one that came by itself. Raises RowError."""
    return _Checker(text, notes, shapes).prediction(fields, "the prediction")


def _with_parts(item: dict[str, Any], line: int, notes: Counter[str]) -> Record:
    """Beside a text, other programs use the key "parts" for anything, which is then metadata."""
    given, text = item.get("parts"), item.get("text")
    if given is None:
        return bare_record(item, line, needs_text=not _is_codes_only(item))
    try:
        whole, parts = item_parts.read(given, None if text is None else values.string(text, "the text"))
    except RowError as error:
        if not text:
            raise
        record = bare_record(item, line)
        record.meta = record.meta | {"parts": given}
        if isinstance(given, list) and any(isinstance(each, dict) and "text" in each for each in given):
            notes[f"parts kept as metadata, since {error}"] += 1
        return record
    record = _with_parts(item | {"text": whole, "parts": None}, line, notes)
    record.parts = parts
    return record


def _are_soft_labels(value: Any) -> bool:
    """As an export has them. They follow from the readings, and so are not kept."""
    if not isinstance(value, dict):
        return False
    return "votes" in value or all(isinstance(each, dict) and "votes" in each for each in value.values())


def _is_codes_only(item: dict[str, Any]) -> bool:
    """Answers with an id and no text: for a stored item, or for agreement alone."""
    text = item.get("text")
    is_blank = text is None or (isinstance(text, str) and not text.strip())
    has_answers = any(item.get(key) for key in ("annotations", "final", "prediction", "predictions"))
    return is_blank and item.get("id") not in (None, "") and has_answers


class _Checker:
    """Checks the parts of one line: its annotations, final, predictions and comments."""

    def __init__(self, text: str, notes: Counter[str], shapes: Mapping[str, Shape]) -> None:
        self.text, self.notes, self.shapes = text, notes, shapes

    def fields(self, value: Any, what: str, *known: str) -> dict[str, Any]:
        return known_fields(value, what, self.notes, *known)

    def answer(self, fields: dict[str, Any], what: str) -> Answer:
        keys = [key for key in self.shapes if key in fields]
        if len(keys) != 1:
            raise RowError(f"{what} must have exactly one of {joined(self.shapes)}, but has {joined(keys) or 'none'}")
        return {keys[0]: self.shapes[keys[0]].from_json(fields[keys[0]], what, self.text, self.notes)}

    def mention(self, value: Any) -> tuple[int, int]:
        fields = self.fields(value, "the mention", "start", "end")
        return values.extent(fields.get("start"), fields.get("end"), self.text, "the mention")

    def annotation(self, value: Any) -> Annotation:
        fields = self.fields(value, "an annotation", *_ANNOTATION_KEYS, *self.shapes)
        annotator = values.name(fields["annotator"], "an annotator's name", MAX_NAME)
        what = f"the annotation by {shown(annotator)}"
        if (blind := fields.get("blind")) is not None:
            blind = self.answer(self.fields(blind, f'"blind" in {what}', *self.shapes), f'"blind" in {what}')
        retests = values.array(fields.get("retests"), f'"retests" in {what}')
        return Annotation(
            annotator,
            **self.reading(fields, what),
            late=values.boolean(fields.get("late"), f'"late" in {what}'),
            purpose=values.choice(fields.get("purpose", "reading"), f"the purpose of {what}", PURPOSES),
            blind=blind,
            sent_back=[self.comment(each) for each in values.array(fields.get("sent_back"), f'"sent_back" in {what}')],
            retests=[self.retest(each, f"a retest by {shown(annotator)}") for each in retests],
            shown_order=fields.get("shown_order"),
        )

    def retest(self, value: Any, what: str) -> Retest:
        return Retest(**self.reading(self.fields(value, what, *_READING_KEYS, *self.shapes), what))

    def reading(self, fields: dict[str, Any], what: str) -> dict[str, Any]:
        """The fields that an annotation and a retest share."""
        if (prelabel := fields.get("prelabel")) is not None:
            prelabel = self.prelabel(prelabel, f"the prelabel of {what}")
        if (seconds := values.score(fields.get("seconds"), f"the seconds of {what}")) and seconds < 0:
            raise RowError(f"the seconds of {what} cannot be negative")
        return {
            "answer": self.answer(fields, what),
            "at": values.time(fields.get("at"), f"the time of {what}"),
            "prelabel": prelabel,
            "guidelines": values.version(fields.get("guidelines"), f"the guidelines' revision in {what}"),
            "seconds": seconds,
        }

    def prelabel(self, value: Any, what: str) -> dict[str, Any]:
        """With several questions, each may have had its own tagger."""
        fields = dict(values.mapping(value, what))
        if (origins := fields.pop("by_question", None)) is None:
            return from_prediction(self.prediction(fields, what))
        by_question = {
            key: from_prediction(self.origin(self.fields(each, what, "tagger", "score", "version"), {}, what))
            for key, each in values.mapping(origins, f'"by_question" in {what}').items()
            if each is not None
        }
        return self.answer(fields, what) | {"by_question": by_question}

    def final(self, value: Any) -> Final:
        fields = self.fields(value, "the final", "source", "set_apart", "gold", *self.shapes)
        return Final(
            self.answer(fields, "the final"),
            source=values.choice(fields.get("source", "imported"), "the final's source", SOURCES),
            set_apart=values.boolean(fields.get("set_apart"), "set_apart"),
            gold=values.boolean(fields.get("gold"), '"gold" in the final'),
        )

    def prediction(self, value: Any, what: str) -> Prediction:
        fields = self.fields(value, what, "tagger", "score", "version", "probabilities", "rationale", *self.shapes)
        made = self.origin(fields, self.answer(fields, what), what)
        made.probabilities = predictions.probabilities(fields.get("probabilities"), made.answer, what)
        made.rationale = predictions.rationale(fields.get("rationale"), what)
        return made

    def origin(self, fields: dict[str, Any], answer: Answer, what: str) -> Prediction:
        if "tagger" not in fields:
            self.notes['predictions with no tagger, credited to "imported"'] += 1
        return Prediction(
            values.name(fields.get("tagger", UNNAMED_TAGGER), f"the tagger of {what}", MAX_NAME),
            answer,
            score=values.score(fields.get("score"), f"the score of {what}"),
            version=values.version(fields.get("version"), f"the version of {what}"),
        )

    def adjudication(self, value: Any) -> Adjudication:
        fields = self.fields(value, "the adjudication", "by", "outcome", "reason", "note", "at")
        return Adjudication(
            values.name(fields.get("by"), '"by" in the adjudication', MAX_NAME),
            values.choice(fields.get("outcome"), "the adjudication's outcome", OUTCOMES),
            reason=values.choice(fields.get("reason", ""), "the adjudication's reason", REASONS),
            note=values.string(fields.get("note", ""), "the adjudication's note"),
            at=values.time(fields.get("at"), "the adjudication's time"),
        )

    def comment(self, value: Any) -> Comment:
        fields = self.fields(value, "a comment", "by", "text", "at", "flag")
        return Comment(
            values.name(fields.get("by"), '"by" in a comment', MAX_NAME),
            values.string(fields.get("text"), "a comment's text"),
            at=values.time(fields.get("at"), "a comment's time"),
            flag=values.choice(fields["flag"], "a comment's flag", FLAGS) if "flag" in fields else None,
        )


def from_record(record: Record) -> dict[str, Any]:
    final, made = record.final, record.prediction and predictions.rejoined(record.predictions)
    return {"id": record.id, "text": record.text} | _given(
        parts=record.parts and item_parts.written(record.text, record.parts),
        meta=record.meta,
        mention=record.mention and from_mention(record.mention),
        annotations=[_annotation(each) for each in record.annotations],
        final=final and final.answer | _given(source=final.source, set_apart=final.set_apart, gold=final.gold),
        prediction=made and not record.is_unshown and from_prediction(predictions.leading(made)),
        predictions=made and (made[1:] or record.is_unshown) and [from_prediction(each) for each in made],
        adjudication=record.adjudication and _given(**asdict(record.adjudication)),
        comments=[_comment(each) for each in record.comments],
        calibration_round=record.round,
    )


def from_mention(mention: tuple[int, int]) -> dict[str, Any]:
    return {"start": mention[0], "end": mention[1]}


def _annotation(annotation: Annotation) -> dict[str, Any]:
    return {"annotator": annotation.annotator, **annotation.answer} | _given(
        at=annotation.at,
        prelabel=annotation.prelabel,
        late=annotation.late,
        purpose=annotation.purpose != "reading" and annotation.purpose,
        guidelines=annotation.guidelines,
        seconds=annotation.seconds,
        blind=annotation.blind,
        sent_back=[_comment(each) for each in annotation.sent_back],
        retests=annotation.retests and [_retest(each) for each in annotation.retests],
        shown_order=annotation.shown_order,
    )


def _retest(retest: Retest) -> dict[str, Any]:
    return retest.answer | _given(**{key: getattr(retest, key) for key in _READING_KEYS})


def _comment(comment: Comment) -> dict[str, Any]:
    return {"by": comment.by, "text": comment.text, **_given(at=comment.at, flag=comment.flag)}


def from_prediction(prediction: Prediction) -> dict[str, Any]:
    fields = {"tagger": prediction.tagger, **prediction.answer, "score": prediction.score}
    fields |= {"version": prediction.version, "probabilities": prediction.probabilities}
    return {key: value for key, value in (fields | {"rationale": prediction.rationale}).items() if value is not None}


def _given(**fields: Any) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}
