from datetime import timedelta

import pytest
from django.utils import timezone

from apps.projects.models import Member
from apps.review.cases import oversight
from apps.review.data.erasing import erase_named
from apps.review.data.expiry import expire_posts
from apps.review.measures import discussing
from apps.review.models import Decision, Remark


def agreement(team):
    summary = oversight.summary(team.project)
    return summary["agreement"]["count"], summary["agreement"]["n"], summary["splits"]


def test_the_lighter_second_view_stands_until_its_author_takes_up_the_first(team):
    case = team.reviewed("Suspend")
    assert team.post("ann", "case-discuss", case, text="Too early").status_code == 409
    team.decide("ben", case, "Limit", severity=1)
    assert team.held(case) == [("Limit", None)]
    sent = [team.post(who, "case-discuss", case, text="See <post> 2").status_code for who in ("ann", "ann", "cat")]
    assert (sent, Remark.objects.count()) == ([200, 200, 409], 1)
    assert "1 message" in team.page("ben", "review-queue") and "See &lt;post&gt; 2" in team.page("ben", "case", case)
    sent = [team.step(who, "case-settle", case).status_code for who in ("cat", "ben", "ben", "ann")]
    assert sent == [409, 200, 200, 409]
    assert team.held(case) == [("Limit", "replaced"), ("Suspend", None)]
    standing = Decision.objects.get(status="standing")
    assert (standing.author, standing.agreed_by, standing.severity) == (team.cast.ben, team.cast.ann, 1)
    assert agreement(team) == (0, 1, {"settled": 1, "referred": 0})
    for who in (team.cast.ann, team.cast.ben):
        erase_named(actor=who, project=team.project, name=case.account.key)
    assert not Remark.objects.exists()


def test_a_third_is_blind_and_what_stands_holds_until_they_decide(team):
    case = team.propose()
    team.decide("ann", case, "Suspend", note="Ann thinks")
    team.decide("ben", case, "Warn", note="Ben thinks")
    team.post("ben", "case-discuss", case, text="Ben thinks again")
    assert [team.step(who, "case-third", case).status_code for who in ("ann", "ann", "ben")] == [200, 200, 409]
    assert team.held(case) == [("Warn", None)]
    assert {team.decide(who, case, "Limit").status_code for who in ("ann", "ben")} == {409}
    team.post("cat", "case-claim", case)
    assert " thinks" not in team.page("cat", "case", case) and "Ben thinks again" in team.page("ann", "case", case)
    assert team.decide("cat", case, "Unsure").status_code == 409
    team.decide("cat", case, "Suspend")
    assert team.held(case) == [("Warn", "replaced"), ("Suspend", None)]
    assert Decision.objects.get(status="standing").agreed_by == team.cast.ann
    assert agreement(team) == (0, 1, {"settled": 0, "referred": 1})


@pytest.mark.once
def test_a_thirds_lone_heavy_view_waits_beside_what_stands(team):
    team.define(("Warn", "warn", "engage"), ("Limit", "limit", "mute", True), ("Suspend", "suspend", "block", True))
    case = team.reviewed("Suspend", "Warn")
    team.step("ann", "case-third", case)
    assert team.decide("cat", case, "Limit").status_code == 200
    assert team.held(case) == [("Warn", None)] and team.step("ben", "case-settle", case).status_code == 409
    team.decide("ann", case, "Limit")
    assert team.held(case) == [("Warn", "replaced"), ("Limit", None)]


@pytest.mark.once
def test_a_lone_heavy_second_view_holds_only_once_the_first_reviewer_agrees(team):
    case = team.reviewed("Unsure", "Suspend")
    assert team.held(case) == [] and team.step("ben", "case-settle", case).status_code == 409
    assert "Settle on their" in team.page("ann", "case", case) and "Suspend" not in team.page("cat", "case", case)
    Member.objects.filter(user=team.cast.cat).delete()
    assert "no third moderator" in team.step("ann", "case-third", case).text
    team.step("ann", "case-settle", case)
    assert team.held(case) == [("Suspend", None)]


@pytest.mark.once
def test_it_ends_with_agreement_an_appeal_a_new_case_or_time_and_its_remarks_expire(team):
    agreed, appealed, reopened, old = (team.reviewed("Suspend", view) for view in ("Warn", "Warn", "Warn", "No action"))
    for case in (agreed, old):
        team.post("ann", "case-discuss", case, text="A quotation")
    team.step("ann", "case-settle", agreed)
    team.post("ann", "case-appeal", appealed, grounds="I was quoting.")
    team.hear("cat", appealed, "kept")
    team.post("cat", "case-again", reopened)
    assert [each.case for each in discussing.open_to(team.cast.ben, team.project)] == [old]
    Decision.objects.filter(case=old).update(at=timezone.now() - timedelta(days=15))
    assert {team.step("ben", "case-settle", case).status_code for case in (agreed, appealed, reopened, old)} == {409}
    assert team.held(agreed) == [("Warn", None)]
    Remark.objects.update(at=timezone.now() - timedelta(days=91))
    expire_posts(project=team.project)
    assert Remark.objects.get().discussion.case == agreed
