"""What django-allauth's rate limits are counted by. The limits themselves are in `sign_in_settings.py`.

Its own choice, per name and per address, would let a stranger lock a person out. Here failures block only their
source: an IP address, or a browser that has signed in under that name before.
"""

import math
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from allauth.core import ratelimit
from allauth.core.internal.ratelimit import get_cache_key, get_rates, truncate_ip
from django.conf import settings
from django.core.cache import cache
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import salted_hmac

from apps.core.wording import counted
from apps.people.models import User

_COOKIE = "known_browser"
_COOKIE_LIFE = timedelta(days=365)
_PER_PAIR, _PER_SOURCE, _PER_NAME = "password_per_name_and_source", "password_per_source", "password_per_name"


class Throttled(ValidationError):
    def __init__(self, seconds: float) -> None:
        self.seconds = max(1, math.ceil(seconds))
        super().__init__(f"Too many tries. Try again in {counted(math.ceil(self.seconds / 60), 'minute')}.")


@contextmanager
def password_attempt(request: HttpRequest, username: str) -> Iterator[None]:
    """Wraps the check of a password, which must raise ValidationError for a wrong one."""
    # With the password's hash in the key, a new password starts the name's counts afresh.
    stored = User.objects.filter(username=username).values_list("password", flat=True).first()
    browser = request.get_signed_cookie(_COOKIE, None, salt=_digest("name", username), max_age=_COOKIE_LIFE)
    name, source = _digest("name", f"{username}/{stored}"), _digest("source", browser or _address(request))
    # While a name is being guessed at from many addresses, each of them gets one attempt.
    for_name = 0 if browser else min(_wait(request, _PER_NAME, name), _wait(request, _PER_PAIR, name + source, 1))
    if wait := max(for_name, _wait(request, _PER_SOURCE, source)):
        raise Throttled(wait)
    # Counted before the check, so that parallel attempts cannot pass the limit together.
    _count(request, _PER_PAIR, name + source)
    try:
        yield
    except ValidationError:
        ratelimit.consume(request, action=_PER_SOURCE, key=source)
        ratelimit.consume(request, action=_PER_NAME, key=name)
        raise
    ratelimit.clear(request, action=_PER_PAIR, key=name + source)


def count_mail(request: HttpRequest, purpose: str, email: str) -> None:
    """Each purpose has its own count, so that a stranger asking for resets cannot use up someone's confirmations."""
    _count(request, "mail_per_sender", _digest(purpose, str(request.user.pk or _address(request))))
    _count(request, "mail_per_recipient", _digest(purpose, email.lower()))


def remember_browser(response: HttpResponse, user: User) -> None:
    response.set_signed_cookie(
        _COOKIE,
        secrets.token_hex(16),
        salt=_digest("name", user.username),
        max_age=_COOKIE_LIFE,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )


def _count(request: HttpRequest, action: str, key: str) -> None:
    if _wait(request, action, key) or not ratelimit.consume(request, action=action, key=key):
        raise Throttled(_wait(request, action, key))


def _wait(request: HttpRequest, action: str, key: str, limit: int | None = None) -> float:
    """Seconds until the limit allows another. allauth's own check gives no time, and writes a lock to the database."""
    [rate] = get_rates(app="allauth.account", action=action)
    newest_first = cache.get(get_cache_key(request, app="allauth.account", action=action, rate=rate, key=key), [])
    limit = limit or rate.amount
    return max(0, newest_first[limit - 1] + rate.duration - time.time()) if len(newest_first) >= limit else 0


def _digest(kind: str, value: str) -> str:
    """Keyed, since people type their password into the name field."""
    return salted_hmac(f"throttling/{kind}", value, algorithm="sha256").hexdigest()


def _address(request: HttpRequest) -> str:
    """The web server has already applied DOUBLEREAD_PROXY and DOUBLEREAD_PROXY_COUNT. An IPv6 /64 is one address."""
    return truncate_ip(request.META.get("REMOTE_ADDR", "").strip("[]"))
