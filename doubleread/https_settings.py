"""The settings that follow from DOUBLEREAD_URL. With https:// they meet Django's deployment checklist."""

import ipaddress
import os
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured


def _public_url() -> str:
    given = os.environ.get("DOUBLEREAD_URL", "").strip().rstrip("/").lower()
    if not given:
        return ""
    try:
        parts = urlsplit(given)
        default_port = {"http": 80, "https": 443}[parts.scheme]
        if parts.hostname and given.isascii() and "@" not in given and given == f"{parts.scheme}://{parts.netloc}":
            # As a browser writes an origin.
            return given.removesuffix(f":{default_port}") if parts.port else given
    except (KeyError, ValueError):
        pass
    raise ImproperlyConfigured("DOUBLEREAD_URL must look like https://doubleread.example.org, with no path.")


def _proxy(default: str) -> str:
    given = os.environ.get("DOUBLEREAD_PROXY", "").strip() or default
    try:
        return given if given in ("", "*") else str(ipaddress.ip_address(given))
    except ValueError:
        raise ImproperlyConfigured(f"DOUBLEREAD_PROXY must be the proxy's IP address or *, not “{given}”.") from None


PUBLIC_URL = _public_url()
_parts = urlsplit(PUBLIC_URL)
_is_https = _parts.scheme == "https"
PUBLIC_HOSTS = [f"[{host}]" if ":" in host else host for host in [_parts.hostname] if host]
# Waitress applies X-Forwarded-* headers from this address only, so Django itself trusts no such header.
TRUSTED_PROXY = _proxy("127.0.0.1" if _is_https else "")

SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _is_https
SECURE_SSL_HOST = _parts.netloc if _is_https else None
SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _is_https else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = _is_https
# Entering the browsers' preload list binds a whole domain for years. That is for its owner to decide.
SILENCED_SYSTEM_CHECKS = ["security.W021"]
