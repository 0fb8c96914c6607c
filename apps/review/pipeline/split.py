"""The 90:10 split of the accounts, into training and test, which every stage uses."""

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
    """Give a split to each account that has posts and none yet, stratum by stratum. A split never changes."""
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)
    placed = 0
    for stratum in strata:
        accounts = list(queries.accounts_with_posts(project, stratum).values_list("pk", "key", "split"))
        new = [pk for _, pk in sorted((sort_key(key), pk) for pk, key, split in accounts if not split)]
        held_out = sum(split == Account.Split.TEST for _, _, split in accounts)
        wanted = max(0, round(TEST_SHARE * len(accounts)) - held_out)
        for side, ids in ((Account.Split.TEST, new[:wanted]), (Account.Split.TRAIN, new[wanted:])):
            for start in range(0, len(ids), _ROWS_PER_UPDATE):
                Account.objects.filter(pk__in=ids[start : start + _ROWS_PER_UPDATE]).update(split=side)
        placed += len(new)
    if placed:
        audit.record(actor, project, "review.split", accounts=placed)


def sort_key(key: str) -> bytes:
    """A hash, so that the same lists give the same split, whatever order they were imported in."""
    return hashlib.sha256(key.encode()).digest()
