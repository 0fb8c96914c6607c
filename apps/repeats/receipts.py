"""Acting once on a request that may come several times. Receipts are bookkeeping, so they leave no audit event."""

import time
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from apps.audit.models import Event
from apps.people.models import User
from apps.repeats.models import Receipt

KEPT_FOR = timedelta(days=7)
# A receipt that is unfinished for this long belongs to a server that stopped.
ABANDONED_AFTER = timedelta(minutes=10)
WAITED_FOR = timedelta(seconds=20)
_POLL_SECONDS = 0.05


def claim(user: User, form: str, digest: str) -> tuple[Receipt, bool]:
    """The request's receipt, and whether it is new. A repeat of a request that is still under way waits a while."""
    while True:
        receipt, is_new = Receipt.objects.get_or_create(digest=digest, defaults={"form": form})
        if is_new or receipt.is_done:
            return receipt, is_new
        age = timezone.now() - receipt.at
        if age > ABANDONED_AFTER:
            close(user, receipt)
        elif age > WAITED_FOR:
            return receipt, False
        else:
            time.sleep(_POLL_SECONDS)


def close(user: User, receipt: Receipt, location: str = "") -> None:
    """Keep the receipt only if the request changed something, which always leaves an audit event."""
    if Event.objects.filter(actor=user, at__gte=receipt.at).exists():
        Receipt.objects.filter(pk=receipt.pk, at=receipt.at).update(is_done=True, location=location)
        # Someone who sends A, then B, then A again from one form means A to stand.
        superseded = Q(form=receipt.form, at__lt=receipt.at)
        Receipt.objects.filter(superseded | Q(at__lt=timezone.now() - KEPT_FOR)).delete()
    else:
        release(receipt)


def release(receipt: Receipt) -> None:
    """Let the same request be acted on again."""
    Receipt.objects.filter(pk=receipt.pk, at=receipt.at).delete()
