"""Which row a name in a file means, whatever its spelling and whichever of an account's names it is."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import Count, Max

from apps.formats.social.rows import Name, fold
from apps.projects.models import Project
from apps.review.models import Account, Case, Erasure, Follow, Group, Post, Proposal, SampledPost, Setup

# Of two lists the earlier here wins, so that doubt never makes someone an example of what the model looks for.
PRECEDENCE = (Group.COMPARISON.value, Group.CONTROL.value, Group.LISTED.value, "")


def digest(project: Project, name: str) -> str:
    # Salted with the project's seed, not the site's secret key: changing that key must not let anyone back in.
    return hashlib.sha256(f"erasure/{project.seed}/{fold(name)}".encode()).hexdigest()


def lock(project: Project) -> Setup:
    """Imports, erasures, expiry and sampling take turns, so that none writes what another has just removed."""
    Setup.of(project)
    return Setup.objects.select_for_update(no_key=True).get(project=project)


class Directory:
    """A project's accounts in memory, because the databases do not fold case alike and no index would serve."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._loaded_at: object = None
        self._by_key: dict[str, Account] = {}
        self._by_handle: dict[str, list[Account]] = defaultdict(list)
        self._erased: set[str] = set()

    @contextmanager
    def writing(self) -> Iterator[Setup]:
        """One transaction, during which the directory is up to date."""
        with transaction.atomic():
            setup = lock(self.project)
            if self._loaded_at != self._stamp():
                self._load()
            self._loaded_at = None
            yield setup
            stamp = self._stamp()
        self._loaded_at = stamp

    def _stamp(self) -> object:
        accounts = Account.objects.filter(project=self.project).aggregate(Count("pk"), Max("pk"))
        return accounts, Erasure.objects.filter(project=self.project).count()

    def _load(self) -> None:
        self._by_key.clear()
        self._by_handle.clear()
        for account in Account.objects.filter(project=self.project).only("key", "handle").iterator(5000):
            self._remember(account)
        self._erased = set(Erasure.objects.filter(project=self.project).values_list("digest", flat=True))

    def _remember(self, account: Account) -> None:
        self._by_key[fold(account.key)] = account
        if account.handle:
            self._by_handle[fold(account.handle)].append(account)

    def _forget(self, account: Account) -> None:
        self._by_key.pop(fold(account.key), None)
        if account.handle:
            self._by_handle[fold(account.handle)].remove(account)

    def is_erased(self, name: Name) -> bool:
        if not self._erased:
            return False
        digests = {digest(self.project, each) for each in (name.key, name.handle) if each}
        if digests.isdisjoint(self._erased):
            return False
        # A later file may bring its other name alone. A live account that merely took over the handle keeps its key.
        if fold(name.key) not in self._by_key:
            Erasure.objects.bulk_create(Erasure(project=self.project, digest=each) for each in digests - self._erased)
            self._erased |= digests
        return digest(self.project, name.key) in self._erased

    def is_ambiguous(self, name: Name) -> bool:
        folded = fold(name.key)
        return not name.handle and folded not in self._by_key and len(self._by_handle.get(folded, ())) > 1

    def find(self, name: Name) -> Account | None:
        """A name that gives both key and handle also teaches the directory that they are one account."""
        account = self._by_key.get(fold(name.key))
        if not name.handle:
            holders = self._by_handle.get(fold(name.key), [])
            return account or (holders[0] if len(holders) == 1 else None)
        namesake = self._by_key.get(fold(name.handle))
        if namesake and namesake is not account and not namesake.handle:
            account = self._merge(namesake, account) if account else namesake
        if account and (fold(account.key), fold(account.handle)) != (fold(name.key), fold(name.handle)):
            self._rename(account, name)
        return account

    def accounts(self, names: Iterable[Name]) -> dict[Name, Account]:
        """Creates those that are missing, and leaves out the erased and the ambiguous."""
        found: dict[Name, Account] = {}
        new: list[Account] = []
        # Names with a handle go first, so that the bare handle in the same chunk finds them.
        for name in sorted(dict.fromkeys(names), key=lambda name: not name.handle):
            if self.is_erased(name) or self.is_ambiguous(name):
                continue
            if not (account := self.find(name)):
                account = Account(project=self.project, key=name.key, handle=name.handle)
                self._remember(account)
                new.append(account)
            found[name] = account
        Account.objects.bulk_create(new)
        for account in new:
            self._retarget({fold(account.key), fold(account.handle)}, account)
        return found

    def target(self, name: Name) -> str:
        """What a follow of this name stores."""
        account = self.find(name)
        return account.key if account else fold(name.key)

    def _rename(self, account: Account, name: Name) -> None:
        before = account.key
        self._forget(account)
        account.key, account.handle = before if fold(before) == fold(name.key) else name.key, name.handle
        self._remember(account)
        if account.pk:
            account.save(update_fields=["key", "handle"])
            self._retarget({before, fold(name.key), fold(name.handle)}, account)

    def _retarget(self, spellings: set[str], account: Account) -> None:
        """Follows that named the account before its key was known."""
        if not (spellings := spellings - {"", account.key}):
            return
        follows = Follow.objects.filter(account__project=self.project, target__in=spellings)
        if followers := set(follows.values_list("account", flat=True)):
            follows.delete()
            moved = (Follow(account_id=follower, target=account.key) for follower in followers)
            Follow.objects.bulk_create(moved, ignore_conflicts=True)

    def _merge(self, namesake: Account, account: Account) -> Account:
        """Two rows turn out to be one account, as when a list gave its handle and its posts only its id."""
        pair = Account.objects.filter(pk__in=[namesake.pk, account.pk])
        open_cases = Case.objects.filter(account__in=pair).exclude(stage=Case.Stage.CLOSED)
        if not account.pk or open_cases.count() > 1:
            return account
        both = list(pair)
        group = min((each.group for each in both), key=PRECEDENCE.index)
        for model in (Post, SampledPost, Proposal, Case):
            model.objects.filter(account=namesake).update(account=account)
        targets = Follow.objects.filter(account=namesake).values_list("target", flat=True)
        Follow.objects.bulk_create([Follow(account=account, target=each) for each in targets], ignore_conflicts=True)
        self._retarget({namesake.key}, account)
        pair.update(
            group=group,
            split=max(each.split for each in both),  # "train" sorts last: what a model has seen can test nothing
            follows_known=any(each.follows_known for each in both),
            needs_scoring=True,
            score=None,
        )
        self._forget(namesake)
        Account.objects.filter(pk=namesake.pk).delete()
        return account
