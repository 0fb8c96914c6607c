from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from apps.annotation.models import Annotation, Exposure, Lease, Purpose, Quota, Rework, Round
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


def _is_gold_check(user: User, item: Item) -> bool:
    return Lease.objects.filter(item=item, annotator=user, is_gold=True).exists()


def open_rework(user: User, item: Item) -> Rework | None:
    return Rework.objects.filter(item=item, annotator=user, is_open=True).first()


def reworks_for(user: User, project: Project) -> QuerySet[Rework]:
    return Rework.objects.filter(project=project, annotator=user, is_open=True).order_by("pk")


def open_round(project: Project) -> Round | None:
    return Round.objects.filter(project=project, is_open=True).first()


def quota_left(user: User, project: Project) -> int | None:
    """None where the person has no quota."""
    quota = Quota.objects.filter(project=project, annotator=user).values_list("items", flat=True).first()
    return None if quota is None else max(0, quota - first_answers(project).filter(annotator=user).count())


def first_answers(project: Project) -> QuerySet[Annotation]:
    """What counts towards a quota."""
    return Annotation.objects.filter(project=project, revision=1).exclude(purpose=Purpose.CALIBRATION)


def why_frozen(user: User, item: Item) -> str | None:
    """Why the person's answer can no longer be revised, if so: agreement rests on blind answers alone."""
    if open_rework(user, item):
        return None
    if item.round and not item.in_open_round and not _is_gold_check(user, item):
        return "This calibration round has ended, so your answer stays as it was."
    if is_ruled_on(item) and not _is_gold_check(user, item):
        return "This item has been adjudicated, so your answer stays as it was."
    if has_seen(user, item):
        return "You have seen what others said about this item, so your answer stays as it was."
    return None


def answered_count(user: User, project: Project) -> int:
    return Annotation.objects.filter(annotator=user, project=project, revision=1).count()


def waiting_count(user: User, project: Project) -> int:
    """How many items could be served to the person now."""
    groups = Item.objects.filter(project=project, turn__isnull=False).values_list("turn", "closed_to")
    offered = [(turn, n) for turn, closed, n in groups.annotate(n=Count("pk")) if person_mark(user.pk) not in closed]
    in_round = sum(n for turn, n in offered if turn == Item.Turn.CALIBRATION)
    held = Lease.objects.filter(Q(item__state__in=OPEN) | Q(is_gold=True), project=project, state=Lease.State.HELD)
    own = set(held.filter(annotator=user).values_list("item", flat=True))
    held = held.filter(is_gold=False)
    # An abandoned lease is given up only when someone asks for work, and they must be told that there is some.
    abandoned = set(held.filter(expires_at__lte=timezone.now(), item__turn=None).values_list("item", flat=True))
    abandoned -= set(Annotation.objects.filter(item__in=abandoned, annotator=user).values_list("item", flat=True))
    further = sum(n for _, n in offered) - in_round + len(abandoned - own)
    if (current := open_round(project)) and current.pauses_other_work:
        further = 0
    elif (left := quota_left(user, project)) is not None:
        further = min(further, max(0, left - len(own)))
    return len(own) + reworks_for(user, project).count() + in_round + further


def lease_before(user: User, project: Project, lease: Lease | None) -> Lease | None:
    """The item that the person dealt with before this one, or last of all."""
    earlier = Lease.objects.filter(project=project, annotator=user).order_by("-served_at")
    if lease:
        earlier = earlier.filter(served_at__lt=lease.served_at)
    return earlier.exclude(state__in=[Lease.State.HELD, Lease.State.LAPSED]).first()
