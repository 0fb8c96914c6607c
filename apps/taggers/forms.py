from typing import Any

from django import forms

from apps.core.errors import Refused
from apps.taggers.catalogue import Tagger
from apps.taggers.setting import Setting


class TrainingForm(forms.Form):
    """One tagger's base model and settings."""

    base = forms.CharField(
        label="Base model",
        max_length=255,
        help_text="A Hugging Face name, downloaded on first use. An administrator can also name a folder.",
    )

    def __init__(self, tagger: Tagger, bases: list[str], data: Any = None) -> None:
        super().__init__(data, prefix=tagger.name, initial={"base": bases[0]})
        self.tagger, self.bases = tagger, bases
        self.fields["base"].widget.attrs["list"] = f"bases-{tagger.name}"
        if not tagger.has_base:
            self.fields["base"].required, self.fields["base"].widget = False, forms.HiddenInput()
        self.fields.update({key: _field(setting) for key, setting in tagger.settings.items()})

    def clean(self) -> None:
        """The service checks them too, but would name a setting by its key."""
        for key, setting in self.tagger.settings.items():
            if given := self.cleaned_data.get(key):
                try:
                    setting.parse(setting.title, given)
                except Refused as refusal:
                    self.add_error(key, str(refusal))

    def settings(self) -> dict[str, str]:
        return {key: self.cleaned_data[key] for key in self.tagger.settings if self.cleaned_data[key]}


def _field(setting: Setting) -> forms.Field:
    shared = {"label": setting.title, "initial": setting.default, "help_text": setting.about, "required": False}
    if setting.names_column:
        return forms.CharField(max_length=255, **shared)
    if setting.choices:
        return forms.ChoiceField(choices=[(choice, choice) for choice in setting.choices], **shared)
    return forms.CharField(
        widget=forms.TextInput(attrs={"inputmode": "decimal", "class": "short", "placeholder": "auto"}), **shared
    )
