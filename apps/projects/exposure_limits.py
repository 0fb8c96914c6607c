"""A reader's own limit on harmful text in a day, over all projects that are marked harmful."""

from django.utils import timezone

from apps.audit.models import Event
from apps.people.models import User
from apps.projects.models import Project
from apps.projects.presets import PRESETS

# Each means that one text was read. A preset can name more.
_EXPOSURE_EVENTS = ("annotation.saved", "retest.saved", "item.skipped", "item.settled", "item.discarded")


def read_today(user: User) -> int:
    midnight = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)
    actions = [*_EXPOSURE_EVENTS, *(action for preset in PRESETS.values() for action in preset.exposure_events)]
    return Event.objects.filter(actor=user, at__gte=midnight, action__in=actions, project__is_harmful=True).count()


def limit_reached(user: User, project: Project) -> bool:
    return project.is_harmful and read_today(user) >= user.daily_limit
