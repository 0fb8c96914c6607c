"""The exchange with the OpenID Connect provider. Authlib is imported only once somebody uses it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.conf import settings
from django.http import HttpRequest

from apps.core.errors import Refused
from apps.people.links import public_link

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Vouched:
    """Whom the provider has signed in."""

    issuer: str
    subject: str
    name: str  # a suggestion for a newcomer's login, and never a way to find one


def begin(request: HttpRequest, purpose: dict[str, Any]) -> str:
    """Where to send the browser. The session keeps `purpose` with the state, the nonce and the PKCE verifier."""
    with _exchange() as client:
        back = public_link("provider-return")
        begun = client.create_authorization_url(back)
        client.save_authorize_data(request, redirect_uri=back, purpose=purpose, **begun)
        return begun["url"]


def finish(request: HttpRequest) -> tuple[Vouched, dict[str, Any]]:
    with _exchange() as client:
        begun = client.framework.get_state_data(request.session, request.GET.get("state"))
        if not begun:
            raise Refused("This sign-in was not begun in this browser, or too long ago. Begin again.")
        if "error" in request.GET:
            raise Refused(f"{settings.OIDC_NAME} did not sign you in. Try again, or ask whoever runs it.")
        token = client.authorize_access_token(request)
        # Without an ID token, `userinfo` would be whatever the reply held under that name, unchecked.
        claims = token["userinfo"] if "id_token" in token else {}
        subject = claims.get("sub")
        if not isinstance(subject, str) or not 0 < len(subject) <= 255 or "\0" in subject:
            raise ValueError("no usable subject")
        name = str(claims.get("preferred_username") or claims.get("name") or "")
        return Vouched(claims["iss"], subject, name), begun["purpose"]


@contextmanager
def _exchange() -> Iterator[Any]:
    if not settings.OIDC_ISSUER:
        raise Refused("No sign-in provider is set up here. Sign in with your password.")
    from authlib.common.errors import AuthlibBaseError
    from joserfc.errors import JoseError

    try:
        yield _client(settings.OIDC_ISSUER, settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET)
    except (AuthlibBaseError, JoseError, OSError, RuntimeError, ValueError) as error:
        # Its code alone, since a description may quote a token.
        logger.error("OIDC sign-in failed: %s %.60r", type(error).__name__, getattr(error, "error", ""))
        raise Refused(
            f"{settings.OIDC_NAME} could not be reached, or its answer could not be verified. "
            "Try again, or tell an administrator."
        ) from None


@cache
def _client(issuer: str, client_id: str, client_secret: str) -> Any:
    from authlib.integrations.django_client import OAuth

    return OAuth().register(
        "provider",
        client_id=client_id,
        client_secret=client_secret,
        server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"scope": "openid profile", "code_challenge_method": "S256", "default_timeout": 10},
    )
