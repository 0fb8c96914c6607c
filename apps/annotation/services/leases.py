"""Serving items. An item gets no more readings than the project asks for, and never two from the same person."""

from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from apps.annotation import choosing, prelabels, queries, standing
from apps.annotation.models import Annotation, Lease, Retest
from apps.annotation.retests import serving as retests
from apps.annotation.sampling import serving as sample
from apps.audit import services as audit
from apps.core.db.prepared import Prepared, write
from apps.core.errors import Refused
from apps.corpus import arrangement
from apps.corpus.models import OPEN, Item
from apps.corpus.queries import in_chunks, item_or_404
from apps.people.models import User
from apps.projects.access import require
from apps.projects.exposure_limits import limit_reached
from apps.projects.models import Project, Role
from apps.repeats.attempts import NO_ATTEMPT, Attempt

_lease = Prepared(lambda item, user: Lease.objects.filter(item=item, annotator=user))
_lock_person = Prepared(lambda pk: User.objects.select_for_update(no_key=True).filter(pk=pk).values_list("pk"))


@Prepared
def _own_or_expired(project: int, user: int, now: datetime) -> QuerySet[Lease]:
    return Lease.objects.filter(Q(annotator=user) | Q(expires_at__lte=now), project=project, state=Lease.State.HELD)


def serve(*, actor: User, project: Project) -> Lease | None:
    """The item that the person holds, or else the next one, or None when nothing is left for them."""
    return serve_with_next(actor=actor, project=project, prefetch=False)[0]


@transaction.atomic
def serve_with_next(*, actor: User, project: Project, prefetch: bool = True) -> tuple[Lease | None, Lease | None]:
    """As `serve`, but also prefetches the following item, unless that could leave another annotator without work."""
    require(actor, project, Role.ANNOTATOR)
    # Serialises requests from one person's tabs, so that they all get the same item.
    _lock_person(actor.pk)
    lease, ahead = _still_held(actor, project)
    restrictions = choosing.restrictions(project, actor)
    # Since it was prefetched, a quota may have been set, a round started or an answer sent back.
    if ahead and not restrictions.allow_prefetch(items=2 if lease else 1):
        lapse(project, [ahead])
        ahead = None
    if lease:
        _renew(project, lease)
    elif ahead:
        lease, ahead = ahead, None
        _renew(project, lease, is_ahead=False, served_at=timezone.now())
    elif limit_reached(actor, project):
        return None, None
    elif restrictions.rework:
        # An imported answer has no lease yet.
        now = timezone.now()
        served = {"project": project, "state": Lease.State.ANSWERED, "served_at": now, "expires_at": now}
        return Lease.objects.get_or_create(item=restrictions.rework.item, annotator=actor, defaults=served)[0], None
    elif item := choosing.next_item(project, actor, restrictions):
        lease = _take(project, actor, item, is_ahead=False)
    wants_next = prefetch and lease and not ahead
    if wants_next and restrictions.allow_prefetch(items=2) and choosing.has_enough_to_prefetch(project):
        item = choosing.next_item(project, actor, restrictions)
        ahead = _take(project, actor, item, is_ahead=True) if item else None
    return lease, ahead


def _still_held(actor: User, project: Project) -> tuple[Lease | None, Lease | None]:
    """The person's current and prefetched leases. Releases their others, and everyone's expired ones."""
    held, own = _own_or_expired(project.pk, actor.pk, timezone.now()), {}
    for lease in (each for each in held if each.annotator_id == actor.pk):
        lease.item = item_or_404(project, lease.item_id)
        if _is_wanted(project, lease):
            own[lease.is_ahead] = lease
    lapse(project, [each for each in held if each not in own.values()])
    return own.get(False), own.get(True)


def _take(project: Project, actor: User, item: Item, *, is_ahead: bool) -> Lease:
    if project.retest_percent and (
        again := retests.take_instead(project, actor, item, is_ahead=is_ahead, until=expiry())
    ):
        return again
    lease = _lease.first(item.pk, actor.pk) or Lease(project=project, annotator=actor)
    lease.item, lease.state, lease.is_ahead = item, Lease.State.HELD, is_ahead
    lease.is_gold = item.state not in OPEN
    lease.served_at, lease.expires_at = timezone.now(), expiry()
    lease.prelabel = lease.prelabel or prelabels.for_item(project, item)
    lease.shown_order = arrangement.for_reader(project, item, actor.pk, lease.shown_order).order
    write(lease, "state", "is_gold", "is_ahead", "served_at", "expires_at", "prelabel", "shown_order")
    standing.refresh(project, [item])
    return lease


def _renew(project: Project, lease: Lease, **changes: Any) -> None:
    prelabel = lease.prelabel or (None if lease.is_retest else prelabels.for_item(project, lease.item))
    changes |= {"expires_at": expiry(), "prelabel": prelabel}
    vars(lease).update(changes)
    write(lease, *changes)


def expiry() -> datetime:
    return timezone.now() + timedelta(minutes=settings.LEASE_MINUTES)


def _is_wanted(project: Project, lease: Lease) -> bool:
    if lease.is_retest:
        return retests.is_wanted(lease.item)
    if lease.is_gold:
        return lease.item.is_gold or sample.wants_fresh_reading(project, lease.item)
    return lease.item.state in OPEN


def lapse(project: Project, leases: list[Lease]) -> None:
    """Release the leases, so that their items can be served again. Call inside a service's transaction."""
    if leases:
        items = standing.lock(project, [lease.item_id for lease in leases])
        unanswered = Lease.objects.filter(pk__in=[lease.pk for lease in leases]).exclude(state=Lease.State.ANSWERED)
        unanswered.update(state=Lease.State.LAPSED)
        standing.refresh(project, items)


def locked_lease(actor: User, project: Project, item_id: int) -> Lease:
    """The person's lease on an item, with the item locked. Call inside a service's transaction."""
    require(actor, project, Role.ANNOTATOR)
    items = standing.lock(project, [item_id])
    lease = _lease.first(item_id, actor.pk) if items else None
    if lease is None:
        raise Refused("This item was not served to you.")
    lease.item = items[0]
    return lease


@transaction.atomic
def skip(
    *, actor: User, project: Project, item_id: int, keeps_answer: bool = True, attempt: Attempt = NO_ATTEMPT
) -> Annotation | Retest | None:
    """Returns the person's answer if they have one, which skipping does not take back.

    On work that was sent back, `keeps_answer` says that they have looked again and stand by it.
    """
    lease = locked_lease(actor, project, item_id)
    if keeps_answer:
        close_rework(actor, project, lease.item)
    if lease.state in (Lease.State.HELD, Lease.State.LAPSED):
        lease.state = Lease.State.SKIPPED
        lease.save(update_fields=["state"])
        standing.refresh(project, [lease.item])
        audit.record(actor, project, "item.skipped", item_id=item_id)
    stored = queries.own_answer(lease)
    # An earlier submit from this page may still be in flight. Recording this later attempt makes it be refused.
    if stored is None or keeps_answer or attempt.follows(lease.attempt):
        lease.attempt = str(attempt)
        write(lease, "attempt")
    return stored


def close_rework(actor: User, project: Project, item: Item) -> None:
    """Call inside the transaction that locked the item."""
    if queries.reworks_for(actor, project).filter(item=item).update(is_open=False):
        standing.refresh(project, [item], answers_changed=True)
        audit.record(actor, project, "rework.done", item_id=item.pk)


def skipped_and_open(actor: User, project: Project) -> QuerySet[Lease]:
    skipped = Lease.objects.filter(project=project, annotator=actor, state=Lease.State.SKIPPED, is_retest=False)
    return skipped.filter(item__turn__isnull=False)


def bring_back_skipped(*, actor: User, project: Project) -> None:
    require(actor, project, Role.ANNOTATOR)
    for leases in in_chunks(skipped_and_open(actor, project)):
        with transaction.atomic():
            lapse(project, leases)
            audit.record(actor, project, "skips.withdrawn", items=len(leases))


def apply_readings(*, project: Project) -> None:
    """Refresh the started items after the number of readings has changed. Unread items are not affected."""
    held = Lease.objects.filter(project=project, state=Lease.State.HELD).values("item")
    items = Item.objects.filter(project=project).only("pk")
    for begun in (items.filter(state=Item.State.PARTIAL), items.filter(pk__in=held)):
        for chunk in in_chunks(begun):
            with transaction.atomic():
                standing.refresh(project, standing.lock(project, [item.pk for item in chunk]))
