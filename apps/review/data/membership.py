"""Deriving each account's `group` from its list entries."""

from collections import defaultdict
from collections.abc import Collection

from apps.review.models import Account, Case, Decision, Group, ListEntry, Proposal

# For an account on two lists the earlier wins, so that a doubtful account is never a positive training example.
PRECEDENCE = (Group.COMPARISON.value, Group.CONTROL.value, Group.LISTED.value)
_ACCOUNTS_PER_QUERY = 900


def regroup(account_ids: Collection[int]) -> None:
    """Call in the transaction that changed these accounts' entries."""
    ids = sorted(account_ids)
    for start in range(0, len(ids), _ACCOUNTS_PER_QUERY):
        lists: dict[int, set[str]] = {account: set() for account in ids[start : start + _ACCOUNTS_PER_QUERY]}
        for account, group in ListEntry.objects.filter(account__in=list(lists)).values_list("account", "group"):
            lists[account].add(group)
        alike = defaultdict[tuple[str, str], list[int]](list)
        for account, groups in lists.items():
            first, second, *_ = [*sorted(groups, key=PRECEDENCE.index), "", ""]
            alike[first, second if first == Group.COMPARISON else ""].append(account)
        for (group, also_on), accounts in alike.items():
            Account.objects.filter(pk__in=accounts).update(group=group, also_on=also_on, score=None)
        _withdraw_proposals([account for account, groups in lists.items() if groups])


def _withdraw_proposals(account_ids: list[int]) -> None:
    """Delete undecided proposals, for any list and with no audit event, which would reveal who had joined one."""
    undecided = Case.objects.filter(account__in=account_ids, stage=Case.Stage.FIRST).exclude(
        pk__in=Decision.objects.filter(case__account__in=account_ids).values("case")
    )
    Proposal.objects.filter(pk__in=list(undecided.exclude(proposal=None).values_list("proposal", flat=True))).delete()
