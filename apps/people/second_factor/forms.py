"""django-allauth's forms check a code, refuse one that has been used, and limit guesses."""

from allauth.mfa.base.forms import AuthenticateForm
from allauth.mfa.totp.forms import ActivateTOTPForm
from django import forms

from apps.people.access import UserRequest
from apps.people.forms import CurrentPasswordForm


def _code_field(label: str, help_text: str) -> forms.CharField:
    widget = forms.TextInput({"autocomplete": "one-time-code", "inputmode": "numeric"})
    return forms.CharField(label=label, help_text=help_text, widget=widget)


class CodeForm(AuthenticateForm):
    code = _code_field("Code", "From your authenticator app, or one of your recovery codes. Each works once.")


class AppCodeForm(ActivateTOTPForm):
    code = _code_field("Code that the app shows", "Six digits, to check that the app is set up.")


def password_form(request: UserRequest) -> CurrentPasswordForm:
    """It has no field for someone who signs in only through the OIDC provider."""
    form = CurrentPasswordForm(request, "turn-on")
    if not request.user.has_usable_password():
        del form.fields["current"]
    return form
