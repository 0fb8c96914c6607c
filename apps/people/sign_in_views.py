"""The pages for signing in, and for resetting a forgotten password."""

from typing import Any

from allauth.account.stages import LoginStageController
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.encoding import iri_to_uri
from django.views.decorators.cache import never_cache

from apps.core.errors import Refused
from apps.people import mailing, passwords, throttling
from apps.people.forms import ForgottenForm, ResetForm, SignInForm
from apps.people.second_factor.forms import CodeForm
from apps.people.signing_in import CodeStage, sign_in


class SignIn(LoginView):
    template_name = "people/sign_in.html"
    form_class = SignInForm

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(provider=settings.OIDC_NAME, **context)

    def form_valid(self, form: Any) -> HttpResponse:
        return sign_in(self.request, form.get_user(), self.get_redirect_url())

    def form_invalid(self, form: Any) -> HttpResponse:
        response = super().form_invalid(form)
        if form.seconds_to_wait:
            response.status_code, response["Retry-After"] = 429, form.seconds_to_wait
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
        except Refused as refusal:
            form.add_error(None, str(refusal))
    return render(request, "people/forgotten.html", {"form": form})


@login_not_required
@never_cache
def reset(request: HttpRequest, secret: str) -> HttpResponse:
    link = passwords.find_link(secret)
    if link is None:
        return render(request, "projects/link_spent.html", {"is_reset": True}, status=404)
    form = ResetForm(link.user, request.POST or None)
    if form.is_valid():
        passwords.reset_password(link=link, password=form.cleaned_data["new"])
        messages.success(
            request, "Your new password is saved. You are signed out everywhere else, and any API tokens have ended."
        )
        return sign_in(request, link.user)
    return render(request, "people/reset.html", {"form": form, "person": link.user})


def to_provider(request: HttpRequest, **purpose: Any) -> HttpResponse:
    """Go through a page, since the content security policy lets no form lead to another site, even by a redirect."""
    from apps.people import oidc

    url = iri_to_uri(oidc.begin(request, purpose))
    response = render(request, "people/leaving.html", {"url": url, "provider": settings.OIDC_NAME})
    response["Refresh"] = f"0; url={url}"
    return response
