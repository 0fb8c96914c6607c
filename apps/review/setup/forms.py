from typing import Any

from django import forms
from django.http import QueryDict

from apps.core.forms import OverwritingForm
from apps.exchange.importing.mapping_form import MappingForm
from apps.review.pipeline.services import MOST_TOPICS
from apps.review.readers.post_columns import ROLE_TITLES
from apps.review.readers.rows import MAX_ACCOUNT
from apps.taggers.catalogue import BERT, MINILM


class ImportOptionsForm(forms.Form):
    """Options for reading an ambiguous file. Refusals name them by the labels in `formats.controls`."""

    skip_bad = forms.BooleanField(label="Skip rows that cannot be read", required=False)
    owner = forms.CharField(
        label="Whose follows",
        required=False,
        max_length=MAX_ACCOUNT,
        help_text="Only for follows saved from Mastodon, which do not say.",
    )
    date_order = forms.TypedChoiceField(
        label="Order of dates",
        required=False,
        empty_value=None,
        choices=[
            ("", "Tell from the file's other dates"),
            ("dmy", "01/02 is 1 February"),
            ("mdy", "01/02 is January 2"),
        ],
    )
    sheet = forms.CharField(
        label="Sheet",
        required=False,
        empty_value=None,
        max_length=100,
        help_text="Its name or number, if several hold data.",
    )
    encoding = forms.CharField(
        label="Encoding",
        required=False,
        empty_value=None,
        max_length=40,
        help_text="Such as cp1250. Leave it empty to have it detected.",
    )


class PostsForm(MappingForm):
    """How the previewed file of posts is read."""

    date_order = ImportOptionsForm.base_fields["date_order"]
    encoding = ImportOptionsForm.base_fields["encoding"]
    skip_bad = forms.BooleanField(required=False)

    def __init__(self, data: QueryDict, *, sheets: list[tuple[Any, str]], earlier: dict[str, Any] | None) -> None:
        super().__init__(data, ROLE_TITLES, earlier=earlier)
        self.fields["sheet"].widget.choices = sheets
        self.has_sheets = bool(sheets)
        self.is_table = True

    def controls(self) -> list[forms.BoundField]:
        offered = {"sheet": self.has_sheets, "header_line": self.is_table, "header_rows": self.is_table}
        return [self[name] for name in (*offered, "date_order", "encoding") if offered.get(name, True)]


class RetentionForm(OverwritingForm):
    language = forms.RegexField(
        r"^[a-z]{2,3}$",
        max_length=3,
        help_text="Such as en. No model reads posts in other languages.",
        error_messages={"invalid": "Give a code of two or three small letters, such as en."},
    )
    retention_days = forms.IntegerField(
        label="Keep posts for (days)",
        min_value=1,
        max_value=3650,
        help_text="From their import, unless their account has an open case or a decision in force.",
    )


class TopicsForm(forms.Form):
    topics = forms.IntegerField(
        label="Number of topics",
        required=False,
        min_value=2,
        max_value=MOST_TOPICS,
        help_text="Leave empty to try 5 to 80 and keep the number that gives the clearest topics.",
    )


class FitForm(forms.Form):
    topic = forms.TypedMultipleChoiceField(
        choices=[(topic, topic) for topic in range(MOST_TOPICS)],
        coerce=int,
        error_messages={"required": "Pick at least one topic first."},
    )
    base = forms.CharField(
        label="Base model",
        initial=BERT,
        max_length=255,
        widget=forms.TextInput(attrs={"list": "bases"}),
        help_text=f"The language model that training starts from. Without a GPU, {MINILM} is several times quicker.",
    )


class BaseRateForm(forms.Form):
    base_rate = forms.FloatField(
        label="At a guess, how many of 100 accounts use the rhetoric?",
        min_value=0.001,
        max_value=99,
    )


class ThresholdForm(forms.Form):
    threshold = forms.FloatField(min_value=0.01, max_value=0.999)


class SampleForm(forms.Form):
    count = forms.IntegerField(
        label="Number of posts",
        initial=300,
        min_value=3,
        max_value=100_000,
        help_text="The study that this method follows labelled 580.",
    )
