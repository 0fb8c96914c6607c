"""Free text, such as a reason or a note. No two people write the same, so it never makes a dispute."""

from operator import itemgetter
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.text import Truncator

from apps.agreement.measures.scoring import ChoiceScoring
from apps.core.errors import Refused
from apps.formats.records import Answer
from apps.formats.shapes import Prose
from apps.formats.source import UNSTORABLE
from apps.questions.kinds.kind import Kind, Shown
from apps.questions.label_set import LabelSet

MAX_LENGTH = 10_000
_SHOWN_IN_LISTS = 300  # characters


class FreeText(Kind):
    noun = "text"
    schema = {"type": "string", "maxLength": MAX_LENGTH}
    makes_disputes = False
    has_own_native_key = False  # "text" is the item's
    shape = Prose()
    has_own_desk = False
    widget = forms.Textarea({"rows": 2, "maxlength": MAX_LENGTH})
    if_nothing_chosen = "Write an answer first."

    def clean(self, value: Any, text: str, labels: LabelSet) -> str:
        if not isinstance(value, str) or not value.strip():
            raise Refused("A free-text answer needs some text.")
        if len(value := value.replace("\r\n", "\n").strip()) > MAX_LENGTH:
            raise Refused(f"The answer has {len(value):,} characters, and the limit is {MAX_LENGTH:,}.")
        if UNSTORABLE.search(value):
            raise Refused("The answer holds a character that cannot be stored, such as a NUL.")
        return value

    def reply_advice(self) -> str:
        return "Write the answer as plain text."

    def reply_tokens(self, shown: Shown) -> int:
        """Room for a translation or a correction of the whole text."""
        return 500 + min(len(shown.text.encode()) // 2, MAX_LENGTH // 3)

    def describe_briefly(self, answer: Answer) -> str:
        return "a text"  # it may quote the item

    def chips(self, answer: Answer) -> SafeString:
        return self.draw(answer, "", up_to=_SHOWN_IN_LISTS)

    def draw(self, answer: Answer, text: str, *, up_to: int | None = None) -> SafeString:
        """As an excerpt, which is covered where the item's text is."""
        written = Truncator(answer[self.key]).chars(up_to) if up_to else answer[self.key]
        return format_html('<span class="excerpt written{}" dir="auto">{}</span>', "" if up_to else " whole", written)

    def is_answered(self, form: QueryDict) -> bool:
        return bool(form.get(self.field, "").strip())

    def scoring(self) -> ChoiceScoring:
        return ChoiceScoring(itemgetter(self.key), "nominal")
