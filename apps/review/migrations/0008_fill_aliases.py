"""Reads from the stored posts' addresses what other names their accounts have, and joins what is one person's.

Of the application it uses only how names are spelled, since a list's digests must be those that an import looks for.
"""

import hashlib
from collections import defaultdict
from typing import Any

from django.db import migrations
from django.db.models import Exists, OuterRef

from apps.review.readers.names import canonical, in_address, on_domains_above
from apps.review.readers.rows import host

_PRECEDENCE = ("comparison", "control", "listed")


class _Directory:
    """Which accounts a name can mean: a copy of `data.directory`, which is free to change."""

    def __init__(self, accounts: Any) -> None:
        self.by_key: dict[str, Any] = {}
        self._by_other_name = defaultdict[str, list[Any]](list)
        self._assumed_by_user = defaultdict[str, list[Any]](list)
        self._handle_domains = defaultdict[str, set[str]](set)  # by web domain
        for account in accounts:
            self.add(account)

    def add(self, account: Any) -> None:
        key, *others = _names(account)
        self.by_key[key] = account
        for name in others:
            self._by_other_name[name].append(account)
        user, _, domain = key.partition("@")
        if account.domain_is_assumed:
            self._assumed_by_user[user].append(account)
            return
        for web_domain in {alias.partition("@")[2] for alias in account.aliases if "/" not in alias} - {domain}:
            self._handle_domains[web_domain].add(domain)

    def remove(self, account: Any) -> None:
        key, *others = _names(account)
        self.by_key.pop(key, None)
        for name in others:
            self._by_other_name[name].remove(account)
        if account.domain_is_assumed:
            self._assumed_by_user[key.partition("@")[0]].remove(account)

    def likely_handles(self, account: Any) -> list[str]:
        if not account.domain_is_assumed:
            return []
        key = canonical(account.key)
        user, _, web_domain = key.partition("@")
        known = [f"{user}@{domain}" for domain in sorted(self._handle_domains.get(web_domain, ()))]
        likely = [each for each in known or on_domains_above(key) if each != key]
        return [each for each in likely if not (each in self.by_key and self.by_key[each].aliases)]

    def holders(self, name: str) -> list[Any]:
        if sure := [self.by_key[name]] if name in self.by_key else self._by_other_name.get(name):
            return list(sure)
        same_user = self._assumed_by_user.get(name.partition("@")[0], ())
        return [account for account in same_user if name in self.likely_handles(account)]

    def twins(self, account: Any) -> list[Any]:
        key = canonical(account.key)
        at_addresses = (self.by_key[alias] for alias in account.aliases if alias in self.by_key)
        found = [each for each in at_addresses if each.domain_is_assumed or not each.aliases]
        claiming = [each for each in self._by_other_name.get(key, ()) if key in each.aliases]
        if len(claiming) == 1 and (account.domain_is_assumed or not account.aliases):
            found += claiming
        found += [self.by_key[each] for each in self.likely_handles(account) if each in self.by_key][:1]
        return list({id(each): each for each in found if each is not account and not each.handle}.values())


def _names(account: Any) -> list[str]:
    others = [canonical(account.handle)] if account.handle else []
    return list(dict.fromkeys([canonical(account.key), *others, *account.aliases]))


def fill(apps: Any, schema_editor: Any) -> None:
    for project in apps.get_model("projects", "Project").objects.filter(task="review"):
        accounts = list(_rows(apps, "Account", project=project).order_by("pk"))
        if placed := _fill_aliases(apps, project, accounts):
            changed = _merge_twins(apps, project, _Directory(accounts), placed)
            directory = _Directory(_rows(apps, "Account", project=project).order_by("pk"))
            for account in _rows(apps, "Account", pk__in=changed | _attach_entries(apps, project, directory)):
                _regroup(apps, account)


def _rows(apps: Any, model: str, /, **filters: Any) -> Any:
    return apps.get_model("review", model).objects.filter(**filters)


def _digest(project: Any, name: str) -> str:
    return hashlib.sha256(f"erasure/{project.seed}/{name}".encode()).hexdigest()


def _fill_aliases(apps: Any, project: Any, accounts: list[Any]) -> list[Any]:
    keys = {account.pk: canonical(account.key) for account in accounts if not account.handle}
    aliases, assumed = defaultdict[int, set[str]](set), set()
    posts = _rows(apps, "Post", project=project, account__key__contains="@", account__handle="")
    for pk, uri, url in posts.values_list("account", "key", "url").iterator(5000):
        user, _, domain = keys[pk].partition("@")
        server = host(uri) if "/statuses/" in uri else ""
        for address in (uri, url):
            name = canonical(in_address(address))
            is_verified = server and host(address) == server and ("/" in name or name.startswith(f"{user}@"))
            if is_verified or keys[pk] in (name, *on_domains_above(name)):
                aliases[pk].add(name)
        # Whether the file gave the domain was not kept. Assuming that it did not protects a member of a list.
        assumed.update([pk] if server == domain else [])
    placed = [account for account in accounts if account.pk in aliases]
    for account in placed:
        account.aliases, account.domain_is_assumed = sorted(aliases[account.pk]), account.pk in assumed
    apps.get_model("review", "Account").objects.bulk_update(placed, ["aliases", "domain_is_assumed"], batch_size=300)
    return placed


def _merge_twins(apps: Any, project: Any, directory: _Directory, accounts: list[Any]) -> set[int]:
    merged = set()
    for account in accounts:
        for twin in directory.twins(account) if account.pk else ():
            is_address = canonical(account.key) in twin.aliases or (
                account.domain_is_assumed and canonical(twin.key) not in account.aliases
            )
            kept, other = (twin, account) if is_address else (account, twin)
            if (
                other.pk
                and kept.pk
                and _rows(apps, "Case", account__in=[kept, other]).exclude(stage="closed").count() < 2
            ):
                directory.remove(kept)
                directory.remove(other)
                _merge(apps, project, other, kept)
                directory.add(kept)
                merged.add(kept.pk)
    return merged


def _merge(apps: Any, project: Any, other: Any, kept: Any) -> None:
    for model in ("Post", "SampledPost", "Proposal", "Case", "ListEntry"):
        _rows(apps, model, account=other).update(account=kept)
    follows = _rows(apps, "Follow", account__project=project)
    follows.filter(account=other).exclude(target__in=follows.filter(account=kept).values("target")).update(account=kept)
    _retarget(follows, other.key, kept.key)
    kept.aliases = sorted({*kept.aliases, *other.aliases, canonical(other.key)})
    kept.split, kept.follows_known = max(kept.split, other.split), kept.follows_known or other.follows_known
    kept.needs_scoring = True
    kept.save()
    other.delete()


def _retarget(follows: Any, name: str, key: str) -> None:
    follows.filter(target=name).exclude(account__in=follows.filter(target=key).values("account")).update(target=key)
    follows.filter(target=name).delete()


def _attach_entries(apps: Any, project: Any, directory: _Directory) -> set[int]:
    entries, by_digest = _rows(apps, "ListEntry", project=project), defaultdict[str, list[Any]](list)
    for entry in entries:
        by_digest[entry.digest].append(entry)
    follows = _rows(apps, "Follow", account__project=project)
    targets, changed = set(follows.values_list("target", flat=True).distinct()), set()
    placed = [account for account in directory.by_key.values() if account.aliases]
    for name in {name for account in placed for name in (*_names(account), *directory.likely_handles(account))}:
        holders = directory.holders(name)
        if len(holders) == 1 and name in targets and name != holders[0].key:
            _retarget(follows, name, holders[0].key)
        for entry in by_digest[_digest(project, name)]:
            if entry.account_id is None and holders and (len(holders) == 1 or entry.group == "comparison"):
                entries.filter(pk=entry.pk).update(account=holders[0])
                entry.account_id = holders[0].pk
                changed.add(entry.account_id)
            # No row that a member's name may mean can be proposed, even one that could not be merged.
            meant = [*holders, *(twin for each in holders for twin in directory.twins(each))]
            for account in (each for each in meant if entry.group == "comparison" and each.pk != entry.account_id):
                own = _digest(project, canonical(account.key))
                entries.get_or_create(project=project, group=entry.group, digest=own, defaults={"account": account})
                changed.add(account.pk)
    return changed


def _regroup(apps: Any, account: Any) -> None:
    groups = set(_rows(apps, "ListEntry", account=account).values_list("group", flat=True))
    first, second, *_ = [*sorted(groups, key=_PRECEDENCE.index), "", ""]
    account.group, account.also_on, account.score = first, second if first == "comparison" else "", None
    account.save()
    if groups:
        cases = _rows(apps, "Case", account=account, stage="first")
        undecided = cases.exclude(Exists(_rows(apps, "Decision", case=OuterRef("pk"))))
        _rows(apps, "Proposal", pk__in=list(undecided.values_list("proposal", flat=True))).delete()


class Migration(migrations.Migration):
    dependencies = [("review", "0007_mark_posts_without_ids")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
