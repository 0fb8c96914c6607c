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
from django.views.decorators.http import require_GET, require_POST

from apps.core.errors import Refused
from apps.people import identities, mailing, passwords, provider, throttling
from apps.people.forms import ForgottenForm, ResetForm, SignInForm
from apps.people.models import User
from apps.projects.access import Request
from apps.projects.forms import refusals_shown_on
from apps.projects.services import people

_SPENT = "The invitation has been used, was withdrawn or has expired. Ask whoever sent it for a new one."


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


def signed_in(request: Request, user: User, then: str = "") -> HttpResponse:
    login(request, user)
    is_ours = then.startswith("/") and url_has_allowed_host_and_scheme(then, None)
    response = redirect(then if is_ours else "home")
    throttling.remember_browser(response, user)
    return response


@login_not_required
def forgotten(request: Request) -> HttpResponse:
    form = ForgottenForm(request.POST or None) if settings.SENDS_MAIL else None
    if form and form.is_valid():
        with refusals_shown_on(form):
            throttling.count_mail(request, form.cleaned_data["email"])
            mailing.mail_reset_links(form.cleaned_data["email"])
            messages.success(
                request, "If a login has confirmed that address, a link is on its way. It works for an hour."
            )
            return redirect("sign-in")
    return render(request, "people/forgotten.html", {"form": form})


@login_not_required
@never_cache
def reset(request: Request, secret: str) -> HttpResponse:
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


def to_provider(request: Request, **purpose: Any) -> HttpResponse:
    """By way of a page, since the content security policy lets no form lead to another site, even by a redirect."""
    url = iri_to_uri(provider.begin(request, purpose))
    response = render(request, "people/leaving.html", {"url": url, "provider": settings.OIDC_NAME})
    response["Refresh"] = f"0; url={url}"
    return response


@login_not_required
@never_cache
@require_POST
def provider_begin(request: Request) -> HttpResponse:
    token = request.POST.get("invitation", "")
    invitation = people.find_invitation(token) if token else None
    # The first administrator gets a password, so that someone can get in while the provider is away.
    if token and not (invitation and invitation.project):
        raise Refused(_SPENT)
    return to_provider(request, invitation=invitation and invitation.pk, then=request.POST.get("next", "")[:2000])


@login_not_required
@never_cache
@require_GET
def provider_return(request: Request) -> HttpResponse:
    try:
        return _arrive(request, *provider.finish(request))
    except Refused as refusal:
        messages.error(request, str(refusal))
        return redirect("account" if request.user.is_authenticated else "sign-in")


def _arrive(request: Request, vouched: provider.Vouched, purpose: dict[str, Any]) -> HttpResponse:
    if "connect" in purpose:
        if purpose["connect"] != request.user.pk:
            raise Refused("You were signed out meanwhile. Sign in, and connect again.")
        identities.connect(actor=request.user, vouched=vouched)
        messages.success(request, f"You can now sign in through {settings.OIDC_NAME}.")
        return redirect("account")
    if purpose["invitation"]:
        if not (invitation := people.open_invitations().filter(pk=purpose["invitation"]).first()):
            raise Refused(_SPENT)
        return signed_in(request, identities.join(vouched=vouched, invitation=invitation))
    if user := identities.owner_of(vouched):
        return signed_in(request, user, purpose["then"])
    raise Refused(
        f"No login here is connected to yours at {settings.OIDC_NAME}. Open your invitation link, "
        "or sign in with your password and connect the two under “Your login”."
    )
