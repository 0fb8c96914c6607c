"""A prediction's probabilities, by label."""

from collections.abc import Mapping

from apps.questions.models import Question

Probabilities = dict[str, float]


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
