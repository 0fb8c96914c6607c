"""Linking list entries to accounts: a list may name an account before any other file does."""

from collections.abc import Iterable

from apps.core.db.expressions import among
from apps.projects.models import Project
from apps.review.data import digests
from apps.review.data.directory import Directory, names
from apps.review.data.membership import regroup
from apps.review.models import Account, Group, ListEntry
from apps.review.readers.rows import AccountName


def meant_by(directory: Directory, name: AccountName, group: str) -> list[Account]:
    """For the comparison list, every account that the name may mean, since none of its members may be proposed."""
    holders = directory.holders(name)
    if group == Group.COMPARISON:
        return list(dict.fromkeys([*holders, *(twin for each in holders for twin in directory.twins(each))]))
    return holders if len(holders) == 1 else []


def under_own_name(project: Project, group: str, account: Account) -> ListEntry:
    return ListEntry(project=project, group=group, digest=digests.of_name(project, account.key), account=account)


def attach(project: Project, directory: Directory, accounts: Iterable[Account]) -> None:
    """For accounts that are new or have a new name."""
    spellings = {name for account in accounts for name in (*names(account), *directory.likely_handles(account))}
    named = {digests.of_name(project, name): name for name in spellings}
    entries = ListEntry.objects.filter(project=project).select_related("account")
    changed: set[int] = set()
    for entry in entries.filter(among("digest", named)):
        changed |= _point(project, entry, meant_by(directory, AccountName(named[entry.digest]), entry.group))
    for entry in entries.filter(among("likely_digest", named), account=None):
        account = directory.by_key.get(named[entry.likely_digest])
        changed |= _point(project, entry, [account] if account and not account.aliases else [])
    regroup(changed)


def _point(project: Project, entry: ListEntry, meant: list[Account]) -> set[int]:
    """Return the accounts whose lists change."""
    held = entry.account
    # An entry stays when its handle passes to another account. It moves only if it was attached on an assumption.
    if not meant or (held and held not in meant and not held.domain_is_assumed):
        return set()
    if held not in meant:
        entry.account = meant[0]
        entry.save(update_fields=["account"])
    others = [under_own_name(project, entry.group, account) for account in meant if account != entry.account]
    ListEntry.objects.bulk_create(others, ignore_conflicts=True)
    return {account.pk for account in meant if account != held} | ({held.pk} if held and held not in meant else set())
