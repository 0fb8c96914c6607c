"""Saving imported posts and follows. Only what is missing is added, so a repeated import changes nothing."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import TypeVar

from django.utils import timezone

from apps.archiving.scrubbing import ERASED
from apps.projects.models import Project
from apps.review.data import context
from apps.review.data.accounts import AMBIGUOUS, ERASED_ROWS, AccountIndex
from apps.review.models import Account, Follow, Post, Setup
from apps.review.readers import rows
from apps.review.readers.language import is_foreign
from apps.review.readers.rows import FollowRow, PostRow

ROWS_PER_TRANSACTION = 900
Row = TypeVar("Row")


def _chunks(all_rows: Iterable[Row]) -> Iterator[list[Row]]:
    remaining = iter(all_rows)
    while chunk := list(islice(remaining, ROWS_PER_TRANSACTION)):
        yield chunk


def _was_erased(index: AccountIndex, row: PostRow) -> bool:
    """A post dated after its author's erasure is new conduct, and is imported."""
    if not (erased_at := index.erased_at(row.author)):
        return False
    return not (row.created_at and erased_at < row.created_at <= timezone.now()) or index.is_erased_post(row.key)


def write_posts(*, project: Project, posts: Iterable[PostRow], notes: Counter[str] | None = None) -> int:
    """Return how many were added. As with the other writers, the caller checks the role and records the event."""
    notes = Counter() if notes is None else notes
    index, added = AccountIndex(project), 0
    for chunk in _chunks(posts):
        known = Post.objects.filter(project=project, key__in=[row.key for row in chunk])
        # Detection is slow, so it fills this cache before the lock is taken.
        detect, language = cache(is_foreign), Setup.of(project).language
        old_keys = set(known.values_list("key", flat=True))
        for row in chunk:
            if row.key not in old_keys:
                detect(row.text, row.languages, language)
        with index.writing() as setup:
            kept = [row for row in chunk if not _was_erased(index, row)]
            notes[ERASED_ROWS] += len(chunk) - len(kept)
            accounts = index.accounts(row.author for row in kept)
            stored = {key: (account, text) for key, account, text in known.values_list("key", "account", "text")}
            new = []
            for row in kept:
                if not (account := accounts.get(row.author)):
                    notes[AMBIGUOUS] += 1
                elif row.key not in stored:
                    stored[row.key] = (account.pk, row.text)
                    new.append(_post(index, account, row, detect(row.text, row.languages, setup.language)))
                elif stored[row.key] == (account.pk, row.text):
                    notes["posts that were there already"] += 1
                else:
                    notes["posts left out, whose id is stored with another account or text"] += 1
            Post.objects.bulk_create(new)
            _mark_for_scoring({post.account_id for post in new})
        added += len(new)
        notes["posts set aside, in another language"] += sum(post.set_aside for post in new)
    return added


def _post(index: AccountIndex, account: Account, row: PostRow, set_aside: bool) -> Post:
    return Post(
        project_id=index.project.pk,
        account_id=account.pk,
        key=row.key,
        text=row.text,
        created_at=row.created_at,
        url=rows.link(row.url),
        replies_to=ERASED if index.is_reply_to_erased(row.replies_to) else row.replies_to,
        warning=row.warning,
        languages=list(row.languages),
        set_aside=set_aside,
        context=context.as_stored(index, row.context),
    )


def _mark_for_scoring(account_ids: set[int]) -> None:
    Account.objects.filter(pk__in=account_ids, needs_scoring=False).update(needs_scoring=True)


def write_follows(*, project: Project, follows: Iterable[FollowRow], notes: Counter[str] | None = None) -> int:
    """Return how many were added. None is ever taken away, since a file may be one page of many."""
    notes = Counter() if notes is None else notes
    index, added = AccountIndex(project), 0
    for chunk in _chunks(follows):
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
            known = Follow.objects.filter(account__in=ids, target__in={target for _, target in pairs})
            new = sorted(set(pairs) - set(known.values_list("account", "target")))
            Follow.objects.bulk_create(Follow(account_id=account, target=target) for account, target in new)
            Account.objects.filter(pk__in=ids, follows_known=False).update(follows_known=True, needs_scoring=True)
            _mark_for_scoring({account for account, _ in new})
        added += len(new)
        notes["follows that were there already"] += len(pairs) - len(new)
    return added
