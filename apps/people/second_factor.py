"""The second factor: codes from an authenticator app (TOTP), and recovery codes. django-allauth stores both."""

from allauth.mfa.models import Authenticator
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP
from django.contrib.auth.hashers import make_password
from django.db import transaction
from django.db.models import QuerySet

from apps.audit import services as audit
from apps.core.errors import Refused
from apps.people.access import require_administrator
from apps.people.models import User


def users_with_second_factor() -> QuerySet[User]:
    return User.objects.filter(authenticator__type=Authenticator.Type.TOTP)


def has_second_factor(user: User) -> bool:
    return Authenticator.objects.filter(user=user, type=Authenticator.Type.TOTP).exists()


def unused_recovery_codes(user: User) -> list[str]:
    found = Authenticator.objects.filter(user=user, type=Authenticator.Type.RECOVERY_CODES).first()
    return RecoveryCodes(found).get_unused_codes() if found else []


def turn_on(*, actor: User, secret: str, password: str | None) -> None:
    """`password` is the actor's current one, if they have one.

    Sessions are signed with the password's hash. Hashing it again, with a new salt, ends those opened without a code.
    """
    encoded = make_password(password)  # slow, and so outside the transaction
    with transaction.atomic():
        if not User.objects.filter(pk=actor.pk, password=actor.password).update(password=encoded):
            raise Refused("Your login has just been changed elsewhere. Look at it again under “Your login”.")
        TOTP.activate(actor, secret)
        RecoveryCodes.activate(actor)
        audit.record(actor, None, "second_factor.turned_on")
    actor.password = encoded


@transaction.atomic
def renew_recovery_codes(*, actor: User) -> None:
    Authenticator.objects.filter(user=actor, type=Authenticator.Type.RECOVERY_CODES).delete()
    RecoveryCodes.activate(actor)
    audit.record(actor, None, "recovery_codes.renewed")


@transaction.atomic
def turn_off(*, actor: User) -> None:
    Authenticator.objects.filter(user=actor).delete()
    audit.record(actor, None, "second_factor.turned_off")


@transaction.atomic
def clear(*, actor: User, user: User) -> None:
    """For someone who has lost both their phone and their recovery codes."""
    require_administrator(actor)
    if actor == user:
        raise Refused("Turning off your own second factor takes a code. Without one, ask another administrator.")
    if not Authenticator.objects.filter(user=user).delete()[0]:
        raise Refused(f"“{user}” has no second factor.")
    audit.record(actor, None, "second_factor.cleared", user=user.pk)
