import pytest

from apps.review.measures.holding import spells
from apps.review.models import Decision, Interim, Measure
from tests.apps.review.cases.conftest import in_days
from tests.apps.review.cases.test_pages import without_tokens

pytestmark = pytest.mark.once


def impose(team, who, case, name="Limit"):
    return team.post(who, "case-interim", case, measure_id=Measure.objects.get(name=name).pk).status_code


def test_it_holds_unseen_by_the_second_reviewer_until_the_case_closes(team):
    case = team.reviewed("Suspend")
    team.post("ben", "case-claim", case)

    def seen():
        routes = (("case", case), ("review-queue",), ("oversight",), ("decisions-export",))
        return [without_tokens(team.page("ben", *route)) for route in routes]

    before = seen()
    assert {impose(team, "ben", case), impose(team, "ann", case, "Suspend"), impose(team, "ann", case, "Warn")} == {409}
    assert [impose(team, "ann", case) for _ in "12"] == [200, 200]
    [spell] = spells(team.project)
    assert (spell.name, spell.lapses_on, spell.is_in_force, team.exported()[1:]) == ("Limit", in_days(3), True, [])
    assert "holds meanwhile" in team.page("ann", "case", case)
    assert team.post("ben", "case-interim-withdraw", case).status_code == 409
    Decision.objects.update(outcome="unsure", measure=None, needs_two=False, severity=None, own_severity=None)
    assert seen() == before
    team.decide("ben", case, "No action")
    assert team.held(case) == [("Limit", "closed")]
    assert "ended when the case closed" in team.page("ben", "case", case)


def test_it_lapses_or_is_withdrawn_and_cannot_be_renewed(team):
    lapsed, withdrawn = team.reviewed("Unsure"), team.reviewed("Suspend")
    assert [impose(team, "ann", case) for case in (lapsed, withdrawn)] == [200, 200]
    Interim.objects.filter(case=lapsed).update(lapses_on=in_days(0))
    assert [team.post("ann", "case-interim-withdraw", withdrawn).status_code for _ in "12"] == [200, 200]
    assert [impose(team, "ann", case) for case in (lapsed, withdrawn)] == [409, 409]
    for case in (lapsed, withdrawn):
        team.decide("ben", case, "No action")
    assert team.held(lapsed) + team.held(withdrawn) == [("Limit", "lapsed"), ("Limit", "withdrawn")]
