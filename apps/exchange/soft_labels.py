"""Vote shares and Dawid-Skene posteriors, as exports and releases hold them."""

from collections.abc import Sequence
from typing import Any

from apps.adjudication.soft_labels import MOST_LABELS, Posteriors, has_posteriors, vote_shares
from apps.annotation.models import AnnotationQuerySet
from apps.formats.records import Answer
from apps.projects.models import Project

_DIGITS = 6


def has_soft_labels(project: Project) -> bool:
    return any(map(has_posteriors, project.question_list))


class SoftLabels:
    """Of the questions that have the same labels on every item. Each model is fitted to all of `readings`, so that a
    filter changes no item's posteriors.
    """

    def __init__(self, project: Project, readings: AnnotationQuerySet) -> None:
        self.models = {each.key: Posteriors(each, readings) for each in project.question_list if has_posteriors(each)}
        # Each label is listed even at 0, so that all items have the same fields, unless there are very many.
        self._zeros = {
            key: dict.fromkeys(names if len(names := model.question.label_names) <= MOST_LABELS else (), 0.0)
            for key, model in self.models.items()
        }

    def fields(self, key: str) -> tuple[str, ...]:
        if key not in self.models:
            return ()
        return ("shares",) if self.models[key].reason else ("shares", "posteriors")

    def of(self, item_id: int, answers: Sequence[Answer]) -> dict[str, dict[str, Any]]:
        """By question, for those that the item's readers answered."""
        found = {}
        for key, model in self.models.items():
            if (shares := vote_shares(model.question, answers)) is None:
                continue
            found[key] = {"votes": sum(key in answer for answer in answers), "shares": self._listed(key, shares)}
            if posteriors := model.of(item_id):
                found[key]["posteriors"] = self._listed(key, posteriors)
        return found

    def _listed(self, key: str, numbers: dict[str, float]) -> dict[str, float]:
        return self._zeros[key] | {label: round(number, _DIGITS) for label, number in numbers.items()}
