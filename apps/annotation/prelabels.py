"""The predictions that are shown with an item, as its lease and its annotations keep them.

With one question, that is `{"tagger", KEY: value, "score", "version"}`. With several, each may have its own tagger, so
the values stand under their keys, beside `"by_question": {KEY: {"tagger", "score", "version"}}`. So does the value
of an only question whose key is "score".
"""

from typing import Any

from apps.core.db.prepared import Prepared
from apps.corpus.models import Item
from apps.formats.records import Answer
from apps.projects.models import Project
from apps.questions import answers
from apps.questions.models import Question
from apps.taggers.models import Prediction

Prelabel = dict[str, Any]
_ORIGIN = ("tagger", "score", "version")
_predictions = Prepared(lambda item: Prediction.objects.filter(item=item, is_prelabel=True))


def for_item(project: Project, item: Item) -> Prelabel | None:
    # A calibration round measures how people read the guidelines, so it shows no pre-labels.
    if item.in_open_round or project.is_unassisted(item.key):
        return None
    stored = {prediction.question_id: prediction for prediction in _predictions(item.pk)}
    values: Answer = {}
    origins = {}
    for question in project.asked_questions:
        if (made := stored.get(question.pk)) and (offered := answers.as_offered(made.answer, question)):
            values, origins[question.key] = values | offered, made.origin
    return joined(values, origins, project)


def joined(values: Answer, origins: dict[str, dict[str, Any]], project: Project) -> Prelabel | None:
    """`origins` has the tagger, score and version of each value."""
    if not values:
        return None
    if project.has_several_questions or not values.keys().isdisjoint(_ORIGIN):
        return {**values, "by_question": {key: origins[key] for key in values}}
    origin = origins[next(iter(values))]
    # Exports write the keys in this order, as they do a prediction's.
    return ({"tagger": origin["tagger"]} if "tagger" in origin else {}) | values | origin


def of_question(prelabel: Prelabel | None, question: Question) -> Prelabel | None:
    """What was suggested for one question, in the shape that a project with only that question has."""
    if not prelabel or question.key not in prelabel:
        return None
    return {**origin_of(prelabel, question), question.key: prelabel[question.key]}


def origin_of(prelabel: Prelabel, question: Question) -> dict[str, Any]:
    return _origin(prelabel.get("by_question", {}).get(question.key, prelabel))


def as_seen(prelabel: Prelabel | None, answer: Answer, project: Project) -> Prelabel | None:
    """Without the suggestions for questions that stayed hidden, since they did not apply after this answer."""
    if not prelabel or not project.has_several_questions:
        return prelabel
    shown = [each for each in project.question_list if each.key in prelabel and answers.applies(each, answer, project)]
    values = {each.key: prelabel[each.key] for each in shown}
    return joined(values, {each.key: origin_of(prelabel, each) for each in shown}, project)


def to_native(prelabel: Prelabel | None, project: Project) -> dict[str, Any] | None:
    """Shaped as a prediction in the API. Where the questions' taggers differ, "tagger" lists them."""
    prelabel = prelabel or {}
    if not (values := {each.key: prelabel[each.key] for each in project.question_list if each.key in prelabel}):
        return None
    origin = origin_of(prelabel, project.question_list[0])
    if project.has_several_questions and (by_question := prelabel.get("by_question")):
        taggers = dict.fromkeys(each.get("tagger", "") for each in by_question.values())
        origin = {"tagger": ", ".join(taggers), "by_question": by_question}
    return {"tagger": origin.get("tagger"), **answers.to_native(values, project), **origin}


def _origin(prelabel: Prelabel) -> dict[str, Any]:
    return {name: prelabel[name] for name in _ORIGIN if name in prelabel}
