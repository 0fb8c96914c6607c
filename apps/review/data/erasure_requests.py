"""What took two moderators to decide takes two people to erase: a block, or any other two-person measure."""

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from apps.audit import services as audit
from apps.people.models import User
from apps.projects.models import Member, Project, Role
from apps.review.access import require_review
from apps.review.cases.queries import in_force
from apps.review.data.accounts import ResolvedAccount, resolve
from apps.review.models import Decision, ErasureRequest, Setup

_MAY_ERASE = (Role.MODERATOR, Role.MANAGER)


def block_of(project: Project, who: ResolvedAccount) -> Decision | None:
    return in_force(project).filter(case__account__in=who.accounts, agreed_by__isnull=False).first()


def waiting(project: Project) -> QuerySet[ErasureRequest]:
    """A request ends with its block, and with the role of the person who made it."""
    has_role = Exists(Member.objects.filter(project=project, user=OuterRef("asked_by"), role__in=_MAY_ERASE))
    requests = ErasureRequest.objects.filter(block__in=in_force(project), asked_by__is_active=True)
    allowed = requests.filter(has_role) | requests.filter(asked_by__is_superuser=True)
    return allowed.select_related("asked_by", "block__case__account").order_by("at")


def is_agreed(actor: User, project: Project, who: ResolvedAccount) -> bool:
    """Whether this person may erase the account now. If not, their request is stored for a second person."""
    if not (block := block_of(project, who)):
        return True
    if asked := waiting(project).filter(block=block).first():
        return asked.asked_by != actor
    ErasureRequest.objects.filter(block=block).delete()
    ErasureRequest.objects.create(block=block, asked_by=actor)
    audit.record(actor, project, "erasure.asked", even_if_archived=True)
    return False


@transaction.atomic
def withdraw(*, actor: User, project: Project, name: str) -> bool:
    """Return whether there was a request."""
    require_review(actor, project, *_MAY_ERASE)
    Setup.lock(project)
    withdrawn, _ = ErasureRequest.objects.filter(block__case__account__in=resolve(project, name).accounts).delete()
    if withdrawn:
        audit.record(actor, project, "erasure.withdrawn", even_if_archived=True)
    return bool(withdrawn)
