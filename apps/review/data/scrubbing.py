"""Removing erased accounts from the disk, which in a large database waits until nobody is at work."""

from django.utils import timezone

from apps.archiving.scrubbing import scrub_if_due
from apps.review.models import Erasure


def is_pending() -> bool:
    return Erasure.objects.filter(left_traces=True).exists()


def finish(*, alone: bool = False) -> None:
    """Called after each erasure, and by housekeeping until it succeeds. `alone`: nobody else uses the database."""
    erasures = Erasure.objects.filter(left_traces=True, at__lte=timezone.now())
    if scrub_if_due(is_due=erasures.exists(), alone=alone):
        erasures.update(left_traces=False)
