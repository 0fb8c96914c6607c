"""Picks the item that an annotator gets next. Call inside the transaction that leases it.

The queue is ordered by `Item.turn` and `Item.closed_to`, which `standing` keeps up to date.
"""

import random
from dataclasses import dataclass
from typing import Any

from django.db import connection, transaction
from django.db.models import Exists, OuterRef, QuerySet

from apps.annotation import queries, standing
from apps.annotation.models import Annotation, Exposure, Lease, Rework, Round
from apps.annotation.sampling import serving as sample
from apps.core.db.prepared import Prepared
from apps.corpus.models import Item
from apps.people.models import User
from apps.projects.access import roles_of
from apps.projects.models import Project, Role

# With fewer items waiting, a prefetched item could be the only one left for another annotator.
_MIN_WAITING_TO_PREFETCH = 100
_IN_ROUND = Item.Turn.CALIBRATION
_rework = Prepared(lambda user, project: queries.reworks_for(user, project)[:1])


@dataclass(frozen=True)
class Restrictions:
    """What may keep an annotator from getting the next item of the ordinary queue."""

    round: Round | None  # an open calibration round
    rework: Rework | None  # an answer that was sent back to them
    quota_left: int | None
    is_harmful: bool  # each harmful text counts against a daily limit, so it is served only when asked for

    def allow_prefetch(self, *, items: int) -> bool:
        """Whether the annotator may hold this many items, of which the last is prefetched."""
        is_within_quota = self.quota_left is None or self.quota_left >= items
        return is_within_quota and not (self.round or self.rework or self.is_harmful)


def restrictions(project: Project, user: User) -> Restrictions:
    rework = _rework.first(user.pk, project.pk)
    return Restrictions(queries.open_round(project), rework, queries.quota_left(user, project), project.is_harmful)


_some_waiting = Prepared(
    lambda project: _waiting(project, turn__isnull=False).values_list("pk")[: _MIN_WAITING_TO_PREFETCH + 1]
)


def has_enough_to_prefetch(project: Project) -> bool:
    return len(_some_waiting(project.pk)) > _MIN_WAITING_TO_PREFETCH


def next_item(project: Project, user: User, restrictions: Restrictions) -> Item | None:
    """Calibration items, the random sample, items that someone has started (so that agreement shows early), the rest.

    In `gold_percent` of the cases, a gold item is served instead.
    """
    current = restrictions.round
    if current and ((item := _lock_first(project, user, _IN_ROUND, _IN_ROUND)) or current.pauses_other_work):
        return item
    if restrictions.quota_left == 0:
        return None
    item = sample.lock_next(project, user) if project.sample_key else None
    item = item or _lock_first(project, user, Item.Turn.STARTED, Item.Turn.UNREAD)
    # Only while other items are left: after the last one, the annotator would recognise a gold item as a test.
    if item and random.randrange(100) < project.gold_percent:
        return _unseen_gold(project, user) or item
    return item


def _waiting(project: int, **conditions: Any) -> QuerySet[Item]:
    return Item.objects.filter(project=project, **conditions).order_by("turn", "closed_to", "rank", "pk")


_from_turn = Prepared(lambda project, first, last: _waiting(project, turn__range=(first, last))[:1])
_next_group = Prepared(lambda project, turn, closed_to: _waiting(project, turn=turn, closed_to__gt=closed_to)[:1])


@Prepared
def _unlocked(project: int, turn: int, closed_to: str) -> QuerySet[Item]:
    return _waiting(project, turn=turn, closed_to=closed_to).select_for_update(no_key=True, skip_locked=True)[:1]


def _lock_first(project: Project, user: User, first: Item.Turn, last: Item.Turn) -> Item | None:
    """Lock the first item available to the user. On SQLite, the transaction has locked the whole database."""
    while found := _first_available(project, user, first, last):
        if not connection.features.has_select_for_update:
            return found
        # Try any unlocked item of the same group. If all are locked, wait: this one may need a further reading.
        for waits in (False, True):
            with transaction.atomic():
                locked = (
                    standing.lock(project, [found.pk]) if waits else _unlocked(project.pk, found.turn, found.closed_to)
                )
                if locked and (locked[0].turn, locked[0].closed_to) == (found.turn, found.closed_to):
                    return locked[0]
                # The item changed while we waited. Release its lock before trying another, or we could deadlock.
                transaction.set_rollback(True)
    return None


def _first_available(project: Project, user: User, first: Item.Turn, last: Item.Turn) -> Item | None:
    """The first item, with a turn from `first` to `last`, that does not exclude the user.

    The index groups items with the same `closed_to`, and one seek skips a whole group. So an annotator who is 100,000
    items ahead of the second one does not scan those 100,000.
    """
    item = _from_turn.first(project.pk, first, last)
    while item and item.turn is not None and standing.closed_to_entry(user.pk) in item.closed_to:
        item = _next_group.first(project.pk, item.turn, item.closed_to) or _from_turn.first(
            project.pk, item.turn + 1, last
        )
    return item


@Prepared
def _gold_for(project: int, user: int) -> QuerySet[Item, tuple[int]]:
    leased = Lease.objects.filter(item=OuterRef("pk"), annotator=user).exclude(state=Lease.State.LAPSED)
    answered = Annotation.objects.filter(item=OuterRef("pk"), annotator=user)
    seen = Exposure.objects.filter(item=OuterRef("pk"), user=user)
    gold = Item.objects.filter(~Exists(leased), ~Exists(answered), ~Exists(seen), project=project, is_gold=True)
    return gold.values_list("pk")[:100]


def _unseen_gold(project: Project, user: User) -> Item | None:
    ids = [pk for (pk,) in _gold_for(project.pk, user.pk)]
    # Managers and adjudicators can look up any final, so gold would not test them.
    if not ids or roles_of(user, project) & {Role.MANAGER, Role.ADJUDICATOR}:
        return None
    return (
        Item.objects.select_for_update(no_key=True, skip_locked=True)
        .filter(pk=random.choice(ids), is_gold=True)
        .first()
    )
