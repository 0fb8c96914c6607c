"""The predictions that are shown with an item, as its lease and its annotations keep them.

With one question, that is `{"tagger", KEY: value, "score", "version"}`. With several, each may have its own tagger, so
the values stand under their keys, beside `"by_question": {KEY: {"tagger", "score", "version"}}`.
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
    stored = {prediction.question_id: prediction.as_json() for prediction in _predictions(item.pk)}
    offered = {each.key: answers.as_offered(stored.get(each.pk), each) for each in project.asked_questions}
    return _joined(offered) if project.has_several_questions else next(iter(offered.values()), None)


def of_question(prelabel: Prelabel | None, question: Question) -> Prelabel | None:
    """What was suggested for one question, in the shape that a project with only that question has."""
    if not prelabel or question.key not in prelabel:
        return None
    return {
        **_origin(prelabel.get("by_question", {}).get(question.key, prelabel)),
        question.key: prelabel[question.key],
    }


def as_seen(prelabel: Prelabel | None, answer: Answer, project: Project) -> Prelabel | None:
    """Without the suggestions for questions that stayed hidden, since they did not apply after this answer."""
    if not prelabel or not project.has_several_questions:
        return prelabel
    shown = [question for question in project.question_list if answers.applies(question, answer, project)]
    return _joined({question.key: of_question(prelabel, question) for question in shown})


def to_native(prelabel: Prelabel | None, project: Project) -> dict[str, Any] | None:
    """Shaped as a prediction in the API. Where the questions' taggers differ, "tagger" lists them."""
    values = {each.key: prelabel[each.key] for each in project.question_list if each.key in (prelabel or {})}
    if not prelabel or not values:
        return None
    origin = _origin(prelabel)
    if by_question := prelabel.get("by_question"):
        taggers = dict.fromkeys(each.get("tagger", "") for each in by_question.values())
        origin = {"tagger": ", ".join(taggers), "by_question": by_question}
    return {"tagger": origin.get("tagger"), **answers.to_native(values, project), **origin}


def _origin(prelabel: Prelabel) -> dict[str, Any]:
    return {name: prelabel[name] for name in _ORIGIN if name in prelabel}


def _joined(by_key: dict[str, Prelabel | None]) -> Prelabel | None:
    given = {key: each for key, each in by_key.items() if each}
    origins = {key: _origin(each) for key, each in given.items()}
    return {**{key: each[key] for key, each in given.items()}, "by_question": origins} if given else None
