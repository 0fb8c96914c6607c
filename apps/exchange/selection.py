"""Which items an export takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from apps.annotation.models import Annotation, Purpose
from apps.core.db.json_conditions import HasLabel, HasValue
from apps.core.errors import Refused
from apps.corpus.models import Final, Item
from apps.exchange.withholding import search
from apps.people.models import User
from apps.projects.models import Project
from apps.questions.label_set import LabelSet


@dataclass(frozen=True)
class Selection:
    states: Sequence[str] = ()
    label: str = ""  # in the final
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
    """A name that the project does not know is refused, since a typo would otherwise give an empty file."""
    items = Item.objects.filter(project=project)
    answers = Annotation.objects.filter(item=OuterRef("pk")).exclude(purpose=Purpose.GOLD)
    finals = Final.objects.filter(item=OuterRef("pk"))
    if any("\0" in text for text in (selection.words, *selection.meta.values())):
        raise Refused("A filter holds a NUL character, which no item has.")
    if selection.states:
        items = items.filter(state__in=[_known(state, Item.State.values, "a state") for state in selection.states])
    if selection.label:
        name = LabelSet(project.question).find(selection.label) or _known(
            selection.label, project.question.label_names, "a label here"
        )
        items = items.filter(Exists(finals.filter(HasLabel("answer", project.question, name))))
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


def _known(name: str, names: Sequence[str], what: str) -> str:
    if name in names:
        return name
    listed = ", ".join(names[:20]) + (", …" if len(names) > 20 else "")
    raise Refused(f"“{name[:80]}” is not {what}. " + (f"Choose from {listed}." if names else "There is none yet."))
