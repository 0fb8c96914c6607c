"""Turns a record's answers from the shape of the native file into the stored one, with a value under each key."""

from collections import Counter
from dataclasses import replace
from typing import Any

from apps.annotation import prelabels
from apps.core.errors import Refused
from apps.core.wording import joined
from apps.corpus.arrangement import clean_order
from apps.exchange.importing.losses import Losses
from apps.exchange.importing.options import ImportOptions
from apps.exchange.importing.spellings import FileLabels, UnknownLabel
from apps.exchange.shaping import drop_unanswered
from apps.formats.records import ANSWERS, Annotation, Answer, Final, Prediction, Record, Retest
from apps.projects.models import Project
from apps.questions import answers
from apps.taggers import probabilities

Answered = Annotation | Final | Prediction | Retest
_ORIGIN = ("tagger", "score", "version", "by_question")  # the keys of a pre-label that hold no value


def answered_parts(record: Record) -> list[Answered]:
    parts: list[Answered] = [record.final] if record.final else []
    parts += record.annotations
    for annotation in record.annotations:
        parts += annotation.retests
    return [*parts, *record.predictions] if record.prediction else parts


def answers_of(record: Record) -> list[Answer]:
    return [part.answer for part in answered_parts(record)] + [each.blind for each in record.annotations if each.blind]


def labels_in_probabilities(record: Record, key: str) -> list[str]:
    """Of a cleaned record. They may name labels that no answer has."""
    return [
        name for each in record.predictions if each.probabilities and key in each.answer for name in each.probabilities
    ]


class Cleaner:
    """For one file. `labels` has each question's spellings, and `answered` the keys that people's answers have."""

    def __init__(self, project: Project, options: ImportOptions, notes: Counter[str], losses: Losses) -> None:
        self._project, self._notes, self._losses = project, notes, losses
        self._only = options.question if project.has_several_questions else None
        self.labels = {question.key: FileLabels(question, options) for question in project.question_list}
        self.answered: set[str] = set()
        takers = [question for question in project.question_list if self._only in (None, question.key)]
        kinds = Counter(question.kind_name for question in takers)
        self._keys = {each.kind_name: each.key for each in takers if kinds[each.kind_name] == 1}  # by kind
        # The commonest project has one question with its kind's name for a key, so files hold answers as stored.
        is_plain = list(self.labels) == [answers.native_key(project)] == list(self._keys)
        self._plain = next(iter(self.labels.values())) if is_plain else None
        self._needs_value = answers.is_always_answered(project)

    def clean(self, record: Record) -> str:
        """Return why the row is bad, if it is."""
        cause = ""
        if record.final and record.final.source != "imported":  # which only our own exports say
            for labels in self.labels.values():
                labels.are_exported = True
        for part in (parts := answered_parts(record)):
            try:
                self._clean(part, record)
            except Refused as refusal:
                cause = cause or str(refusal)
                if isinstance(unknown := refusal.__cause__ or refusal, UnknownLabel) and isinstance(part, Annotation):
                    self._losses.count_unknown(part.annotator, unknown.spelling)
        if self._only:
            drop_empty(record)
        elif self._needs_value and not all(part.answer for part in parts):
            drop_unanswered(record, self._notes)
        if record.prediction and not cause:
            try:
                self._split_predictions(record)
            except Refused as refusal:
                return str(refusal)
        return cause

    def _clean(self, part: Answered, record: Record) -> None:
        is_keyed, part.answer = ANSWERS in part.answer, self._cleaned(part.answer, record)
        if isinstance(part, Annotation):
            part.blind = part.blind and self._cleaned(part.blind, record)
            if part.shown_order is not None:
                part.shown_order = clean_order(part.shown_order, record.parts)
            part.prelabel = part.prelabel and self._prelabel(part.prelabel)
        elif isinstance(part, Retest):
            part.prelabel = part.prelabel and self._prelabel(part.prelabel)
        elif isinstance(part, Prediction):
            if part.probabilities and not is_keyed:
                part.probabilities = dict.fromkeys(part.answer, part.probabilities)
            return
        self.answered.update(part.answer)

    def _split_predictions(self, record: Record) -> None:
        """A stored prediction answers one question."""
        if all(len(each.answer) == 1 and not each.probabilities for each in record.predictions):
            return
        split = [self._of_question(each, key) for each in record.predictions for key in each.answer]
        record.prediction, record.other_predictions = next(iter(split), None), split[1:]

    def _of_question(self, whole: Prediction, key: str) -> Prediction:
        own, labels = replace(whole, answer={key: whole.answer[key]}, probabilities=None), self.labels[key]
        if given := (whole.probabilities or {}).get(key):
            own.probabilities = probabilities.clean(given, labels)
            if own.score is None:
                own.score = probabilities.score_of(own.answer, own.probabilities, labels.question)
        return own

    def _cleaned(self, given: Answer, record: Record) -> Answer:
        if self._plain and self._plain.question.key in given:
            return answers.clean(given, text=record.text, labels=self._plain, parts=record.parts)
        if ANSWERS in given:
            keyed = given[ANSWERS]
            if unknown := keyed.keys() - self.labels.keys():
                has = joined(self.labels) or "none"
                raise Refused(f"There is no question “{min(unknown)[:80]}”. The project has {has}.")
            if self._only:
                self._notes["answers to other questions left out"] += len(keyed.keys() - {self._only})
                keyed = {key: value for key, value in keyed.items() if key == self._only}
        else:
            [(kind, value)] = given.items()
            keyed = {self._keys.get(kind) or self._refuse(kind): value}
        return answers.clean_whole(keyed, record, self.labels) if keyed else {}

    def _refuse(self, kind: str) -> str:
        project = self._project
        if self._only:
            takes = self.labels[self._only].question.kind_name
            raise Refused(f"The answer has “{kind}”, but the question “{self._only}” takes “{takes}”.")
        if len(project.question_list) == 1:
            takes = answers.native_key(project)
            raise Refused(f"The answer has “{kind}”, but a {project.task} project takes “{takes}”.")
        raise Refused(
            f"The answer has “{kind}”, and does not say which question that is. Put it under “{ANSWERS}” with its "
            "key, or name the file’s question with --question."
        )

    def _prelabel(self, given: dict[str, Any]) -> dict[str, Any] | None:
        """As `annotation.prelabels` stores it. It says what was on screen, so its labels stay as they are."""
        origin = {name: given[name] for name in _ORIGIN if name in given}
        values = given.get(ANSWERS) or {key: given[kind] for kind, key in self._keys.items() if kind in given}
        if not (values := {key: value for key, value in values.items() if key in self.labels}):
            return None
        origins = origin.pop("by_question", {})
        return prelabels.joined(values, {key: origins.get(key, origin) for key in values}, self._project)


def drop_empty(record: Record) -> None:
    """For a record from whose answers values were taken: one with none left is no answer."""
    record.annotations = [each for each in record.annotations if each.answer]
    record.final = record.final if record.final and record.final.answer else None
