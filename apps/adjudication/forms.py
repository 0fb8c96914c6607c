from django import forms

from apps.adjudication.models import Ruling

_MOST = 2**31 - 1


class RemarksForm(forms.Form):
    """What a ruling and its draft have beside the answer."""

    revision = forms.IntegerField(min_value=0, max_value=_MOST)
    reason = forms.ChoiceField(choices=Ruling.Reason.choices, required=False)
    note = forms.CharField(required=False)
    # Left out, an example stays one. So the page sends "off" for a box that is not ticked.
    as_example = forms.TypedChoiceField(
        choices=[("on", "on"), ("off", "off")], coerce=lambda value: value == "on", empty_value=None, required=False
    )


class RulingForm(RemarksForm):
    outcome = forms.ChoiceField(choices=Ruling.Outcome.choices)


class SendBackForm(forms.Form):
    annotation = forms.IntegerField(min_value=0, max_value=2**62)
    comment = forms.CharField()


class LeavingForm(forms.Form):
    """The item that Skip or Back leaves, as it was on screen."""

    leaves = forms.IntegerField(min_value=0, max_value=2**62)
    revision = forms.IntegerField(min_value=0, max_value=_MOST)
