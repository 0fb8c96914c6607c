from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.password_validation import validate_password

from apps.people import throttling
from apps.people.access import UserRequest
from apps.people.models import User


def _password_field(label: str, autocomplete: str, **options: Any) -> forms.CharField:
    widget = forms.PasswordInput(attrs={"autocomplete": autocomplete})
    return forms.CharField(label=label, strip=False, widget=widget, **options)


class SignInForm(AuthenticationForm):
    error_messages = {
        **AuthenticationForm.error_messages,
        "invalid_login": "That username and password do not match. Capital letters count in both.",
    }
    seconds_to_wait = 0

    def clean(self) -> dict[str, Any]:
        if self.errors or self.request is None:
            return self.cleaned_data
        # If the form is shown again, it is the password that is missing.
        self.fields["username"].widget.attrs["autofocus"] = False
        self.fields["password"].widget.attrs["autofocus"] = True
        attempt = throttling.PasswordAttempt(self.request, self.cleaned_data["username"])
        try:
            attempt.begin()
            data = super().clean()
        except throttling.Throttled as refusal:
            self.seconds_to_wait = refusal.seconds
            raise forms.ValidationError(str(refusal)) from None
        except forms.ValidationError:
            attempt.failed()
            raise
        attempt.succeeded()
        return data


class CurrentPasswordForm(forms.Form):
    """Asks for the password again, so that a passer-by at an unattended browser cannot take over the login."""

    current = _password_field("Current password", "current-password")

    def __init__(self, request: UserRequest, action: str, **options: Any) -> None:
        """The page has several forms. `action` says which of them was sent, and only that one is bound."""
        self.request, self.user = request, request.user
        data = request.POST if request.POST.get("action") == action else None
        super().__init__(data, auto_id=f"{action}_%s", **options)

    def clean_current(self) -> str:
        attempt = throttling.PasswordAttempt(self.request, self.user.username)
        try:
            attempt.begin()
        except throttling.Throttled as refusal:
            raise forms.ValidationError(str(refusal)) from None
        if not self.user.check_password(self.cleaned_data["current"]):
            attempt.failed()
            raise forms.ValidationError("That is not your password.")
        attempt.succeeded()
        return self.cleaned_data["current"]


class NewPasswordForm(forms.Form):
    new = _password_field("New password", "new-password", help_text="At least 8 characters, and not a common password.")
    again = _password_field("New password again", "new-password")
    user: User

    def clean_new(self) -> str:
        validate_password(self.cleaned_data["new"], self.user)
        return self.cleaned_data["new"]

    def clean_again(self) -> None:
        if "new" in self.cleaned_data and self.cleaned_data["new"] != self.cleaned_data["again"]:
            raise forms.ValidationError("The two passwords differ.")


class ResetForm(NewPasswordForm):
    def __init__(self, user: User, data: Any) -> None:
        self.user = user
        super().__init__(data)
        self.fields["new"].widget.attrs["autofocus"] = True


class PasswordChangeForm(CurrentPasswordForm, NewPasswordForm):
    field_order = ["current", "new", "again"]


class EmailForm(CurrentPasswordForm):
    email = forms.EmailField(label="Email address", required=False, max_length=254)
    field_order = ["email", "current"]


class ForgottenForm(forms.Form):
    email = forms.EmailField(
        label="Email address",
        max_length=254,
        help_text="The one that you saved and confirmed under “Your login”.",
        widget=forms.EmailInput(attrs={"autofocus": True, "autocomplete": "email"}),
    )
