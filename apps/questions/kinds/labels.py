"""A set of labels, which may be empty."""

from collections.abc import Collection, Mapping
from typing import Any

from django.http import QueryDict

from apps.agreement.measures.scoring import SetScoring
from apps.formats.records import Answer
from apps.formats.shapes import BUILT_IN
from apps.questions.kinds.kind import Dispute, Shown, Unit
from apps.questions.kinds.labelled import LabelledKind
from apps.questions.label_set import LabelSet


class SeveralLabels(LabelledKind):
    schema = {"type": "array", "items": {"type": "string"}}
    shape = BUILT_IN["labels"]
    label_path = ("*",)
    is_single = False
    templates = "kinds/labels"
    if_nothing_chosen = "Tick the labels that apply, or “No labels”."
    reply_may_be_bare = True

    def clean(self, value: list[str], text: str, labels: LabelSet) -> list[str]:
        return sorted({labels.resolve(name) for name in value})

    def units(self, answer: Answer) -> set[Unit]:
        return {(name, None) for name in answer[self.key]}

    def renamed(self, answer: Answer, names: Mapping[str, str]) -> Answer:
        return {**answer, self.key: sorted({names.get(name, name) for name in answer[self.key]})}

    def without(self, answer: Answer, labels: Collection[str]) -> Answer:
        return {**answer, self.key: [name for name in answer[self.key] if name not in labels]}

    def reply_advice(self) -> str:
        return "List every label that applies, or give an empty list if none does."

    def from_reply(self, value: Any, shown: Shown, labels: LabelSet) -> list[str]:
        return [self.label_in_reply(each, labels) for each in (value if isinstance(value, list) else [value])]

    def scoring(self) -> SetScoring:
        return SetScoring(lambda answer: frozenset(answer[self.key]), "masi")

    def from_form(self, form: QueryDict) -> Answer:
        return {self.key: form.getlist(self.field)}

    def is_answered(self, form: QueryDict) -> bool:
        # "No labels" is a choice of its own, so that nobody makes it by accident.
        return super().is_answered(form) or "no_labels" in form

    def ruling_context(self, dispute: Dispute) -> dict[str, Any]:
        context = super().ruling_context(dispute)
        if dispute.initial:
            return context | {"is_none_chosen": not context["chosen"]}
        return context if dispute.has_draft else context | {"chosen": context["agreed"]}
