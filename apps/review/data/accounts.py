"""Finding the account that a name means, whether it is an id or a handle, and however it is spelled."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Count, Max, Q

from apps.core.db.expressions import among
from apps.core.errors import Refused
from apps.projects.models import Project
from apps.review.data import digests, entries
from apps.review.data.directory import Directory, names
from apps.review.data.merging import merge, retarget
from apps.review.models import Account, Erasure, Follow, Followed, ListEntry, Setup
from apps.review.readers.names import as_written, canonical, in_address
from apps.review.readers.rows import AccountName

ERASED_ROWS = "rows left out, naming an erased account"
AMBIGUOUS = "rows left out, naming a handle that two accounts have had; give the id"
_NAMES_PER_QUERY = 450
_NAME_FIELDS = ("key", "handle", "aliases", "domain_is_assumed")


@dataclass(frozen=True)
class ResolvedAccount:
    """One account. It has no row if it is only followed, replied to or on a list, or not known at all."""

    names: frozenset[str]  # its id, handle and aliases, in canonical form
    accounts: tuple[Account, ...]  # more than one only if no import could tell that they are the same

    @property
    def account(self) -> Account | None:
        return self.accounts[0] if self.accounts else None


def resolve(project: Project, spelling: str) -> ResolvedAccount:
    """For a name that a person typed. It ignores the lists, so that no caller can reveal who is on one."""
    directory, wanted = _load_directory(project), canonical(spelling)
    followed = Followed.objects.filter(Q(key=wanted) | Q(handle=wanted), project=project).values_list("key", "handle")
    pairs = {(canonical(each.key), canonical(each.handle)) for each in directory.holders(as_written(spelling))}
    pairs |= set(followed)
    # A match by id wins, because a handle may have passed from one account to another.
    keys = {key for key, _ in pairs if key == wanted} or {key for key, _ in pairs}
    if len(keys) > 1:
        raise Refused("More than one account goes by that name. Give its id, as it is in the imported file.")
    known = {name for pair in pairs if pair[0] in keys for name in pair if name} | {wanted}
    rows = (directory.by_key[name] for name in known if name in directory.by_key)
    accounts = [each for each in rows if canonical(each.key) in keys or not each.handle]
    accounts += [twin for each in accounts for twin in directory.twins(each)]
    for account in accounts:
        others = (*names(account), *directory.likely_handles(account)[:1])
        known |= {name for name in others if all(each in accounts for each in directory.holders(AccountName(name)))}
    stored = Account.objects.filter(pk__in=[each.pk for each in accounts]).order_by("pk")
    return ResolvedAccount(frozenset(known), tuple(stored))


def _load_directory(project: Project) -> Directory:
    return Directory(Account.objects.filter(project=project).only(*_NAME_FIELDS).order_by("pk").iterator(5000))


def with_handles(project_id: int, contributions: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A proposal's contributions, with each followed account under the name that people know it by."""
    keys = {each["account"] for each in contributions if each.get("account")}
    if not keys:
        return contributions
    followed = Followed.objects.filter(project=project_id, key__in=[canonical(key) for key in keys])
    handles = dict(followed.values_list("key", "handle"))
    stored = Account.objects.filter(project=project_id, key__in=keys).exclude(handle="").values_list("key", "handle")
    handles |= {canonical(key): handle for key, handle in stored}
    return [
        each | {"account": handle, "words": each["words"].replace(each["account"], handle)}
        if (handle := handles.get(canonical(each.get("account") or "")))
        else each
        for each in contributions
    ]


class AccountIndex:
    """`resolve` for the many names of an import. It merges rows when a file shows two names to be one account.

    The accounts are in memory, because the databases do not fold case alike and no index would serve.
    """

    def __init__(self, project: Project) -> None:
        self.project = project
        self._loaded_version: object = None
        self.directory = Directory()
        self._erased: dict[str, datetime] = {}
        self._newly_named: list[Account] = []
        self._new_servers: set[str] = set()  # web domains whose handles' domain this transaction has learned

    @contextmanager
    def writing(self) -> Iterator[Setup]:
        """One transaction, during which the index is up to date."""
        with transaction.atomic():
            setup = Setup.lock(self.project)
            if self._loaded_version != self._version():
                self._load()
            self._loaded_version, self._newly_named, self._new_servers = None, [], set()
            yield setup
            self._link()
            version = self._version()
        self._loaded_version = version

    def _version(self) -> object:
        accounts = Account.objects.filter(project=self.project).aggregate(Count("pk"), Max("pk"))
        return accounts, Erasure.objects.filter(project=self.project).aggregate(Count("pk"), Max("at"))

    def _load(self) -> None:
        self.directory = _load_directory(self.project)
        self._erased = dict(Erasure.objects.filter(project=self.project).values_list("digest", "at"))

    def _remember(self, account: Account) -> None:
        self._new_servers |= self.directory.add(account)
        self._newly_named.append(account)

    def erased_at(self, name: AccountName) -> datetime | None:
        """When the account was erased, if it was. Also marks as erased its other name, if that is new to us."""
        if not self._erased:
            return None
        spellings = (name.key, *name.aliases, *self.directory.likely_handles(name)[:1])
        own = {digest for each in spellings for digest in digests.of_any_spelling(self.project, each)}
        both = own | (digests.of_any_spelling(self.project, name.handle) if name.handle else set())
        if not (times := [self._erased[each] for each in both if each in self._erased]):
            return None
        # A later file may give only the other name. A live account that took over the handle is not marked.
        if canonical(name.key) not in self.directory.by_key and (learned := both - self._erased.keys()):
            Erasure.objects.bulk_create(Erasure(project=self.project, digest=each, at=max(times)) for each in learned)
            self._erased |= dict.fromkeys(learned, max(times))
            ListEntry.objects.filter(project=self.project, digest__in=learned).delete()
            Follow.objects.filter(account__project=self.project, target=canonical(name.key)).delete()
        return max((self._erased[each] for each in own if each in self._erased), default=None)

    def is_erased_post(self, key_or_address: str) -> bool:
        return bool(self._erased) and digests.of_post(self.project, key_or_address) in self._erased

    def is_any_erased(self, found: Iterable[str]) -> bool:
        """By digests."""
        return any(each in self._erased for each in found)

    def is_reply_to_erased(self, replies_to: str) -> bool:
        if not self._erased or not replies_to:
            return False
        author = in_address(replies_to)
        return self.is_erased_post(replies_to) or bool(author and self.erased_at(AccountName(author)))

    def is_ambiguous(self, name: AccountName) -> bool:
        return not (name.handle or name.aliases) and len(self.directory.holders(name)) > 1

    def with_id_and_handle(self, given_names: Iterable[AccountName]) -> dict[AccountName, AccountName]:
        """Complete each bare id or handle, where an earlier file of follows gave both."""
        complete = {name: name for name in given_names}
        bare = [name for name in complete if not (name.handle or name.aliases or self.find(name))]
        for start in range(0, len(bare), _NAMES_PER_QUERY):
            wanted = {name: canonical(name.key) for name in bare[start : start + _NAMES_PER_QUERY]}
            either = Q(key__in=wanted.values()) | Q(handle__in=wanted.values())
            known = defaultdict[str, list[AccountName]](list)
            for key, handle in Followed.objects.filter(either, project=self.project).values_list("key", "handle"):
                known[key].append(AccountName(key, handle))
                known[handle].append(AccountName(key, handle))
            complete |= {name: known[each][0] for name, each in wanted.items() if len(known[each]) == 1}
        return complete

    def find(self, name: AccountName) -> Account | None:
        """A name that comes with a handle or with aliases may rename the stored account, or merge two."""
        if name.handle:
            return self._find_by_id_or_handle(name)
        if name.aliases:
            return self._find_by_address(name)
        holders = self.directory.holders(name)
        return holders[0] if len(holders) == 1 else None

    def _find_by_id_or_handle(self, name: AccountName) -> Account | None:
        key, handle = canonical(name.key), canonical(name.handle)
        account, namesake = self.directory.by_key.get(key), self.directory.by_key.get(handle)
        if namesake and namesake is not account and not namesake.handle:
            if account and merge(self.project, namesake, account):
                self.directory.remove(namesake)
            account = account or namesake
        if account and (canonical(account.key), canonical(account.handle)) != (key, handle):
            self._rename(account, name)
        return account

    def _find_by_address(self, name: AccountName) -> Account | None:
        account = self.directory.by_key.get(canonical(name.key))
        account = account or next(iter(self.directory.twins(self._new_account(name))), None)
        if not account:
            return None
        # The key is the best name that either has: a handle in full, rather than one with an assumed domain.
        is_same_key = canonical(account.key) == canonical(name.key)
        is_known = not account.domain_is_assumed and bool(account.aliases or not is_same_key)
        key = account.key if name.domain_is_assumed else name.key
        aliases = tuple(sorted({*account.aliases, *name.aliases}))
        best = AccountName(key, account.handle, aliases, name.domain_is_assumed and not is_known)
        is_new_key = canonical(key) != canonical(account.key)
        if is_new_key or (list(aliases), best.domain_is_assumed) != (account.aliases, account.domain_is_assumed):
            self._rename(account, best)
        return account

    def _new_account(self, name: AccountName) -> Account:
        return Account(
            project=self.project,
            key=in_address(name.key) or name.key,
            handle=name.handle,
            aliases=list(name.aliases),
            domain_is_assumed=name.domain_is_assumed,
        )

    def accounts(self, given_names: Iterable[AccountName]) -> dict[AccountName, Account]:
        """Creates those that are missing, and leaves out the ambiguous. The caller leaves out what was erased."""
        found: dict[AccountName, Account] = {}
        new: list[Account] = []
        # The fullest names go first, so that the bare ones in the same chunk find them.
        for given, name in sorted(
            self.with_id_and_handle(given_names).items(),
            key=lambda pair: (not pair[0].handle, not pair[0].aliases, pair[0].domain_is_assumed),
        ):
            if self.is_ambiguous(name):
                continue
            if not (account := self.find(name)):
                self._remember(account := self._new_account(name))
                new.append(account)
            found[given] = account
        Account.objects.bulk_create(new)
        return found

    def learn_followed(self, followed: Iterable[AccountName]) -> None:
        """Store the handles of followed accounts, most of which have no `Account` row. This may merge rows."""
        handles = {}
        for name in dict.fromkeys(followed):
            if name.handle and not self.erased_at(name):
                self.find(name)
                handles[canonical(name.key)] = canonical(name.handle)
        Followed.objects.bulk_create(
            [Followed(project=self.project, key=key, handle=handle) for key, handle in handles.items()],
            update_conflicts=True,
            unique_fields=["project", "key"],
            update_fields=["handle"],
        )
        keys = {handle: key for key, handle in handles.items()}
        by_handle = Follow.objects.filter(account__project=self.project, target__in=keys)
        for handle in set(by_handle.values_list("target", flat=True)):
            retarget(self.project, {handle}, self.target(AccountName(keys[handle])))

    def target(self, name: AccountName) -> str:
        """The value of `Follow.target` for this name."""
        account = self.find(name)
        return account.key if account else canonical(name.key)

    def _rename(self, account: Account, name: AccountName) -> None:
        before = account.key
        self.directory.remove(account)
        account.key, account.handle = before if canonical(before) == canonical(name.key) else name.key, name.handle
        if name.aliases:
            account.aliases, account.domain_is_assumed = list(name.aliases), name.domain_is_assumed
        self._remember(account)
        if account.pk:
            account.save(update_fields=_NAME_FIELDS)
            retarget(self.project, {before}, account.key)

    def _link(self) -> None:
        """Give the newly named accounts their other rows, their followers and their list entries.

        Last in the transaction, since a merge would invalidate the accounts that the caller has fetched.
        """
        linked: dict[int, Account] = {}
        while self._newly_named:
            servers, self._new_servers = self._new_servers, set()
            waiting = [*self._newly_named, *(self.directory.assumed_on(servers) if servers else ())]
            self._newly_named = []
            for account in waiting:
                linked[account.pk] = account
                if self._is_stored(account) and (twins := self.directory.twins(account)):
                    self._join(account, twins[0])
        accounts = list(filter(self._is_stored, linked.values()))
        self._gather_followers(accounts)
        entries.attach(self.project, self.directory, accounts)

    def _is_stored(self, account: Account) -> bool:
        return self.directory.by_key.get(canonical(account.key)) is account

    def _join(self, one: Account, another: Account) -> None:
        """The row whose key is the handle stays. The other's key is an address, or its domain is assumed."""
        is_address = canonical(one.key) in another.aliases or (
            one.domain_is_assumed and canonical(another.key) not in one.aliases
        )
        kept, other = (another, one) if is_address else (one, another)
        if merge(self.project, other, kept):
            self.directory.remove(other)
            aliases = tuple(sorted({*kept.aliases, *other.aliases, canonical(other.key)}))
            self._rename(kept, AccountName(kept.key, kept.handle, aliases, kept.domain_is_assumed))

    def _gather_followers(self, accounts: list[Account]) -> None:
        keys = {
            name: account.key
            for account in accounts
            for name in (*names(account), *self.directory.likely_handles(account))
            if name != account.key and (not account.aliases or self.directory.holders(AccountName(name)) == [account])
        }
        follows = Follow.objects.filter(among("target", keys), account__project=self.project)
        for name in set(follows.values_list("target", flat=True)):
            retarget(self.project, {name}, keys[name])
