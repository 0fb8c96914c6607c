from django import forms

from apps.projects.forms import LinesField
from apps.projects.labels import MAX_NAME_LENGTH
from apps.projects.services.labels import MAX_DESCRIPTION


class NewLabelsForm(forms.Form):
    names = LinesField(label="New labels", help_text="One per line.")


class LabelForm(forms.Form):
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


class NumbersForm(forms.Form):
    """What the pages' own buttons and lists send."""

    place = forms.IntegerField(min_value=0, max_value=2**31, required=False)
    into = forms.IntegerField(min_value=0, max_value=2**62, required=False)

    def number(self, name: str) -> int | None:
        self.is_valid()
        return self.cleaned_data.get(name)
