"""The form that asks several questions, one step after the other: what each step shows, and what the page posted."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from django.http import QueryDict

from apps.core.parts import Parts
from apps.formats.records import Answer
from apps.questions import answers
from apps.questions.models import Question

# What a draft holds beside the values, by key: whether the step is "finished", and its "decided" suggestions.
Progress = dict[str, dict[str, Any]]


@dataclass
class Step:
    """Each answer in it has the current label names, and at most this question's value."""

    question: Question
    when: dict[str, list[str]]  # what is left of its condition for the page to follow
    applies: bool
    is_optional: bool  # never a project's only question: the item can be skipped instead
    is_finished: bool  # answered, or passed over
    initial: Answer
    saved: Answer
    suggested: Answer | None  # with its score
    decided: Sequence[int] | None  # of its suggestions; None without a draft
    is_current: bool = False

    @property
    def takes_none(self) -> bool:
        """Whether finishing it with nothing chosen gives an empty answer. Otherwise that passes an optional one."""
        return not self.question.kind.is_single and (not self.is_optional or [] in self.initial.values())


def is_stepped(questions: Sequence[Question]) -> bool:
    return len(questions) > 1 or any(not question.kind.has_own_desk for question in questions)


def steps_for(
    questions: Sequence[Question],
    parts: Parts,
    *,
    saved: Answer | None = None,
    draft: Answer | None = None,
    suggested: Answer | None = None,
) -> list[Step]:
    """A draft stands for the whole form. `suggested` has each question's pre-label under its key."""
    given = (saved or {}) if draft is None else draft
    steps: dict[str, Step] = {}
    earlier: dict[str, Question] = {}
    for question in questions:
        key, when, applies = question.key, {}, True
        is_asked = not question.is_retired and question.kind.can_be_asked(parts)
        for other in (earlier[each] for each in question.when if each in earlier):
            names = [other.current_names.get(name, name) for name in question.when[other.key]]
            if step := steps.get(other.key):
                when[other.key] = names
                applies &= step.applies and not set(names).isdisjoint(answers.labels_in(given, other))
            else:  # it is no longer asked, so its saved value cannot change
                is_asked &= not set(names).isdisjoint(answers.labels_in(saved, other))
        earlier[key] = question
        if not is_asked:
            continue
        if draft is None:
            was_passed = saved is not None and applies and not (question.is_required or question.added_at)
            progress: dict[str, Any] = {"finished": key in given or was_passed}
        elif "by_question" in draft:
            progress = {"decided": [], **draft["by_question"].get(key, {})}
        else:  # from the time when the project had one question
            progress = {"decided": draft.get("decided", []) if key in draft else []}
        steps[key] = Step(
            question,
            when,
            applies,
            is_optional=not question.is_required and len(questions) > 1,
            is_finished=progress.get("finished", False),
            initial=_only(given, key),
            saved=_only(saved or {}, key),
            suggested=(suggested or {}).get(key),
            decided=progress.get("decided"),
        )
    if shown := [step for step in steps.values() if step.applies]:
        next((step for step in shown if not step.is_finished), shown[0]).is_current = True
    return list(steps.values())


def _only(answer: Answer, key: str) -> Answer:
    return {key: answer[key]} if key in answer else {}


def posted(form: QueryDict, questions: Sequence[Question], *, finished: Collection[str] = ()) -> Answer:
    """Not yet cleaned. The page sends nothing for a hidden step. In `finished` questions, nothing chosen is a value."""
    empty = {*finished, *(set(form.getlist("finished")) & set(form.getlist("takes_none")))}
    answer: Answer = {}
    for question in questions:
        kind, key = question.kind, question.key
        value = kind.from_form(form)[key]
        if (kind.is_answered(form) and value != []) or (key in empty and not kind.is_single):
            answer[key] = value
    return answer


def posted_progress(form: QueryDict, questions: Sequence[Question]) -> Progress:
    finished = form.getlist("finished")
    found = {each.key: (each.key in finished, indexes(form.get(f"decided-{each.key}", ""))) for each in questions}
    return {key: {"finished": done, "decided": decided} for key, (done, decided) in found.items() if done or decided}


def indexes(listed: str) -> list[int]:
    return sorted({int(index) for index in re.findall(r"[0-9]{1,9}", listed)})
