"""The kinds of answer. A new kind is one module here, named by a task in `projects.presets`."""

from functools import cache
from importlib import import_module

from apps.corpus.answers.kind import Kind
from apps.corpus.renaming import renamed
from apps.formats.records import Answer
from apps.projects.errors import Refused
from apps.projects.labels import LabelSet
from apps.projects.models import Project
from apps.projects.presets import PRESETS


@cache
def _kind(module: str) -> Kind:
    return import_module(f"{__name__}.{module}").KIND


def kind_of(project: Project) -> Kind:
    if not (module := PRESETS[project.task].kind):
        raise Refused(f"“{project.slug}” reviews accounts, and has no items to label. See `doubleread review`.")
    return _kind(module)


def clean(answer: Answer, *, text: str, labels: LabelSet) -> Answer:
    """The answer in canonical form, in which equal answers compare equal."""
    kind = kind_of(labels.project)
    if kind.key not in answer:
        raise Refused(f"The answer has “{', '.join(answer)}”, but a {labels.project.task} project takes “{kind.key}”.")
    return {kind.key: kind.clean(answer[kind.key], text, labels)}


def clean_new_work(answer: Answer, *, text: str, project: Project, replaces: Answer | None) -> Answer:
    """As `clean`. A retired label is refused, unless the answer that this one replaces has it already."""
    answer = clean(answer, text=text, labels=LabelSet(project))
    added = set(labels_in(answer, project)) - set(labels_in(replaces, project))
    for label in project.label_list:
        if label.is_retired and label.name in added:
            raise Refused(f"The label “{label.name}” has been retired. Reload the page and choose another.")
    return answer


def labels_in(answer: Answer | None, project: Project) -> list[str]:
    """Under the names that they have today."""
    return kind_of(project).labels_in(renamed(answer, project.current_names)) if answer else []


def is_set_apart(project: Project, answer: Answer) -> bool:
    return answer.get("label") in project.set_apart_labels
