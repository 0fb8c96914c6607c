"""The ways in: a password, a reset link and the provider."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.encoding import iri_to_uri
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache

from apps.core.errors import Refused
from apps.people import mailing, passwords, provider, throttling
from apps.people.access import UserRequest
from apps.people.forms import ForgottenForm, ResetForm, SignInForm
from apps.people.models import User


class SignIn(LoginView):
    template_name = "people/sign_in.html"
    form_class = SignInForm

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(provider=settings.OIDC_NAME, **context)

    def form_valid(self, form: Any) -> HttpResponse:
        response = super().form_valid(form)
        throttling.remember_browser(response, form.get_user())
        return response

    def form_invalid(self, form: Any) -> HttpResponse:
        response = super().form_invalid(form)
        if form.seconds_to_wait:
            response.status_code, response["Retry-After"] = 429, form.seconds_to_wait
        return response


def signed_in(request: UserRequest, user: User, then: str = "") -> HttpResponse:
    login(request, user)
    is_ours = then.startswith("/") and url_has_allowed_host_and_scheme(then, None)
    response = redirect(then if is_ours else "home")
    throttling.remember_browser(response, user)
    return response


@login_not_required
def forgotten(request: UserRequest) -> HttpResponse:
    form = ForgottenForm(request.POST or None) if settings.SENDS_MAIL else None
    if form and form.is_valid():
        try:
            throttling.count_mail(request, form.cleaned_data["email"])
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
def reset(request: UserRequest, secret: str) -> HttpResponse:
    link = passwords.find_link(secret)
    if link is None:
        return render(request, "projects/link_spent.html", {"is_reset": True}, status=404)
    form = ResetForm(link.user, request.POST or None)
    if form.is_valid():
        passwords.reset_password(link=link, password=form.cleaned_data["new"])
        messages.success(
            request, "Your new password is saved. You are signed out everywhere else, and any API tokens have ended."
        )
        return signed_in(request, link.user)
    return render(request, "people/reset.html", {"form": form, "person": link.user})


def to_provider(request: UserRequest, **purpose: Any) -> HttpResponse:
    """By way of a page, since the content security policy lets no form lead to another site, even by a redirect."""
    url = iri_to_uri(provider.begin(request, purpose))
    response = render(request, "people/leaving.html", {"url": url, "provider": settings.OIDC_NAME})
    response["Refresh"] = f"0; url={url}"
    return response
