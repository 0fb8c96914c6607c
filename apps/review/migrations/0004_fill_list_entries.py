import hashlib
from typing import Any

from django.db import migrations
from django.db.models import Exists, Max, OuterRef
from django.utils import timezone

from apps.review.readers.names import canonical, in_address


def fill(apps: Any, schema_editor: Any) -> None:
    for project in apps.get_model("projects", "Project").objects.filter(task="review"):
        _date_erasures(apps, project)
        _unlink_replies(apps, project)
        _withdraw_proposals(apps, project)
        _enter_lists(apps, project)
        _place_the_others(apps, project)
        _drop_false_common_ground(apps, project)


def _rows(apps: Any, model: str, /, **filters: Any) -> Any:
    return apps.get_model("review", model).objects.filter(**filters)


def _digest(project: Any, name: str) -> str:
    return hashlib.sha256(f"erasure/{project.seed}/{name}".encode()).hexdigest()


def _date_erasures(apps: Any, project: Any) -> None:
    """No event says whose it was, so each takes the latest."""
    events = apps.get_model("audit", "Event").objects.filter(project=project, action="account.erased")
    _rows(apps, "Erasure", project=project).update(at=events.aggregate(last=Max("at"))["last"] or timezone.now())


def _unlink_replies(apps: Any, project: Any) -> None:
    """Earlier erasures left the links of other people's replies, whose addresses name the account."""
    if erased := set(_rows(apps, "Erasure", project=project).values_list("digest", flat=True)):
        replies = _rows(apps, "Post", project=project, replies_to__contains="/")
        for pk, parent in list(replies.values_list("pk", "replies_to")):
            if _digest(project, canonical(in_address(parent))) in erased:
                replies.filter(pk=pk).update(replies_to="[erased]")


def _withdraw_proposals(apps: Any, project: Any) -> None:
    cases = _rows(apps, "Case", project=project, stage="first").exclude(account__group="").exclude(proposal=None)
    undecided = cases.exclude(Exists(_rows(apps, "Decision", case=OuterRef("pk"))))
    _rows(apps, "Proposal", pk__in=list(undecided.values_list("proposal", flat=True))).delete()


def _enter_lists(apps: Any, project: Any) -> None:
    """An account that only a list names gives way to its entry."""
    seeds = _rows(apps, "Account", project=project).exclude(group="")
    if seeds.filter(group="comparison").exists():
        apps.get_model("review", "Setup").objects.update_or_create(
            project=project, defaults={"comparison_given_at": timezone.now()}
        )
    bare = seeds.filter(split="", follows_known=False)
    for model in ("Post", "Follow", "Case", "Proposal", "SampledPost"):
        bare = bare.exclude(Exists(_rows(apps, model, account=OuterRef("pk"))))
    only_listed, entry = set(bare.values_list("pk", flat=True)), apps.get_model("review", "ListEntry")
    entries = []
    for account in seeds:
        key, handle = canonical(account.key), canonical(account.handle)
        held = None if account.pk in only_listed else account
        entries.append(entry(project=project, group=account.group, digest=_digest(project, key), account=held))
        if not held and handle:
            apps.get_model("review", "Followed").objects.get_or_create(project=project, key=key, handle=handle)
        if not held and key != account.key:
            follows = _rows(apps, "Follow", account__project=project)
            spelled = follows.filter(target=account.key)
            spelled.exclude(account__in=follows.filter(target=key).values("account")).update(target=key)
            spelled.delete()
    bare.delete()
    entry.objects.bulk_create(entries, batch_size=500, ignore_conflicts=True)


def _place_the_others(apps: Any, project: Any) -> None:
    """Or having a side would tell the comparison list from the accounts on no list."""
    accounts = _rows(apps, "Account", project=project)
    # Accounts on a list were never scored, so the next count of unscored accounts would be the comparison list's size.
    accounts.update(needs_scoring=True)
    if accounts.exclude(split="").exists():
        others = accounts.filter(split="", group__in=["", "comparison"])
        for pk, key in list(others.values_list("pk", "key")):
            if int(_digest(project, key), 16) % 10 == 0:  # salted, or a side could be foretold
                accounts.filter(pk=pk).update(split="test")
        others.update(split="train")


def _drop_false_common_ground(apps: Any, project: Any) -> None:
    for model in _rows(apps, "AccountModel", project=project).select_related("topic_model"):
        topics = [each for each in model.topic_model.topics if each["id"] == model.topic]
        subject = {word for each in topics for word in each.get("words", [])}
        for proposal in _rows(apps, "Proposal", project=project, model=f"account model v{model.number}"):
            offered = proposal.evidence.get("other_topics", [])
            if (kept := [each for each in offered if subject.isdisjoint(each["words"])]) != offered:
                proposal.evidence["other_topics"] = kept
                proposal.save(update_fields=["evidence"])


class Migration(migrations.Migration):
    dependencies = [("review", "0003_list_entries_and_erasures"), ("audit", "0001_initial")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
