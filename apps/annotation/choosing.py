"""Which item a person gets next. Call inside the transaction that leases it."""

import random

from django.db.models import Exists, OuterRef

from apps.annotation import queries, standing
from apps.annotation.models import Annotation, Exposure, Lease
from apps.corpus.models import Item
from apps.projects.access import roles_of
from apps.projects.models import Project, Role, User


def next_item(project: Project, user: User) -> Item | None:
    """A calibration round first; then started items, so that agreement shows early; now and then gold instead."""
    current = queries.open_round(project)
    if current and ((item := _first_free(project, user, Item.Turn.CALIBRATION)) or current.pauses_other_work):
        return item
    if queries.quota_left(user, project) == 0:
        return None
    item = _first_free(project, user, Item.Turn.STARTED) or _first_free(project, user, Item.Turn.UNREAD)
    # Only while there is real work: gold served after the last item would be known for what it is.
    if item and random.randrange(100) < project.gold_percent:
        return _unseen_gold(project, user) or item
    return item


def _first_free(project: Project, user: User, turn: Item.Turn) -> Item | None:
    """The index keeps together the items that are closed to the same people.

    One seek passes over a whole such group, so someone who is 100,000 items ahead of the second reader does not walk
    past each of them.
    """
    # Everyone reads a round's items, so one that is locked for a moment must be waited for and not passed over.
    items = Item.objects.select_for_update(no_key=True, skip_locked=turn != Item.Turn.CALIBRATION)
    waiting = items.filter(project=project, turn=turn).order_by("closed_to", "rank", "pk")
    item = waiting.first()
    while item and standing.person_mark(user.pk) in item.closed_to:
        item = waiting.filter(closed_to__gt=item.closed_to).first()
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
