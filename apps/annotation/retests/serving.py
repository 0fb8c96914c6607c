"""Serving an item to the same person again. Call what writes inside a service's transaction.

A retest takes over the person's lease on the item, so drafts, Back, Skip and resent requests work as on any new item,
and it comes with the pre-label that the first reading had, or with none if that had none.
"""

import random
from collections.abc import Collection
from datetime import datetime

from django.db.models import Exists, F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from apps.annotation import prelabels, queries
from apps.annotation.models import Annotation, Exposure, Lease, Retest
from apps.audit import services as audit
from apps.audit.models import Event
from apps.core.db.prepared import write
from apps.corpus.models import Item
from apps.formats.records import Answer
from apps.people.models import User
from apps.projects.models import Project

GAP = 30  # items that the person has answered between the two readings, at least
_DRAWN_FROM = 500  # of their latest answers before the gap
_SAME = {"item": OuterRef("item"), "annotator": OuterRef("annotator")}


def take_instead(project: Project, user: User, item: Item, *, is_ahead: bool, until: datetime) -> Lease | None:
    """In `retest_percent` of the cases, a retest to serve in place of `item`, which is next in the queue."""
    if item.in_open_round or item.is_gold or random.randrange(100) >= project.retest_percent:
        return None
    if not (ids := _due(project, user)):
        return None
    locked = Item.objects.select_for_update(no_key=True, skip_locked=True).filter(pk=random.choice(ids)).first()
    # Asked again under the lock, which whatever shows answers takes too.
    lease = locked and _unspoilt(project, user).filter(item=locked).first()
    if not (locked and lease):
        return None
    lease.item, lease.state, lease.is_retest, lease.is_ahead = locked, Lease.State.HELD, True, is_ahead
    lease.served_at, lease.expires_at = timezone.now(), until
    # A page that still shows the first answer must not leave its draft here.
    lease.draft, lease.submissions, lease.attempt = None, lease.submissions + 1, ""
    write(lease, "state", "is_retest", "is_ahead", "served_at", "expires_at", "draft", "submissions", "attempt")
    return lease


def _answered(project: Project, user: User) -> QuerySet[Lease]:
    return Lease.objects.filter(project=project, annotator=user, state=Lease.State.ANSWERED).order_by("-served_at")


def _unspoilt(project: Project, user: User) -> QuerySet[Lease]:
    """Discussing an item and having an answer sent back both count as seeing it."""
    seen = Exposure.objects.filter(item=OuterRef("item"), user=user)
    leases = _answered(project, user).filter(~Exists(seen), ~Exists(Retest.objects.filter(**_SAME)), is_retest=False)
    return leases.exclude(item__text="").exclude(item__state=Item.State.DISCARDED)


def _due(project: Project, user: User) -> list[int]:
    """The ids of items whose one reading was given here, and last revised before the gap."""
    times = list(_answered(project, user).values_list("served_at", flat=True)[GAP - 1 : GAP + _DRAWN_FROM])
    if len(times) < 2:
        return []
    first = Annotation.objects.measured().filter(**_SAME, at__gte=OuterRef("served_at"), at__lte=times[0])
    leases = _unspoilt(project, user).filter(Exists(first), served_at__range=(times[-1], times[1]))
    ids = list(leases.values_list("item", flat=True))
    # Everyone can read the answer to an example in the guidelines.
    examples = Event.objects.filter(project=project, action="item.settled", item_id__in=ids, data__as_example=True)
    return sorted(set(ids).difference(examples.values_list("item_id", flat=True)))


def is_wanted(item: Item) -> bool:
    return bool(item.text) and item.state != Item.State.DISCARDED


def save(project: Project, lease: Lease, answer: Answer) -> Retest:
    replaced = Retest.objects.filter(item=lease.item, annotator=lease.annotator_id).update(is_current=False)
    now = timezone.now()
    retest = Retest.objects.create(
        project=project,
        item=lease.item,
        annotator=lease.annotator,
        revision=replaced + 1,
        answer=answer,
        prelabel=prelabels.as_seen(lease.prelabel, answer, project),
        guidelines=project.guidelines_revision or None,
        seconds=(now - lease.served_at).total_seconds() if lease.state == Lease.State.HELD else None,
        at=now,
    )
    lease.state = Lease.State.ANSWERED
    write(lease, "state")
    audit.record(lease.annotator, project, "retest.saved", item_id=lease.item_id)
    return retest


def withdraw(user_id: int, item_ids: Collection[int]) -> None:
    """Make the leases stand for the first readings again. A retest that has been given stays, and counts."""
    first_at = Coalesce(Subquery(Annotation.objects.filter(**_SAME, revision=1).values("at")), "served_at")
    Lease.objects.filter(item__in=item_ids, annotator=user_id, is_retest=True).update(
        is_retest=False, state=Lease.State.ANSWERED, served_at=first_at, draft=None, submissions=F("submissions") + 1
    )


def withdraw_if_spoilt(lease: Lease, *, has_answer_on_screen: bool) -> None:
    """By having seen others' answers, or by having one's own first answer on screen."""
    is_revising_first = has_answer_on_screen and not queries.own_answer(lease)
    if is_revising_first or queries.has_seen(lease.annotator, lease.item):
        withdraw(lease.annotator_id, [lease.item_id])
        lease.refresh_from_db(fields=["is_retest", "state", "served_at", "draft", "submissions"])
