"""A prediction's probabilities, by label."""

from collections.abc import Mapping

from apps.core.errors import Refused
from apps.formats.records import Answer
from apps.questions.label_set import LabelSet
from apps.questions.models import Question

Probabilities = dict[str, float]
_ROUNDING = 0.0051  # by which each may be too large, if it was written with two decimals


def clean(given: Probabilities, labels: LabelSet) -> Probabilities:
    """Under the project's names. Labels may be left out, as in a model's top five."""
    question = labels.question
    if not question.kind.has_labels or question.kind.marks_text:
        raise Refused(f"Probabilities are for a choice among labels, which “{question.key}” is not. Give a score.")
    total = sum(given.values())
    if question.kind.is_single and total > 1 + _ROUNDING * len(given):
        raise Refused(f"The probabilities add up to {total:.3g}, and cannot exceed 1 where only one label applies.")
    try:
        return renamed(given, {name: labels.resolve(name) for name in given}, question)
    except Refused as refusal:
        raise Refused(f"In the probabilities, {refusal}") from refusal


def score_of(answer: Answer, probabilities: Probabilities, question: Question) -> float | None:
    """The answer's probability. For a set of labels, that of its least certain yes or no."""
    chosen = set(question.kind.labels_in(answer))
    if not chosen <= probabilities.keys():
        return None
    if question.kind.is_single:
        return min((probabilities[name] for name in chosen), default=None)
    return min(share if name in chosen else round(1 - share, 12) for name, share in probabilities.items())


def renamed(probabilities: Probabilities, names: Mapping[str, str], question: Question) -> Probabilities:
    """Labels that become one add up where they exclude each other. Elsewhere the larger is all that is known."""
    merged: Probabilities = {}
    for old, share in probabilities.items():
        if (name := names.get(old, old)) not in merged:
            merged[name] = share
        elif question.kind.is_single:
            merged[name] = min(1.0, round(merged[name] + share, 12))
        else:
            merged[name] = max(merged[name], share)
    return merged
