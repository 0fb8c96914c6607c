"""An answer under other label names. Whatever stands beside the answer, such as a pre-label's score, is kept."""

from collections.abc import Mapping

from apps.formats.records import Answer
from apps.projects.models import Project


def renamed(answer: Answer, names: Mapping[str, str]) -> Answer:
    """In canonical form, so that answers which differed only in two merged labels compare equal."""
    if "label" in answer:
        return {**answer, "label": names.get(answer["label"], answer["label"])}
    if "labels" in answer:
        return {**answer, "labels": sorted({names.get(name, name) for name in answer["labels"]})}
    spans = {(span["start"], span["end"], names.get(span["label"], span["label"])): span for span in answer["spans"]}
    return {**answer, "spans": [{**spans[key], "label": key[2]} for key in sorted(spans)]}


def as_offered(project: Project, prelabel: Answer | None) -> Answer | None:
    """What the desk shows of a pre-label: today's names and no retired label. None if that was all it suggested."""
    retired = {label.name for label in project.question.label_list if label.is_retired}
    if prelabel is None or not (retired or project.question.current_names):
        return prelabel
    prelabel = renamed(prelabel, project.question.current_names)
    if "label" in prelabel:
        return None if prelabel["label"] in retired else prelabel
    if "labels" in prelabel:
        return {**prelabel, "labels": [name for name in prelabel["labels"] if name not in retired]}
    return {**prelabel, "spans": [span for span in prelabel["spans"] if span["label"] not in retired]}
