"""Saving imported follows. Only what is missing is added, so a repeated import changes nothing."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from apps.core.db.expressions import among
from apps.core.db.inserting import insert_like
from apps.projects.models import Project
from apps.review.data.accounts import AMBIGUOUS, ERASED_ROWS, AccountIndex
from apps.review.models import Account, Follow
from apps.review.readers.rows import FollowRow

ROWS_PER_TRANSACTION = 900
Row = TypeVar("Row")


def chunks(all_rows: Iterable[Row]) -> Iterator[list[Row]]:
    remaining = iter(all_rows)
    while chunk := list(islice(remaining, ROWS_PER_TRANSACTION)):
        yield chunk


def mark_for_scoring(account_ids: set[int]) -> None:
    Account.objects.filter(pk__in=account_ids, needs_scoring=False).update(needs_scoring=True)


def write_follows(*, project: Project, follows: Iterable[FollowRow], notes: Counter[str] | None = None) -> int:
    """Return how many were added. None is ever taken away, since a file may be one page of many."""
    notes = Counter() if notes is None else notes
    index, added = AccountIndex(project), 0
    for chunk in chunks(follows):
        with index.writing():
            # First, because it may merge accounts, which would invalidate any that had been fetched.
            index.learn_followed(row.target for row in chunk if row.target)
            kept = [row for row in chunk if not index.erased_at(row.account)]
            notes[ERASED_ROWS] += len(chunk) - len(kept)
            accounts = index.accounts(row.account for row in kept)
            targets = index.with_id_and_handle(row.target for row in kept if row.target)
            pairs = []
            for row in kept:
                if not (account := accounts.get(row.account)):
                    notes[AMBIGUOUS] += 1
                elif row.target and index.erased_at(row.target):
                    notes[ERASED_ROWS] += 1
                elif row.target:
                    pairs.append((account.pk, index.target(targets[row.target])))
            ids = {account.pk for account in accounts.values()}
            known = Follow.objects.filter(among("account", ids), among("target", {target for _, target in pairs}))
            new = sorted(set(pairs) - set(known.values_list("account", "target")))
            insert_like(Follow(), ["account", "target"], new)
            Account.objects.filter(pk__in=ids, follows_known=False).update(follows_known=True, needs_scoring=True)
            mark_for_scoring({account for account, _ in new})
        added += len(new)
        notes["follows that were there already"] += len(pairs) - len(new)
    return added
