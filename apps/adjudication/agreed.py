"""With several questions: what an item's readers have settled among themselves, and what is left to an adjudicator."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from apps.corpus.models import Item
from apps.formats.records import Answer
from apps.projects.models import Project
from apps.questions import answers
from apps.questions.models import Question


class Accord(StrEnum):
    """How the readers stand on one question."""

    AGREED = "agreed"  # everyone gave the same
    DISPUTED = "disputed"
    PARTIAL = "partial"  # those who answered agree, but not everyone did
    UNANSWERED = "unanswered"


@dataclass(frozen=True)
class Groundwork:
    """What a ruling starts from. Every answer has the current label names."""

    project: Project
    item: Item
    readings: Sequence[Answer]
    final: Answer | None

    @cached_property
    def _disputed(self) -> set[str]:
        return {question.key for question in answers.disputed(self.readings, self.project)}

    def answered_by(self, question: Question) -> int:
        return sum(question.key in each for each in self.readings)

    def accord(self, question: Question) -> Accord:
        if question.key in self._disputed:
            return Accord.DISPUTED
        count = self.answered_by(question)
        return Accord.UNANSWERED if not count else Accord.AGREED if count == len(self.readings) else Accord.PARTIAL

    @cached_property
    def agreed(self) -> Answer:
        """Unlike a unanimous final, it has a conditional value even while the answer that asks it is in dispute."""
        first, *others = self.readings or [{}]
        return {
            question.key: first[question.key]
            for question in self.project.question_list
            if self.accord(question) == Accord.AGREED and all(question.kind.agree(first, each) for each in others)
        }

    @cached_property
    def filled_in(self) -> Answer:
        return self.agreed | (self.final or {})

    def is_required(self, question: Question) -> bool:
        """Of the adjudicator. Free text never is, nor a question that the readers were not asked."""
        known = [*self.readings, *([] if self.final is None else [self.final])]
        was_asked = not known or any(question.key in each for each in known)
        kind = question.kind
        return question.is_required and was_asked and kind.makes_disputes and kind.can_be_asked(self.item.parts)

    def completed(self, given: Answer) -> Answer:
        """The cleaned final. A question left out keeps what is filled in, and one given as None gets no value."""
        project, whole = self.project, {key: value for key, value in given.items() if value is not None}
        whole = answers.clean_whole(whole, self.item, answers.label_sets(project))
        for question in project.question_list:
            key = question.key
            if key not in given and key in self.filled_in and answers.applies(question, whole, project):
                whole[key] = self.filled_in[key]
        optional = [question.key for question in project.question_list if not self.is_required(question)]
        return answers.clean_submitted(whole, self.item, project, replaces=self.filled_in, optional=optional)
