"""A reader's own limit on harmful text in a day, over all projects that are marked harmful."""

from collections.abc import Sequence

from django.db.models import QuerySet
from django.utils import timezone

from apps.audit import services as audit
from apps.audit.models import Event
from apps.people.models import User
from apps.projects.models import Project
from apps.projects.presets import PRESETS

# Each means that one text was read. A preset can name more.
_EXPOSURE_EVENTS = (
    "annotation.saved",
    "retest.saved",
    "item.skipped",
    "item.settled",
    "item.discarded",
    "item.shown",
)


def _today(user: User) -> QuerySet[Event]:
    midnight = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)
    return Event.objects.filter(actor=user, at__gte=midnight)


def read_today(user: User) -> int:
    actions = [*_EXPOSURE_EVENTS, *(action for preset in PRESETS.values() for action in preset.exposure_events)]
    return _today(user).filter(action__in=actions, project__is_harmful=True).count()


def limit_reached(user: User, project: Project) -> bool:
    return project.is_harmful and read_today(user) >= user.daily_limit


def within_limit(user: User, project: Project, item_ids: Sequence[int]) -> set[int]:
    """Those that a page may show the person. Each counts once a day, however often the page is loaded."""
    if not project.is_harmful:
        return set(item_ids)
    counted = set(_today(user).filter(action="item.shown", item_id__in=item_ids).values_list("item_id", flat=True))
    new = [pk for pk in item_ids if pk not in counted][: max(0, user.daily_limit - read_today(user))]
    for pk in new:
        audit.record(user, project, "item.shown", item_id=pk, even_if_archived=True)
    return {*filter(None, counted), *new}
