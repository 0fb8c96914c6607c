"""The 90:10 split of the accounts, which every stage keeps to."""

import hashlib
from collections.abc import Iterable

from django.db import transaction

from apps.audit import services as audit
from apps.people.models import User
from apps.projects.models import Project
from apps.review.models import Account
from apps.review.pipeline import queries

TEST_SHARE = 0.1
_ROWS_PER_UPDATE = 500


@transaction.atomic
def assign(*, actor: User, project: Project, strata: Iterable[str] = queries.STRATA) -> None:
    """Place the accounts that have posts and no side yet, stratum by stratum. Nobody ever changes sides."""
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)
    placed = 0
    for stratum in strata:
        accounts = list(queries.posting(project, stratum).values_list("pk", "key", "split"))
        new = [pk for _, pk in sorted((lot(key), pk) for pk, key, split in accounts if not split)]
        held_out = sum(split == Account.Split.TEST for _, _, split in accounts)
        wanted = max(0, round(TEST_SHARE * len(accounts)) - held_out)
        for side, ids in ((Account.Split.TEST, new[:wanted]), (Account.Split.TRAIN, new[wanted:])):
            for start in range(0, len(ids), _ROWS_PER_UPDATE):
                Account.objects.filter(pk__in=ids[start : start + _ROWS_PER_UPDATE]).update(split=side)
        placed += len(new)
    if placed:
        audit.record(actor, project, "review.split", accounts=placed)


def lot(key: str) -> bytes:
    """The same lists give the same split, whatever order they were imported in."""
    return hashlib.sha256(key.encode()).digest()
