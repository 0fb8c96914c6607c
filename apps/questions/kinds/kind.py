from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

from django.http import QueryDict

from apps.formats.records import Answer
from apps.questions.label_set import LabelSet


@dataclass(frozen=True)
class Kind:
    key: str  # the shape in which it is stored, asked for, measured and exported: label, labels or spans
    clean: Callable[[Any, str, LabelSet], Any]  # (the value under the key, the item's text, the labels)
    from_form: Callable[[QueryDict], Answer]
    units: Callable[[Answer], set[tuple[str, Hashable]]]  # (label, place): what precision and recall count
    describe: Callable[[Answer, str], str]  # in words, given the item's text

    def labels_in(self, answer: Answer) -> list[str]:
        return sorted({label for label, _ in self.units(answer)})
