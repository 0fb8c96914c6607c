import random

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from apps.review.cases import exports
from apps.review.data.erasing import erase_named
from apps.review.models import Account, Case, Decision
from tests.apps.api.conftest import Api
from tests.apps.review.cases.conftest import in_days


def muted(desk, name, severity, days=30):
    """Stored as deciding stores it, which is far quicker. It replaces the account's standing decision."""
    account, now = Account.objects.get_or_create(project=desk.project, key=f"{name}@example.org")[0], timezone.now()
    Decision.objects.filter(case__account=account, status="standing").update(status="superseded", ended_at=now)
    case = Case.objects.create(project=desk.project, account=account, stage="closed")
    fields = {"rule": desk.house_rule, "lapses_on": in_days(days), "severity": severity, "at": now}
    return Decision.objects.create(case=case, author=desk.cast.ann, outcome="mute", status="standing", **fields)


def names(desk, format, tier):
    return "".join(row[0] for row in desk.exported(format, tier=tier)[1:])


@pytest.mark.once
def test_a_tier_holds_what_is_at_least_that_severe_and_says_what_has_no_severity(desk, tmp_path, capsys):
    for name, severity in zip("abcd", (1, 2, 3, None), strict=True):
        muted(desk, name, severity)
    for format in ("csv", "mastodon-mutes"):
        assert [names(desk, format, tier) for tier in (None, 1, 2, 3)] == ["abcd", "abcd", "bc", "c"]
    assert desk.exported()[0] == "account,handle,outcome,rule,decided_on,lapses_on"
    assert [row.rpartition(",")[2] for row in desk.exported(tier=1)] == ["severity", "1", "2", "3", ""]

    assert "Leaves out 1 whose decision has no severity" in desk.page("ann", "decisions-export", tier=3)
    download = desk.post("ann", "decisions-export", format="mastodon-mutes", tier=3)
    assert download.content.splitlines()[1:] == [b"c@example.org,true"]
    assert "mastodon-mutes-tier-3" in download["Content-Disposition"]
    assert desk.post("ann", "decisions-export", tier=4).status_code == 409

    api, address = Api(desk.cast), f"/api/v1/projects/{desk.project.slug}/review/decisions/"
    page = api("ann", "get", f"{address}?tier=2").json()
    assert ([row["severity"] for row in page["results"]], page["unrated"]) == ([2, 3], 1)
    assert api("ann", "get", f"{address}?tier=0").status_code == 400

    command = ("review", "export", desk.project.slug, "--format=mastodon-mutes", f"-o{tmp_path}/list")
    call_command(*command, "--tier=severe")
    assert (tmp_path / "list").read_text().splitlines()[1:] == ["c@example.org,true"]
    assert "Left out 1 whose decision has no severity" in capsys.readouterr().err
    with pytest.raises(CommandError, match="no tier “worst”"):
        call_command(*command, "--tier=worst")


def test_softening_on_appeal_is_a_removal_from_the_tiers_above_it_only(desk):
    case = desk.decided("mute", desk.account("a@example.org"), severity=3)
    desk.post("ann", "case-appeal", case, grounds="It was once.")
    assert desk.hear("cat", case, "softened", severity=2).status_code == 200
    assert [names(desk, "csv", tier) for tier in (None, 2, 3)] == ["a", "a", ""]
    assert [names(desk, "mastodon-mute-removals", tier) for tier in (None, 2, 3)] == ["", "", "a"]
    assert desk.exported("removals", tier=3)[1:] == [f"a@example.org,,mute,softened,{in_days(0)},3"]


@pytest.mark.once
def test_whoever_applies_a_tier_and_its_removals_holds_just_that_tier(desk):
    chance, truth = random.Random(0), {}
    applied, ever = {tier: set() for tier in (1, 2, 3)}, {tier: set() for tier in (1, 2, 3)}
    for _ in range(10):
        name, severity, end = chance.choice("abc"), chance.choice((None, 1, 2, 3)), chance.random()
        decision, truth[name] = muted(desk, name, severity), severity or 1
        for tier in range(1, truth[name] + 1):
            ever[tier].add(name)
        if end < 0.3:
            ending = {"lapses_on": in_days(0)} if end < 0.15 else {"status": "reversed", "ended_at": timezone.now()}
            Decision.objects.filter(pk=decision.pk).update(**ending)
            del truth[name]
        for tier, held in applied.items():
            listings = exports.listings(desk.project, tier)
            standing, lifted = ({row[0][0] for row in listings[format].rows} for format in ("csv", "removals"))
            applied[tier] = (held | standing) - lifted
            assert applied[tier] == {name for name, severity in truth.items() if severity >= tier}
            assert lifted == ever[tier] - applied[tier]


def test_an_erased_accounts_mute_ends_in_each_tier_when_it_would_have(desk):
    def erase():
        erase_named(actor=desk.cast.ann, project=desk.project, name="a@example.org")

    def ends():
        found = (exports.look_up_erased(desk.project, ["a@example.org"], tier) for tier in (None, 2, 3))
        return [[measure.ends_on for _, measure in each] for each in found]

    muted(desk, "a", 3)
    muted(desk, "a", 2)
    erase()
    assert ends() == [[in_days(30)], [in_days(30)], [in_days(0)]]
    severe = exports.listings(desk.project, 3)
    assert (severe["csv"].erased, severe["removals"].erased, severe["removals"].rows) == (0, 1, [])
    muted(desk, "a", 1, days=7)  # it comes back, and a milder mute replaces the one that was kept
    assert ends() == [[], [in_days(0)], [in_days(0)]]
    erase()
    assert ends() == [[in_days(7)], [in_days(0)], [in_days(0)]]


@pytest.mark.once
def test_a_mute_that_needed_two_and_got_one_is_in_no_list(desk):
    Decision.objects.filter(pk=muted(desk, "a", 3).pk).update(needs_two=True, status="pending")
    for tier in (None, 3):
        assert not any(listing.rows for listing in exports.listings(desk.project, tier).values())
