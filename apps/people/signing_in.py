"""The last step of every way in: a password, a reset link, an invitation or the OIDC provider."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.stages import LoginStage
from allauth.account.utils import perform_login
from django.contrib.auth import logout
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from apps.people import throttling
from apps.people.links import local_url
from apps.people.models import User
from apps.people.second_factor.services import has_second_factor


def sign_in(request: HttpRequest, user: User, next_url: str = "") -> HttpResponse:
    """Someone with a second factor is asked for a code first, and is signed in only after it."""
    return perform_login(request, user, redirect_url=next_url)


class CodeStage(LoginStage):
    """In place of allauth's own stage, which loads 11 MB of WebAuthn code at everyone's sign-in."""

    key = "code"

    def handle(self) -> tuple[HttpResponse | None, bool]:
        if not has_second_factor(self.login.user):
            return None, True
        logout(self.request)  # whoever was signed in; their session could otherwise end during this sign-in
        return redirect("sign-in-code"), True


class Adapter(DefaultAccountAdapter):
    def get_login_stages(self) -> list[str]:
        return [f"{__name__}.CodeStage"]

    def post_login(self, request: HttpRequest, user: User, *, redirect_url: str, **kwargs: Any) -> HttpResponse:
        response = redirect(local_url(redirect_url))
        throttling.remember_browser(response, user)
        return response
