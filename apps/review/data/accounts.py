"""Finding the account that a name means, whether it is an id or a handle, and however it is spelled."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Count, Max, Q

from apps.core.db.expressions import among
from apps.core.errors import Refused
from apps.projects.models import Project
from apps.review.data import digests
from apps.review.data.membership import regroup
from apps.review.models import Account, Case, Erasure, Follow, Followed, ListEntry, Post, Proposal, SampledPost, Setup
from apps.review.readers.names import canonical, in_address
from apps.review.readers.rows import AccountName

ERASED_ROWS = "rows left out, naming an erased account"
AMBIGUOUS = "rows left out, naming a handle that two accounts have had; give the id"
_NAMES_PER_QUERY = 450


@dataclass(frozen=True)
class ResolvedAccount:
    """One account. It has no row if it is only followed, replied to or on a list, or not known at all."""

    names: frozenset[str]  # its id and handle, in canonical form
    accounts: tuple[Account, ...]  # more than one only if no import could tell that they are the same

    @property
    def account(self) -> Account | None:
        return self.accounts[0] if self.accounts else None


def resolve(project: Project, spelling: str) -> ResolvedAccount:
    """For a name that a person typed. It ignores the lists, so that no caller can reveal who is on one."""
    rows = Account.objects.filter(project=project).order_by("pk").values_list("pk", "key", "handle")
    stored = [(pk, canonical(key), canonical(handle)) for pk, key, handle in rows.iterator(5000)]
    wanted = canonical(spelling)
    followed = Followed.objects.filter(Q(key=wanted) | Q(handle=wanted), project=project).values_list("key", "handle")
    pairs = {(key, handle) for _, key, handle in stored if wanted in (key, handle)} | set(followed)
    pairs = pairs or {
        (key, handle)
        for pk, key, handle in stored
        if _is_on_subdomain(wanted, key) and wanted in _names_from_urls(pk, key)
    }
    # A match by id wins, because a handle may have passed from one account to another.
    keys = {key for key, _ in pairs if key == wanted} or {key for key, _ in pairs}
    if len(keys) > 1:
        raise Refused("More than one account goes by that name. Give its id, as it is in the imported file.")
    names = frozenset(name for pair in pairs if pair[0] in keys for name in pair if name) | {wanted}
    ids = [pk for pk, key, handle in stored if key in keys or (key in names and not handle)]
    if from_urls := {name for pk, key, _ in stored if key in keys for name in _names_from_urls(pk, key)}:
        names |= from_urls - {name for _, *both in stored for name in both}
    return ResolvedAccount(names, tuple(Account.objects.filter(pk__in=ids).order_by("pk")))


def _names_from_urls(account_id: int, key: str) -> set[str]:
    """Other names found in its posts' URLs: ada@example.org may have her pages on social.example.org."""
    addresses = Post.objects.filter(account=account_id).values_list("url", flat=True)
    return {name for address in addresses if _is_on_subdomain(name := canonical(in_address(address)), key)}


def _is_on_subdomain(name: str, key: str) -> bool:
    """Only a subdomain counts, so that a post cannot claim another server's account by its address."""
    user, _, domain = key.partition("@")
    return bool(domain) and name.startswith(f"{user}@") and name.endswith(f".{domain}")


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
    """`resolve` for the many names of an import. It merges rows when a file shows an id and a handle to be one account.

    The accounts are in memory, because the databases do not fold case alike and no index would serve.
    """

    def __init__(self, project: Project) -> None:
        self.project = project
        self._loaded_version: object = None
        self._by_key: dict[str, Account] = {}
        self._by_handle: dict[str, list[Account]] = defaultdict(list)
        self._erased: dict[str, datetime] = {}
        self._newly_named: list[Account] = []

    @contextmanager
    def writing(self) -> Iterator[Setup]:
        """One transaction, during which the index is up to date."""
        with transaction.atomic():
            setup = Setup.lock(self.project)
            if self._loaded_version != self._version():
                self._load()
            self._loaded_version, self._newly_named = None, []
            yield setup
            self._attach_entries()
            version = self._version()
        self._loaded_version = version

    def _version(self) -> object:
        accounts = Account.objects.filter(project=self.project).aggregate(Count("pk"), Max("pk"))
        return accounts, Erasure.objects.filter(project=self.project).aggregate(Count("pk"), Max("at"))

    def _load(self) -> None:
        self._by_key.clear()
        self._by_handle.clear()
        for account in Account.objects.filter(project=self.project).only("key", "handle").iterator(5000):
            self._remember(account)
        self._erased = dict(Erasure.objects.filter(project=self.project).values_list("digest", "at"))

    def _remember(self, account: Account) -> None:
        self._by_key[canonical(account.key)] = account
        if account.handle:
            self._by_handle[canonical(account.handle)].append(account)

    def _forget(self, account: Account) -> None:
        self._by_key.pop(canonical(account.key), None)
        if account.handle:
            self._by_handle[canonical(account.handle)].remove(account)

    def erased_at(self, name: AccountName) -> datetime | None:
        """When the account was erased, if it was. Also marks as erased its other name, if that is new to us."""
        if not self._erased:
            return None
        own = digests.of_any_spelling(self.project, name.key)
        both = own | (digests.of_any_spelling(self.project, name.handle) if name.handle else set())
        if not (times := [self._erased[each] for each in both if each in self._erased]):
            return None
        # A later file may give only the other name. A live account that took over the handle is not marked.
        if canonical(name.key) not in self._by_key and (learned := both - self._erased.keys()):
            Erasure.objects.bulk_create(Erasure(project=self.project, digest=each, at=max(times)) for each in learned)
            self._erased |= dict.fromkeys(learned, max(times))
            ListEntry.objects.filter(project=self.project, digest__in=learned).delete()
            Follow.objects.filter(account__project=self.project, target=canonical(name.key)).delete()
        return max((self._erased[each] for each in own if each in self._erased), default=None)

    def is_erased_post(self, key_or_address: str) -> bool:
        return bool(self._erased) and digests.of_post(self.project, key_or_address) in self._erased

    def is_reply_to_erased(self, replies_to: str) -> bool:
        if not self._erased or not replies_to:
            return False
        author = in_address(replies_to)
        return self.is_erased_post(replies_to) or bool(author and self.erased_at(AccountName(author)))

    def is_ambiguous(self, name: AccountName) -> bool:
        wanted = canonical(name.key)
        return not name.handle and wanted not in self._by_key and len(self._by_handle.get(wanted, ())) > 1

    def with_id_and_handle(self, names: Iterable[AccountName]) -> dict[AccountName, AccountName]:
        """Complete each bare id or handle, where an earlier file of follows gave both."""
        complete = {name: name for name in names}
        bare = [name for name in complete if not name.handle and not self.find(name)]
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
        """A name with both id and handle may rename the stored account, or merge two."""
        key, handle = canonical(name.key), canonical(name.handle)
        account = self._by_key.get(key)
        if not handle:
            holders = self._by_handle.get(key, [])
            return account or (holders[0] if len(holders) == 1 else None)
        namesake = self._by_key.get(handle)
        if namesake and namesake is not account and not namesake.handle:
            account = self._merge(namesake, account) if account else namesake
        if account and (canonical(account.key), canonical(account.handle)) != (key, handle):
            self._rename(account, name)
        return account

    def accounts(self, names: Iterable[AccountName]) -> dict[AccountName, Account]:
        """Creates those that are missing, and leaves out the ambiguous. The caller leaves out what was erased."""
        found: dict[AccountName, Account] = {}
        new: list[Account] = []
        # Names with a handle go first, so that the bare handle in the same chunk finds them.
        for given, name in sorted(self.with_id_and_handle(names).items(), key=lambda pair: not pair[0].handle):
            if self.is_ambiguous(name):
                continue
            if not (account := self.find(name)):
                account = Account(project=self.project, key=name.key, handle=name.handle)
                self._remember(account)
                new.append(account)
            found[given] = account
        Account.objects.bulk_create(new)
        self._newly_named += new
        for account in new:
            self._retarget({canonical(account.key), canonical(account.handle)}, account.key)
        return found

    def learn_followed(self, names: Iterable[AccountName]) -> None:
        """Store the handles of followed accounts, most of which have no `Account` row. This may merge rows."""
        handles = {}
        for name in dict.fromkeys(names):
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
            self._retarget({handle}, self.target(AccountName(keys[handle])))

    def target(self, name: AccountName) -> str:
        """The value of `Follow.target` for this name."""
        account = self.find(name)
        return account.key if account else canonical(name.key)

    def _rename(self, account: Account, name: AccountName) -> None:
        before = account.key
        self._forget(account)
        account.key, account.handle = before if canonical(before) == canonical(name.key) else name.key, name.handle
        self._remember(account)
        if account.pk:
            account.save(update_fields=["key", "handle"])
            self._newly_named.append(account)
            self._retarget({before, canonical(name.key), canonical(name.handle)}, account.key)

    def _retarget(self, spellings: Collection[str], key: str) -> None:
        """Point at `key` the follows that named the account before its key was known."""
        if not (spellings := set(spellings) - {"", key}):
            return
        follows = Follow.objects.filter(account__project=self.project, target__in=spellings)
        if followers := set(follows.values_list("account", flat=True)):
            follows.delete()
            moved = (Follow(account_id=follower, target=key) for follower in followers)
            Follow.objects.bulk_create(moved, ignore_conflicts=True)

    def _attach_entries(self) -> None:
        """Link list entries to new accounts: a list may name an account before any other file does."""
        names = {canonical(name) for account in self._newly_named for name in (account.key, account.handle) if name}
        found = {digests.of_name(self.project, name): self.find(AccountName(name)) for name in names}
        waiting, attached = ListEntry.objects.filter(project=self.project, account=None), set()
        for digest in set(waiting.filter(among("digest", found)).values_list("digest", flat=True)):
            if account := found[digest]:
                waiting.filter(digest=digest).update(account=account)
                attached.add(account.pk)
        regroup(attached)

    def _merge(self, namesake: Account, account: Account) -> Account:
        """Two rows turn out to be one account, as when its follows gave its handle and its posts only its id."""
        pair = Account.objects.filter(pk__in=[namesake.pk, account.pk])
        open_cases = Case.objects.filter(account__in=pair).exclude(stage=Case.Stage.CLOSED)
        if not account.pk or open_cases.count() > 1:
            return account
        both = list(pair)
        for model in (Post, SampledPost, Proposal, Case, ListEntry):
            model.objects.filter(account=namesake).update(account=account)
        targets = Follow.objects.filter(account=namesake).values_list("target", flat=True)
        Follow.objects.bulk_create([Follow(account=account, target=each) for each in targets], ignore_conflicts=True)
        self._retarget({namesake.key}, account.key)
        pair.update(
            split=max(each.split for each in both),  # "train" wins: an account that was trained on cannot test
            follows_known=any(each.follows_known for each in both),
            needs_scoring=True,
        )
        self._forget(namesake)
        Account.objects.filter(pk=namesake.pk).delete()
        regroup([account.pk])
        return account
