import secrets

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone

from apps.audit import services as audit
from apps.core.db.prepared import Prepared
from apps.core.errors import Refused, check_remark
from apps.people.links import hashed
from apps.people.models import Token, User

MAX_NAME = 120
_token = Prepared(lambda digest: Token.objects.filter(digest=digest))
_active_user = Prepared(lambda pk: User.objects.filter(pk=pk, is_active=True))


def _require_own(actor: User, owner: User) -> None:
    if actor != owner and actor.kind != User.Kind.SYSTEM:
        raise PermissionDenied("Tokens are personal.")


@transaction.atomic
def create_token(*, actor: User, owner: User, name: str) -> str:
    """Return the secret, which is stored only as a hash."""
    _require_own(actor, owner)
    check_remark(name, if_empty="Give the token a name that says what it is for.")
    if len(name) > MAX_NAME:
        raise Refused(f"A token's name can have up to {MAX_NAME} characters.")
    if not owner.is_active:
        raise Refused(f"“{owner}” cannot sign in, and so cannot have a token.")
    secret = f"dr_{secrets.token_urlsafe(32)}"
    token = Token.objects.create(owner=owner, name=name.strip(), digest=hashed(secret))
    audit.record(actor, None, "token.created", token=token.pk, user=owner.pk)
    return secret


@transaction.atomic
def revoke_token(*, actor: User, token: Token) -> None:
    _require_own(actor, token.owner)
    audit.record(actor, None, "token.revoked", token=token.pk, user=token.owner_id)
    token.delete()


def owner_of(secret: str) -> User | None:
    token = _token.first(hashed(secret))
    owner = token and _active_user.first(token.owner_id)
    if token and owner and token.used_on != (today := timezone.now().date()):
        Token.objects.filter(pk=token.pk).update(used_on=today)
    return owner or None
