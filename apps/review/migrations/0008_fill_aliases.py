"""Reads from the stored posts' addresses what other names their accounts have, and joins what is one person's."""

import hashlib
from collections import defaultdict
from typing import Any

from django.db import migrations
from django.db.models import Exists, OuterRef

from apps.review.data.directory import Directory, names
from apps.review.readers.names import canonical, in_address, on_domains_above
from apps.review.readers.rows import AccountName, host

_PRECEDENCE = ("comparison", "control", "listed")


def fill(apps: Any, schema_editor: Any) -> None:
    for project in apps.get_model("projects", "Project").objects.filter(task="review"):
        accounts = list(_rows(apps, "Account", project=project).order_by("pk"))
        if placed := _fill_aliases(apps, project, accounts):
            changed = _merge_twins(apps, project, Directory(accounts), placed)
            directory = Directory(_rows(apps, "Account", project=project).order_by("pk"))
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


def _merge_twins(apps: Any, project: Any, directory: Directory, accounts: list[Any]) -> set[int]:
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


def _attach_entries(apps: Any, project: Any, directory: Directory) -> set[int]:
    entries, by_digest = _rows(apps, "ListEntry", project=project), defaultdict[str, list[Any]](list)
    for entry in entries:
        by_digest[entry.digest].append(entry)
    follows = _rows(apps, "Follow", account__project=project)
    targets, changed = set(follows.values_list("target", flat=True).distinct()), set()
    placed = [account for account in directory.by_key.values() if account.aliases]
    for name in {name for account in placed for name in (*names(account), *directory.likely_handles(account))}:
        holders = directory.holders(AccountName(name))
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
