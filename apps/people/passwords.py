"""A person's own password and email address, and the links that reset a password."""

import secrets
from datetime import timedelta

from allauth.account.models import EmailAddress, EmailConfirmationHMAC
from django.contrib.auth.hashers import make_password
from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from apps.audit import services as audit
from apps.core.errors import Refused
from apps.people.access import require_administrator
from apps.people.links import hashed
from apps.people.models import ResetLink, Token, User
from apps.people.tokens.services import revoke_token

ADMINISTRATOR_LINK_LIFE = timedelta(hours=24)


def change_password(*, actor: User, password: str) -> None:
    """Every session ends, since each is signed with the old one."""
    encoded = make_password(password)  # slow, and so outside the transaction
    with transaction.atomic():
        _store(actor, password=encoded)
        audit.record(actor, None, "password.changed")


@transaction.atomic
def change_email(*, actor: User, email: str) -> EmailAddress | None:
    """Return allauth's row for the address, which says whether it is confirmed."""
    _store(actor, email=email)
    audit.record(actor, None, "email.changed")
    EmailAddress.objects.filter(user=actor).exclude(email=email.lower()).delete()
    return EmailAddress.objects.get_or_create(user=actor, email=email.lower(), primary=True)[0] if email else None


@transaction.atomic
def confirm_email(*, actor: User, secret: str) -> bool:
    """The actor must be signed in as well, or the owner of a mistyped address could confirm it."""
    confirmation = EmailConfirmationHMAC.from_key(secret)
    if confirmation is None or confirmation.email_address.user_id != actor.pk:
        return False
    confirmation.email_address.set_verified()
    audit.record(actor, None, "email.confirmed")
    return True


@transaction.atomic
def make_reset_link(*, actor: User, user: User) -> str:
    """Return the link's token, which replaces any earlier one."""
    require_administrator(actor)
    if not user.is_active:
        raise Refused(f"“{user}” has no login, and so no password. A project's manager can invite them.")
    ResetLink.objects.filter(user=user).delete()
    return issue_link(actor=actor, user=user, life=ADMINISTRATOR_LINK_LIFE)


@transaction.atomic
def issue_link(*, actor: User, user: User, life: timedelta) -> str:
    token, now = secrets.token_urlsafe(24), timezone.now()
    ResetLink.objects.filter(expires_at__lte=now).delete()
    ResetLink.objects.create(user=user, made_by=actor, token_hash=hashed(token), expires_at=now + life)
    audit.record(actor, None, "reset_link.made", user=user.pk)
    return token


def find_link(token: str) -> ResetLink | None:
    links = ResetLink.objects.filter(token_hash=hashed(token), expires_at__gt=timezone.now(), user__is_active=True)
    maker_is_allowed = Q(made_by=F("user")) | Q(made_by__is_superuser=True) | Q(made_by__kind=User.Kind.SYSTEM)
    return links.filter(maker_is_allowed).select_related("user").first()


def reset_password(*, link: ResetLink, password: str) -> None:
    """Sessions and API tokens end, since whoever had the old password may have made some."""
    encoded = make_password(password)
    with transaction.atomic():
        if not ResetLink.objects.filter(pk=link.pk).delete()[0]:
            raise Refused("This link has just been used. Ask for a new one.")
        _store(link.user, password=encoded)
        for token in Token.objects.filter(owner=link.user):
            revoke_token(actor=link.user, token=token)
        audit.record(link.user, None, "password.reset")


def _store(user: User, **fields: str) -> None:
    """Save the fields, and end the reset links that were made for the old password or address."""
    if not User.objects.filter(pk=user.pk, is_active=True).update(**fields):
        raise Refused("This login has been removed.")
    user.refresh_from_db(fields=list(fields))
    ResetLink.objects.filter(user=user).delete()
