"""Which items an export takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from apps.annotation.models import Annotation, Purpose
from apps.core.db.json_conditions import HasLabel, HasValue
from apps.core.errors import Refused
from apps.core.wording import joined
from apps.corpus.models import Final, Item
from apps.corpus.queries import answering
from apps.exchange.withholding import search
from apps.people.models import User
from apps.projects.models import Project
from apps.questions.label_set import LabelSet
from apps.questions.models import Question


@dataclass(frozen=True)
class Selection:
    states: Sequence[str] = ()
    label: str = ""  # in the final; with several questions, KEY=LABEL says whose
    annotator: str = ""  # who answered
    words: str = ""
    meta: Mapping[str, str] = field(default_factory=dict)
    since: date | None = None  # answered or made final on this day (UTC) or later


EVERYTHING = Selection()


def one_value_each(pairs: Sequence[Any]) -> dict[str, str]:
    meta = dict(pairs)
    if any(meta[key] != value for key, value in pairs):
        raise Refused("The metadata filter gives one key two values, and no item has both. Export each by itself.")
    return meta


def annotator_names(project: Project) -> list[str]:
    annotators = Annotation.objects.filter(project=project).values("annotator").distinct()
    return list(User.objects.filter(pk__in=annotators).order_by("username").values_list("username", flat=True))


def selected(project: Project, selection: Selection) -> QuerySet[Item]:
    """With a question in focus, the filters are about its answers.

    A name that the project does not know is refused, since a typo would otherwise give an empty file.
    """
    items = Item.objects.filter(project=project)
    answers = Annotation.objects.filter(answering(project), item=OuterRef("pk")).exclude(purpose=Purpose.GOLD)
    finals = Final.objects.filter(answering(project), item=OuterRef("pk"))
    if any("\0" in text for text in (selection.words, *selection.meta.values())):
        raise Refused("A filter holds a NUL character, which no item has.")
    if selection.states:
        items = items.filter(state__in=[_known(state, Item.State.values, "a state") for state in selection.states])
    if selection.label:
        has_label = HasLabel("answer", *_label(project, selection.label))
        items = items.filter(Exists(Final.objects.filter(has_label, item=OuterRef("pk"))))
    if selection.annotator:
        name = _known(selection.annotator, annotator_names(project), "someone who has answered here")
        items = items.filter(Exists(answers.filter(annotator=User.objects.get(username=name))))
    if selection.words:
        items = search(items, selection.words)
    for key, value in selection.meta.items():
        items = items.filter(HasValue("meta", _known(key, project.meta_keys, "a metadata key here"), value))
    if selection.since:
        start = datetime.combine(selection.since, time.min, UTC)
        items = items.filter(Exists(answers.filter(at__gte=start)) | Exists(finals.filter(at__gte=start)))
    return items


def _label(project: Project, given: str) -> tuple[Question, str]:
    questions = [project.focus] if project.focus else project.question_list
    key, equals, name = given.partition("=")
    if (
        equals
        and project.has_several_questions
        and (named := [each for each in project.question_list if each.key == key])
    ):
        questions, given = named, name
    found = [(question, label) for question in questions if (label := LabelSet(question).find(given))]
    if len(found) > 1:
        choices = joined((f"{question.key}={label}" for question, label in found), "or")
        raise Refused(f"Several questions have the label “{given[:80]}”. Give {choices}.")
    names = [name for question in questions for name in question.label_names]
    return found[0] if found else (questions[0], _known(given, names, "a label here"))


def _known(name: str, names: Sequence[str], what: str) -> str:
    if name in names:
        return name
    listed = ", ".join(names[:20]) + (", …" if len(names) > 20 else "")
    raise Refused(f"“{name[:80]}” is not {what}. " + (f"Choose from {listed}." if names else "There is none yet."))
