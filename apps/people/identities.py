"""Which login an OIDC identity belongs to. Only its issuer and subject decide, never a name or an email address."""

from dataclasses import dataclass

from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.db import IntegrityError, transaction

from apps.audit import services as audit
from apps.core.errors import Refused
from apps.people.links import hashed
from apps.people.models import User


@dataclass(frozen=True)
class Identity:
    """Someone whom the provider has signed in."""

    issuer: str
    subject: str
    name: str  # only to suggest a newcomer's username

    @property
    def columns(self) -> dict[str, str]:
        return {"provider": _fitted(self.issuer.rstrip("/")), "uid": _fitted(self.subject)}


def _fitted(value: str) -> str:
    """allauth's column holds 191 characters, and a subject may have 255."""
    return value if len(value) <= 191 else hashed(value)


def is_connected(user: User) -> bool:
    return SocialAccount.objects.filter(user=user, provider=_fitted(settings.OIDC_ISSUER.rstrip("/"))).exists()


def owner_of(identity: Identity) -> User | None:
    accounts = SocialAccount.objects.filter(**identity.columns)
    return User.objects.filter(pk__in=accounts.values("user"), is_active=True).first()


def connect(*, actor: User, identity: Identity) -> None:
    try:
        with transaction.atomic():
            SocialAccount.objects.create(user=actor, **identity.columns)
            audit.record(actor, None, "provider.connected")
    except IntegrityError:
        raise Refused(
            f"That login at {settings.OIDC_NAME} is connected to a login already. Disconnect it there first."
        ) from None


@transaction.atomic
def disconnect(*, actor: User) -> None:
    if not actor.has_usable_password():
        raise Refused("You would have no way to sign in. Ask an administrator for a link to set a password first.")
    if SocialAccount.objects.filter(user=actor).delete()[0]:
        audit.record(actor, None, "provider.disconnected")
