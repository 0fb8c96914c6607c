"""From rows of a file to rows of the tables. Only what is missing is added, so anything can be written twice."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from apps.formats.social import rows
from apps.formats.social.language import is_foreign
from apps.formats.social.rows import FollowRow, ListRow, Name, PostRow
from apps.projects.models import Project
from apps.review.data.directory import PRECEDENCE, Directory
from apps.review.models import Account, Follow, Group, Post

ROWS_PER_TRANSACTION = 900
Row = TypeVar("Row")


def _chunks(all_rows: Iterable[Row]) -> Iterator[list[Row]]:
    remaining = iter(all_rows)
    while chunk := list(islice(remaining, ROWS_PER_TRANSACTION)):
        yield chunk


def _why_missing(directory: Directory, name: Name) -> str:
    if directory.is_erased(name):
        return "rows left out, naming an erased account"
    return "rows left out, naming a handle that two accounts have had; give the id"


def write_posts(*, project: Project, posts: Iterable[PostRow], notes: Counter[str] | None = None) -> int:
    """Return how many were added. As with the other writers, the caller checks the role and records the event."""
    notes = Counter() if notes is None else notes
    directory, added = Directory(project), 0
    for chunk in _chunks(posts):
        with directory.writing() as setup:
            accounts = directory.accounts(row.author for row in chunk)
            known = Post.objects.filter(project=project, key__in=[row.key for row in chunk])
            stored = {key: (account, text) for key, account, text in known.values_list("key", "account", "text")}
            new = []
            for row in chunk:
                if not (account := accounts.get(row.author)):
                    notes[_why_missing(directory, row.author)] += 1
                elif row.key not in stored:
                    stored[row.key] = (account.pk, row.text)
                    new.append(_post(project, account, row, setup.language))
                elif stored[row.key] == (account.pk, row.text):
                    notes["posts that were there already"] += 1
                else:
                    notes["posts left out, whose id is stored with another account or text"] += 1
            Post.objects.bulk_create(new)
            _mark_for_scoring({post.account_id for post in new})
        added += len(new)
        notes["posts set aside, in another language"] += sum(post.set_aside for post in new)
    return added


def _post(project: Project, account: Account, row: PostRow, language: str) -> Post:
    return Post(
        project_id=project.pk,
        account_id=account.pk,
        key=row.key,
        text=row.text,
        created_at=row.created_at,
        url=rows.link(row.url),
        replies_to=row.replies_to,
        warning=row.warning,
        set_aside=is_foreign(row.text, row.languages, language),
    )


def _mark_for_scoring(account_ids: set[int]) -> None:
    Account.objects.filter(pk__in=account_ids, needs_scoring=False).update(needs_scoring=True)


def write_follows(*, project: Project, follows: Iterable[FollowRow], notes: Counter[str] | None = None) -> int:
    """Return how many were added. None is ever taken away, since a file may be one page of many."""
    notes = Counter() if notes is None else notes
    directory, added = Directory(project), 0
    for chunk in _chunks(follows):
        with directory.writing():
            # What the targets teach may merge rows, so it comes before any row is held on to.
            for name in dict.fromkeys(row.target for row in chunk if row.target and row.target.handle):
                if not directory.is_erased(name):
                    directory.find(name)
            accounts = directory.accounts(row.account for row in chunk)
            pairs = []
            for row in chunk:
                if not (account := accounts.get(row.account)):
                    notes[_why_missing(directory, row.account)] += 1
                elif row.target and directory.is_erased(row.target):
                    notes[_why_missing(directory, row.target)] += 1
                elif row.target:
                    pairs.append((account.pk, directory.target(row.target)))
            ids = {account.pk for account in accounts.values()}
            known = Follow.objects.filter(account__in=ids, target__in={target for _, target in pairs})
            new = sorted(set(pairs) - set(known.values_list("account", "target")))
            Follow.objects.bulk_create(Follow(account_id=account, target=target) for account, target in new)
            Account.objects.filter(pk__in=ids, follows_known=False).update(follows_known=True, needs_scoring=True)
            _mark_for_scoring({account for account, _ in new})
        added += len(new)
        notes["follows that were there already"] += len(pairs) - len(new)
    return added


def write_list(
    *, project: Project, group: str, accounts: Iterable[ListRow], notes: Counter[str] | None = None
) -> tuple[int, list[int]]:
    """Return how many accounts the rows name, and the lines of those that were on a list before.

    Neither says whether that was this list or another, or importing one name would reveal its list.
    """
    notes = Counter() if notes is None else notes
    directory, weaker = Directory(project), PRECEDENCE[PRECEDENCE.index(Group(group).value) + 1 :]
    seen: set[int] = set()
    lines: list[int] = []
    for chunk in _chunks(accounts):
        with directory.writing():
            found = directory.accounts(row.account for row in chunk)
            named = Account.objects.filter(pk__in={account.pk for account in found.values()})
            seeds = set(named.exclude(group="").values_list("pk", flat=True))
            named.filter(group__in=weaker).update(group=group, score=None)
            for row in chunk:
                if not (account := found.get(row.account)):
                    notes[_why_missing(directory, row.account)] += 1
                elif account.pk in seen:
                    notes["lines that repeat an account"] += 1
                else:
                    seen.add(account.pk)
                    lines += [row.line] if account.pk in seeds else []
    return len(seen), lines
