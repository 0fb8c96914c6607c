import hashlib

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme


def public_link(route: str, *args: str) -> str:
    """For mail and the OIDC provider. Never built from the Host header, which a sender can forge."""
    return settings.PUBLIC_URL + reverse(route, args=args)


def link_to_pass_on(request: HttpRequest, route: str, *args: str) -> str:
    """For showing to the person who sent the request, so their own Host header is safe to use."""
    return public_link(route, *args) if settings.PUBLIC_URL else request.build_absolute_uri(reverse(route, args=args))


def local_url(url: str, default_route: str = "home") -> str:
    """For a `next` parameter, which must not lead to another site."""
    return url if url.startswith("/") and url_has_allowed_host_and_scheme(url, None) else reverse(default_route)


def hashed(secret: str) -> str:
    """How the secret of a link or an API token is stored. It is long and random, so a fast hash is enough."""
    return hashlib.sha256(secret.encode()).hexdigest()
