"""What a mapping says of any file, even one whose format knows its own columns."""

from collections import Counter
from fnmatch import fnmatchcase

from apps.formats.format import Found
from apps.formats.mapping.answer_cells import MISSING
from apps.formats.mapping.choices import Role
from apps.formats.records import (
    ANSWERS,
    UNNAMED_TAGGER,
    Annotation,
    Answer,
    BadRow,
    FormatError,
    Prediction,
    ReadOptions,
    Record,
    tally,
)
from apps.formats.values import MAX_NAME, folded

_MAPPED = ("csv", "xlsx", "jsonl", "parquet")


def as_work_of(rows: Found, annotator: str, flag: str) -> Found:
    """The answers that name nobody become this person's."""
    for format, row in rows:
        if isinstance(row, BadRow):
            row.annotators = row.annotators or (annotator,)
        elif row.rater != annotator:
            if row.annotations:
                raise FormatError(f"The file names its annotators, so it is not one person’s work. Leave out {flag}.")
            if row.final:
                row.annotations, row.final = [Annotation(annotator, row.final.answer)], None
            row.rater = annotator
        yield format, row


def as_predicted_by(rows: Found, tagger: str) -> Found:
    """The answers become this tagger's predictions. A format with columns has seen to that by its mapping."""
    name = tagger.strip()
    if not 0 < len(name) <= MAX_NAME:
        raise FormatError(f"A tagger’s name has from 1 to {MAX_NAME} characters. Check --tagger.")
    for format, row in rows:
        if isinstance(row, Record) and format.name not in _MAPPED:
            if len(row.annotations) > 1:
                raise FormatError("The file has several annotators, so it is not a model’s work. Leave out --tagger.")
            for each in row.predictions:
                each.tagger = name if each.tagger == UNNAMED_TAGGER else each.tagger
            if given := row.final or next(iter(row.annotations), None):
                row.prediction, row.other_predictions = Prediction(name, given.answer), row.predictions
                row.final, row.annotations, row.rater = None, [], ""
        yield format, row


def as_mapped(rows: Found, options: ReadOptions, notes: Counter[str]) -> Found:
    """Apply the missing marks, and the roles that take a key out of the metadata."""
    roles = {
        folded(name).replace("[", "[[]"): role
        for name, role in options.columns.items()
        if role in (Role.IGNORED, Role.TRAIT)
    }
    missing = {mark.casefold() for mark in options.missing or ()}

    def is_mark(value: object) -> bool:
        value = value[0] if isinstance(value, list) and len(value) == 1 else value
        return isinstance(value, str) and value.strip().casefold() in missing

    def is_missing(answer: Answer) -> bool:
        if given := answer.get(ANSWERS):  # each value by itself
            marked = [key for key, value in given.items() if is_mark(value)]
            tally(notes, MISSING, len(marked))
            answer[ANSWERS] = {key: value for key, value in given.items() if key not in marked}
            return not answer[ANSWERS]
        if found := is_mark(answer.get("labels") or answer.get("label", "")):
            notes[MISSING] += 1
        return found

    for format, row in rows:
        if isinstance(row, Record):
            rater = row.rater or (row.annotations[0].annotator if len(row.annotations) == 1 else "")
            for key in list(row.meta) if roles else ():
                role = next((role for name, role in roles.items() if fnmatchcase(folded(key), name)), None)
                if options.columns.get(key, role) in (Role.IGNORED, Role.TRAIT):
                    value = row.meta.pop(key)
                    if role == Role.TRAIT and rater:
                        row.traits.setdefault(rater, {})[key] = value
            if missing:
                row.rater = rater
                row.annotations = [each for each in row.annotations if not is_missing(each.answer)]
                row.final = None if row.final and is_missing(row.final.answer) else row.final
        yield format, row
