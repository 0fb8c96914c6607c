"""How one person is shown an item's candidates: in which order, and under which titles.

A reader sees “Response 1” and “Response 2”, in an order drawn for them, so that neither a model's name nor its place
sways the result. Answers are stored under the item's own names, so pages `mask` them and forms `unmask` them.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from apps.core import candidates
from apps.core.candidates import Candidate, Family
from apps.core.errors import Refused
from apps.core.parts import Parts
from apps.formats.records import Answer
from apps.projects.models import Layout, Project
from apps.questions.answers import Subject
from apps.questions.models import Question, Scale

Order = list[str] | None  # the candidates' names, the first shown first


@dataclass(frozen=True)
class Arrangement:
    """False if the item has no candidates, and every method then leaves things as they are."""

    project: Project
    in_item: Sequence[Candidate] = ()
    candidates: Sequence[Candidate] = ()  # as shown
    is_blind: bool = False  # titles stand in for names
    order: Order = None  # to be recorded with an answer; None unless it was drawn

    def __bool__(self) -> bool:
        return bool(self.candidates)

    @cached_property
    def titled(self) -> list[tuple[str, Candidate]]:
        return [
            (f"Response {place}" if self.is_blind else each.name, each) for place, each in enumerate(self.candidates, 1)
        ]

    @cached_property
    def _families(self) -> dict[str, list[Family]]:
        return {each.key: candidates.families(self.in_item, naming_labels(each)) for each in self.project.question_list}

    def families(self, question: Question) -> list[Family]:
        return self._families.get(question.key, [])

    def titles(self, question: Question) -> dict[str, str]:
        """From each stored label or part id that names a candidate to what this person sees in its place."""
        if not self.is_blind:
            return {}
        if question.kind.ranks_parts:
            # The last part's id comes last, so that it is the one which `unmask` gives back.
            return {part["id"]: title for title, each in self.titled for part in each.parts}
        return {
            family.labels[self.in_item.index(each)]: f"{family.before}{title}{family.after}"
            for family in self.families(question)
            for title, each in self.titled
        }

    def mask(self, answer: Answer | None) -> Answer | None:
        """A stored answer, draft or pre-label, with titles for names."""
        return answer and self._translated(answer, backwards=False)

    def unmask(self, answer: Answer) -> Answer:
        """What a form posted, as it is stored."""
        return self._translated(answer, backwards=True)

    def _translated(self, answer: Answer, *, backwards: bool) -> Answer:
        for question in self.project.question_list if self.is_blind else ():
            if question.key in answer and (names := self.titles(question)):
                if backwards:
                    names = {title: name for name, title in names.items()}
                else:
                    names = {old: names[new] for old, new in question.current_names.items() if new in names} | names
                value = answer[question.key]
                value = (
                    [names.get(each, each) for each in value] if isinstance(value, list) else names.get(value, value)
                )
                answer = {**answer, question.key: value}
        return answer

    @cached_property
    def masked_project(self) -> Project:
        """A copy to draw the form and masked answers with. Never save it, or check an answer against it."""
        if not self.is_blind:
            return self.project
        project = copy.copy(self.project)
        project.question_list = [self._masked(question, project) for question in self.project.question_list]
        project.focus = next((each for each in project.question_list if each == self.project.focus), None)
        return project

    def _masked(self, stored: Question, project: Project) -> Question:
        question, titles = copy.copy(stored), self.titles(stored)
        question.project, question.ends = project, list(map(self.reworded, stored.ends))
        question.prompt, question.help = self.reworded(stored.prompt), self.reworded(stored.help)
        question.when = {
            earlier.key: [self.titles(earlier).get(name, name) for name in _current(stored.when[earlier.key], earlier)]
            for earlier in self.project.question_list
            if earlier.key in stored.when
        }
        labels = {label.name: copy.copy(label) for label in stored.label_list}
        by_name = {label.name: label for label in stored.label_list}
        for label in labels.values():
            label.description = self.reworded(label.description)
        for family in self.families(stored):
            # The titles take the family's places in turn, so that a button's key and colour give nothing away.
            places = sorted(family.labels, key=lambda name: by_name[name].position)
            for place, each in zip(places, self.candidates, strict=True):
                name, label = family.labels[self.in_item.index(each)], labels[place]
                label.name, label.is_retired = titles[name], by_name[name].is_retired
                label.description, label.former_names = "", []
        question.forget_labels()
        question.label_list = list(labels.values())
        return question

    def reworded(self, text: str) -> str:
        if not self.is_blind or not text:
            return text
        titles = {each.name: title for title, each in self.titled}
        return candidates.reworded(text, self.in_item, [titles[each.name] for each in self.in_item])


def _current(names: list[str], question: Question) -> list[str]:
    return [question.current_names.get(name, name) for name in names]


def naming_labels(question: Question) -> list[str]:
    """The labels that might name a candidate. On a scale, a number is a rating."""
    names = question.label_names if question.kind.has_labels and not question.kind.marks_text else []
    return [name for name in names if question.scale == Scale.NOMINAL or not name.isdigit()]


def candidates_of(project: Project, parts: Parts) -> list[Candidate]:
    if not parts or project.parts_layout in (Layout.TURNS, Layout.SECTIONS):
        return []
    questions = project.question_list
    expected = project.parts_layout == Layout.CANDIDATES or any(each.kind.ranks_parts for each in questions)
    return candidates.find(parts, [naming_labels(question) for question in questions], expected=expected)


def as_stored(project: Project, item: Subject) -> Arrangement:
    """In the item's order and under its own names, for those who see the stored answers beside it."""
    found = candidates_of(project, item.parts)
    return Arrangement(project, found, found)


def for_reader(project: Project, item: Any, reader_id: int, order: Order = None) -> Arrangement:
    """`order` is the one stored on the reader's lease. Without it, one is drawn, and the same each time.

    Where no question names the candidates, the item's own order is kept: an answer such as 5, on a scale from “the
    first is better” to “the second is better”, would otherwise mean something else for each reader.
    """
    if not (found := candidates_of(project, item.parts)):
        return Arrangement(project)
    if not any(
        each.kind.ranks_parts or candidates.families(found, naming_labels(each)) for each in project.question_list
    ):
        # A label that names only one of them could not be understood beside titles.
        labels = {name for each in project.question_list for name in naming_labels(each) if not name.isdigit()}
        return Arrangement(project, found, found, is_blind=labels.isdisjoint(each.name for each in found))
    by_name = {each.name: each for each in found}
    if not order or sorted(order) != sorted(by_name):
        order = sorted(by_name, key=lambda name: project.draw(f"order/{reader_id}/{name}", item.key, 2**62))
    return Arrangement(project, found, [by_name[name] for name in order], is_blind=True, order=order)


def clean_order(order: Any, parts: Parts) -> list[str]:
    """An order that a file or a client of the API says was shown. It names candidates by speaker or by part id."""
    if not isinstance(order, list) or not all(isinstance(name, str) for name in order):
        raise Refused("“shown_order” is a list of the candidates’ speakers or part ids, the first shown first.")
    if len(order) < 2 or len(set(order)) < len(order):
        raise Refused("“shown_order” names two candidates or more, each once.")
    if unknown := set(order) - {part[field] for part in parts or () for field in ("id", "speaker")}:
        raise Refused(f"“shown_order” names “{min(unknown)[:80]}”, and the item has no such speaker or part.")
    return order
