"""Deriving each account's `group` from its list entries."""

from collections import defaultdict
from collections.abc import Collection

from django.db.models import Exists, OuterRef

from apps.core.db.expressions import among
from apps.review.models import Account, Case, Decision, Group, ListEntry, Proposal, Report

# For an account on two lists the earlier wins, so that a doubtful account is never a positive training example.
PRECEDENCE = (Group.COMPARISON.value, Group.CONTROL.value, Group.LISTED.value)


def regroup(account_ids: Collection[int]) -> None:
    """Call in the transaction that changed these accounts' entries."""
    lists: dict[int, set[str]] = {account: set() for account in account_ids}
    for account, group in ListEntry.objects.filter(among("account", lists)).values_list("account", "group"):
        lists[account].add(group)
    alike = defaultdict[tuple[str, str], list[int]](list)
    for account, groups in lists.items():
        first, second, *_ = [*sorted(groups, key=PRECEDENCE.index), "", ""]
        alike[first, second if first == Group.COMPARISON else ""].append(account)
    for (group, also_on), accounts in alike.items():
        Account.objects.filter(among("pk", accounts)).update(group=group, also_on=also_on, score=None)
    # Undecided proposals go, for any list and with no audit event, which would reveal who had joined one.
    cases = Case.objects.filter(among("account", [account for account, groups in lists.items() if groups]))
    undecided = cases.filter(~Exists(Decision.objects.filter(case=OuterRef("pk"))), stage=Case.Stage.FIRST)
    # A reported case stays just as it is, since any change to it would reveal the same.
    undecided = undecided.exclude(Exists(Report.objects.filter(case=OuterRef("pk"))))
    Proposal.objects.filter(pk__in=undecided.values("proposal")).delete()
