"""Free text, such as a reason or a note. No two people write the same, so it never makes a dispute."""

from operator import itemgetter
from typing import Any

from django import forms

from apps.agreement.measures.scoring import ChoiceScoring
from apps.core.errors import Refused
from apps.formats.records import Answer
from apps.formats.source import UNSTORABLE
from apps.questions.kinds.kind import Kind
from apps.questions.label_set import LabelSet

MAX_LENGTH = 10_000


class FreeText(Kind):
    noun = "text"
    schema = {"type": "string", "maxLength": MAX_LENGTH}
    makes_disputes = False
    has_own_native_key = False  # "text" is the item's
    widget = forms.Textarea({"rows": 2})
    if_nothing_chosen = "Write an answer first."

    def clean(self, value: Any, text: str, labels: LabelSet) -> str:
        if not isinstance(value, str) or not value.strip():
            raise Refused("A free-text answer needs some text.")
        if len(value := value.replace("\r\n", "\n").strip()) > MAX_LENGTH:
            raise Refused(f"The answer has {len(value):,} characters, and the limit is {MAX_LENGTH:,}.")
        if UNSTORABLE.search(value):
            raise Refused("The answer holds a character that cannot be stored, such as a NUL.")
        return value

    def describe_briefly(self, answer: Answer) -> str:
        return "a text"  # it may quote the item

    def scoring(self) -> ChoiceScoring:
        return ChoiceScoring(itemgetter(self.key), "nominal")
