"""Signing in, and resetting a forgotten password.

Every way in (a password, a reset link, an invitation, the OIDC provider) ends in allauth's `perform_login`. That runs
`CodeStage`, which sends someone with a second factor to `enter_code`. Only then is the session signed in, and
`Adapter.post_login` gives the reply.
"""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.stages import LoginStage, LoginStageController
from allauth.account.utils import perform_login
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.encoding import iri_to_uri
from django.views.decorators.cache import never_cache

from apps.people import mailing, passwords, throttling
from apps.people.forms import CodeForm, ForgottenForm, NewPasswordForm, SignInForm
from apps.people.links import local_url
from apps.people.models import User
from apps.people.second_factor import has_second_factor


class Adapter(DefaultAccountAdapter):
    def get_login_stages(self) -> list[str]:
        return [f"{__name__}.CodeStage"]

    def post_login(self, request: HttpRequest, user: User, *, redirect_url: str | None, **kwargs: Any) -> HttpResponse:
        response = redirect(local_url(redirect_url or ""))
        throttling.remember_browser(response, user)
        return response


class CodeStage(LoginStage):
    """In place of allauth's own stage, which loads 11 MB of WebAuthn code at everyone's sign-in."""

    key = "code"

    def handle(self) -> tuple[HttpResponse | None, bool]:
        """Return a reply that pauses the sign-in, if any, and True to let it go on afterwards."""
        if not has_second_factor(self.login.user):
            return None, True
        # The paused sign-in is kept in the session. After a reset, Django would flush a signed-in one, and lose it.
        logout(self.request)
        return redirect("sign-in-code"), True


class SignIn(LoginView):
    template_name = "people/sign_in.html"
    form_class = SignInForm

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(provider=settings.OIDC_NAME, **context)

    def form_valid(self, form: Any) -> HttpResponse:
        return perform_login(self.request, form.get_user(), redirect_url=self.get_redirect_url())

    def form_invalid(self, form: Any) -> HttpResponse:
        response = super().form_invalid(form)
        for error in form.non_field_errors().as_data():
            if isinstance(error, throttling.Throttled):
                response.status_code, response["Retry-After"] = 429, error.seconds
        return response


@login_not_required
@never_cache
def enter_code(request: HttpRequest) -> HttpResponse:
    stage = LoginStageController.enter(request, CodeStage.key)
    if stage is None:
        if not request.user.is_authenticated:
            messages.error(request, "No sign-in is waiting for a code, or it was begun too long ago. Sign in again.")
        return redirect("home")
    form = CodeForm(request.POST or None, user=stage.login.user)
    if form.is_valid():
        return stage.exit()
    form.fields["code"].widget.attrs["autofocus"] = True
    return render(request, "people/enter_code.html", {"form": form})


@login_not_required
def forgotten(request: HttpRequest) -> HttpResponse:
    form = ForgottenForm(request.POST or None) if settings.SENDS_MAIL else None
    if form and form.is_valid():
        try:
            throttling.count_mail(request, "reset", form.cleaned_data["email"])
            mailing.mail_reset_links(form.cleaned_data["email"])
            messages.success(
                request, "If a login has confirmed that address, a link is on its way. It works for an hour."
            )
            return redirect("sign-in")
        except throttling.Throttled as refusal:
            form.add_error(None, refusal)
    return render(request, "people/forgotten.html", {"form": form})


@login_not_required
@never_cache
def reset(request: HttpRequest, secret: str) -> HttpResponse:
    link = passwords.find_link(secret)
    if link is None:
        return render(request, "projects/link_spent.html", {"is_reset": True}, status=404)
    form = NewPasswordForm(request.POST or None)
    if form.is_valid():
        passwords.reset_password(link=link, password=form.cleaned_data["new"])
        messages.success(
            request, "Your new password is saved. You are signed out everywhere else, and any API tokens have ended."
        )
        return perform_login(request, link.user)
    form.fields["new"].widget.attrs["autofocus"] = True
    return render(request, "people/reset.html", {"form": form, "person": link.user})


def to_provider(request: HttpRequest, **purpose: Any) -> HttpResponse:
    """Go through a page, since the content security policy lets no form lead to another site, even by a redirect."""
    from apps.people import oidc

    url = iri_to_uri(oidc.begin(request, purpose))
    response = render(request, "people/leaving.html", {"url": url, "provider": settings.OIDC_NAME})
    response["Refresh"] = f"0; url={url}"
    return response
