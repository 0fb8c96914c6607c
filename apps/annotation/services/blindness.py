"""Whatever shows a person the answers on an item calls `record_seen` first."""

from collections.abc import Sequence

from django.db import transaction

from apps.annotation import standing, unassisted
from apps.annotation.models import Annotation, Exposure, Flag, Lease
from apps.annotation.retests import serving as retests
from apps.audit import services as audit
from apps.audit.models import Event
from apps.corpus.models import OPEN, Item
from apps.people.models import User
from apps.projects.access import roles_of
from apps.projects.models import Project, Role


def record_seen(*, actor: User, project: Project, items: Sequence[Item], discussed: bool = False) -> None:
    """From now on the items are not served to the person, and their own answers on them cannot be revised.

    With `discussed`, this holds even if nobody else has answered yet, since a discussion also influences its reader.
    """
    if actor.kind != User.Kind.PERSON:
        return
    seen = set(Exposure.objects.filter(item__in=items, user=actor).values_list("item", flat=True))
    new = sorted(({item.pk for item in items} if discussed else would_unblind(actor, items)) - seen)
    if not new:
        return
    with transaction.atomic():
        locked = standing.lock(project, new)
        Exposure.objects.bulk_create((Exposure(item_id=pk, user=actor) for pk in new), ignore_conflicts=True)
        retests.withdraw(actor.pk, new)
        Lease.objects.filter(item__in=new, annotator=actor, state=Lease.State.HELD).update(state=Lease.State.LAPSED)
        standing.refresh(project, [item for item in locked if item.state in OPEN])
        audit.record(actor, project, "answers.seen", items=new)


def record_predictions_seen(*, actor: User, project: Project, items: Sequence[Item]) -> None:
    """If the person goes on to settle one of these items, that final is no independent check of a tagger."""
    unsettled = {item.pk for item in items if item.state not in (Item.State.FINAL, Item.State.DISCARDED)}
    if not unsettled or Role.ADJUDICATOR not in roles_of(actor, project):
        return
    known = Event.objects.filter(item_id__in=unsettled, action=unassisted.PREDICTION_SEEN, actor=actor)
    for pk in sorted(unsettled.difference(known.values_list("item_id", flat=True))):
        audit.record(actor, project, unassisted.PREDICTION_SEEN, item_id=pk)


def would_unblind(user: User, items: Sequence[Item]) -> set[int]:
    """The items that hold someone else's answer or flag, and that the person could still answer or revise."""
    readers = list(Annotation.objects.filter(item__in=items, is_current=True).values_list("item", "annotator"))
    flaggers = list(Flag.objects.filter(item__in=items).values_list("item", "author"))
    by_others = {item_id for item_id, author_id in readers + flaggers if author_id != user.pk}
    own = {item_id for item_id, author_id in readers if author_id == user.pk}
    return {item.pk for item in items if item.pk in by_others and (item.state in OPEN or item.pk in own)}


def would_assist(user: User, items: Sequence[Item]) -> set[int]:
    """The items that an annotator could still answer or revise, and so must give up to see the taggers' answers."""
    own = set(Annotation.objects.filter(item__in=items, annotator=user, is_current=True).values_list("item", flat=True))
    seen = set(Exposure.objects.filter(item__in=items, user=user).values_list("item", flat=True))
    return {item.pk for item in items if item.state in OPEN or item.pk in own} - seen
