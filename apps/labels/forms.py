from django import forms

from apps.core.errors import Refused
from apps.core.forms import OverwritingForm
from apps.projects.forms import LinesField
from apps.questions.label_set import MAX_NAME_LENGTH
from apps.questions.models import Question
from apps.questions.spec import MAX_DESCRIPTION


class NewLabelsForm(forms.Form):
    names = LinesField(label="New labels", help_text="One per line.")


class OrderForm(forms.Form):
    """The ids of the labels, in the order that was on screen."""

    order = forms.RegexField(r"^\d{1,18}(,\d{1,18})*$")

    def names(self, question: Question) -> list[str]:
        ids = [int(part) for part in self.cleaned_data["order"].split(",")] if self.is_valid() else []
        names = {label.pk: label.name for label in question.label_list}
        if names.keys() != set(ids):
            raise Refused(
                "The order was not confirmed: the labels have changed since the page was loaded. Check it again."
            )
        return [names[pk] for pk in ids]


class LabelForm(OverwritingForm):
    name = forms.CharField(
        max_length=MAX_NAME_LENGTH,
        widget=forms.TextInput({"dir": "auto"}),
        help_text="A new name goes on every stored answer. Files, taggers and open pages can still use the old one.",
    )
    description = forms.CharField(
        max_length=MAX_DESCRIPTION,
        required=False,
        widget=forms.TextInput({"dir": "auto"}),
        help_text="Annotators see it under the name.",
    )
    place = forms.IntegerField(label="Place in the list", min_value=1, max_value=2**31, required=False)
