"""Limits on guessing passwords and on asking for mail.

A stranger's failures never close a name, only the stranger's own address. A browser that has signed in before
counts apart from its address, so sharing an address with a stranger is no obstacle either.
"""

import ipaddress
import math
import secrets
from datetime import timedelta

from django.conf import settings
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.utils import timezone
from django.utils.crypto import salted_hmac

from apps.core.errors import Refused
from apps.people.models import Attempt, User

WINDOW = timedelta(minutes=15)
PER_NAME_AND_SOURCE = 5
PER_SOURCE = 100  # a class may share one address
UNDER_SIEGE = 20  # failures for one name from anywhere, after which an address gets one try
MAILS_PER_RECIPIENT = 3
MAILS_PER_SOURCE = 20

_COOKIE = "known_browser"
_COOKIE_LIFE = timedelta(days=365)


class Throttled(Refused):
    def __init__(self, wait: timedelta) -> None:
        self.seconds = max(1, math.ceil(wait.total_seconds()))
        minutes = math.ceil(self.seconds / 60)
        super().__init__(f"Too many tries. Try again in {minutes} minute{'s' * (minutes != 1)}.")


def begin_try(request: HttpRequest, name: str) -> Attempt:
    """Count a failure before the password is checked, so that tries sent at once cannot pass the limit together."""
    browser = request.get_signed_cookie(_COOKIE, None, salt=_digest("name", name), max_age=_COOKIE_LIFE)
    source = _digest("browser", browser) if browser else _digest("address", _address(request))
    attempt = Attempt(name=_digest("name", name), source=source)
    besieged = not browser and _wait(attempt, UNDER_SIEGE, "name")
    _count(attempt, (1 if besieged else PER_NAME_AND_SOURCE, "name", "source"), (PER_SOURCE, "source"))
    return attempt


def forgive(attempt: Attempt) -> None:
    """The password was right."""
    Attempt.objects.filter(name=attempt.name, source=attempt.source).delete()


def forget(user: User) -> None:
    Attempt.objects.filter(name__in=[_digest("name", user.username), _digest("mail", user.email.lower())]).delete()


def count_mail(request: HttpRequest, email: str) -> None:
    """Known and unknown recipients count alike."""
    attempt = Attempt(name=_digest("mail", email.lower()), source=_digest("mailer", _address(request)))
    _count(attempt, (MAILS_PER_RECIPIENT, "name"), (MAILS_PER_SOURCE, "source"))


def count_confirmation(request: HttpRequest, email: str) -> None:
    """Apart from the resets, which a stranger could otherwise use up."""
    attempt = Attempt(name=_digest("confirmation", email.lower()), source=_digest("confirmer", str(request.user.pk)))
    _count(attempt, (MAILS_PER_RECIPIENT, "name"), (MAILS_PER_SOURCE, "source"))


def remember_browser(response: HttpResponseBase, user: User) -> None:
    response.set_signed_cookie(
        _COOKIE,
        secrets.token_hex(16),
        salt=_digest("name", user.username),
        max_age=_COOKIE_LIFE,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )


def _count(attempt: Attempt, *limits: tuple[int, *tuple[str, ...]]) -> None:
    # The first look spares the database a write for each refusal. Only the second sees tries that are under way.
    if not (wait := max(_wait(attempt, *limit) for limit in limits)):
        Attempt.objects.filter(at__lte=timezone.now() - WINDOW).delete()
        attempt.save()
        if not (wait := max(_wait(attempt, *limit) for limit in limits)):
            return
        attempt.delete()
    raise Throttled(wait)


def _wait(attempt: Attempt, most: int, *alike: str) -> timedelta:
    """Until fewer than `most` other attempts with the same values in these fields are recent."""
    since = timezone.now() - WINDOW
    others = Attempt.objects.filter(at__gt=since, **{field: getattr(attempt, field) for field in alike})
    last_allowed = others.exclude(pk=attempt.pk).order_by("-at")[most - 1 : most].first()
    return last_allowed.at - since if last_allowed else timedelta()


def _digest(kind: str, value: str) -> str:
    """Keyed, since people type their password into the name field."""
    return salted_hmac(f"throttling/{kind}", value, algorithm="sha256").hexdigest()


def _address(request: HttpRequest) -> str:
    """The server has put the client here if the request came through the trusted proxy."""
    try:
        address = ipaddress.ip_address(request.META.get("REMOTE_ADDR", "").strip("[]"))
    except ValueError:
        return ""
    if isinstance(address, ipaddress.IPv6Address):
        # One subscriber has a whole /64.
        return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))
    return str(address)
