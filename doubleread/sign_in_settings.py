"""Mail for password resets, and an OpenID Connect provider. Both are optional."""

import os
from urllib.parse import SplitResult, unquote, urlsplit

from django.core.exceptions import ImproperlyConfigured

from doubleread import https_settings

_MAIL_PORTS = {"smtp": 587, "smtps": 465, "smtp+plain": 25}


def _given(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def _address(variable: str, like: str, *schemes: str) -> SplitResult:
    try:
        parts = urlsplit(_given(variable))
        is_sound = not _given(variable) or (parts.scheme in schemes and parts.hostname and parts.port != 0)
    except ValueError:
        is_sound = False
    if not is_sound:
        # The value is not shown, since it may hold a password.
        raise ImproperlyConfigured(f"{variable} must look like {like}.")
    if parts.hostname and not https_settings.PUBLIC_URL:
        raise ImproperlyConfigured(f"{variable} needs DOUBLEREAD_URL, the address that links lead back to.")
    return parts


_mail = _address("DOUBLEREAD_MAIL_URL", "smtp://USER:PASSWORD@HOST:587", *_MAIL_PORTS)
SENDS_MAIL = bool(_mail.hostname)
EMAIL_HOST = _mail.hostname or ""
EMAIL_PORT = _mail.port or _MAIL_PORTS.get(_mail.scheme, 25)
EMAIL_HOST_USER = unquote(_mail.username or "")
EMAIL_HOST_PASSWORD = unquote(_mail.password or "")
EMAIL_USE_TLS = _mail.scheme == "smtp"
EMAIL_USE_SSL = _mail.scheme == "smtps"
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = _given("DOUBLEREAD_MAIL_FROM") or f"doubleread@{urlsplit(https_settings.PUBLIC_URL).hostname}"

_issuer = _address("DOUBLEREAD_OIDC_ISSUER", "https://login.example.org", "https", "http")
OIDC_ISSUER = _given("DOUBLEREAD_OIDC_ISSUER")
OIDC_CLIENT_ID = _given("DOUBLEREAD_OIDC_CLIENT_ID")
OIDC_CLIENT_SECRET = _given("DOUBLEREAD_OIDC_CLIENT_SECRET")
OIDC_NAME = (_given("DOUBLEREAD_OIDC_NAME") or _issuer.hostname or "") if OIDC_ISSUER else ""
if _issuer.scheme == "http" and _issuer.hostname not in ("127.0.0.1", "localhost", "::1"):
    raise ImproperlyConfigured("DOUBLEREAD_OIDC_ISSUER must begin with https://, unless it is on this machine.")
if OIDC_ISSUER and not (OIDC_CLIENT_ID and OIDC_CLIENT_SECRET):
    raise ImproperlyConfigured(
        "DOUBLEREAD_OIDC_ISSUER needs DOUBLEREAD_OIDC_CLIENT_ID and DOUBLEREAD_OIDC_CLIENT_SECRET, from the provider."
    )
