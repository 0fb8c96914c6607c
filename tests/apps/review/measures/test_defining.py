import pytest
from django.db import IntegrityError, transaction

from apps.core.errors import Refused
from apps.review.cases import oversight
from apps.review.cases.proposing import undecided_posts
from apps.review.data.erasing import erase_named
from apps.review.measures import choices
from apps.review.models import Decision, Discussion, Measure

TALK, LIMIT, BAN = ("Talk", "none", "engage"), ("Limit", "limit", "mute"), ("Ban", "suspend", "block", True)


@pytest.mark.once
def test_a_manager_names_measures_and_decisions_keep_theirs(team):
    case = team.reviewed("Limit")
    seen = [each.pk for each in choices.current(team.project)]
    row = {"name-1": "<Hide>", "action-1": "label", "outcome-1": "mute", "label-1": "!hide", "replaces": seen}
    row |= {"name-2": "Talk", "action-2": "none", "outcome-2": "engage"}
    assert team.post("ann", "measures", **row).status_code == 403
    refused = team.post("manager", "measures", **row).text
    assert "it is your heaviest measure" in refused and 'value="&lt;Hide&gt;"' in refused
    assert "changed after this page" in team.post("manager", "measures", usual="ozone").text
    assert "arrived empty" in team.post("manager", "measures", replaces=seen).text
    assert [team.post("manager", "measures", **row, **{"needs_two-1": "on"}).status_code for _ in "12"] == [302, 302]
    assert [each.name for each in choices.offered(team.project)][2:] == ["Watch", "Talk", "<Hide>"]
    assert "Limit: until" in team.page("ann", "case", case)
    assert team.exported("mastodon-mutes")[1:] == [f"{case.account.key},true"]
    fresh = team.propose()
    assert {team.decide("ann", fresh, gone).status_code for gone in (f"m{seen[2]}", "mute", "block", "m0")} == {409}


@pytest.mark.once
def test_a_set_that_makes_no_sense_is_refused_by_name(team):
    faults = {
        "“Ban” needs two": [BAN[:3], ("Worse", "freeze", "block", True)],
        "“Talk” is lighter than “Limit”": [LIMIT, TALK, BAN],
        "“Chat” does the same as “Talk”": [TALK, ("Chat", *TALK[1:]), BAN],
        "“talk” is named twice": [TALK, ("talk", *LIMIT[1:]), BAN],
        "“Tag” needs its label": [("Tag", "label", "mute", False, "two words"), BAN],
        "“Watch” is already a choice": [("Watch", *TALK[1:]), BAN],
        "“Talk” must count as": [(*TALK[:2], "watch"), BAN],
        "at most 6": [BAN] * 7,
    }
    for words, measures in faults.items():
        with pytest.raises(Refused, match=words):
            team.define(*measures)
    assert choices.current(team.project).count() == 4


def test_a_two_person_mute_neither_stands_nor_is_erased_on_one_word(team):
    team.define(TALK, (*LIMIT, True))
    overruled = team.reviewed("Limit", "No action")
    case = team.reviewed("Limit")
    assert (team.held(overruled), team.held(case), team.exported()[1:], team.exported("removals")[1:]) == ([],) * 4
    assert undecided_posts(case.account).count() == 3
    assert team.decide("ann", case, "Limit").status_code == 409
    for change in (
        lambda: Decision.objects.filter(status="pending").update(status="standing"),
        lambda: Measure.objects.filter(rank=0, outcome="mute").update(needs_two=False),
    ):
        with pytest.raises(IntegrityError), transaction.atomic():
            change()
    team.define(TALK, ("Quieten", *LIMIT[1:], True))  # a new name is no disagreement
    team.decide("ben", case, "Quieten")
    assert team.held(case) == [("Quieten", None)] and not Discussion.objects.filter(case=case)
    summary = oversight.summary(team.project)
    assert [summary["blocks_confirmed"][each] for each in ("count", "n")] == [1, 2]
    assert (summary["in_force"]["mute"], summary["in_force_by_measure"]) == (1, {"Quieten": 1})
    erasers = (team.cast.ann, team.cast.ann, team.cast.ben)
    erased = [erase_named(actor=who, project=team.project, name=case.account.key) for who in erasers]
    assert list(map(bool, erased)) == [False, False, True]


@pytest.mark.once
def test_a_breach_has_a_severity_and_the_milder_of_two_stands(team):
    case = team.propose()
    team.post("ann", "case-claim", case)
    page = team.page("ann", "case", case)
    assert " checked" not in page and 'data-key="7" data-key-title="Suspend"' in page and "after 30 days" in page
    assert {team.decide("ann", case, "Warn", severity=bad).status_code for bad in ("", 0, 4)} == {409}
    team.decide("ann", case, "Suspend", severity=1)
    sent = [team.decide("ben", case, "Suspend", severity=each, revision=1).status_code for each in (3, 3, 1)]
    assert sent == [200, 200, 409]
    assert Decision.objects.values_list("severity", "own_severity").get(status="standing") == (1, 3)
    assert Decision.objects.get(case=team.reviewed("Watch")).severity is None
