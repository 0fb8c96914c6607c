"""Token authentication, and rate limits per user and per address."""

import time
from typing import Any

from django.conf import settings
from django.core.cache import caches
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, NotAuthenticated, Throttled
from rest_framework.request import Request

from apps.people.models import User
from apps.people.tokens.services import owner_of

_WINDOW = 60
_FAILURES_PER_MINUTE = 60


def _throttle(who: str, most: int) -> None:
    """In fixed windows, since the framework's own throttle copies a list of every recent request on each one."""
    window, elapsed = divmod(int(time.time()), _WINDOW)
    rates, key = caches["rates"], f"api/{who}/{window}"
    if not rates.add(key, 1, 2 * _WINDOW) and rates.incr(key) > most:
        raise Throttled(_WINDOW - elapsed, f"The limit is {most:,} requests a minute.")


class TokenAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, None]:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        is_offered = scheme.lower() in ("bearer", "token")
        if is_offered and (owner := owner_of(secret.strip())):
            _throttle(f"user/{owner.pk}", settings.API_REQUESTS_PER_MINUTE)
            return owner, None
        _throttle(f"address/{request.META.get('REMOTE_ADDR')}", _FAILURES_PER_MINUTE)
        if is_offered:
            raise AuthenticationFailed("The token is unknown or has been revoked.")
        raise NotAuthenticated("Send the header “Authorization: Bearer TOKEN”. Make a token at /account/tokens/.")

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class _TokenScheme(OpenApiAuthenticationExtension):
    target_class = TokenAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
