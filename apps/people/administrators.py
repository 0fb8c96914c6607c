from django.db import transaction
from django.db.models import Q

from apps.audit import services as audit
from apps.core.errors import Refused
from apps.people.models import ResetLink, User
from apps.projects.access import require_administrator
from apps.projects.services.people import end_invitations


@transaction.atomic
def set_administrator(*, actor: User, user: User, is_administrator: bool) -> None:
    require_administrator(actor)
    user = locked_with_administrators(user)
    if not user.is_active:
        raise Refused(f"“{user}” cannot sign in, and so cannot be an administrator.")
    if user.is_superuser == is_administrator:
        return
    if not is_administrator:
        check_not_last(user)
        # They could otherwise keep a way into someone else's login.
        ResetLink.objects.filter(made_by=user).exclude(user=user).delete()
    User.objects.filter(pk=user.pk).update(is_superuser=is_administrator)
    end_invitations(actor, user)
    audit.record(actor, None, "administrator.made" if is_administrator else "administrator.unmade", user=user.pk)


def locked_with_administrators(user: User) -> User:
    """The person as they are now. Two administrators who step down at once take turns here."""
    rows = User.objects.select_for_update(no_key=True).filter(Q(is_superuser=True) | Q(pk=user.pk)).order_by("pk")
    return next(each for each in rows if each == user)


def check_not_last(user: User) -> None:
    if user.is_superuser and not User.objects.filter(is_superuser=True, is_active=True).exclude(pk=user.pk).exists():
        raise Refused(f"“{user}” is the last administrator. Make someone else one first.")
