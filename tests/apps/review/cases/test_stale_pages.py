"""A case as someone meets it from a page that was opened earlier, and who may hear its appeal."""

import pytest

from apps.review.cases import claiming, oversight, queries
from apps.review.models import Appeal, Case, Decision, Rule
from tests.apps.review.cases.conftest import in_days


@pytest.mark.parametrize("change", ["lapses_on", "rule_id", "post", "note"])
def test_a_second_tab_is_refused_with_what_stands(desk, change):
    case, year = desk.propose(), {"lapses_on": in_days(365), "revision": 0}
    other = Rule.objects.create(project=desk.project, text="No spam.")
    changes = {"lapses_on": in_days(7), "rule_id": other.pk, "post": desk.posts(case.account), "note": "More"}
    assert [desk.decide("ann", case, "mute", **year).status_code for _ in range(2)] == [200, 200]
    reply = desk.decide("ann", case, "mute", **year | {change: changes[change]})
    day = in_days(365)
    stands = f"You decided: “Mute” until {day.day} {day:%b %Y}, for 1 post against the rule “Do not demean people.”"
    assert (reply.status_code, stands in reply.text, Decision.objects.count()) == (409, True, 1)


def test_a_refusal_does_not_tell_a_second_reviewer_the_first_view(desk):
    case = desk.propose()
    desk.decide("ann", case, "block")
    said = desk.decide("ben", case, "mute", revision=0).text
    assert "awaits a second review" in said and "Block" not in said and "ann" not in said
    longer = {"revision": 1, "lapses_on": in_days(90)}
    assert [desk.decide("ben", case, "block", **longer).status_code for _ in range(2)] == [200, 200]


def test_a_stale_appeal_hearing_pass_or_dismissal_says_what_stands(desk):
    case = desk.decided("mute")
    desk.post("ann", "case-appeal", case, revision=1, grounds="A quotation.")
    assert "is waiting to be heard" in desk.post("ben", "case-appeal", case, revision=1, grounds="Irony.").text
    desk.post("cat", "case-hear", case, revision=2, result="kept")
    assert (
        "You heard the appeal and let it"
        in desk.post("cat", "case-hear", case, revision=2, result="kept", note="x").text
    )
    assert "cat heard the appeal" in desk.post("ann", "case-appeal", case, revision=1, grounds="A quotation.").text
    assert "nothing to pass on. ann decided: “Mute”" in desk.post("ben", "case-pass", case).text
    desk.post("ben", "cases-dismiss", case=case.pk)
    assert f"Skipped 1 case. Case {case.pk}: ann decided: “Mute”" in desk.page("ben", "review-queue")
    assert Appeal.objects.count() == 1 and "heard the appeal in" in desk.page("manager", "audit")


def test_with_three_moderators_the_one_who_was_unsure_hears_the_appeal(desk):
    case = desk.propose()
    for who, outcome in (("ann", "unsure"), ("ben", "block"), ("cat", "block")):
        desk.decide(who, case, outcome)
    desk.post("ben", "case-appeal", case, grounds="A quotation.")
    assert [queries.waiting_count(getattr(desk.cast, who), desk.project) for who in ("ann", "ben", "cat")] == [1, 0, 0]
    desk.give("judge", "moderator")
    assert desk.hear("ann", case, "reversed").status_code == 409
    desk.post("manager", "set-roles", desk.cast.judge)
    assert desk.hear("ann", case, "reversed").status_code == 200
    assert oversight.summary(desk.project)["decisions"] == 3


def test_a_renewed_mutes_old_case_does_not_say_to_lift_it(desk):
    old = desk.decided("mute")
    new = claiming.open_by_hand(actor=desk.cast.ann, project=desk.project, account=old.account)
    desk.decide("ann", new, "mute", lapses_on=in_days(90))
    page = desk.page("ann", "case", old)
    assert "The mute was renewed in" in page and "To lift" not in page
    desk.reverse(new)
    assert "To lift this" in desk.page("ann", "case", new)


def test_a_search_ends_on_a_page_that_back_can_return_to(desk):
    case, _ = desk.decided("mute"), desk.decided("mute")
    address = desk.post("ann", "cases-closed", account=case.account.key)["Location"]
    assert address == f"/p/study/cases/closed/?like={case.pk}"
    assert [each.case_id for each in desk.get("ann", "cases-closed", like=case.pk).context["page"]] == [case.pk]
    assert "No closed case about that account" in desk.page("ann", "cases-closed", like=0)


def test_a_case_that_was_erased_meanwhile_says_so(desk):
    case = desk.propose()
    Case.objects.all().delete()
    sent, opened = desk.post("ann", "case-decide", case, revision=0), desk.get("ann", "case", case)
    assert sent["Content-Type"].startswith("text/plain") and sent.text.startswith("This case no longer exists.")
    assert opened.status_code == 404 and "its account was erased" in opened.text


def test_a_case_leaves_the_hands_of_someone_who_loses_the_role(desk):
    case = desk.propose()
    desk.post("ann", "case-claim", case)
    desk.post("manager", "set-roles", desk.cast.ann)
    assert desk.decide("ben", case, "no-action").status_code == 200


def test_a_figure_that_rounds_to_zero_has_no_sign(desk):
    case = desk.propose(baseline=0.001, contributions=[{"kind": "text", "words": "a little", "weight": -0.003}])
    page = desk.page("ann", "case", case)
    assert page.count(">0.00<") == 3 and "-0.00" not in page
