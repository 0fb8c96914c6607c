import json
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.utils import timezone
from scipy.special import logit

from apps.review.models import Account, Case, Decision, Mark, Post, Proposal, Setup
from apps.review.models.marks import text_digest
from apps.review.pipeline import funnel, queries
from apps.taggers import services as taggers
from tests.apps.review.pipeline.conftest import STANCES, authors, finish, texts_of
from workers.tasks import review_guard, review_proposing

AGAINST = ["against"] * 4


def proposed():
    return sorted(Proposal.objects.values_list("account__key", flat=True))


def held_back(community):
    found = funnel.latest(community.project)
    assert found["steps"][-1]["left"] == found["proposed"]
    rows = {step["condition"]: step["held_back"] for step in found["steps"]} | {"proposed": found["proposed"]}
    return {condition: count for condition, count in rows.items() if count}


def assert_words_are_given(evidence):
    for citation in evidence["posts"]:
        text = Post.objects.get(pk=citation["post"]).text
        assert citation["digest"] == text_digest(text)
        assert max(weight for _, _, weight in citation["words"]) == 1
        assert {text[start:end] for start, end, _ in citation["words"]} <= set(text.replace("#", "").split())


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
    settings = {"recipe": "paper", "epochs": 10, "batch_size": 4, "learning_rate": 0.003}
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
    fitted.account("member", group="comparison", stances=AGAINST, follows=["column", "news"])
    fitted.propose()
    assert proposed() == ["vocal"]
    assert not Decision.objects.exists()
    assert not Account.objects.exclude(group="").filter(score__isnull=False).exists()
    rows = {"score": 1, "few_posts": 3 + 12, "outnumbered": 1}
    assert held_back(fitted) == rows | {"proposed": 1}
    assert "Went through 0 accounts" in fitted.propose()
    assert held_back(fitted) == rows | {"in_hand": 1}


@pytest.mark.once
def test_counter_speech_and_marked_posts_are_not_cited_or_counted_and_speak_against(cast, fitted, stance):
    set_up(fitted, threshold=0.5)
    mixed, defender = (fitted.account(name, stances=["against"] * 5) for name in ("mixed", "defender"))
    fitted.account("friend", stances=["for"] * 4)
    opposing, marked, mended, *hostile = Post.objects.filter(account=mixed).order_by("pk")[:5]
    stance.defending.update([opposing.text, *texts_of(defender)[:4]])
    case = Case.objects.create(project=fitted.project, account=mixed, stage="closed")
    for post, text in ((marked, marked.text), (mended, "Its words before an import")):
        Mark.objects.create(post=post, author=cast.ann, case=case, kind="quotation", digest=text_digest(text))
    fitted.propose()

    proposal = Proposal.objects.get()
    evidence = proposal.evidence
    assert {each["post"] for each in evidence["posts"]} == {post.pk for post in (mended, *hostile)}
    whys = {each["post"]: each["why"] for each in evidence["contrary"]}
    assert whys == {marked.pk: review_guard.MARKED, opposing.pk: review_guard.DEFENDS}
    assert "1 flagged post reads as counter-speech and was not counted." in evidence["cautions"]
    assert "Share of posts in the topic: 0.43" in str(evidence["contributions"])  # 3 of 7, and not 5 of 9
    total = evidence["baseline"] + sum(each["weight"] for each in evidence["contributions"])
    assert total == pytest.approx(logit(proposal.score))
    assert_words_are_given(evidence)
    assert held_back(fitted) == {"score": 13, "guard": 1, "proposed": 1}
    listed = Account.objects.filter(group="listed", split="train").values_list("pk", flat=True)
    assert authors(stance.asked) - set(listed) == {mixed.pk, defender.pk}

    stance.asked.clear()
    fitted.propose()
    assert held_back(fitted) == {"in_hand": 1, "score": 13, "guard": 1}
    assert sorted(stance.asked) == sorted(texts_of(defender)[:5])
    texts = [opposing.text, marked.text, texts_of(mixed)[-1]]
    assert review_proposing.flags(queries.account_model(fitted.project), texts) == [False, True, False]


@pytest.mark.once
def test_a_stance_model_that_excuses_the_listed_accounts_too_cannot_empty_the_queue(fitted, stance):
    fitted.account("vocal", stances=AGAINST)
    stance.defending.update(Post.objects.values_list("text", flat=True))
    fitted.propose()
    note = funnel.latest(fitted.project)["notes"][0]
    assert "it would excuse 40 of 40 training examples" in note
    assert note in Proposal.objects.get().evidence["cautions"]


@pytest.mark.once
@pytest.mark.django_db
def test_a_case_says_which_posts_were_not_screened_and_no_others(monkeypatch):
    english = "They do not belong in our club, and they never will."
    german = "Diese Leute gehören nicht in unseren Verein, und das wird auch immer so bleiben."

    def caution(has_own_guard, *texts):
        return review_guard.Guard(SimpleNamespace(key="k", has_own_guard=has_own_guard), None).caution(texts)

    assert "an administrator has turned that off" in caution(False, english)
    assert caution(True, english) == ""
    monkeypatch.setenv("DOUBLEREAD_STANCE_MODEL", "stand-in")
    assert caution(False, english) == ""
    assert caution(False, english, german).startswith("1 cited post was not screened")


def test_an_account_that_changes_during_the_run_is_not_said_to_have_scored_low(fitted, monkeypatch):
    def importing(**arguments):
        Account.objects.filter(key="seed-f0").update(needs_scoring=True)
        fitted.account("late", stances=AGAINST)
        save(**arguments)

    save = funnel.save
    monkeypatch.setattr(funnel, "save", importing)
    fitted.propose()
    assert held_back(fitted) == {"changed": 1, "score": 12}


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
    assert held_back(fitted) == {"score": 12, "decided": 1}
    assert proposed() == ["vocal"]

    newer = fitted.post(vocal, ["against"] * 2, at=timezone.now())
    Account.objects.filter(pk=vocal.pk).update(needs_scoring=True)
    fitted.propose()
    assert {each["post"] for each in Proposal.objects.latest("pk").evidence["posts"]} == {post.pk for post in newer}


def test_with_no_lists_the_rhetoric_classifier_proposes_accounts_with_several_flagged_posts(cast, community, stance):
    train_rhetoric(cast, community)
    stance.defending.add(texts_of(community.account("defender", stances=["against"] * 3))[0])
    community.account("vocal", stances=["against"] * 3)
    community.account("twice", stances=["against"] * 2)
    community.account("friend", stances=["for"] * 4)
    community.propose()
    evidence = Proposal.objects.get(account__key="vocal").evidence
    assert proposed() == ["vocal"]
    assert (evidence["baseline"], [each["category"] for each in evidence["posts"]]) == (None, ["sport"] * 3)
    assert_words_are_given(evidence)
    assert held_back(community) == {"score": 2, "guard": 1, "proposed": 1}
    assert "Went through 0 accounts" in community.propose()
    assert held_back(community) == {"in_hand": 1, "score": 2, "guard": 1}
    defender = Post.objects.filter(account__key="defender")
    defender.exclude(pk=defender.first().pk).delete()  # as expiry does
    community.propose()
    assert held_back(community) == {"in_hand": 1, "score": 3}
