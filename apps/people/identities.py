"""Which login an identity at the provider belongs to. Issuer and subject decide, and nothing else does."""

import re
import unicodedata
from itertools import chain, count

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from apps.audit import services as audit
from apps.core.errors import Refused
from apps.people.models import Identity, User
from apps.people.provider import Vouched
from apps.projects import names
from apps.projects.models import Invitation
from apps.projects.services.people import accept_invitation


def identities_of(user: User) -> QuerySet[Identity]:
    issuer = settings.OIDC_ISSUER.rstrip("/")
    return Identity.objects.filter(user=user, issuer__in=[issuer, f"{issuer}/"])


def owner_of(vouched: Vouched) -> User | None:
    identities = Identity.objects.filter(issuer=vouched.issuer, subject=vouched.subject, user__is_active=True)
    return User.objects.filter(pk__in=identities.values("user")).first()


@transaction.atomic
def join(*, vouched: Vouched, invitation: Invitation) -> User:
    if user := owner_of(vouched):
        accept_invitation(actor=user, invitation=invitation)
        return user
    user = User(username=_free_name(vouched.name, names.freed_by(invitation)))
    user.set_unusable_password()
    accept_invitation(actor=user, invitation=invitation)
    connect(actor=user, vouched=vouched)
    return user


def connect(*, actor: User, vouched: Vouched) -> None:
    try:
        with transaction.atomic():
            Identity.objects.create(user=actor, issuer=vouched.issuer, subject=vouched.subject)
            audit.record(actor, None, "provider.connected")
    except IntegrityError:
        raise Refused(
            f"That login at {settings.OIDC_NAME}, or this one, is connected to a login already. Disconnect it first."
        ) from None


@transaction.atomic
def disconnect(*, actor: User) -> None:
    if not actor.has_usable_password():
        raise Refused("You would have no way to sign in. Ask an administrator for a link to set a password first.")
    if Identity.objects.filter(user=actor).delete()[0]:
        audit.record(actor, None, "provider.disconnected")


def _free_name(wanted: str, freed: User | None) -> str:
    stem = re.sub(r"[^\w@.+-]+", "-", unicodedata.normalize("NFKC", wanted)).strip("-")[:140] or "person"
    others = User.objects.exclude(pk=freed.pk) if freed else User.objects.all()
    candidates = chain([stem], (f"{stem}-{number}" for number in count(2)))
    return next(name for name in candidates if not others.filter(username__iexact=name).exists())
