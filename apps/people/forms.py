from typing import Any

from allauth.mfa.base.forms import AuthenticateForm
from allauth.mfa.totp.forms import ActivateTOTPForm
from allauth.mfa.totp.internal.auth import get_totp_secret
from django import forms
from django.conf import settings
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.password_validation import validate_password

from apps.people import throttling
from apps.people.access import UserRequest
from apps.people.models import User

_CODE_INPUT = forms.TextInput({"autocomplete": "one-time-code", "inputmode": "numeric"})


def _password_field(label: str, autocomplete: str, **options: Any) -> forms.CharField:
    widget = forms.PasswordInput(attrs={"autocomplete": autocomplete})
    return forms.CharField(label=label, strip=False, widget=widget, **options)


class SignInForm(AuthenticationForm):
    error_messages = {"invalid_login": "That username and password do not match. Capital letters count in both."}

    def clean(self) -> dict[str, Any]:
        if self.errors or self.request is None:
            return self.cleaned_data
        # If the form is shown again, it is the password that is missing.
        self.fields["username"].widget.attrs["autofocus"] = False
        self.fields["password"].widget.attrs["autofocus"] = True
        with throttling.password_attempt(self.request, self.cleaned_data["username"]):
            return super().clean()


class CodeForm(AuthenticateForm):
    """allauth checks the code, refuses one that has been used, and limits guesses."""

    code = forms.CharField(
        widget=_CODE_INPUT, help_text="From your authenticator app, or one of your recovery codes. Each works once."
    )


class AppCodeForm(ActivateTOTPForm):
    code = forms.CharField(
        label="Code that the app shows", widget=_CODE_INPUT, help_text="Six digits, to check that the app is set up."
    )

    def __init__(self, data: Any, user: User) -> None:
        # allauth's own would make a new key at every reload, and in every other tab, after the first was scanned.
        forms.Form.__init__(self, data)
        self.user, self.secret = user, get_totp_secret()


class CurrentPasswordForm(forms.Form):
    """Asks for the password again, so that a passer-by at an unattended browser cannot take over the login."""

    current = _password_field("Current password", "current-password")

    def __init__(self, request: UserRequest, action: str, **options: Any) -> None:
        """The page has several forms. `action` says which of them was sent, and only that one is bound."""
        self.request, self.user = request, request.user
        data = request.POST if request.POST.get("action") == action else None
        super().__init__(data, auto_id=f"{action}_%s", **options)

    def clean_current(self) -> str:
        with throttling.password_attempt(self.request, self.user.username):
            if not self.user.check_password(self.cleaned_data["current"]):
                raise forms.ValidationError("That is not your password.")
        return self.cleaned_data["current"]


class NewPasswordForm(forms.Form):
    new = _password_field("New password", "new-password", help_text="At least 8 characters, and not a common password.")
    again = _password_field("New password again", "new-password")

    def clean_new(self) -> str:
        validate_password(self.cleaned_data["new"])
        return self.cleaned_data["new"]

    def clean_again(self) -> None:
        if "new" in self.cleaned_data and self.cleaned_data["new"] != self.cleaned_data["again"]:
            raise forms.ValidationError("The two passwords differ.")


class PasswordChangeForm(CurrentPasswordForm, NewPasswordForm):
    field_order = ["current", "new", "again"]


class EmailForm(CurrentPasswordForm):
    email = forms.EmailField(label="Email address", required=False, max_length=254)
    field_order = ["email", "current"]

    def clean(self) -> None:
        if not self.errors and self.cleaned_data["email"] and settings.SENDS_MAIL:
            throttling.count_mail(self.request, "confirmation", self.cleaned_data["email"])


class ForgottenForm(forms.Form):
    email = forms.EmailField(
        label="Email address",
        max_length=254,
        help_text="The one that you saved and confirmed under “Your login”.",
        widget=forms.EmailInput(attrs={"autofocus": True, "autocomplete": "email"}),
    )
