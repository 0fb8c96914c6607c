"""Sign-in: optional mail for password resets, an optional OpenID Connect provider, and django-allauth."""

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
        is_valid = not _given(variable) or (parts.scheme in schemes and parts.hostname and parts.port != 0)
    except ValueError:
        is_valid = False
    if not is_valid:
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

# django-allauth. None of its pages is routed: apps/people calls its forms and flows from pages of our own.
ACCOUNT_ADAPTER = "apps.people.signing_in.Adapter"
ACCOUNT_UNIQUE_EMAIL = False  # two logins may share an address, which never signs anyone in
ACCOUNT_USER_MODEL_EMAIL_FIELD = None  # or its migration would rewrite stored addresses in lower case
ACCOUNT_EMAIL_CONFIRMATION_EXPIRE_DAYS = 1
# All are "per key": apps/people/throttling.py supplies the name or address, as a keyed hash.
ACCOUNT_RATE_LIMITS = {
    "password_per_name_and_source": "5/15m/key",
    "password_per_source": "100/15m/key",  # a whole class may share one address
    "password_per_name": "20/15m/key",
    "mail_per_recipient": "3/15m/key",
    "mail_per_sender": "20/15m/key",
    "login_failed": "5/15m/key",  # wrong second-factor codes, per login
}
MFA_ALLOW_UNVERIFIED_EMAIL = True
MFA_TOTP_ISSUER = "Doubleread"
MFA_TOTP_TOLERANCE = 1  # the previous and the next code work too, since clocks differ and typing takes time
SOCIALACCOUNT_REQUESTS_TIMEOUT = 10
