"""Adding to, replacing and emptying the three lists.

Who is on the comparison list is secret. Each list's entries are therefore stored separately from the accounts and
from the other lists, so that no message or size depends on it.
"""

from collections import Counter
from collections.abc import Iterable

from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from apps.audit import services as audit
from apps.core.errors import Refused
from apps.core.wording import counted
from apps.people.models import User
from apps.projects.models import Project, Role
from apps.review.access import require_review
from apps.review.data import digests
from apps.review.data.accounts import AMBIGUOUS, ERASED_ROWS, AccountIndex
from apps.review.data.entries import meant_by, under_own_name
from apps.review.data.membership import regroup
from apps.review.models import Account, Group, ListEntry, Setup
from apps.review.readers.rows import ListRow

_ENTRIES_PER_QUERY = 900


def write_list(
    *, actor: User, project: Project, group: str, rows: Iterable[ListRow], replace: bool, notes: Counter[str]
) -> None:
    """In one transaction, so that no training meets half of a list."""
    names, index = [row.account for row in rows], AccountIndex(project)
    with index.writing():
        entries: dict[str, ListEntry] = {}
        accounts: set[int] = set()
        completed = index.with_id_and_handle(names)
        for name in map(completed.__getitem__, names):
            if name.handle:
                index.find(name)  # which joins an id and a handle that only follows have linked
            meant, digest = meant_by(index.directory, name, group), digests.of_name(project, name.key)
            if not meant and index.erased_at(name):
                notes[ERASED_ROWS] += 1
            elif not meant and index.is_ambiguous(name):
                notes[AMBIGUOUS] += 1
            elif digest in entries or (meant and accounts.issuperset(each.pk for each in meant)):
                notes["lines that repeat an account"] += 1
            else:
                entry = ListEntry(project=project, group=group, digest=digest, account=meant[0] if meant else None)
                if likely := index.directory.likely_handles(name):
                    entry.likely_digest = digests.of_name(project, likely[0])
                others = [under_own_name(project, group, account) for account in meant[1:]]
                entries |= {each.digest: each for each in (*others, entry)}
                accounts.update(each.pk for each in meant)
        if not entries:
            raise Refused("Nothing was imported. Each name in the list is erased, or a handle that two accounts had.")
        former = _clear(project, group) if replace else set()
        ListEntry.objects.bulk_create(
            entries.values(),
            batch_size=_ENTRIES_PER_QUERY,
            update_conflicts=True,
            unique_fields=["project", "digest", "group"],
            update_fields=["account", "likely_digest"],
        )
        regroup(accounts | former)
        if group == Group.COMPARISON:
            Setup.objects.filter(project=project).update(comparison_given_at=timezone.now())
        audit.record(actor, project, "list.replaced" if replace else "list.extended", list=group)


@transaction.atomic
def empty_list(*, actor: User, project: Project, group: str) -> str:
    require_review(actor, project, Role.MANAGER)
    check_group(group)
    Setup.lock(project)
    regroup(_clear(project, group))
    if group == Group.COMPARISON:
        Setup.objects.filter(project=project).update(comparison_given_at=None)
    audit.record(actor, project, "list.emptied", list=group)
    return describe(project, group)


def has_domains_as_names(project: Project) -> bool:
    """Whether its accounts are named as Bluesky's are, so that a list of bare domains can be one of handles."""
    keys = Q(key__startswith="did:") | (Q(key__contains=".") & ~Q(key__regex=r".@|/"))
    return Account.objects.filter(keys, project=project).exists()


def check_group(group: str) -> None:
    if group not in Group.values:
        raise Refused(f"There is no list “{group}”. Choose from: {', '.join(Group.values)}.")


def size(project: Project, group: str) -> int:
    """The comparison list's size must never be shown."""
    counts = _entries(project, group).aggregate(
        held=Count("account", distinct=True), named=Count("pk", filter=Q(account=None))
    )
    return counts["held"] + counts["named"]


def describe(project: Project, group: str) -> str:
    if group == Group.COMPARISON:
        is_given = Setup.of(project).comparison_given_at
        return "The comparison list is saved. Its size is never shown." if is_given else "The comparison list is empty."
    name, count = "list of listed accounts" if group == Group.LISTED else "control list", size(project, group)
    return f"The {name} has {counted(count, 'account')}." if count else f"The {name} is empty."


def _entries(project: Project, group: str) -> QuerySet[ListEntry]:
    return ListEntry.objects.filter(project=project, group=group)


def _clear(project: Project, group: str) -> set[int]:
    """Return the accounts that were on it."""
    accounts = set(_entries(project, group).exclude(account=None).values_list("account", flat=True))
    _entries(project, group).delete()
    return accounts
