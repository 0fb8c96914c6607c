from collections.abc import Callable

from django.db import transaction
from django.db.models import Q

from apps.audit import services as audit
from apps.core.errors import Refused
from apps.core.registry import Registry
from apps.people.access import require_administrator
from apps.people.models import ResetLink, User

# Called with the actor and the person who has stopped being an administrator, inside that transaction.
ON_DEMOTION = Registry[Callable[[User, User], None]]("roles")


@transaction.atomic
def set_administrator(*, actor: User, user: User, is_administrator: bool) -> None:
    require_administrator(actor)
    user = locked_with_administrators(user)
    if not user.is_active:
        raise Refused(f"“{user}” cannot sign in, and so cannot be an administrator.")
    if user.is_superuser == is_administrator:
        return
    User.objects.filter(pk=user.pk).update(is_superuser=is_administrator)
    if not is_administrator:
        check_not_last(user)
        # They could otherwise keep a way into someone else's login.
        ResetLink.objects.filter(made_by=user).exclude(user=user).delete()
        for hook in ON_DEMOTION:
            hook(actor, user)
    audit.record(actor, None, "administrator.made" if is_administrator else "administrator.unmade", user=user.pk)


def locked_with_administrators(user: User) -> User:
    """Reload the person, and lock all administrators so that the last two cannot both step down at once."""
    rows = User.objects.select_for_update(no_key=True).filter(Q(is_superuser=True) | Q(pk=user.pk)).order_by("pk")
    return next(each for each in rows if each == user)


def check_not_last(user: User) -> None:
    if user.is_superuser and not User.objects.filter(is_superuser=True, is_active=True).exclude(pk=user.pk).exists():
        raise Refused(f"“{user}” is the last administrator. Make someone else one first.")
