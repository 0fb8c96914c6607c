"""Requests that arrive together, each on a connection of its own."""

from contextlib import suppress
from functools import partial

import pytest

from apps.audit.models import Event
from apps.core.errors import Refused
from apps.review.cases import claiming, deciding
from apps.review.data.erasing import erase_named
from apps.review.models import Account, Appeal, Case, Decision
from tests.apps.races import at_once
from tests.apps.review.cases.conftest import Desk, in_days
from tests.cast import Cast


@pytest.fixture
def desk(transactional_db):
    return Desk(Cast())


def together(*requests):
    """What each returned, or None where it was refused."""

    def attempt(request):
        with suppress(Refused):
            return request()

    return at_once(attempt, requests)


def step(service, desk, who, case, **fields):
    return partial(service, actor=getattr(desk.cast, who), project=desk.project, case_id=case.pk, **fields)


def block(desk, who, case, revision):
    breach = {"rule_id": desk.house_rule.pk, "post_ids": desk.posts(case.account), "lapses_on": in_days(7)}
    return step(deciding.decide, desk, who, case, revision=revision, outcome="block", severity=2, **breach)


def test_each_step_of_a_case_is_saved_once_whether_it_is_repeated_or_contested(desk):
    case, cast = desk.propose(), desk.cast
    takers = [partial(claiming.claim_next, actor=user, project=desk.project) for user in (cast.ann, cast.ben)]
    [taken] = filter(None, together(*takers))
    first = taken.claimed_by.username

    # Sent three times, a block must not come to second itself.
    assert together(*[block(desk, first, case, 0)] * 3) == [Decision.objects.get(status="pending")] * 3
    others = sorted({"ann", "ben", "cat"} - {first})
    [second] = filter(None, together(*(block(desk, who, case, 1) for who in others)))
    assert list(Decision.objects.order_by("pk").values_list("status", flat=True)) == ["superseded", "standing"]

    appeals = together(*[step(deciding.record_appeal, desk, first, case, grounds="I was quoting.")] * 2)
    assert appeals == [Appeal.objects.get()] * 2
    [third] = set(others) - {second.author.username}
    hearings = (step(deciding.hear_appeal, desk, third, case, revision=3, result=each) for each in ("kept", "reversed"))
    [heard] = filter(None, together(*hearings))
    assert Appeal.objects.get().result == heard.result
    assert bool(desk.exported("mastodon-blocks")) == (heard.result == "kept")
    assert Event.objects.filter(action="case.decided").count() == 3


def test_a_decision_that_meets_a_dismissal_or_an_erasure_leaves_one_outcome(desk):
    case, ben = desk.propose(), {"actor": desk.cast.ben, "project": desk.project}
    decided, dismissed = together(block(desk, "ann", case, 0), partial(deciding.dismiss, **ben, case_ids=[case.pk]))
    assert (Decision.objects.get().outcome, dismissed) == (("block", []) if decided else ("no-action", [case.pk]))

    case = desk.propose()
    together(block(desk, "ann", case, 0), partial(erase_named, **ben, name=case.account.key))
    assert (Account.objects.count(), Case.objects.count(), Decision.objects.count()) == (1, 1, 1)
