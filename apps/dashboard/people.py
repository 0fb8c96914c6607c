"""What follows in the other apps when a person loses a role, or claims a name from an imported file."""

from collections.abc import Collection
from typing import Any

from django.db.models import Exists, OuterRef

from apps.adjudication.models import Comment, Ruling
from apps.annotation import standing
from apps.annotation.models import Annotation, Flag, Lease, Rework
from apps.annotation.services.leases import lapse
from apps.corpus.models import OPEN
from apps.people.models import User
from apps.projects.models import Project, Role
from apps.projects.names import Work
from apps.review.models import Case

WORK = (
    Work(Annotation, "annotator", "project"),
    Work(Flag, "author", "project"),
    Work(Rework, "annotator", "project"),
    Work(Rework, "by", "project"),
    Work(Ruling, "by", "item__project"),
    Work(Comment, "author", "item__project"),
)
_ITEMS_AT_ONCE = 500


def release_work(*, project: Project, user: User, roles: Collection[str], **signal: Any) -> None:
    """The items and the case in their hands go to others at once."""
    if Role.ANNOTATOR not in roles:
        lapse(project, list(Lease.objects.filter(project=project, annotator=user, state=Lease.State.HELD)))
    if Role.MODERATOR not in roles:
        Case.objects.filter(project=project, claimed_by=user).update(claimed_by=None, claimed_until=None)


def close_claimed_items(*, project: Project, user: User, **signal: Any) -> None:
    """The person has read them, and must not be served them for a second reading."""
    own = Annotation.objects.filter(project=project, annotator=user, is_current=True)
    leases = Lease.objects.filter(Exists(own.filter(item=OuterRef("item"))), project=project, annotator=user)
    leases.exclude(state=Lease.State.ANSWERED).update(state=Lease.State.ANSWERED)
    ids = sorted(own.filter(item__state__in=OPEN).values_list("item", flat=True))
    for start in range(0, len(ids), _ITEMS_AT_ONCE):
        standing.refresh(project, standing.lock(project, ids[start : start + _ITEMS_AT_ONCE]))
