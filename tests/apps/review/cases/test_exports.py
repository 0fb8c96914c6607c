import json
import uuid

import pytest
from django.core.management import call_command

from apps.core.errors import Refused
from apps.jobs.models import Job
from apps.review.cases import exports
from apps.review.cases.oversight import summary
from apps.review.data.merging import merge
from apps.review.models import AccountModel, Case, Decision, TopicModel
from tests.apps.review.cases.conftest import in_days


def test_only_standing_mutes_and_blocks_are_exported(desk):
    muted, blocked = (desk.decided(outcome, note="Private").account.key for outcome in ("mute", "block"))
    hidden = [desk.decided(outcome) for outcome in ("no-action", "unsure", "watch", "engage")]
    undecided, pending, overruled = (desk.propose() for _ in range(3))
    for case in (pending, overruled):
        desk.decide("ann", case, "block")
    desk.decide("ben", overruled, "no-action")
    assert desk.exported() == [
        "account,handle,outcome,rule,decided_on,lapses_on",
        f"{muted},,mute,Do not demean people.,{in_days(0)},{in_days(30)}",
        f"{blocked},,block,Do not demean people.,{in_days(0)},{in_days(30)}",
    ]
    assert desk.exported("mastodon-mutes") == ["Account address,Hide notifications", f"{muted},true"]
    everything = str([desk.exported(format) for format in exports.FORMATS])
    for secret in ("Private", "0.93", *(case.account.key for case in (*hidden, undecided, pending, overruled))):
        assert secret not in everything
    assert desk.post("manager", "decisions-export", format="scores").status_code == 409


def test_a_block_stands_although_its_account_is_merged_with_one_whose_block_was_reversed(desk):
    standing, lifted = (desk.decided("block", desk.account(f"a@{host}")) for host in ("example.org", "m.example.org"))
    desk.reverse(lifted)
    assert merge(desk.project, lifted.account, standing.account)
    assert (desk.exported("mastodon-blocks"), desk.exported("mastodon-block-removals")) == (["a@example.org"], [])


def test_reversed_lapsed_and_replaced_decisions_become_removals(desk):
    reversed_ = desk.decided("block", desk.account("a@example.org"))
    lapsed, replaced, renewed = (desk.decided("mute", desk.account(f"{name}@example.org")) for name in "bcd")
    desk.reverse(reversed_)
    Decision.objects.filter(case=lapsed).update(lapses_on=in_days(0))
    for case, outcome in ((replaced, "watch"), (renewed, "mute")):
        desk.post("ann", "case-again", case)
        desk.decide("ann", Case.objects.latest("pk"), outcome)
    assert [row.split(",")[0] for row in desk.exported()[1:]] == ["d@example.org"]
    assert desk.exported("removals")[1:] == [
        f"a@example.org,,block,reversed,{in_days(0)}",
        f"b@example.org,,mute,lapsed,{in_days(0)}",
        f"c@example.org,,mute,replaced,{in_days(0)}",
    ]
    assert desk.exported("mastodon-block-removals") == ["a@example.org"]


def test_a_name_starts_no_formula_and_one_with_no_address_is_left_out_openly(desk):
    desk.decided("block", desk.account("=1+1", handle="@plain"))
    assert desk.exported()[1].startswith("'=1+1,'@plain,")
    assert desk.exported("mastodon-blocks") == []
    assert "Leaves out 1 account with no Mastodon address" in desk.page("manager", "decisions-export")


def test_a_list_too_long_for_mastodon_comes_in_parts(desk, monkeypatch):
    monkeypatch.setattr(exports, "MASTODON_ROWS", 2)
    for name in "abc":
        desk.decided("mute", desk.account(f"{name}@example.org"))
    with pytest.raises(Refused, match="in 2 parts"):
        desk.exported("mastodon-mutes")
    assert len(desk.exported()) == 4
    assert "Part 2" in desk.page("ann", "decisions-export")
    reply = desk.post("ann", "decisions-export", format="mastodon-mutes", part=2)
    assert reply.content == b"Account address,Hide notifications\r\nc@example.org,true\r\n"
    assert desk.post("ann", "decisions-export", format="mastodon-mutes", part=3).status_code == 409


def test_oversight_gives_each_share_its_n_or_the_reason_that_it_has_none(desk):
    empty = summary(desk.project)
    assert (empty["proposals"], empty["decisions"]) == (0, 0)
    assert empty["false_positives"]["control"]["reason"] == "No account model has been trained."
    desk.reverse(desk.decided("block"))
    desk.decided("watch")
    softened = desk.propose(score=1.0)
    desk.decide("ann", softened, "block")
    desk.decide("ben", softened, "mute")
    desk.propose(score=0.6)

    def fitted():
        job = Job.objects.create(project=desk.project, actor=desk.cast.manager)
        return {"project": desk.project, "job": job, "number": 1, "key": uuid.uuid4()}

    topics = TopicModel.objects.create(**fitted(), topics=[], coherence=[], posts=0)
    curve = [{"threshold": cut, "comparison": [n, 50], "control": [0, 0]} for cut, n in ((0.5, 9), (0.9, 2), (0.95, 0))]
    AccountModel.objects.create(**fitted(), topic_model=topics, topic=0, settings={}, evaluation={"curve": curve})

    found = json.loads(json.dumps(summary(desk.project)))
    shares = [found[name] for name in ("upheld", "agreement", "reversals")] + [
        band["upheld"] for band in found["bands"]
    ]
    assert [(share["count"], share["n"]) for share in shares] == [(1, 3), (1, 2), (1, 1), (1, 1), (0, 2), (0, 0)]
    assert found["false_positives"]["comparison"]["ci"] == pytest.approx([0.011, 0.135], abs=0.001)
    assert found["false_positives"]["control"]["value"] is None
    page = desk.page("manager", "oversight")
    assert "2 of 50" in page
    assert softened.account.key not in page


def test_the_command_writes_a_part_and_says_what_it_left_out(desk, monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(exports, "MASTODON_ROWS", 1)
    for name in ("a@example.org", "b@example.org", "nameless"):
        desk.decided("block", desk.account(name))
    call_command("review", "export", desk.project.slug, "--format=mastodon-blocks", "--part=2", f"-o{tmp_path}/list")
    assert (tmp_path / "list").read_text() == "b@example.org\n"
    assert "Left out 1 account with no Mastodon address" in capsys.readouterr().err
