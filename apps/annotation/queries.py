from django.db.models import Count
from django.utils import timezone

from apps.annotation.models import Annotation, Exposure, Lease
from apps.annotation.standing import person_mark
from apps.corpus.models import OPEN, Final, Item
from apps.projects.models import Project, User


def own_annotation(user: User, item: Item) -> Annotation | None:
    return Annotation.objects.filter(item=item, annotator=user, is_current=True).first()


def has_seen(user: User, item: Item) -> bool:
    return Exposure.objects.filter(item=item, user=user).exists()


def is_ruled_on(item: Item) -> bool:
    final = Final.objects.filter(item=item).first()
    return item.reopened or item.state == Item.State.DISCARDED or bool(final and not final.follows_annotations)


def why_frozen(user: User, item: Item) -> str | None:
    """Why the person's answer can no longer be revised, if so: agreement rests on blind answers alone."""
    if is_ruled_on(item):
        return "This item has been adjudicated, so your answer stays as it was."
    if has_seen(user, item):
        return "You have seen what others said about this item, so your answer stays as it was."
    return None


def answered_count(user: User, project: Project) -> int:
    return Annotation.objects.filter(annotator=user, project=project, revision=1).count()


def waiting_count(user: User, project: Project) -> int:
    """How many items could be served to the person now."""
    groups = Item.objects.filter(project=project, turn__isnull=False).values_list("turn", "closed_to")
    free = sum(n for _, closed_to, n in groups.annotate(n=Count("pk")) if person_mark(user.pk) not in closed_to)
    held = Lease.objects.filter(project=project, state=Lease.State.HELD, item__state__in=OPEN)
    own = set(held.filter(annotator=user).values_list("item", flat=True))
    # An abandoned lease is given up only when someone asks for work, and they must be told that there is some.
    abandoned = set(held.filter(expires_at__lte=timezone.now(), item__turn=None).values_list("item", flat=True))
    abandoned -= set(Annotation.objects.filter(item__in=abandoned, annotator=user).values_list("item", flat=True))
    return free + len(own | abandoned)


def lease_before(user: User, project: Project, lease: Lease | None) -> Lease | None:
    """The item that the person dealt with before this one, or last of all."""
    earlier = Lease.objects.filter(project=project, annotator=user).order_by("-served_at")
    if lease:
        earlier = earlier.filter(served_at__lt=lease.served_at)
    return earlier.exclude(state__in=[Lease.State.HELD, Lease.State.LAPSED]).first()
