"""Joins the rows that share an id into one item. A row that contradicts the first is bad."""

from collections.abc import Iterable, Iterator
from typing import Any

from apps.exchange.importing.attaching import time_of
from apps.exchange.importing.clashes import Clashes, are_other_texts
from apps.exchange.importing.options import ImportOptions
from apps.exchange.importing.varying import Varying
from apps.formats.records import Annotation, Answer, Record, Retest, place
from apps.jobs.tally import Tally


class Joiner:
    def __init__(self, varying: Varying, options: ImportOptions, tally: Tally) -> None:
        self._varying, self._repeats, self._tally = varying, options.repeats, tally
        self.clashes = Clashes()

    def join(self, first: Record, others: Iterable[Record]) -> None:
        first.meta = self._varying.merged(self._take(first, others))

    def _take(self, first: Record, others: Iterable[Record]) -> Iterator[dict[str, Any]]:
        """Add each row's work to the first, and yield the metadata of the rows that are taken."""
        readings = {each.annotator: each for each in first.annotations}
        yield first.meta
        for later in self.clashes.watch(first, others):
            if clash := self._clash(first, later, readings):
                cause = f"The id “{first.id}” is on {place(first.line)} too, {clash}"
                self._tally.reject(later.line, cause, later.file, later.annotators)
                continue
            for each in later.annotations:
                if (earlier := readings.setdefault(each.annotator, each)) is not each:
                    readings[each.annotator] = self._joined(earlier, each)
            _add_the_rest(first, later)
            self._tally.notes["rows joined to an earlier row of the same item"] += 1
            yield later.meta
        first.annotations = list(readings.values())

    def _joined(self, upper: Annotation, lower: Annotation) -> Annotation:
        """One person's two rows. They are one reading if they answer different questions."""
        if not self._repeats or upper.answer.keys().isdisjoint(lower.answer):
            upper.answer, upper.retests = upper.answer | lower.answer, upper.retests or lower.retests
            return upper
        self._tally.notes[f"repeat readings kept as retests, beside each person’s {self._repeats}"] += 1
        kept, other = (lower, upper) if _is_before(lower, upper) == (self._repeats == "first") else (upper, lower)
        retest = Retest(other.answer, other.at, other.prelabel, other.guidelines, other.seconds)
        kept.retests = [*upper.retests, retest, *lower.retests]
        return kept

    def _clash(self, first: Record, later: Record, readings: dict[str, Annotation]) -> str:
        if are_other_texts(first, later):
            self.clashes.texts.add(first, later)
            return f"with another {'text' if first.text != later.text else 'mention'}."
        if first.final and later.final and _contradict(first.final.answer, later.final.answer):
            if later.annotations or later.rater:
                return "with another final."
            self.clashes.finals.add(first, later)
            return "with another label. If each row is one person's judgment, name the annotator column."
        for each in () if self._repeats else later.annotations:
            if _are_two_readings(readings.get(each.annotator, each).answer, each.answer):
                self.clashes.answers.add(first, later, each.annotator)
                return f"where {each.annotator} gave another answer."
        return ""


def _contradict(one: Answer, other: Answer) -> bool:
    return any(other.get(key, value) != value for key, value in one.items())


def _are_two_readings(one: Answer, other: Answer) -> bool:
    return one != other and not one.keys().isdisjoint(other)


def _is_before(lower: Annotation, upper: Annotation) -> bool:
    """Whether the reading that is lower in the file was made first, as in a file that has the newest on top."""
    one, other = time_of(lower.at), time_of(upper.at)
    return bool(one and other and one < other)


def _add_the_rest(first: Record, later: Record) -> None:
    if not first.text:  # a row of codes
        first.text, first.mention = later.text, first.mention or later.mention
    if first.text == later.text:
        first.parts = first.parts or later.parts
    if first.final and later.final:
        first.final.answer = first.final.answer | later.final.answer
    first.final = first.final or later.final
    first.adjudication = first.adjudication or later.adjudication
    if later.prediction:
        predictions = first.predictions + [each for each in later.predictions if each not in first.predictions]
        first.prediction, first.other_predictions = predictions[0], predictions[1:]
    if later.comments:
        first.comments += [comment for comment in later.comments if comment not in first.comments]
