"""Making one account of two rows, once a file shows that they are the same."""

from collections.abc import Collection

from apps.projects.models import Project
from apps.review.data.membership import regroup
from apps.review.models import Account, AccountOnServer, Case, Follow, ListEntry, Post, Proposal, Report, SampledPost


def merge(project: Project, other: Account, account: Account) -> bool:
    """Move all that `other` has to `account`, and delete it. Not while each has an open case, which would be lost."""
    if not (other.pk and account.pk):
        return False
    pair = Account.objects.filter(pk__in=[other.pk, account.pk])
    if Case.objects.filter(account__in=pair).exclude(stage=Case.Stage.CLOSED).count() > 1:
        return False
    both = list(pair)
    for model in (Post, SampledPost, Proposal, Case, ListEntry, Report, AccountOnServer):
        model.objects.filter(account=other).update(account=account)
    targets = Follow.objects.filter(account=other).values_list("target", flat=True)
    Follow.objects.bulk_create([Follow(account=account, target=each) for each in targets], ignore_conflicts=True)
    retarget(project, {other.key}, account.key)
    pair.update(
        split=max(each.split for each in both),  # "train" wins: an account that was trained on cannot test
        follows_known=any(each.follows_known for each in both),
        needs_scoring=True,
    )
    Account.objects.filter(pk=other.pk).delete()
    regroup([account.pk])
    return True


def retarget(project: Project, spellings: Collection[str], key: str) -> None:
    """Point at `key` the follows that named the account before its key was known."""
    if not (spellings := set(spellings) - {"", key}):
        return
    follows = Follow.objects.filter(account__project=project, target__in=spellings)
    if followers := set(follows.values_list("account", flat=True)):
        follows.delete()
        moved = (Follow(account_id=follower, target=key) for follower in followers)
        Follow.objects.bulk_create(moved, ignore_conflicts=True)
