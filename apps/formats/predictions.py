"""What a prediction in the native file may have beside its answer: probabilities and a rationale."""

from dataclasses import replace
from typing import Any

from apps.formats import values
from apps.formats.records import ANSWERS, Answer, Prediction
from apps.formats.values import RowError, shown

MAX_RATIONALE = 20_000


def probabilities(value: Any, answer: Answer, what: str) -> dict[str, Any] | None:
    """By label. Beside "answers" they stand under each question's key, which a single question may do without."""
    if value is None:
        return None
    what = f"the probabilities of {what}"
    given = {key: each for key, each in values.mapping(value, what).items() if each is not None}
    if ANSWERS not in answer or not given:
        return _by_label(given, what) or None
    keys = answer[ANSWERS].keys()
    if len(keys) == 1 and not any(isinstance(each, dict) for each in given.values()):
        given = dict.fromkeys(keys, given)
    if strays := given.keys() - keys:
        raise RowError(f"{what} must stand under the keys of the questions that it answers, not {shown(min(strays))}")
    keyed = {key: _by_label(values.mapping(each, f"{what} under {shown(key)}"), what) for key, each in given.items()}
    return {key: each for key, each in keyed.items() if each} or None


def _by_label(given: dict[str, Any], what: str) -> dict[str, float]:
    for label, share in given.items():
        if share is not None and (type(share) not in (int, float) or not 0 <= share <= 1):
            raise RowError(f"{what} must be numbers from 0 to 1, but {shown(label)} has {shown(share)}")
    return {label: float(share) for label, share in given.items() if share is not None}


def rationale(value: Any, what: str) -> str | None:
    if value is None or not values.string(value, f"the rationale of {what}").strip():
        return None
    return values.name(value, f"the rationale of {what}", MAX_RATIONALE)


def rejoined(predictions: list[Prediction]) -> list[Prediction]:
    """A tagger's answer is stored a question at a time, and written whole.

    Each question's values keep their order, since an import takes the first for its pre-label.
    """
    if ANSWERS not in predictions[0].answer:
        return predictions
    whole: list[Prediction] = []
    places: dict[tuple[Any, ...], int] = {}  # the last of each origin
    last_answered: dict[str, int] = {}  # by key
    for each in predictions:
        origin, given = (each.tagger, each.score, each.version, each.rationale), each.answer[ANSWERS]
        shares = each.probabilities or {}
        if not all(isinstance(one, dict) for one in shares.values()):
            shares = dict.fromkeys(given, shares)
        at = places.get(origin, -1)
        if at > max((last_answered.get(key, -1) for key in given), default=-1):
            given, shares = whole[at].answer[ANSWERS] | given, (whole[at].probabilities or {}) | shares
        else:
            at = places[origin] = len(whole)
            whole.append(each)
        whole[at] = replace(each, answer={ANSWERS: given}, probabilities=shares or None)
        last_answered |= dict.fromkeys(each.answer[ANSWERS], at)
    return whole


def leading(predictions: list[Prediction]) -> Prediction:
    """What a line has under "prediction": the first, or a language model's answers to all the questions together.

    Each of those has a version and a rationale of its own, which "predictions" keeps.
    """
    first, answers = predictions[0], dict[str, Any]()
    if first.tagger != "llm" or ANSWERS not in first.answer:
        return first
    seen = set[str]()
    for each in predictions:
        given = each.answer.get(ANSWERS, {})
        answers |= {key: given[key] for key in given if key not in seen and each.tagger == first.tagger}
        seen.update(given)
    return first if answers == first.answer[ANSWERS] else Prediction(first.tagger, {ANSWERS: answers})
