import pytest

from apps.review.models import Decision
from tests.apps.review.cases.conftest import in_days


def test_a_proposal_opens_one_case_and_decides_nothing(desk):
    case = desk.propose()
    assert (case.stage, case.proposal.model) == ("first", "account model v1")
    assert desk.propose(case.account) is None
    assert not Decision.objects.exists()


def test_a_proposal_needs_two_of_the_accounts_own_posts_whatever_it_follows(desk):
    account, follows = (
        desk.account(),
        [{"kind": "follows", "words": "follows", "weight": 9, "account": "x@example.org"}],
    )
    own, foreign = desk.posts(account), desk.posts(desk.account())
    for posts in ([], own[:1], [own[0], own[0]], [own[0], *foreign]):
        assert desk.propose(account, posts, contributions=follows) is None
    case = desk.propose(account, [own[1], foreign[0], own[0]], contributions=follows)
    assert [each["post"] for each in case.proposal.evidence["posts"]] == [own[1], own[0]]


@pytest.mark.parametrize("group", ["listed", "comparison", "control"])
def test_a_seed_account_is_never_proposed(desk, group):
    assert desk.propose(desk.account(group=group)) is None


@pytest.mark.parametrize("ending", ["no-action", "unsure", "reversed"])
def test_a_dismissed_account_returns_only_on_newer_posts(desk, ending):
    case = desk.decided("mute" if ending == "reversed" else ending)
    if ending == "reversed":
        desk.reverse(case)
    old, new = desk.posts(case.account), desk.write(case.account, 2)
    assert desk.propose(case.account, [*old, new[0]]) is None
    assert [each["post"] for each in desk.propose(case.account, old + new).proposal.evidence["posts"]] == new


def test_an_account_is_not_proposed_until_its_decision_lapses(desk):
    account = desk.decided("watch").account
    assert desk.propose(account) is None
    Decision.objects.update(lapses_on=in_days(0))
    assert desk.propose(account)


@pytest.mark.parametrize("outcome", ["engage", "mute", "block"])
def test_a_lapsed_measure_is_not_proposed_again_on_the_posts_that_it_was_for(desk, outcome):
    account = desk.account()
    desk.write(account, 2, days_ago=-400)  # a date that its author made up
    desk.decided(outcome, account)
    Decision.objects.update(lapses_on=in_days(0))
    old = desk.posts(account)
    assert desk.propose(account, old) is None
    new = desk.write(account, 2)
    assert [each["post"] for each in desk.propose(account, old + new).proposal.evidence["posts"]] == new
