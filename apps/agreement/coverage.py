"""Which readings answer a question, and why the others do not."""

import json
import marshal
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from apps.core.wording import counted
from apps.formats.records import Answer
from apps.questions import answers
from apps.questions.models import Question


class Standing(IntEnum):
    ANSWERED = 0
    NOT_ASKED = 1  # the question came later, had been retired, or was not in the imported file
    NOT_APPLICABLE = 2
    PASSED_OVER = 3
    RULED_OUT = 4  # it has a value, as an import may, although its earlier answers say that it does not apply


@dataclass(frozen=True)
class Coverage:
    """Counts of readings, as in `Standing`, but for the last."""

    answered: int = 0
    not_asked: int = 0
    not_applicable: int = 0
    passed_over: int = 0
    ruled_out: int = 0
    items_never_asked: int = 0  # they have been read, and no reader was asked the question

    @classmethod
    def of(cls, item: np.ndarray, standing: np.ndarray) -> "Coverage":
        never = len(np.unique(item)) - len(np.unique(item[standing != Standing.NOT_ASKED]))
        return cls(*[*np.bincount(standing, minlength=len(Standing)).tolist(), never])

    @property
    def note(self) -> str:
        """About the readings that do not count. Empty if all do."""
        sentences = (
            (self.not_asked, "It was not asked in {}."),
            (self.not_applicable, "It did not apply to {}."),
            (self.passed_over, "It was passed over in {}."),
            (self.ruled_out, "Left out: {} with an answer to it, although the earlier answers rule it out."),
        )
        said = [words.format(counted(count, "reading")) for count, words in sentences if count]
        never = f"{counted(self.items_never_asked, 'item was,items were')} read and never asked it."
        return " ".join([never, *said] if self.items_never_asked else said)


def is_always_answered(question: Question) -> bool:
    """Whether each stored answer is this question's value and nothing else."""
    return not question.project.has_several_questions and question.kind.makes_disputes


def standing_of(answer: Answer, question: Question) -> Standing:
    """From the answer alone, which cannot tell whether an optional question had been added by then."""
    project, is_given = question.project, question.key in answer
    if question.when and not answers.applies(question, answers.applicable(answer, project), project):
        return Standing.RULED_OUT if is_given else Standing.NOT_APPLICABLE
    if is_given:
        return Standing.ANSWERED
    return Standing.NOT_ASKED if question.is_required else Standing.PASSED_OVER


def own_answer(answer: Answer, question: Question) -> Answer | None:
    """With this question's value alone, or None if it has none that counts."""
    return {question.key: answer[question.key]} if standing_of(answer, question) == Standing.ANSWERED else None


def own_texts(whole: Iterable[Answer], question: Question) -> tuple[list[str], np.ndarray]:
    """For each answer, `own_answer` as JSON (empty for None) and its standing."""
    keys, known = _deciding_keys(question), dict[bytes, tuple[str, Standing]]()
    texts, standings = [], []
    for answer in whole:
        # Free text makes whole answers all differ, but the values that matter here repeat.
        if not (found := known.get(written := marshal.dumps([answer.get(key) for key in keys], 2))):
            standing = standing_of(answer, question)
            text = json.dumps({question.key: answer[question.key]}) if standing == Standing.ANSWERED else ""
            found = known[written] = text, standing
        texts.append(found[0])
        standings.append(found[1])
    return texts, np.array(standings, dtype=np.int64)


def _deciding_keys(question: Question) -> list[str]:
    """Its own, and those of the questions that it depends on, directly or not."""
    keys = {question.key, *question.when}
    for earlier in reversed(question.project.question_list):
        if earlier.key in keys:
            keys.update(earlier.when)
    return list(keys)
