"""Which item a person gets next. Call inside the transaction that leases it."""

import random
from dataclasses import dataclass
from typing import Any

from django.db import connection, transaction
from django.db.models import Exists, OuterRef, QuerySet

from apps.annotation import queries, standing
from apps.annotation.models import Annotation, Exposure, Lease, Rework, Round
from apps.core.db.prepared import Prepared
from apps.corpus.models import Item
from apps.people.models import User
from apps.projects.access import roles_of
from apps.projects.models import Project, Role

# With fewer open items than this, one held ahead might be all that another annotator could have had.
_PLENTY = 100
_IN_ROUND = Item.Turn.CALIBRATION
_rework = Prepared(lambda user, project: queries.reworks_for(user, project)[:1])


@dataclass(frozen=True)
class Allowance:
    """What stands between a person and the next ordinary item."""

    round: Round | None
    rework: Rework | None
    quota_left: int | None
    is_harmful: bool

    @property
    def is_unhindered(self) -> bool:
        return not (self.round or self.rework or self.quota_left == 0 or self.is_harmful)

    @property
    def may_reserve(self) -> bool:
        return self.is_unhindered and self.quota_left != 1


def allowance(project: Project, user: User) -> Allowance:
    """Harmful text comes covered and counts against a daily limit, so none is held ahead."""
    rework = _rework.first(user.pk, project.pk)
    return Allowance(queries.open_round(project), rework, queries.quota_left(user, project), project.is_harmful)


@Prepared
def _some_open(project: int) -> QuerySet[Item, tuple[int]]:
    return _waiting(project, turn__isnull=False).values_list("pk")[: _PLENTY + 1]


def has_plenty(project: Project) -> bool:
    return len(_some_open(project.pk)) > _PLENTY


def next_item(project: Project, user: User, allowance: Allowance) -> Item | None:
    """A calibration round first; then started items, so that agreement shows early; now and then gold instead."""
    current = allowance.round
    if current and ((item := _first_free(project, user, _IN_ROUND, _IN_ROUND)) or current.pauses_other_work):
        return item
    if allowance.quota_left == 0:
        return None
    item = _first_free(project, user, Item.Turn.STARTED, Item.Turn.UNREAD)
    # Only while there is real work: gold served after the last item would be known for what it is.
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


def _first_free(project: Project, user: User, first: Item.Turn, last: Item.Turn) -> Item | None:
    """Locked. On SQLite the transaction has the whole database already."""
    while found := _first_open_to(project, user, first, last):
        if not connection.features.has_select_for_update:
            return found
        # Where all like it are locked, wait: whoever is taking a reading of this one may leave another.
        for waits in (False, True):
            with transaction.atomic():
                locked = (
                    standing.lock(project, [found.pk]) if waits else _unlocked(project.pk, found.turn, found.closed_to)
                )
                if locked and (locked[0].turn, locked[0].closed_to) == (found.turn, found.closed_to):
                    return locked[0]
                # A row that changed meanwhile stays locked, and waiting for another with it could deadlock.
                transaction.set_rollback(True)
    return None


def _first_open_to(project: Project, user: User, first: Item.Turn, last: Item.Turn) -> Item | None:
    """The index keeps together the items that are closed to the same people.

    One seek passes over a whole such group, so someone who is 100,000 items ahead of the second reader does not walk
    past each of them.
    """
    item = _from_turn.first(project.pk, first, last)
    while item and item.turn is not None and standing.person_mark(user.pk) in item.closed_to:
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
    # Managers and adjudicators can look any final up.
    if not ids or roles_of(user, project) & {Role.MANAGER, Role.ADJUDICATOR}:
        return None
    return (
        Item.objects.select_for_update(no_key=True, skip_locked=True)
        .filter(pk=random.choice(ids), is_gold=True)
        .first()
    )
