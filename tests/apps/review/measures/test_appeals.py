import pytest
from django.db import IntegrityError, transaction

from apps.projects.models import Member
from apps.review.cases import oversight, queries
from apps.review.models import Appeal, Decision
from tests.apps.review.cases.conftest import Desk, in_days


def appealed(team, *views):
    case = team.reviewed(*views)
    team.post("ann", "case-appeal", case, grounds="I was quoting.")
    return case


def shares(team, *names):
    summary = oversight.summary(team.project)
    return [(summary[name]["count"], summary[name]["n"]) for name in names]


@pytest.mark.once
def test_an_appeal_softens_and_never_hardens(team):
    case = appealed(team, "Limit")
    harsher = [{}, {"outcome": team.value("Suspend")}, {"outcome": team.value("Limit")}, {"outcome": "watch"}]
    harsher += [{"lapses_on": in_days(days)} for days in (0, 30, 31)] + [{"severity": each} for each in (0, 2, 3)]
    assert {team.hear("cat", case, "softened", **change).status_code for change in harsher} == {409}
    team.post("cat", "case-claim", case)
    assert [each.name for each in team.get("cat", "case", case).context["lighter"]] == ["Engage", "Warn"]
    change = {"outcome": team.value("Warn"), "severity": 1, "revision": 2}
    assert [team.hear("cat", case, "softened", **change).status_code for _ in "12"] == [200, 200]
    assert "softened on appeal to “Warn”" in team.hear("cat", case, "softened", revision=2, severity=1).text
    assert team.held(case) == [("Limit", "softened"), ("Warn", None)]
    assert Decision.objects.values_list("severity", "lapses_on").get(status="standing") == (1, in_days(30))
    assert team.exported()[1:] == [] and len(team.exported("removals")) == 2
    assert "Warn, as softened on appeal" in team.page("ann", "case", case)
    assert shares(team, "softenings", "reversals", "upheld") == [(1, 1), (0, 1), (1, 1)]


@pytest.mark.once
def test_a_shortened_block_stays_listed_without_measures_too(cast):
    desk = Desk(cast)
    case = desk.decided("block")
    desk.post("ann", "case-appeal", case, grounds="Too long.")
    assert desk.hear("cat", case, "softened", lapses_on=in_days(7)).status_code == 200
    [row] = desk.exported()[1:]
    assert row.endswith(str(in_days(7))) and ",block," in row and desk.exported("removals")[1:] == []


def test_a_team_of_two_upholds_together_and_either_can_soften_or_reverse(team):
    kept, softened, reversed_, late = (appealed(team, "Suspend", "Suspend") for _ in range(4))
    assert team.hear("ann", kept, "reversed").status_code == 409
    Member.objects.filter(user=team.cast.cat).delete()
    assert queries.waiting_count(team.cast.ann, team.project) == 4
    assert [team.hear("ann", kept, each).status_code for each in ("kept", "kept", "reversed")] == [200, 200, 409]
    assert Appeal.objects.get(decision__case=kept).result == ""
    assert "You would let the decision stay" in team.page("ann", "case", kept)
    team.hear("ben", kept, "kept")
    team.hear("ben", softened, "softened", lapses_on=in_days(7))
    team.hear("ann", reversed_, "kept")
    team.hear("ben", reversed_, "reversed")
    assert [team.held(case)[0][1] for case in (kept, softened, reversed_)] == [None, "softened", "reversed"]
    assert "No uninvolved moderator heard it" in team.page("ann", "case", kept)
    for change in ({"upheld_by": None}, {"upheld_by": team.cast.ben}):
        with pytest.raises(IntegrityError), transaction.atomic():
            Appeal.objects.filter(result="kept").update(**change)

    team.hear("ann", late, "kept")
    team.give("cat", "moderator")
    assert [team.hear(who, late, "kept").status_code for who in ("ben", "cat")] == [409, 200]
    assert shares(team, "heard_by_involved", "softenings", "reversals") == [(3, 4), (1, 4), (1, 4)]
    assert "Appeals that no uninvolved moderator heard" in team.page("ann", "oversight")
