"""The kinds of answer. A new kind is one module, its form template, and a line in `_KINDS`."""

from apps.corpus.answers import label, labels, spans
from apps.corpus.answers.kind import Kind
from apps.formats.records import Answer
from apps.projects.errors import Refused
from apps.projects.labels import LabelSet
from apps.projects.models import Project, Task

_KINDS: dict[str, Kind] = {
    Task.ADDRESS: label.KIND,
    Task.RHETORIC: label.KIND,
    Task.CLASSIFY: label.KIND,
    Task.MULTILABEL: labels.KIND,
    Task.SPANS: spans.KIND,
}


def kind_of(project: Project) -> Kind:
    if project.task not in _KINDS:
        raise Refused(f"“{project.slug}” reviews accounts, and has no items to label. See `doubleread review`.")
    return _KINDS[project.task]


def clean(answer: Answer, *, text: str, labels: LabelSet) -> Answer:
    """The answer in canonical form, in which equal answers compare equal."""
    kind = kind_of(labels.project)
    if kind.key not in answer:
        raise Refused(f"The answer has “{', '.join(answer)}”, but a {labels.project.task} project takes “{kind.key}”.")
    return {kind.key: kind.clean(answer[kind.key], text, labels)}


def is_set_apart(project: Project, answer: Answer) -> bool:
    return answer.get("label") in project.set_apart_labels
