import json
from datetime import timedelta

import pytest
from django.utils import timezone
from scipy.special import logit

from apps.review.models import Account, Case, Decision, Post, Proposal, Setup
from apps.taggers import services as taggers
from tests.apps.review.pipeline.conftest import STANCES, finish

AGAINST = ["against"] * 4


def proposed():
    return sorted(Proposal.objects.values_list("account__key", flat=True))


def set_up(community, **fields):
    Setup.objects.update_or_create(project=community.project, defaults=fields)


def train_rhetoric(cast, community):
    rhetoric = cast.project("rhetoric", labels=(), slug="rhetoric")
    author = community.account("author", others=0)
    stances = ["against", "for", None] * 20
    rows = [
        {"id": post.key, "text": post.text, "final": {"label": "sport" if stance == "against" else "none"}}
        for stance, post in zip(stances, community.post(author, stances, at=None), strict=True)
    ]
    author.delete()
    cast.load(rhetoric, rows)
    settings = {"epochs": 10, "batch_size": 4, "learning_rate": 0.003}
    given = community.given | {"project": rhetoric}
    finish(taggers.start_training(**given, tagger="classifier", base=community.base, settings=settings))
    set_up(community, rhetoric=rhetoric)


def test_only_an_accounts_own_telling_posts_make_a_proposal(fitted):
    set_up(fitted, threshold=0)
    fitted.account("vocal", stances=AGAINST, follows=["column", "news"])
    fitted.account("follower", follows=["column", "news"])
    fitted.account("one-post", stances=["against"], others=0, follows=["column", "news"])
    fitted.account("friend", stances=["for"] * 4, follows=["column", "news"])
    fitted.account("rebutter", stances=["against"] * 2 + ["for"] * 6, follows=["column", "news"])
    fitted.propose()
    assert proposed() == ["vocal"]
    assert not Decision.objects.exists()
    assert not Account.objects.exclude(group="").filter(score__isnull=False).exists()


def test_evidence_adds_up_to_the_score_and_says_what_speaks_against(cast, fitted):
    set_up(fitted, threshold=0.5)
    train_rhetoric(cast, fitted)
    fitted.account("known", stances=[*AGAINST, "for"], follows=["column", "club", "seed-l0"])
    fitted.account("unknown", stances=AGAINST)
    fitted.propose()
    known, unknown = Proposal.objects.order_by("account__key")
    for proposal in (known, unknown):
        evidence = proposal.evidence
        total = evidence["baseline"] + sum(each["weight"] for each in evidence["contributions"])
        assert total == pytest.approx(logit(proposal.score))
        assert (proposal.model, proposal.score) == ("account model v1", proposal.account.score)
        cited = Post.objects.filter(pk__in=[each["post"] for each in evidence["posts"]], account=proposal.account)
        assert [post.text.startswith(STANCES["against"]) for post in cited] == [True] * 4
        assert {each["category"] for each in evidence["posts"]} == {"sport"}
        assert evidence["other_topics"][0]["posts"] == 4
        assert not any(word in json.dumps(evidence) for word in ("listed", "comparison", "control", "club"))
    assert [each["category"] for each in known.evidence["contrary"]] == ["none"]
    assert [each["account"] for each in known.evidence["contributions"] if each["account"]] == ["column"]
    assert {each["kind"] for each in unknown.evidence["contributions"]} == {"text"}
    assert "Whom it follows is not known" in " ".join(unknown.evidence["cautions"])


def test_new_posts_rescore_only_their_accounts_and_a_lower_threshold_takes_effect(fitted):
    set_up(fitted, threshold=1)
    fitted.account("vocal", stances=AGAINST)
    quiet = fitted.account("quiet")
    assert "Went through 14 accounts" in fitted.propose()
    assert "Went through 0 accounts" in fitted.propose()
    Account.objects.filter(pk=quiet.pk).update(needs_scoring=True)
    assert "Went through 1 account " in fitted.propose()
    assert proposed() == []

    set_up(fitted, threshold=0.5)
    assert "Went through 0 accounts" in fitted.propose()
    assert proposed() == ["vocal"]
    fitted.fit()
    assert "Went through 14 accounts with account model v2" in fitted.propose()
    assert proposed() == ["vocal"]


def test_a_dismissed_account_returns_only_on_newer_posts_and_old_posts_expire_first(cast, fitted):
    set_up(fitted, threshold=0.5)
    vocal = fitted.account("vocal", stances=AGAINST * 2)
    old = fitted.account("old", stances=AGAINST)
    Post.objects.filter(account=old).update(imported_at=timezone.now() - timedelta(days=91))
    fitted.propose()
    case = Case.objects.get()
    Decision.objects.create(case=case, author=cast.judge, stage="first", outcome="no-action", status="standing")
    Case.objects.update(stage="closed")
    fitted.propose()
    assert proposed() == ["vocal"]

    newer = fitted.post(vocal, ["against"] * 2, at=timezone.now())
    Account.objects.filter(pk=vocal.pk).update(needs_scoring=True)
    fitted.propose()
    assert {each["post"] for each in Proposal.objects.latest("pk").evidence["posts"]} == {post.pk for post in newer}


def test_with_no_lists_the_rhetoric_classifier_proposes_accounts_with_several_flagged_posts(cast, community):
    train_rhetoric(cast, community)
    community.account("vocal", stances=["against"] * 3)
    community.account("twice", stances=["against"] * 2)
    community.account("friend", stances=["for"] * 4)
    community.propose()
    evidence = Proposal.objects.get(account__key="vocal").evidence
    assert proposed() == ["vocal"]
    assert (evidence["baseline"], [each["category"] for each in evidence["posts"]]) == (None, ["sport"] * 3)
    assert "Went through 0 accounts" in community.propose()
