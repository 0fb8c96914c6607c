from django import forms

from apps.adjudication.models import Ruling


class RemarksForm(forms.Form):
    """What a ruling and its draft have beside the answer."""

    revision = forms.IntegerField(min_value=0, max_value=2**31 - 1)
    reason = forms.ChoiceField(choices=Ruling.Reason.choices, required=False)
    note = forms.CharField(required=False)
    # If this is left out, the item stays an example or not, as it is. So the page sends "off" for an unticked box.
    as_example = forms.TypedChoiceField(
        choices=[("on", "on"), ("off", "off")], coerce=lambda value: value == "on", empty_value=None, required=False
    )


class RulingForm(RemarksForm):
    outcome = forms.ChoiceField(choices=Ruling.Outcome.choices)


class SendBackForm(forms.Form):
    annotation = forms.IntegerField(min_value=0, max_value=2**62)
    comment = forms.CharField()
