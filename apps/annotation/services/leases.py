"""Serving items: never more readings than asked, and never the same person twice."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.annotation import choosing, queries, standing
from apps.annotation.models import Lease
from apps.corpus.models import OPEN, Item
from apps.corpus.queries import in_chunks
from apps.corpus.renaming import as_offered
from apps.projects import audit
from apps.projects.access import require
from apps.projects.care import limit_reached
from apps.projects.errors import Refused
from apps.projects.models import Project, Role, User
from apps.taggers.models import Prediction


@transaction.atomic
def serve(*, actor: User, project: Project) -> Lease | None:
    """The item that the person holds, or else the next one, or None when nothing is left for them."""
    require(actor, project, Role.ANNOTATOR)
    # Two tabs of one person take turns here, and so get the same item.
    User.objects.select_for_update(no_key=True).values_list("pk").get(pk=actor.pk)
    now = timezone.now()
    held = list(Lease.objects.filter(project=project, state=Lease.State.HELD).select_related("item"))
    lease = next((each for each in held if each.annotator_id == actor.pk and _is_wanted(each)), None)
    spent = [each for each in held if each is not lease and (each.expires_at <= now or each.annotator_id == actor.pk)]
    lapse(project, spent)
    is_new = lease is None
    if lease is None:
        if limit_reached(actor, project):
            return None
        if rework := queries.reworks_for(actor, project).first():
            # An imported answer was never served.
            served = {"project": project, "state": Lease.State.ANSWERED, "served_at": now, "expires_at": now}
            return Lease.objects.get_or_create(item=rework.item, annotator=actor, defaults=served)[0]
        item = choosing.next_item(project, actor)
        if item is None:
            return None
        lease = Lease.objects.filter(item=item, annotator=actor).first() or Lease(project=project, annotator=actor)
        lease.item, lease.state, lease.served_at, lease.is_gold = item, Lease.State.HELD, now, item.is_gold
    lease.expires_at = now + timedelta(minutes=settings.LEASE_MINUTES)
    # A round measures people against each other and the guidelines, so no tagger has a say in it.
    if lease.prelabel is None and not lease.item.in_open_round and not project.is_unassisted(lease.item.key):
        prediction = Prediction.objects.filter(item=lease.item).first()
        lease.prelabel = as_offered(project, prediction.as_json()) if prediction else None
    if is_new:
        lease.save()
        standing.refresh(project, [lease.item])
    else:
        lease.save(update_fields=["expires_at", "prelabel"])
    return lease


def _is_wanted(lease: Lease) -> bool:
    return lease.item.is_gold if lease.is_gold else lease.item.state in OPEN


def lapse(project: Project, leases: list[Lease]) -> None:
    """Offer the leases' items again. Call inside a service's transaction."""
    if leases:
        items = standing.lock(project, [lease.item_id for lease in leases])
        unanswered = Lease.objects.filter(pk__in=[lease.pk for lease in leases]).exclude(state=Lease.State.ANSWERED)
        unanswered.update(state=Lease.State.LAPSED)
        standing.refresh(project, items)


def locked_lease(actor: User, project: Project, item_id: int) -> Lease:
    """The person's lease on an item, with the item locked. Call inside a service's transaction."""
    require(actor, project, Role.ANNOTATOR)
    items = standing.lock(project, [item_id])
    lease = Lease.objects.filter(item__in=items, annotator=actor).first()
    if lease is None:
        raise Refused("This item was not served to you.")
    lease.item = items[0]
    return lease


@transaction.atomic
def skip(*, actor: User, project: Project, item_id: int) -> None:
    """On work that was sent back, this keeps the answer as it is."""
    lease = locked_lease(actor, project, item_id)
    close_rework(actor, project, lease.item)
    if lease.state in (Lease.State.HELD, Lease.State.LAPSED):
        lease.state = Lease.State.SKIPPED
        lease.save(update_fields=["state"])
        standing.refresh(project, [lease.item])
        audit.record(actor, project, "item.skipped", item_id=item_id)


def close_rework(actor: User, project: Project, item: Item) -> None:
    """Call inside the transaction that locked the item."""
    if queries.reworks_for(actor, project).filter(item=item).update(is_open=False):
        standing.refresh(project, [item], answers_changed=True)
        audit.record(actor, project, "rework.done", item_id=item.pk)


def skipped_and_open(actor: User, project: Project) -> QuerySet[Lease]:
    return Lease.objects.filter(project=project, annotator=actor, state=Lease.State.SKIPPED, item__turn__isnull=False)


def bring_back_skipped(*, actor: User, project: Project) -> None:
    require(actor, project, Role.ANNOTATOR)
    for leases in in_chunks(skipped_and_open(actor, project)):
        with transaction.atomic():
            lapse(project, leases)
            audit.record(actor, project, "skips.withdrawn", items=len(leases))


def apply_readings(*, project: Project) -> None:
    """After a change to how many readings are asked. An item that nobody has begun is served either way."""
    held = Lease.objects.filter(project=project, state=Lease.State.HELD).values("item")
    items = Item.objects.filter(project=project).only("pk")
    for begun in (items.filter(state=Item.State.PARTIAL), items.filter(pk__in=held)):
        for chunk in in_chunks(begun):
            with transaction.atomic():
                standing.refresh(project, standing.lock(project, [item.pk for item in chunk]))
