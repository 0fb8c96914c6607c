from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.archiving import deleting
from apps.audit.models import Event
from apps.review.data.erasing import erase_named
from apps.review.data.merging import merge
from apps.review.follow_through import steps, ticks
from apps.review.models import Applied, Told
from tests.apps.review.cases.conftest import Desk


def test_a_measure_is_applied_and_told_and_lifted_when_it_lapses(team):
    team.closed("Limit")
    assert team.left() == ["apply limit", "tell decision"]
    team.tick()
    assert team.left() == []
    team.pass_days(30)
    assert team.left() == ["lift limit"]
    team.tick()
    assert team.left() == []


@pytest.mark.once
def test_a_measure_that_ends_before_it_is_applied_needs_no_lifting(team):
    team.closed("Limit")
    team.pass_days(30)
    assert team.left() == []
    team.appeal(team.closed("Limit"), "reversed")
    assert team.left() == ["tell appeal"]


@pytest.mark.once
def test_reasons_are_still_owed_after_an_applied_measure_has_lapsed(team):
    team.closed("Limit")
    team.tick("apply")
    team.pass_days(30)
    assert team.left() == ["lift limit", "tell decision"]


@pytest.mark.once
def test_a_renewal_is_only_told_even_if_it_comes_after_the_lapse(team):
    account = team.closed("Limit").account
    for days in (20, 31):
        team.tick()
        team.pass_days(days)
        team.closed("Limit", account)
        assert team.left() == ["tell decision"]
    team.tick()
    team.closed("no-action", account)
    assert team.left() == ["lift limit", "tell ending"]
    assert "The measure “Limit”, of" in team.page("ann", "follow")
    team.tick()
    assert team.left() == []


@pytest.mark.once
def test_a_warning_is_never_lifted_and_only_other_posts_bring_another(team):
    case = team.closed("Warn")
    team.tick()
    team.closed("Warn", case.account)
    assert team.left() == ["tell decision"]
    other = team.closed("Warn", case.account, team.posts(case.account)[1:])
    assert team.left() == ["apply warn", "tell decision"]
    team.tick()
    team.appeal(other, "reversed")
    assert team.left() == ["tell appeal"]
    assert "cannot be lifted" in team.post("ann", "follow-tick", step=f"lift-applied-{Applied.objects.last().pk}").text


@pytest.mark.once
@pytest.mark.parametrize(
    ("result", "to", "left"),
    [
        ("kept", None, ["tell appeal"]),
        ("softened", "Limit", ["apply limit", "lift suspend", "tell appeal"]),
        ("reversed", None, ["lift suspend", "tell appeal"]),
    ],
)
def test_what_an_appeal_leaves_to_do(team, result, to, left):
    case = team.closed("Suspend")
    team.tick()
    team.appeal(case, result, to)
    assert team.left() == left
    team.tick()
    assert team.left() == []


@pytest.mark.once
@pytest.mark.parametrize(
    ("second", "left"),
    [
        ("Limit", ["tell decision"]),
        ("Suspend", ["apply suspend", "lift limit", "tell decision"]),
        ("no-action", ["lift limit", "tell ending"]),
    ],
)
def test_what_an_interim_measure_leaves_to_do(team, second, left):
    case = team.open()
    team.review("ann", case, "Suspend")
    team.hold(case)
    assert team.left() == ["apply limit", "tell interim"]
    team.tick()
    team.review("ben", case, second)
    assert team.left() == team.left("ben") == left


def test_a_second_reviewer_sees_the_same_whether_or_not_a_measure_holds(team):
    def seen():
        pages = (team.get("ben", "follow"), team.get("ben", "follow-case", case))
        return [(page.context["count"], page.context["ticks"], page.context["hides_some"]) for page in pages]

    account = team.closed("Limit").account
    team.tick()
    team.pass_days(30)
    case = team.open(account)
    team.review("ann", case, "Suspend")
    without = seen()
    assert team.left() == ["lift limit"]
    team.hold(case)
    [step] = team.steps()
    assert seen() == without == [(0, [], True)] * 2
    assert len({team.post("ben", "follow-tick", step=key).text for key in (step.key, "tell-interim-999")}) == 1
    assert team.post("ben", "case-statement", case, statement=step.key.removeprefix("tell-")).status_code == 404
    assert "Suspend" not in team.get("ann", "follow").context["tell_rows"][0].statement.text


@pytest.mark.once
def test_a_tick_is_stored_once_can_be_taken_back_and_counts_from_a_stale_page(team):
    case = team.closed("Limit")
    apply, _ = team.steps()
    team.appeal(case, "reversed")
    for _ in range(2):
        team.post("ben", "follow-tick", step=apply.key)
    assert team.left() == ["lift limit", "tell appeal"]
    assert Event.objects.filter(action="step.ticked").count() == 1
    team.tick()
    assert (
        "Untick that first" in team.post("ann", "follow-untick", step=f"apply-applied-{Applied.objects.get().pk}").text
    )
    for _ in range(3):
        team.post("cat", "follow-untick", step=ticks.latest(team.cast.cat, team.project, 1)[0].key)
    assert (team.left(), Applied.objects.count(), Told.objects.count()) == (["tell appeal"], 0, 0)


@pytest.mark.once
def test_another_projects_step_cannot_be_ticked(team, cast):
    team.closed("Limit")
    assert Desk(cast, "other").post("ann", "follow-tick", step=team.steps()[0].key).status_code == 409


def test_an_erased_accounts_measure_is_still_to_lift_and_its_name_can_be_recognised(team):
    ticked = team.closed("Limit").account
    team.tick()
    for account in (ticked, team.closed("Limit").account, team.closed("Warn").account):
        erase_named(actor=team.cast.ann, project=team.project, name=account.key)
    assert team.left() == [] and "example.org" not in str(Applied.objects.values())
    team.pass_days(30)
    assert team.left() == ["lift limit"] * 2
    page = team.post("ann", "follow", names=f"{ticked.key}\nnobody@example.org").text
    assert ticked.key in page and "Of 2 names, 1 step was" in page and page.count("may not be there") == 1
    team.closed("Limit", team.account(ticked.key))  # it comes back, and lifting would undo the new measure
    assert team.left() == ["apply limit", "lift limit", "tell decision"]
    team.tick()
    assert team.left() == [] and "An erased account" in team.page("ann", "follow")
    assert deleting.delete(team.project) and not Applied.objects.exists()


@pytest.mark.once
def test_two_accounts_that_are_merged_have_one_measure_to_lift(team):
    one, other = team.closed("Limit").account, team.closed("Limit").account
    team.tick()
    assert merge(team.project, other, one)
    team.pass_days(30)
    assert team.left() == ["lift limit"]
    team.tick()
    assert team.left() == []


def test_decisions_from_before_the_upgrade_are_neither_due_nor_done(cast):
    desk = Desk(cast)
    mute, block = desk.decided("mute"), desk.decided("block")
    desk.reverse(desk.decided("mute"))
    desk.decided("engage")
    migration = import_module("apps.review.migrations.0017_decisions_before_the_list")
    migration.mark_unknown(apps, SimpleNamespace(connection=connection))
    page = desk.get("ann", "follow")
    assert (page.context["count"], page.context["ticks"]) == (0, [])
    assert "2 mutes and blocks are older than this list" in page.text
    desk.reverse(block)
    desk.post("ann", "follow-untick", step=f"apply-applied-{Applied.objects.get(case=mute).pk}")
    left = steps.steps_for(cast.ann, desk.project)
    assert sorted(f"{step.kind} {step.effect or step.about}" for step in left) == [
        "apply mute",
        "lift block",
        "tell appeal",
    ]
    page = desk.page("ann", "follow")
    assert "may not be there" in page and "Get the list" in page
    assert "Follow through 3" in cast.client(cast.ann).get("/").text


@pytest.mark.once
def test_counting_takes_the_same_queries_for_few_and_for_many(team):
    counts = []
    for more in (1, 4):
        for _ in range(more):
            team.closed("Limit")
        with CaptureQueriesContext(connection) as queries:
            counts.append((steps.waiting_count(team.cast.ann, team.project), len(queries)))
    assert counts == [(2, counts[0][1]), (10, counts[0][1])]


@pytest.mark.once
def test_an_ending_that_was_told_stays_told_when_the_decision_is_ticked_late(team):
    case = team.closed("Limit")
    [stale] = (step.key for step in team.steps() if step.kind == "tell")
    team.appeal(case, "kept")
    team.tick()
    team.closed("no-action", case.account)
    assert team.left() == ["lift limit", "tell ending"]
    team.tick()
    team.post("ann", "follow-tick", step=stale)
    assert team.left() == []


@pytest.mark.once
def test_an_appeal_leaves_the_other_decision_of_a_merged_account_alone(team):
    suspended, limited = team.closed("Suspend"), team.closed("Limit")
    team.tick()
    assert merge(team.project, suspended.account, limited.account)
    team.appeal(limited, "reversed")
    assert team.left() == ["lift limit", "tell appeal"]
