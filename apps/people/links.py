from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse


def public_link(route: str, *args: str) -> str:
    """For what leaves the site. A request's Host header is its sender's word, so it has no part in this."""
    return settings.PUBLIC_URL + reverse(route, args=args)


def link_to_pass_on(request: HttpRequest, route: str, *args: str) -> str:
    """For the person who asked, and who can see where it leads."""
    return public_link(route, *args) if settings.PUBLIC_URL else request.build_absolute_uri(reverse(route, args=args))
