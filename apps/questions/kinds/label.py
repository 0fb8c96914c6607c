"""Exactly one label."""

from collections.abc import Collection, Mapping
from operator import itemgetter

from apps.agreement.measures.scoring import ChoiceScoring
from apps.formats.records import Answer
from apps.formats.shapes import BUILT_IN
from apps.questions.kinds.labelled import LabelledKind
from apps.questions.label_set import LabelSet, scale_order


class OneLabel(LabelledKind):
    schema = {"type": "string"}
    shape = BUILT_IN["label"]
    label_path = ()
    templates = "kinds/label"

    def clean(self, value: str, text: str, labels: LabelSet) -> str:
        return labels.resolve(value)

    def renamed(self, answer: Answer, names: Mapping[str, str]) -> Answer:
        return {**answer, self.key: names.get(answer[self.key], answer[self.key])}

    def without(self, answer: Answer, labels: Collection[str]) -> Answer | None:
        return None if answer[self.key] in labels else answer

    def is_set_apart(self, answer: Answer) -> bool:
        return answer[self.key] in self.question.set_apart_labels

    def scoring(self) -> ChoiceScoring:
        return ChoiceScoring(itemgetter(self.key), self.question.scale, scale_order(self.question) or ())
