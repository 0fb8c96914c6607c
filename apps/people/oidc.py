"""The OpenID Connect code flow, by django-allauth. It loads a JWT library, so import this module where it is used."""

import logging
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import jwt
from allauth.socialaccount.adapter import get_adapter
from allauth.socialaccount.models import SocialApp
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest

from apps.core.errors import Refused
from apps.people.identities import Identity
from apps.people.links import public_link

logger = logging.getLogger(__name__)


class _Adapter(OpenIDConnectOAuth2Adapter):
    def get_provider(self) -> "_Provider":
        return _Provider(self.request)

    def get_callback_url(self, request: HttpRequest, app: SocialApp) -> str:
        return public_link("provider-return")

    def fetch_claims(self, pkce_verifier: str) -> dict[str, Any]:
        """Exchange the request's code for an ID token, and check its signature, issuer, audience and expiry.

        Not by allauth, whose check of a signature fails if the provider's clock is a second ahead or no key is named.
        """
        app, config = self.get_provider().app, self.openid_config
        reply = self.get_access_token_data(self.request, app, self.get_client(self.request, app), pkce_verifier)
        with get_adapter().get_requests_session() as session:
            keys = jwt.PyJWKSet.from_dict(session.get(config["jwks_uri"]).json())
        key_id = jwt.get_unverified_header(reply["id_token"]).get("kid")
        key = keys[key_id] if key_id else keys.keys[0]
        expected = {"audience": app.client_id, "issuer": config["issuer"], "options": {"require": ["exp"]}}
        return jwt.decode(reply["id_token"], key, [key.algorithm_name], leeway=120, **expected)


class _Provider(OpenIDConnectProvider):
    oauth2_adapter_class = _Adapter

    def __init__(self, request: HttpRequest) -> None:
        app = SocialApp(provider=self.id, client_id=settings.OIDC_CLIENT_ID, secret=settings.OIDC_CLIENT_SECRET)
        app.settings = {
            "server_url": settings.OIDC_ISSUER.rstrip("/"),
            "scope": ["openid", "profile"],
            "oauth_pkce_enabled": True,
            "token_auth_method": "client_secret_basic",
        }
        super().__init__(request, app)


def begin(request: HttpRequest, purpose: dict[str, Any]) -> str:
    """Return the provider's address for the browser. `purpose` waits in the session, and `finish` returns it."""
    nonce = secrets.token_urlsafe()
    with _provider(request) as provider:
        return provider.redirect(request, "login", data=purpose, auth_params={"nonce": nonce}, nonce=nonce).url


def finish(request: HttpRequest) -> tuple[Identity, dict[str, Any]]:
    with _provider(request) as provider:
        state = provider.unstash_redirect_state(request, request.GET.get("state"))
        if "error" in request.GET:
            raise Refused(f"{settings.OIDC_NAME} did not sign you in. Try again, or ask whoever runs it.")
        claims = provider.get_oauth2_adapter(request).fetch_claims(state["pkce_code_verifier"])
        if claims["nonce"] != state["nonce"] or not claims["sub"] or "\0" in claims["sub"]:
            raise ValueError("wrong nonce or subject")
        name = str(claims.get("preferred_username") or claims.get("name") or "")
        return Identity(claims["iss"], claims["sub"], name), state["data"]


@contextmanager
def _provider(request: HttpRequest) -> Iterator[_Provider]:
    if not settings.OIDC_ISSUER:
        raise Refused("No sign-in provider is set up here. Sign in with your password.")
    try:
        yield _Provider(request)
    except PermissionDenied:
        raise Refused("This sign-in was not begun in this browser, or too long ago. Begin again.") from None
    except (OAuth2Error, jwt.PyJWTError, OSError, KeyError, ValueError) as error:
        # Only the classes, since a message may quote a token.
        logger.error("OIDC sign-in failed: %s (%s)", type(error).__name__, type(error.__cause__ or error).__name__)
        raise Refused(
            f"{settings.OIDC_NAME} could not be reached, or its answer could not be verified. "
            "Try again, or tell an administrator."
        ) from None
