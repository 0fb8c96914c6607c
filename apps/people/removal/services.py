"""Removing a person. Their row stays, emptied and under a pseudonym, so that their work keeps its author."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from django.db import transaction
from django.db.models import Q

from apps.audit import services as audit
from apps.audit.models import Event
from apps.core.errors import Refused
from apps.core.registry import Registry
from apps.people.access import require_administrator
from apps.people.administrators import check_not_last, locked_with_administrators
from apps.people.models import ResetLink, Token, User
from apps.people.removal.name_eraser import NameEraser

# These events hold only ids, and make up nearly all of the log.
_EVENTS_WITHOUT_NAMES = ("annotation.saved", "answers.seen", "item.skipped", "job.started")


@dataclass(frozen=True)
class PersonRemoval:
    actor: User
    user: User  # still under their own name
    eraser: NameEraser


# Each app deletes what it holds about the person. They run in one transaction, and any may refuse.
ON_REMOVAL = Registry[Callable[[PersonRemoval], None]]("removal")
# Template variables for the page that asks for confirmation.
REMOVAL_CONTEXT = Registry[Callable[[User], dict[str, Any]]]("removal")


def remove_person(*, actor: User, user: User) -> str:
    """Return the pseudonym."""
    require_administrator(actor)
    # Random, since an id or a hash of the name could be traced back.
    pseudonym = f"removed-{secrets.token_hex(4)}"
    eraser = NameEraser(user, pseudonym)
    # A long read, done before the transaction so that annotators need not wait for it.
    events = list(eraser.changed_rows(Event.objects.exclude(action__in=_EVENTS_WITHOUT_NAMES), "data"))
    with transaction.atomic():
        user = locked_with_administrators(user)
        if user.kind not in (User.Kind.PERSON, User.Kind.PLACEHOLDER):
            raise Refused(f"“{user}” is not a person, or has been removed already.")
        check_not_last(user)
        _end_access(user)
        for hook in ON_REMOVAL:
            hook(PersonRemoval(actor, user, eraser))
        Event.objects.bulk_update(events, ["data"], batch_size=200)
        audit.record(actor, None, "person.removed", user=user.pk)
        # A fresh row, so that a field added later is blanked too. Losing the password ends every session.
        User(pk=user.pk, username=pseudonym, kind=User.Kind.REMOVED, is_active=False, password="!").save()
    return pseudonym


def _end_access(user: User) -> None:
    for model in (Authenticator, EmailAddress, SocialAccount):
        model.objects.filter(user=user).delete()
    Token.objects.filter(owner=user).delete()
    # A link that they made could let them back in.
    ResetLink.objects.filter(Q(user=user) | Q(made_by=user)).delete()
