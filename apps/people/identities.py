"""Which login an identity at the provider belongs to. Issuer and subject decide, and nothing else does."""

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from apps.audit import services as audit
from apps.core.errors import Refused
from apps.people.models import Identity, User
from apps.people.provider import Vouched


def identities_of(user: User) -> QuerySet[Identity]:
    issuer = settings.OIDC_ISSUER.rstrip("/")
    return Identity.objects.filter(user=user, issuer__in=[issuer, f"{issuer}/"])


def owner_of(vouched: Vouched) -> User | None:
    identities = Identity.objects.filter(issuer=vouched.issuer, subject=vouched.subject, user__is_active=True)
    return User.objects.filter(pk__in=identities.values("user")).first()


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
