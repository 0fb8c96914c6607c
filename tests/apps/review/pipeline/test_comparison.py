"""The comparison list's part in the test, in a community where most accounts are on no list."""

import pytest

from apps.jobs.models import Job
from apps.review.models import Account
from apps.review.pipeline import queries, split


def test_fifty_accounts_give_an_error_rate_on_five_even_if_the_split_kept_none_for_testing(community):
    community.lists()
    Account.objects.filter(group="comparison").delete()
    for n in range(300):
        community.account(f"member{n}", stances=["for"], others=0)
    split.assign(actor=community.actor, project=community.project)
    friends = Account.objects.filter(group="", split="train").values_list("pk", flat=True)[:50]
    Account.objects.filter(pk__in=list(friends)).update(group="comparison")
    before = dict(Account.objects.values_list("pk", "split"))

    community.fit(epochs=1)

    assert {point["comparison"][1] for point in queries.account_model(community.project).evaluation["curve"]} == {5}
    assert dict(Account.objects.values_list("pk", "split")) == before


@pytest.mark.parametrize(("members", "tested"), [(12, 2), (49, 5), (54, 5), (99, 10)])
def test_the_number_tested_is_the_same_with_one_more_member_on_either_side(community, members, tested):
    for n in range(members):
        community.account(f"friend{n}", group="comparison", others=1)
    split.assign(actor=community.actor, project=community.project)
    robin = Account.objects.filter(pk=community.account("robin", others=1).pk)
    for group, side in [("", "test"), ("comparison", "test"), ("comparison", "train")]:
        robin.update(group=group, split=side)
        sides = split.of_comparison_list(Job(project=community.project))
        assert list(sides.values()).count("test") == tested
        assert not any(sides.get(account.pk) == "train" for account in Account.objects.filter(split="test"))
