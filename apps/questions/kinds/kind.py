"""What the rest of Doubleread may ask of a kind of question."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from django import forms
from django.http import QueryDict
from django.utils.html import format_html
from django.utils.safestring import SafeString

from apps.formats.records import Answer
from apps.formats.shapes import Shape

if TYPE_CHECKING:
    from apps.agreement.measures.scoring import Scoring
    from apps.questions.label_set import LabelSet
    from apps.questions.models import Question

# The smallest piece of an answer that can be right or wrong: a label or value, and its place in the text or None.
Unit = tuple[str, Hashable]


@dataclass(frozen=True)
class Dispute:
    """What an adjudicator has before them. Every answer has today's label names."""

    text: str
    given: Mapping[str, Answer]  # by each annotator's letter
    final: Answer | None
    draft: Answer | None
    has_draft: bool  # a draft may hold remarks and no answer yet
    is_draft_outdated: bool
    decided: Sequence[str]  # the differences that the draft has settled

    @property
    def entered(self) -> Answer | None:
        """What the form holds when it opens."""
        return self.draft if self.has_draft else self.final


class Kind(ABC):
    """One question's rules. Methods take whole answers, and read only the value under the question's key.

    The defaults suit a single value that has no labels and is typed into one field.
    """

    noun: ClassVar[str]  # what one unit is called
    schema: ClassVar[dict[str, Any]]  # the JSON schema of the value
    shape: ClassVar[Shape] = Shape()  # how files hold the value
    # Where the value has its labels. (): it is one; "*": every entry of a list; a string: that field. None: nowhere.
    label_path: ClassVar[tuple[str, ...] | None] = None
    is_single: ClassVar[bool] = True  # an answer is exactly one unit, so it is scored by accuracy and not by F1
    marks_text: ClassVar[bool] = False  # units lie at places in the text, and are shown there

    templates: ClassVar[str] = "kinds/field"  # a folder with desk.html and ruling.html
    widget: ClassVar[forms.Widget] = forms.TextInput()  # of the default templates
    stylesheets: ClassVar[tuple[str, ...]] = ()
    desk_scripts: ClassVar[tuple[str, ...]] = ()
    ruling_scripts: ClassVar[tuple[str, ...]] = ()
    label_keys: ClassVar[str] = ""  # the keys that choose labels, in the labels' order
    if_nothing_chosen: ClassVar[str] = "Choose an answer first."

    def __init__(self, question: "Question") -> None:
        self.question, self.key = question, question.key

    @property
    def has_labels(self) -> bool:
        return self.label_path is not None

    # Stored answers

    @abstractmethod
    def clean(self, value: Any, text: str, labels: "LabelSet") -> Any:
        """The value in canonical form, so that equal answers compare equal. Raises Refused."""

    def agree(self, first: Answer, second: Answer) -> bool:
        """Annotators who do not agree put the item in dispute."""
        return first[self.key] == second[self.key]

    def units(self, answer: Answer) -> set[Unit]:
        return {(str(answer[self.key]), None)}

    def labels_in(self, answer: Answer) -> list[str]:
        return sorted({label for label, _ in self.units(answer)}) if self.has_labels else []

    def renamed(self, answer: Answer, names: Mapping[str, str]) -> Answer:
        """Under other label names, in canonical form. Whatever stands beside the value, such as a score, is kept."""
        return answer

    def without(self, answer: Answer, labels: Collection[str]) -> Answer | None:
        """With these labels taken out. None if what is left is no answer."""
        return answer

    def is_set_apart(self, answer: Answer) -> bool:
        """Whether it says that the item is unusable."""
        return False

    # Agreement

    @abstractmethod
    def scoring(self) -> "Scoring":
        """The measures of agreement."""

    # Words and pages

    def describe(self, answer: Answer, text: str) -> str:
        return str(answer[self.key])

    def describe_briefly(self, answer: Answer) -> str:
        """For a message. It never quotes the text, which may be harmful and is not covered there."""
        return f"“{self.describe(answer, '')}”"

    def chips(self, answer: Answer) -> SafeString:
        """The answer alone, as HTML."""
        return format_html('<span class="chip hue-none" dir="auto">{}</span>', self.describe(answer, ""))

    def draw(self, answer: Answer, text: str, *, up_to: int | None = None) -> SafeString:
        """As `chips`, or within the text for a kind that marks it. `up_to` cuts the text near that many characters."""
        return self.chips(answer)

    # Forms

    def from_form(self, form: QueryDict) -> Answer:
        """Not yet cleaned."""
        return {self.key: form.get(self.key, "")}

    def is_answered(self, form: QueryDict) -> bool:
        return bool(form.get(self.key))

    def ruling_context(self, dispute: Dispute) -> dict[str, Any]:
        """For ruling.html."""
        return {"given": dispute.given}
