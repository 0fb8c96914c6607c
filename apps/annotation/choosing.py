"""Which item a person gets next. Call inside the transaction that leases it."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import connection, transaction
from django.db.models import Exists, OuterRef

from apps.annotation import queries, standing
from apps.annotation.models import Annotation, Exposure, Lease, Rework, Round
from apps.corpus.models import Item
from apps.projects.access import roles_of
from apps.projects.models import Project, Role, User

# With fewer open items than this, one held ahead might be all that another annotator could have had.
_PLENTY = 100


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
    rework = queries.reworks_for(user, project).first()
    return Allowance(queries.open_round(project), rework, queries.quota_left(user, project), project.is_harmful)


def has_plenty(project: Project) -> bool:
    return bool(Item.objects.filter(project=project, turn__isnull=False).values_list("pk")[_PLENTY : _PLENTY + 1])


def next_item(project: Project, user: User, allowance: Allowance) -> Item | None:
    """A calibration round first; then started items, so that agreement shows early; now and then gold instead."""
    current = allowance.round
    if current and ((item := _first_free(project, user, Item.Turn.CALIBRATION)) or current.pauses_other_work):
        return item
    if allowance.quota_left == 0:
        return None
    item = _first_free(project, user, Item.Turn.STARTED, Item.Turn.UNREAD)
    # Only while there is real work: gold served after the last item would be known for what it is.
    if item and random.randrange(100) < project.gold_percent:
        return _unseen_gold(project, user) or item
    return item


def _first_free(project: Project, user: User, *turns: Item.Turn) -> Item | None:
    """Locked. On SQLite the transaction has the whole database already."""
    while found := _first_open_to(project, user, turns):
        if not connection.features.has_select_for_update:
            return found
        alike = Item.objects.filter(project=project, turn=found.turn, closed_to=found.closed_to).order_by("rank", "pk")
        # Where all are locked, wait: whoever is taking a reading of this one may leave another.
        for rows, skip_locked in ((alike, True), (alike.filter(pk=found.pk), False)):
            with transaction.atomic():
                if item := rows.select_for_update(no_key=True, skip_locked=skip_locked).first():
                    return item
                # A row that changed meanwhile stays locked, and waiting for another with it could deadlock.
                transaction.set_rollback(True)
    return None


def _first_open_to(project: Project, user: User, turns: Sequence[Item.Turn]) -> Item | None:
    """The index keeps together the items that are closed to the same people.

    One seek passes over a whole such group, so someone who is 100,000 items ahead of the second reader does not walk
    past each of them.
    """
    waiting = Item.objects.filter(project=project).order_by("turn", "closed_to", "rank", "pk")
    item = waiting.filter(turn__range=(turns[0], turns[-1])).first()
    while item and standing.person_mark(user.pk) in item.closed_to:
        item = (
            waiting.filter(turn=item.turn, closed_to__gt=item.closed_to).first()
            or waiting.filter(turn__gt=item.turn, turn__lte=turns[-1]).first()
        )
    return item


def _unseen_gold(project: Project, user: User) -> Item | None:
    leased = Lease.objects.filter(item=OuterRef("pk"), annotator=user).exclude(state=Lease.State.LAPSED)
    answered = Annotation.objects.filter(item=OuterRef("pk"), annotator=user)
    seen = Exposure.objects.filter(item=OuterRef("pk"), user=user)
    gold = Item.objects.filter(~Exists(leased), ~Exists(answered), ~Exists(seen), project=project, is_gold=True)
    ids = list(gold.values_list("pk", flat=True)[:100])
    # Managers and adjudicators can look any final up.
    if not ids or roles_of(user, project) & {Role.MANAGER, Role.ADJUDICATOR}:
        return None
    return (
        Item.objects.select_for_update(no_key=True, skip_locked=True)
        .filter(pk=random.choice(ids), is_gold=True)
        .first()
    )
