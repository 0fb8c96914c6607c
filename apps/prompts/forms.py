from typing import Any

from django import forms

from apps.people.models import User
from apps.prompts import drafts
from apps.prompts.models import Draft
from apps.prompts.options import ALL, READ_ONLY, SETTINGS, WITHOUT_FINAL, Options


def _number(key: str, help_text: str, placeholder: str = "") -> forms.IntegerField:
    setting = SETTINGS[key]
    low, high = map(int, setting.bounds)
    return forms.IntegerField(
        label=setting.title,
        required=False,
        min_value=low,
        max_value=high,
        initial=setting.default,
        help_text=help_text,
        widget=forms.NumberInput(attrs={"placeholder": placeholder}),
    )


class PromptForm(forms.Form):
    base = forms.CharField(label="Model", max_length=500, required=False)
    instructions = forms.CharField(
        required=False,
        widget=forms.Textarea(attrs={"rows": 14, "dir": "auto"}),
        help_text="They begin as the guidelines. The question, the labels and the form of the reply are added to them.",
    )
    examples = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    max_tokens = _number("max_tokens", "In tokens. A model that thinks before it answers needs some thousands.", "auto")
    stamp = forms.CharField(required=False, widget=forms.HiddenInput(attrs={"autocomplete": "off"}))

    def __init__(self, draft: Draft, data: Any = None) -> None:
        keys = [each.key for each in draft.parsed.examples]
        self.draft, self.is_stale = draft, data is not None and data.get("stamp") != draft.stamp
        if self.is_stale:  # what was typed stays, and can be saved once the warning has been read
            data = data.copy()
            data["stamp"] = draft.stamp
            data.setlist("examples", keys)
        initial = {"base": draft.base, "instructions": draft.parsed.instructions, "max_tokens": draft.max_tokens}
        super().__init__(data, initial=initial | {"examples": keys, "stamp": draft.stamp})
        examples: Any = self.fields["examples"]
        examples.choices = [(key, key) for key in keys]
        if draft.address:
            self.fields["base"].help_text = f"Its name at {draft.host}."
        else:
            self.fields["base"].help_text = "A chat model on Hugging Face, downloaded on first use."
            self.fields["base"].widget.attrs["list"] = "local-bases"

    def clean(self) -> None:
        if self.is_stale:
            raise forms.ValidationError(
                "Nothing was saved or sent, because the prompt or its model changed after this page was loaded. "
                "“As it is sent” has it as it stands. What you typed is still here: check it, and go on."
            )

    def changed(self, actor: User) -> Draft:
        given = {name: self.cleaned_data[name] for name in ("base", "instructions", "examples")}
        return drafts.changed(actor, self.draft, max_tokens=self.cleaned_data["max_tokens"] or 0, **given)


class RunForm(forms.Form):
    items = forms.ChoiceField(
        required=False,
        initial=ALL,
        widget=forms.RadioSelect,
        choices=[
            (ALL, "All, beginning with those that people have read"),
            (READ_ONLY, "Only those that people have read"),
            (WITHOUT_FINAL, "Only those without a final"),
        ],
    )
    asks_again = forms.BooleanField(label="Ask again where it abstained", required=False)
    cap = _number("cap", "The run stops before it would use more.", "none")
    parallel = _number("parallel", "")

    def options(self) -> Options:
        """The defaults in place of whatever is missing or invalid."""
        self.is_valid()
        given = {name: value for name, value in getattr(self, "cleaned_data", {}).items() if value}
        return Options(invalid="ask-again" if given.pop("asks_again", False) else "keep", **given)
