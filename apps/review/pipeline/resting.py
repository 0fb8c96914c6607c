"""Keeping a second training from showing who is on the comparison list.

Training is repeatable. Someone could import or erase one name, train again, and see whether any figure had moved. So
after every such change a different, secret tenth of the list rests, and the figures move whoever the name was.
"""

from collections.abc import Collection

from django.db.models import Q
from django.utils.crypto import salted_hmac

from apps.projects.models import Event, Project
from apps.review.models import AccountModel

SHARE = 0.1
_CHANGES = Q(action__in=["review.imported", "account.erased", "erasure.found-nothing"]) | Q(action__startswith="list.")


def resting(project: Project, account_ids: Collection[int]) -> set[int]:
    first = AccountModel.objects.filter(project=project).order_by("number").first()
    change = (
        first and Event.objects.filter(_CHANGES, project=project, at__gt=first.job.created_at).order_by("pk").last()
    )
    if not change:
        return set()

    def lot(account: int) -> float:
        return int.from_bytes(salted_hmac("review.resting", f"{change.pk}/{account}").digest()[:4]) / 2**32

    # One always stays, or there would be no error rate.
    return {account for account in sorted(account_ids, key=lot)[:-1] if lot(account) < SHARE}
