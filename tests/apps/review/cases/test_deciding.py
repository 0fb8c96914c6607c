import pytest
from django.core.exceptions import PermissionDenied
from django.db import IntegrityError, transaction

from apps.audit.models import Event
from apps.people.models import User
from apps.projects.access import system_actor
from apps.projects.models import Member
from apps.review.cases import deciding
from apps.review.models import Appeal, Case, Decision
from tests.apps.review.cases.conftest import Desk, in_days


def steps():
    return list(Decision.objects.order_by("pk").values_list("outcome", "status"))


def test_only_a_person_with_the_moderator_role_decides(desk):
    case, system = desk.propose(), system_actor()
    Member.objects.create(project=desk.project, user=system, role="moderator")
    for actor in (system, User.objects.create(username="root", is_superuser=True), desk.cast.manager):
        with pytest.raises(PermissionDenied):
            deciding.decide(actor=actor, project=desk.project, case_id=case.pk, revision=0, outcome="no-action")
        with pytest.raises(PermissionDenied):
            deciding.dismiss(actor=actor, project=desk.project, case_ids=[case.pk])
    deciding.decide(actor=desk.cast.ann, project=desk.project, case_id=case.pk, revision=0, outcome="no-action")
    assert Decision.objects.get().author == desk.cast.ann


def test_a_breach_needs_a_rule_the_accounts_own_posts_and_a_lapse_date(desk):
    case, elsewhere = desk.propose(), Desk(desk.cast, slug="other")
    faults = [
        {"rule_id": ""},
        {"rule_id": elsewhere.house_rule.pk},
        {"rule_id": 10**30},
        {"post": []},
        {"post": ["one"]},
        {"post": desk.posts(desk.account())},
        {"lapses_on": ""},
        {"lapses_on": in_days(0)},
        {"lapses_on": in_days(400)},
        {"note": "\0"},
    ]
    assert {desk.decide("ann", case, "mute", **fault).status_code for fault in faults} == {409}
    for outcome in ("engage", "block"):
        for missing in ("rule_id", "post", "lapses_on"):
            assert desk.decide("ann", case, outcome, **{missing: []}).status_code == 409
    assert desk.decide("ann", case, "watch", lapses_on="").status_code == 409
    assert desk.decide("ann", case, "").status_code == 409
    assert elsewhere.get("ann", "case", case).status_code == 404
    assert steps() == []
    assert desk.decide("ann", case, "engage").status_code == 200


def test_a_block_needs_a_second_different_moderator_and_takes_the_shorter_time(desk):
    case = desk.propose()
    desk.decide("ann", case, "block", lapses_on=in_days(7))
    assert desk.decide("ann", case, "block").status_code == 409
    assert desk.exported("mastodon-blocks") == []
    desk.decide("ben", case, "block")
    assert desk.exported("mastodon-blocks") == [case.account.key]
    assert Decision.objects.get(status="standing").lapses_on == in_days(7)


def test_a_block_after_unsure_still_needs_its_second(desk):
    case = desk.propose()
    desk.decide("ann", case, "unsure")
    desk.decide("ben", case, "block")
    assert steps() == [("unsure", "superseded"), ("block", "pending")]
    assert desk.decide("ben", case, "block").status_code == 409
    desk.decide("ann", case, "block")
    assert steps()[-1] == ("block", "standing")


def test_a_block_that_ran_out_while_it_waited_counts_for_nothing(desk):
    case = desk.propose()
    desk.decide("ann", case, "block")
    Decision.objects.update(lapses_on=in_days(0))
    desk.decide("ben", case, "block")
    assert steps() == [("block", "superseded"), ("block", "pending")]


def test_the_database_holds_the_limits_too(desk):
    desk.decided("block")
    for change in ({"agreed_by": None}, {"agreed_by": desk.cast.ben}, {"rule": None}, {"lapses_on": None}):
        with pytest.raises(IntegrityError), transaction.atomic():
            Decision.objects.filter(status="standing").update(**change)


def test_a_repeated_request_saves_once_and_a_stale_one_not_at_all(desk):
    case = desk.propose()
    assert [desk.decide("ann", case, "block", revision=0, note="Hm").status_code for _ in range(2)] == [200, 200]
    assert desk.decide("ann", case, "mute", revision=0).status_code == 409
    assert desk.decide("ben", case, "block", revision=0).status_code == 409
    assert Event.objects.get(action="case.decided").data == {"case": case.pk, "decision": Decision.objects.get().pk}


def test_only_dismissing_is_done_in_bulk_and_an_empty_selection_is_nothing(desk):
    muted = desk.decided("mute")
    desk.post("ann", "case-again", muted)
    free, taken, second, unticked = (desk.propose() for _ in range(4))
    desk.post("ben", "case-claim", taken)
    desk.decide("ben", second, "unsure")
    assert desk.post("ann", "cases-dismiss").status_code == 409
    desk.post("ann", "cases-dismiss", case=[case.pk for case in Case.objects.exclude(pk=unticked.pk)], outcome="mute")
    assert list(Decision.objects.order_by("pk").values_list("case", "outcome")[2:]) == [(free.pk, "no-action")]


def test_an_appeal_goes_to_a_moderator_who_had_no_part(desk):
    case = desk.decided("block")
    assert desk.post("ann", "case-appeal", case, grounds=" ").status_code == 409
    for _ in range(2):
        assert desk.post("ann", "case-appeal", case, grounds="I was quoting.").status_code == 200
    assert desk.exported("mastodon-blocks") == [case.account.key]
    assert desk.decide("cat", case, "mute").status_code == 409
    heard = [desk.hear(who, case, "kept").status_code for who in ("ann", "ben", "cat", "cat")]
    assert heard == [409, 409, 200, 200]
    assert Appeal.objects.get().heard_by == desk.cast.cat
    assert desk.exported("mastodon-blocks") == [case.account.key]
    desk.post("ann", "case-appeal", case, grounds="Please look again.")
    assert desk.hear("cat", case, "reversed").status_code == 409


def test_whoever_opened_a_case_does_not_hear_its_appeal(desk):
    desk.post("cat", "case-open", account=desk.account().key)
    case = Case.objects.get()
    desk.post("cat", "case-pass", case)
    desk.decide("ann", case, "mute")
    desk.post("ann", "case-appeal", case, grounds="I was quoting.")
    assert [desk.hear(who, case, "reversed").status_code for who in ("cat", "ben")] == [409, 200]
    assert desk.post("ann", "case-appeal", case, grounds="Again").status_code == 409
