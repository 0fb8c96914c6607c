"""The adjudicator's form for several questions: what each step shows, and what the page posted.

A draft's `decided` has "KEY=finished" or "KEY=open" for each step that was on screen, and "KEY:DIFFERENCE" for each
settled difference between spans.
"""

import copy
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.http import QueryDict

from apps.adjudication.agreed import Accord, Groundwork
from apps.adjudication.models import RulingDraft
from apps.annotation.models import Annotation
from apps.core.errors import Refused
from apps.formats.records import Answer
from apps.projects.models import Project
from apps.questions import answers, steps
from apps.questions.kinds.kind import Dispute
from apps.questions.models import Question

DIFFERENCE_KEY = re.compile(r"[0-9]{1,9}-[0-9]{1,9}-[0-9]{1,9}")


@dataclass(frozen=True)
class RulingStep:
    question: Question  # a copy, whose `is_required` is about the adjudicator
    when: str  # its condition, as JSON
    accord: Accord
    state: str  # in words
    is_finished: bool
    takes_none: bool  # with nothing chosen, its value is an empty one
    initial: Answer
    context: dict[str, Any]  # from the kind


def _only(answer: Answer | None, key: str) -> Answer | None:
    return {key: answer[key]} if answer and key in answer else None


def steps_of(ground: Groundwork, given: Mapping[str, Answer], draft: RulingDraft | None) -> list[RulingStep]:
    """`given` has the readings by letter."""
    asked = steps.steps_for(ground.project.question_list, ground.item.parts, saved=ground.filled_in)
    return [_step(ground, each, given, draft) for each in asked if each.question.kind.makes_disputes]


def _step(ground: Groundwork, asked: steps.Step, given: Mapping[str, Answer], draft: RulingDraft | None) -> RulingStep:
    question, key, accord = copy.copy(asked.question), asked.question.key, ground.accord(asked.question)
    question.is_required = ground.is_required(question)
    initial, is_finished = _start(ground, question)
    stored, decided = initial, draft.decided if draft else []
    is_drafted = f"{key}=finished" in decided or f"{key}=open" in decided
    is_outdated = bool(draft and draft.revision != ground.item.revision)
    if draft and is_drafted:
        initial = _only(answers.current(draft.answer or {}, ground.project), key)
        # What was filled in as agreed may no longer be, and must then be looked at.
        is_finished = f"{key}=finished" in decided and (is_finished or not is_outdated)
    shown = Dispute(
        text=ground.item.text,
        given={letter: answer for letter, answer in given.items() if key in answer},
        final=stored,
        draft=initial if is_drafted else None,
        # Without it, what the few who were asked have in common would be ticked already.
        has_draft=is_drafted or (stored is None and ground.answered_by(question) < len(given)),
        is_draft_outdated=is_outdated,
        decided=[each.removeprefix(f"{key}:") for each in decided if each.startswith(f"{key}:")],
    )
    is_empty = initial is not None and initial[key] == []
    takes_none = is_empty or (question.kind.marks_text and (question.is_required or bool(shown.given)))
    state = _state(ground, question, is_changed=accord == Accord.AGREED and initial != _only(ground.agreed, key))
    context = question.kind.ruling_context(shown)
    return RulingStep(question, json.dumps(asked.when), accord, state, is_finished, takes_none, initial or {}, context)


def _start(ground: Groundwork, question: Question) -> tuple[Answer | None, bool]:
    """The value that is filled in, and whether the step can stay as it is."""
    project, key, final = ground.project, question.key, ground.final
    if (
        final is not None
        and key not in final
        and not question.is_required
        and answers.applies(question, final, project)
    ):
        return None, True
    if key in ground.filled_in:
        return _only(ground.filled_in, key), True
    # Nobody answered although their earlier answers asked it: they all passed it over, or it was added later.
    was_left = any(answers.applies(question, each, project) for each in ground.readings)
    return None, was_left and ground.accord(question) == Accord.UNANSWERED


def _state(ground: Groundwork, question: Question, *, is_changed: bool) -> str:
    count, readers = ground.answered_by(question), len(ground.readings)
    return {
        Accord.AGREED: "changed" if is_changed else "agreed" if readers > 1 else "one reading",
        Accord.DISPUTED: "disputed" if count == readers else f"disputed, {count} of {readers} answered",
        Accord.PARTIAL: f"{count} of {readers} answered",
        Accord.UNANSWERED: "nobody answered" if readers else "",
    }[ground.accord(question)]


class Note(NamedTuple):
    letter: str
    answer: Answer
    shown_order: list[str] | None


def notes_of(project: Project, readings: Mapping[str, Annotation]) -> list[tuple[Project, list[Note]]]:
    """The readers' free text: the project about each such question, and the answers to it. `readings` are by letter."""
    keys = [question.key for question in project.question_list if not question.kind.makes_disputes]
    notes = [Note(letter, each.answer, each.shown_order) for letter, each in readings.items()]
    found = [(key, [note for note in notes if key in note.answer]) for key in keys]
    return [(project.about(key), written) for key, written in found if written]


def _on_screen(form: QueryDict, project: Project) -> list[Question]:
    return [question for question in project.question_list if question.key in form.getlist("on_screen")]


def posted_answer(form: QueryDict, project: Project) -> Answer:
    """For a ruling, with None for a question that was on screen and got no value."""
    shown = _on_screen(form, project)
    if "on_screen" not in form:
        raise Refused("The project’s questions have changed since this page was loaded. Reload it.")
    if unfinished := [question for question in shown if question.key not in form.getlist("finished")]:
        raise Refused(f"“{unfinished[0].prompt}” is still open. Settle that question first.")
    return dict.fromkeys(question.key for question in shown) | steps.posted(form, shown)


def posted_draft(form: QueryDict, project: Project) -> tuple[Answer, list[str]]:
    """Its answer, and its `decided`."""
    shown, decided = _on_screen(form, project), []
    for key in (question.key for question in shown):
        decided.append(f"{key}={'finished' if key in form.getlist('finished') else 'open'}")
        decided += [f"{key}:{each}" for each in DIFFERENCE_KEY.findall(form.get(f"decided-{key}", ""))]
    # A span editor that has been emptied must not come back with the agreed spans in it.
    emptied = [
        question.key for question in shown if question.kind.marks_text and question.key in form.getlist("takes_none")
    ]
    return steps.posted(form, shown, finished=emptied), decided
