"""Which stored accounts a name can mean. It reads and writes no database.

A Mastodon server may have its pages on social.example.org and its handles on example.org. Other servers report the
handle and the address together. The server itself reports only the address, so the handle's domain is assumed.
"""

from collections import defaultdict
from collections.abc import Iterable

from apps.review.models import Account
from apps.review.readers.names import canonical, on_domains_above
from apps.review.readers.rows import AccountName


class Directory:
    def __init__(self, accounts: Iterable[Account] = ()) -> None:
        self.by_key: dict[str, Account] = {}
        self._by_other_name = defaultdict[str, list[Account]](list)  # a handle or an alias
        self._assumed_by_user = defaultdict[str, list[Account]](list)
        self._handle_domains = defaultdict[str, set[str]](set)  # by web domain, as its accounts have shown
        for account in accounts:
            self.add(account)

    def add(self, account: Account) -> set[str]:
        """Return the web domains of which it is the first to show the handles' domain."""
        key = canonical(account.key)
        self.by_key[key] = account
        for name in names(account)[1:]:
            self._by_other_name[name].append(account)
        user, _, domain = key.partition("@")
        if account.domain_is_assumed:
            self._assumed_by_user[user].append(account)
            return set()
        web_domains = {alias.partition("@")[2] for alias in account.aliases if "/" not in alias} - {domain}
        learned = {each for each in web_domains if domain not in self._handle_domains[each]}
        for each in learned:
            self._handle_domains[each].add(domain)
        return learned

    def remove(self, account: Account) -> None:
        key, *others = names(account)
        self.by_key.pop(key, None)
        for name in others:
            self._by_other_name[name].remove(account)
        if account.domain_is_assumed:
            self._assumed_by_user[key.partition("@")[0]].remove(account)

    def assumed_on(self, web_domains: set[str]) -> list[Account]:
        accounts = (account for same_user in self._assumed_by_user.values() for account in same_user)
        return [account for account in accounts if canonical(account.key).partition("@")[2] in web_domains]

    def likely_handles(self, name: AccountName | Account) -> list[str]:
        """What the handle may be, if its domain is assumed. One that is known to be another server's is left out."""
        if not name.domain_is_assumed:
            return []
        key = canonical(name.key)
        user, _, web_domain = key.partition("@")
        known = [f"{user}@{domain}" for domain in sorted(self._handle_domains.get(web_domain, ()))]
        return [each for each in known or on_domains_above(key) if each != key and not self._has_server(each)]

    def _has_server(self, key: str) -> bool:
        return key in self.by_key and bool(self.by_key[key].aliases)

    def holders(self, name: AccountName) -> list[Account]:
        """By id first, since a handle may have passed to another account. By a likely handle only if nothing else."""
        key = canonical(name.key)
        if account := self.by_key.get(key):
            return [account]
        if sure := self._by_other_name.get(key):
            return list(sure)
        if not (name.domain_is_assumed or self._assumed_by_user):
            return []
        likely = [self.by_key[each] for each in self.likely_handles(name) if each in self.by_key]
        return likely[:1] or ([] if name.aliases else self._likely_holders(key))

    def _likely_holders(self, handle: str) -> list[Account]:
        same_user = self._assumed_by_user.get(handle.partition("@")[0], ())
        return [account for account in same_user if handle in self.likely_handles(account)]

    def twins(self, account: Account) -> list[Account]:
        """Other rows for the same person: under one of its addresses, or under its likely handle."""
        key = canonical(account.key)
        at_addresses = (self.by_key[alias] for alias in account.aliases if alias in self.by_key)
        found = [each for each in at_addresses if each.domain_is_assumed or not each.aliases]
        if account.domain_is_assumed or not account.aliases:
            found += _only([each for each in self._by_other_name.get(key, ()) if key in each.aliases])
        found += [self.by_key[each] for each in self.likely_handles(account) if each in self.by_key][:1]
        return list({id(each): each for each in found if each is not account and not each.handle}.values())


def names(account: Account) -> list[str]:
    """All that it is known by, in canonical form, with its key first."""
    others = [canonical(account.handle)] if account.handle else []
    return list(dict.fromkeys([canonical(account.key), *others, *account.aliases]))


def _only(accounts: list[Account]) -> list[Account]:
    return accounts if len(accounts) == 1 else []
