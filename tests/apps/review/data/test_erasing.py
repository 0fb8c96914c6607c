import uuid
from datetime import timedelta

import pytest
from django.apps import apps
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from apps.adjudication import services as adjudication
from apps.annotation.models import Annotation, Retest
from apps.audit import services as audit
from apps.audit.models import Event
from apps.corpus.models import Final, Item
from apps.jobs.models import Job
from apps.projects.models import Member, Project
from apps.projects.services.guidelines import write_guidelines
from apps.questions.services import add_question
from apps.review.data.erasing import erase_named
from apps.review.data.expiry import expire_everywhere, expire_posts
from apps.review.data.sampling import sample_posts
from apps.review.models import (
    Account,
    AccountModel,
    Case,
    Decision,
    Follow,
    Post,
    Proposal,
    Rule,
    SampledPost,
    Setup,
    TopicModel,
)
from apps.taggers.models import Version
from tests.apps.review.readers.replies import lines, profile, skeet
from workers.nlp.accounts.regression import Regression, Scorer

LONG_AGO = timezone.now() - timedelta(days=91)


def everything():
    return str([list(model.objects.values()) for model in apps.get_models()]).lower()


def fitted(model, project, cast, number=1, **fields):
    job = Job.objects.create(project=project, actor=cast.manager, state="done")
    return model.objects.create(project=project, job=job, number=number, key=uuid.uuid4(), **fields)


def fit(project, cast, samples=()):
    topics = fitted(TopicModel, project, cast, topics=[{"id": 0, "samples": list(samples)}], coherence=[], posts=1)
    fitted(AccountModel, project, cast, topic_model=topics, topic=0, settings={}, evaluation={})


def decide(cast, account, outcome, *, status="standing", days=30, note=""):
    project = account.project
    return Decision.objects.create(
        case=Case.objects.create(project=project, account=account, opened_by=cast.ann, stage="closed"),
        author=cast.ann,
        stage="first",
        outcome=outcome,
        status=status,
        rule=Rule.objects.create(project=project, text="Be civil"),
        posts=[1],
        note=note,
        lapses_on=None if days is None else timezone.localdate() + timedelta(days=days),
    )


def test_erasure_leaves_no_trace_but_bare_events(cast, project, load):
    load("posts", lines({"feed": [skeet(author="secret", text="Secret words")]}))
    reply = {"parent": {"uri": "at://did:plc:secret/app.bsky.feed.post/2"}}
    load("posts", lines({"feed": [skeet(author="bo", reply=reply)]}))
    load("follows", "account,follows\nsecret.example.org,cy\nbo.example.org,Secret.example.org\nbo.example.org,di\n")
    gone, other = Account.objects.order_by("pk")
    Account.objects.update(needs_scoring=False)
    follow = {"kind": "follows", "words": "Follows secret.example.org", "weight": 0.5, "account": gone.key}
    for account in (gone, other):
        Proposal.objects.create(project=project, account=account, score=0.9, evidence={"contributions": [follow]})
    case = decide(cast, gone, "mute", note="A secret note").case
    audit.record(cast.ann, project, "case.noted", case=case.pk, note="A secret note")
    events = Event.objects.count()
    Member.objects.create(project=project, user=cast.ben, role="moderator")

    erase_named(actor=cast.ben, project=project, name=gone.key)

    assert "secret" not in everything() and Event.objects.count() == events + 1 and not Case.objects.exists()
    assert Post.objects.get().account == other and Follow.objects.get().target == "di"
    assert Proposal.objects.get().evidence["contributions"][0]["weight"] == 0.5
    assert Account.objects.get().needs_scoring


def test_erasing_needs_the_role_and_the_accounts_own_project(cast, project):
    account = Account.objects.create(project=project, key="ada")
    with pytest.raises(PermissionDenied):
        erase_named(actor=cast.ann, project=project, name=account.key)
    assert not erase_named(actor=cast.manager, project=cast.project("review", labels=()), name="ada")
    assert Account.objects.exists()
    erase_named(actor=cast.manager, project=project, name=account.key)
    assert not Account.objects.exists()


@pytest.mark.parametrize(
    "known_as", [{"key": "did:plc:secret", "handle": "secret.example.org"}, {"key": "@Secret.example.org"}]
)
def test_an_erased_account_cannot_come_back(cast, project, load, known_as):
    erase_named(actor=cast.manager, project=project, name=Account.objects.create(project=project, **known_as).key)
    for kind, content in [
        ("posts", lines({"feed": [skeet(author="secret")]})),
        ("posts", lines({"id": 1, "account": "did:plc:secret", "text": "Hello"})),
        ("follows", "account,follows\n@SECRET.example.org,bo\n"),
        ("follows", lines({"subject": profile("bo"), "follows": [profile("secret")]})),
        ("listed", "Secret.Example.org\nbo\n"),
    ]:
        assert "rows left out, naming an erased account: 1" in load(kind, content).details
    assert "secret" not in everything()


@pytest.mark.parametrize(
    ("split", "followed", "marked"),
    [("train", False, (True, True)), ("test", False, (False, False)), ("", True, (False, True))],
)
def test_the_models_that_learned_from_it_are_marked(cast, project, split, followed, marked):
    account = Account.objects.create(project=project, key="ada", split=split)
    follower = Account.objects.create(project=project, key="bo", split="train" if followed else "test")
    Follow.objects.create(account=follower, target="ada")
    fit(project, cast, [Post.objects.create(project=project, account=account, key="1", text="Hello").pk, 0])
    erase_named(actor=cast.manager, project=project, name=account.key)
    assert (TopicModel.objects.get().saw_erased, AccountModel.objects.get().saw_erased) == marked
    assert TopicModel.objects.get().topics[0]["samples"] == [0]


def test_its_name_leaves_the_saved_account_model(cast, project):
    fit(project, cast)
    folder = AccountModel.objects.get().folder
    folder.mkdir(parents=True)
    Scorer(Regression(0, [], [], []), Regression(0, [1, 2], [0, 0], ["ada", "bo"])).save(folder)
    erase_named(actor=cast.manager, project=project, name=Account.objects.create(project=project, key="Ada").key)
    assert Scorer.load(folder).combined == Regression(0, [1, 2], [0, 0], ["[erased]", "bo"])


def test_erasure_reaches_sampled_items_even_after_their_posts_expired(cast, project, in_topic):
    sample_posts(actor=cast.manager, project=project, in_topic=in_topic, count=3)
    link, rhetoric = SampledPost.objects.first(), Setup.of(project).rhetoric
    item, account, words = link.item, link.account, f"numbered {link.post.key}"
    Member.objects.create(project=rhetoric, user=cast.judge, role="adjudicator")
    fitted(Version, rhetoric, cast, 1, question=rhetoric.question_list[0], seed=0, learned_from=0)
    add_question(rhetoric, key="why", kind="text", is_required=False)
    quoting = {"label": "none", "why": words}
    for model in (Annotation, Retest):
        model.objects.create(project=rhetoric, item=item, annotator=cast.ann, answer=quoting, at=timezone.now())
    ruling = {"outcome": "settled", "answer": quoting, "note": words, "as_example": True}
    adjudication.rule(actor=cast.judge, project=rhetoric, item_id=item.pk, revision=0, **ruling)
    adjudication.comment(actor=cast.judge, project=rhetoric, item=item, text=words)
    write_guidelines(actor=cast.manager, project=rhetoric, text=f"{rhetoric.guidelines}\n\nSee also: {item.text}")
    fitted(Version, rhetoric, cast, 2, question=rhetoric.question_list[0], seed=0, learned_from=1)
    Post.objects.update(imported_at=LONG_AGO)
    assert expire_posts(project=project) == 27 and words in everything()

    erase_named(actor=cast.manager, project=project, name=account.key)

    assert words not in everything() and not Final.objects.exists()
    assert "Adjudicated examples" in Project.objects.get(pk=rhetoric.pk).guidelines
    assert list(Item.objects.filter(text="[erased]").values_list("state", "turn")) == [("discarded", None)]
    assert list(Version.objects.order_by("number").values_list("saw_erased", flat=True)) == [False, True]


def test_old_posts_expire_unless_a_case_or_decision_rests_on_them(cast, project):
    accounts = {}
    for key in ("plain", "new", "open", "watched", "lapsed", "reversed", "cleared", "unsure"):
        accounts[key] = account = Account.objects.create(project=project, key=key, score=0.5)
        imported_at = timezone.now() if key == "new" else LONG_AGO
        Post.objects.create(project=project, account=account, key=key, text=key, imported_at=imported_at)
    Case.objects.create(project=project, account=accounts["open"], opened_by=cast.ann)
    decide(cast, accounts["watched"], "watch")
    decide(cast, accounts["lapsed"], "mute", days=0)
    decide(cast, accounts["reversed"], "mute", status="reversed")
    decide(cast, accounts["cleared"], "no-action", days=None)
    decide(cast, accounts["unsure"], "unsure", days=None)
    assert [expire_everywhere(), expire_everywhere()] == [5, 0]
    kept = {"new", "open", "watched"}
    assert (
        {post.key for post in Post.objects.all()} == {each.key for each in Account.objects.exclude(score=None)} == kept
    )


def test_the_file_of_a_failed_import_expires(project, load, tmp_path):
    load("posts", "Not JSON")
    expire_posts(project=project)
    assert list((tmp_path / "uploads").iterdir())
    Job.objects.update(touched_at=LONG_AGO)
    expire_posts(project=project)
    assert not list((tmp_path / "uploads").iterdir())
