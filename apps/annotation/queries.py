from datetime import datetime

from django.db.models import Q, QuerySet
from django.utils import timezone

from apps.annotation.models import Annotation, Exposure, Lease, Purpose, Quota, Retest, Rework, Round
from apps.annotation.sampling import serving as sample
from apps.annotation.standing import closed_to_entry
from apps.audit.models import Event
from apps.core.db.prepared import Prepared
from apps.corpus.models import OPEN, Final, Item
from apps.corpus.queries import free_count
from apps.people.models import User
from apps.projects.models import Project

_HANDLING_EVENTS = ("annotation.saved", "retest.saved", "item.skipped", "rework.done")
_own = Prepared(lambda item, user: Annotation.objects.filter(item=item, annotator=user, is_current=True))
_open_round = Prepared(lambda project: Round.objects.filter(project=project, is_open=True))
_quota = Prepared(lambda project, user: Quota.objects.filter(project=project, annotator=user))


def own_annotation(user: User, item: Item) -> Annotation | None:
    return _own.first(item.pk, user.pk)


def own_answer(lease: Lease) -> Annotation | Retest | None:
    """What the person has answered under this lease. For a retest, that is never their first reading."""
    if lease.is_retest:
        return Retest.objects.filter(item=lease.item_id, annotator=lease.annotator_id, is_current=True).last()
    return _own.first(lease.item_id, lease.annotator_id)


def has_seen(user: User, item: Item) -> bool:
    return Exposure.objects.filter(item=item, user=user).exists()


def _is_settled_or_discarded(item: Item) -> bool:
    final = Final.objects.filter(item=item).first()
    return item.state == Item.State.DISCARDED or bool(final and not final.follows_annotations)


def may_send_back(item: Item) -> bool:
    return bool(item.text) and not (item.in_open_round or _is_settled_or_discarded(item))


def _is_gold_check(user: User, item: Item) -> bool:
    return Lease.objects.filter(item=item, annotator=user, is_gold=True).exists()


def open_rework(user: User, item: Item) -> Rework | None:
    return Rework.objects.filter(item=item, annotator=user, is_open=True).first()


def was_sent_back(user: User, item: Item) -> bool:
    return Rework.objects.filter(item=item, annotator=user).exists()


def reworks_for(user: User | int, project: Project | int) -> QuerySet[Rework]:
    return Rework.objects.filter(project=project, annotator=user, is_open=True).order_by("pk")


def open_round(project: Project) -> Round | None:
    return _open_round.first(project.pk)


def quota_left(user: User, project: Project) -> int | None:
    """None where the person has no quota."""
    quota = _quota.first(project.pk, user.pk)
    if quota is None:
        return None
    return max(0, quota.items - sum(rows.filter(annotator=user).count() for rows in towards_quota(project)))


def towards_quota(project: Project) -> tuple[QuerySet[Annotation], QuerySet[Retest]]:
    first = Annotation.objects.filter(project=project, revision=1).exclude(purpose=Purpose.CALIBRATION)
    return first, Retest.objects.filter(project=project, revision=1)


def why_frozen(user: User, item: Item) -> str | None:
    """Why the person's answer can no longer be revised, if so: agreement needs blind answers."""
    if open_rework(user, item):
        return None
    # An answer that was sent back and redone is not blind anyway, so it can still be corrected.
    if was_sent_back(user, item) and not _is_settled_or_discarded(item):
        return None
    own = own_annotation(user, item)
    if own and own.purpose == Purpose.CALIBRATION and not item.in_open_round:
        return "This calibration round has ended, so your answer stays as it was."
    if (item.reopened or _is_settled_or_discarded(item)) and not _is_gold_check(user, item):
        return "This item has been settled, so your answer stays as it was."
    if has_seen(user, item):
        return "You have seen what others said about this item, so your answer stays as it was."
    return None


def progress(user: User, project: Project) -> tuple[int, int]:
    """(done, total). An item that was sent back counts as waiting, not as done."""
    answered = Annotation.objects.filter(annotator=user, project=project, revision=1).count()
    if project.retest_percent:  # a count that stood still would give a retest away
        answered += Retest.objects.filter(annotator=user, project=project, revision=1).count()
    done = answered - reworks_for(user, project).count()
    return done, done + waiting_count(user, project)


def _available_count(user: User, project: Project, turn: Item.Turn) -> int:
    excluding_some = Item.objects.filter(project=project, turn=turn, closed_to__gt="")
    return free_count(project, turn) + excluding_some.exclude(closed_to__contains=closed_to_entry(user.pk)).count()


def waiting_count(user: User, project: Project) -> int:
    """How many items could be served to the person now."""
    in_round, unread = (_available_count(user, project, turn) for turn in (Item.Turn.CALIBRATION, Item.Turn.UNREAD))
    is_check = Q(is_gold=True) | Q(is_retest=True)
    held = Lease.objects.filter(Q(item__state__in=OPEN) | is_check, project=project, state=Lease.State.HELD)
    own = set(held.filter(annotator=user).values_list("item", flat=True))
    held = held.exclude(is_check)
    # Expired leases are released only when someone asks for an item, so count their items as available already.
    abandoned = set(held.filter(expires_at__lte=timezone.now(), item__turn=None).values_list("item", flat=True))
    abandoned -= set(Annotation.objects.filter(item__in=abandoned, annotator=user).values_list("item", flat=True))
    further = _available_count(user, project, Item.Turn.STARTED) + unread + len(abandoned - own)
    further += sample.fresh_count(user, project)
    if (current := open_round(project)) and current.pauses_other_work:
        further = 0
    elif (left := quota_left(user, project)) is not None:
        further = min(further, max(0, left - len(own)))
    return len(own) + reworks_for(user, project).count() + in_round + further


@Prepared
def _handled_before(project: int, user: int, time: datetime) -> QuerySet[Lease]:
    earlier = Lease.objects.filter(project=project, annotator=user, served_at__lt=time).order_by("-served_at")
    return earlier.exclude(state__in=[Lease.State.HELD, Lease.State.LAPSED])[:1]


def lease_before(user: User, project: Project, lease: Lease | None) -> Lease | None:
    """The last answered or skipped lease that was served before `lease`, or before now if that is None."""
    return _handled_before.first(project.pk, user.pk, lease.served_at if lease else timezone.now())


def last_handled(user: User, project: Project) -> int | None:
    """The id of the item that the person answered or skipped last. It may have been served long ago."""
    if not (latest := lease_before(user, project, None)):
        return None
    since = Event.objects.filter(actor=user, at__gte=latest.served_at, project=project, action__in=_HANDLING_EVENTS)
    return since.order_by("-at").values_list("item_id", flat=True).first() or latest.item_id
