"""Exactly one label."""

from collections.abc import Collection, Mapping
from operator import itemgetter
from typing import Any

from apps.agreement.measures.scoring import ChoiceScoring
from apps.formats.records import Answer
from apps.formats.shapes import BUILT_IN
from apps.questions.kinds.kind import Shown, Unreadable
from apps.questions.kinds.labelled import LabelledKind
from apps.questions.label_set import LabelSet, scale_order


class OneLabel(LabelledKind):
    schema = {"type": "string"}
    shape = BUILT_IN["label"]
    label_path = ()
    templates = "kinds/label"
    reply_may_be_bare = True

    def clean(self, value: str, text: str, labels: LabelSet) -> str:
        return labels.resolve(value)

    def renamed(self, answer: Answer, names: Mapping[str, str]) -> Answer:
        return {**answer, self.key: names.get(answer[self.key], answer[self.key])}

    def without(self, answer: Answer, labels: Collection[str]) -> Answer | None:
        return None if answer[self.key] in labels else answer

    def is_set_apart(self, answer: Answer) -> bool:
        return answer[self.key] in self.question.set_apart_labels

    def reply_advice(self) -> str:
        return "Give exactly one of the labels."

    def from_reply(self, value: Any, shown: Shown, labels: LabelSet) -> str:
        found = {self.label_in_reply(each, labels) for each in (value if isinstance(value, list) else [value])}
        if len(found) != 1:
            raise Unreadable("The reply does not give exactly one label.")
        return found.pop()

    def scoring(self) -> ChoiceScoring:
        return ChoiceScoring(itemgetter(self.key), self.question.scale, scale_order(self.question) or ())
