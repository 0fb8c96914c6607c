"""The interface of a kind of question, such as one label, several labels or spans. No other code depends on which."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from django import forms
from django.http import QueryDict
from django.utils.html import format_html
from django.utils.safestring import SafeString

from apps.core.errors import Refused
from apps.core.parts import Parts
from apps.formats.records import Answer
from apps.formats.shapes import Shape
from apps.questions.kinds import reply_schema

if TYPE_CHECKING:
    from apps.agreement.measures.scoring import Scoring
    from apps.questions.label_set import LabelSet
    from apps.questions.models import Question

# The smallest piece of an answer that can be right or wrong: (label or value, its (start, end) in the text or None).
Unit = tuple[str, Hashable]


@dataclass(frozen=True)
class Dispute:
    """What the adjudication page shows of an item. Every answer has the current label names."""

    text: str
    given: Mapping[str, Answer]  # the annotators' answers, by the letter (A, B...) that hides each one's name
    final: Answer | None  # the item's settled answer, if it has one
    draft: Answer | None  # the adjudicator's unfinished answer
    has_draft: bool  # can be true without `draft`: a draft may hold only a note
    is_draft_outdated: bool  # the item has changed since the draft was saved
    decided: Sequence[str]  # for kinds that are settled difference by difference, the keys of those already done

    @property
    def initial(self) -> Answer | None:
        """The answer that the form starts with."""
        return self.draft if self.has_draft else self.final


@dataclass(frozen=True)
class Shown:
    """An item as a chat model was shown it."""

    text: str
    stretches: Sequence[tuple[int, int]] = ()  # (start, end) of its parts, in the order shown
    ranked: Sequence[str] = ()  # the names of what a ranking puts in order


class Unreadable(Refused):
    """A chat model's value is no answer. The message quotes neither the model nor the item, so it can be counted."""


class Kind(ABC):
    """How one question's answers are checked, compared, scored and shown.

    An answer is a dict with a value for each question. Methods take that dict, and read only `answer[self.key]`, so
    the caller must pass over an answer that lacks it.

    The defaults suit a single value that has no labels and is typed into one field.
    """

    noun: ClassVar[str]  # what one unit is called
    schema: ClassVar[dict[str, Any]]  # the JSON schema of the value
    shape: ClassVar[Shape] = Shape()  # how files hold the value
    # The path to the labels in the value, for SQL: () for "PER", ("*",) for ["PER"], ("*", "label") for
    # [{"label": "PER"}]. None if the kind has no labels.
    label_path: ClassVar[tuple[str, ...] | None] = None
    is_single: ClassVar[bool] = True  # an answer is exactly one unit, so it is scored by accuracy and not by F1
    makes_disputes: ClassVar[bool] = True  # if not, answers are never compared, and agreement is not measured
    marks_text: ClassVar[bool] = False  # units have offsets, and are drawn in the text
    ranks_parts: ClassVar[bool] = False  # the value is a list of the ids of the item's parts, the best first
    has_own_native_key: ClassVar[bool] = True  # as a project's only question, it is under the kind's name in files

    # A folder with step.html (labelling among other questions), desk.html (as the only one) and ruling.html.
    templates: ClassVar[str] = "kinds/field"
    has_own_desk: ClassVar[bool] = True  # if not, step.html is used even for a project's only question
    widget: ClassVar[forms.Widget] = forms.TextInput()  # the field that the default templates show
    stylesheets: ClassVar[tuple[str, ...]] = ()
    desk_scripts: ClassVar[tuple[str, ...]] = ()
    ruling_scripts: ClassVar[tuple[str, ...]] = ()
    label_keys: ClassVar[str] = ""  # keyboard shortcuts, in the labels' order
    if_nothing_chosen: ClassVar[str] = "Choose an answer first."

    reply_may_be_bare: ClassVar[bool] = False  # whether a chat model's plain words, without JSON, can be a value

    def __init__(self, question: "Question") -> None:
        self.question, self.key = question, question.key
        # Its name in a form, where a key such as "note" would meet the page's own fields.
        self.field = self.key if self.key == question.kind_name else f"answer-{self.key}"

    @property
    def has_labels(self) -> bool:
        return self.label_path is not None

    # Stored answers

    @abstractmethod
    def clean(self, value: Any, text: str, labels: "LabelSet") -> Any:
        """The value in canonical form, so that equal answers compare equal. Raises Refused."""

    def clean_draft(self, value: Any, text: str, labels: "LabelSet") -> Any:
        """As `clean`, for a value that may be unfinished."""
        return self.clean(value, text, labels)

    def can_be_asked(self, parts: Parts) -> bool:
        """Of an item with these parts."""
        return True

    def check_parts(self, value: Any, parts: Parts) -> None:
        """Raise Refused if a cleaned value does not fit the item's parts."""
        return

    def for_tagger(self, answer: Answer) -> Answer:
        """A tagger knows no keys, and has the value under the kind's name."""
        return {self.question.kind_name: answer[self.key]}

    def from_tagger(self, answer: Answer) -> Answer:
        return {self.key: answer[self.question.kind_name]}

    def agree(self, first: Answer, second: Answer) -> bool:
        """An item is in dispute if two of its answers do not agree."""
        return first[self.key] == second[self.key]

    def units(self, answer: Answer) -> set[Unit]:
        return {(str(answer[self.key]), None)}

    def labels_in(self, answer: Answer) -> list[str]:
        return sorted({label for label, _ in self.units(answer)}) if self.has_labels else []

    def renamed(self, answer: Answer, names: Mapping[str, str]) -> Answer:
        """With labels renamed by `names` (old to new), in canonical form. Other keys, such as a score, are kept."""
        return answer

    def without(self, answer: Answer, labels: Collection[str]) -> Answer | None:
        """With these labels taken out. None if no valid answer is left."""
        return answer

    def is_set_apart(self, answer: Answer) -> bool:
        """Whether it marks the item as unusable (as "not a name" does), which keeps it out of training."""
        return False

    # Chat models

    def reply_advice(self) -> str:
        """What the prompt says of the value, besides its schema."""
        return ""

    def reply_schema(self, shown: Shown) -> dict[str, Any]:
        return reply_schema.strict(self.schema, self.label_path, self.question.label_names)

    def reply_tokens(self, shown: Shown) -> int:
        """The most that a value may take."""
        return 500

    def to_reply(self, value: Any, shown: Shown) -> Any:
        """A stored value as the model should write it."""
        return value

    def from_reply(self, value: Any, shown: Shown, labels: "LabelSet") -> Any:
        """From whatever the model wrote to a value for `clean`. Raises Unreadable."""
        import jsonschema

        value = reply_schema.without_nulls(value)
        if not jsonschema.Draft202012Validator(self.schema).is_valid(value):
            raise Unreadable("The reply's answer does not have the form that was asked for.")
        return value

    # Agreement

    @abstractmethod
    def scoring(self) -> "Scoring":
        """The measures of agreement."""

    # Words and pages

    def describe(self, answer: Answer, text: str) -> str:
        return str(answer[self.key])

    def describe_briefly(self, answer: Answer) -> str:
        """For a message. It must not quote the item's text: pages cover harmful text, and messages do not."""
        return f"“{self.describe(answer, '')}”"

    def chips(self, answer: Answer) -> SafeString:
        """The answer as small coloured tags, without the item's text."""
        return format_html('<span class="chip hue-none" dir="auto">{}</span>', self.describe(answer, ""))

    def draw(self, answer: Answer, text: str, *, up_to: int | None = None) -> SafeString:
        """As `chips`, but a kind that `marks_text` returns the marked-up text, cut near `up_to` characters."""
        return self.chips(answer)

    # Forms

    def from_form(self, form: QueryDict) -> Answer:
        """The answer that the page posted, not yet cleaned."""
        return {self.key: form.get(self.field, "")}

    def is_answered(self, form: QueryDict) -> bool:
        return bool(form.get(self.field))

    def ruling_context(self, dispute: Dispute) -> dict[str, Any]:
        """The template context of ruling.html."""
        return {"given": dispute.given}
