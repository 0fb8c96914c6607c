from collections import Counter
from datetime import date

import pytest
from django.core.exceptions import PermissionDenied
from django.core.management import CommandError, call_command

from apps.core.errors import Refused
from apps.jobs.models import Job
from apps.review.data.erasing import erase_named
from apps.review.data.lists import empty_list
from apps.review.marks import errors
from apps.review.models import (
    Account,
    AccountModel,
    Case,
    Decision,
    Follow,
    LessonResult,
    Mark,
    Post,
    Proposal,
    Rule,
    SampledPost,
)
from apps.review.models.marks import text_digest
from apps.review.pipeline import queries, services, split
from tests.apps.review.pipeline.conftest import QUICK, authors, finish
from workers.nlp import topics
from workers.nlp.accounts import signal
from workers.nlp.classifier import network


def ids(**filters):
    return set(Account.objects.filter(**filters).values_list("pk", flat=True))


def test_each_list_is_split_90_to_10_and_nobody_changes_sides(community):
    community.lists(20)
    split.assign(actor=community.actor, project=community.project)
    before = dict(Account.objects.values_list("pk", "split"))
    assert Counter(Account.objects.filter(split="test").values_list("group", flat=True)) == {
        "listed": 2,
        "comparison": 2,
        "control": 2,
    }

    for n in range(10):
        community.account(f"later{n}", group="listed")
    split.assign(actor=community.actor, project=community.project)
    assert dict(Account.objects.filter(pk__in=before).values_list("pk", "split")) == before
    assert (len(ids(group="listed", split="test")), len(ids(group="listed", split="train"))) == (3, 27)


@pytest.mark.once
def test_no_test_account_is_given_to_the_topic_model_the_classifier_or_annotators(community, monkeypatch):
    community.lists()
    stranger = community.account("stranger", stances=["against"] * 4)
    topic_authors, lessons, readings = set(), [], []
    fit, fine_tune, read = topics.fit, network.fine_tune, signal.Signal.read

    def watched_fit(texts, **options):
        texts = list(texts)
        topic_authors.update(authors(texts))
        return fit(texts, **options)

    def watched_fine_tune(base, texts, targets, **options):
        classifier = fine_tune(base, texts, targets, **options)
        classifier.authors = authors(texts)
        lessons.extend(zip(texts, targets, strict=True))
        return classifier

    def watched_read(self, texts, report=None):
        readings.append((self.classifier.authors, authors(texts)))
        return read(self, texts, report)

    monkeypatch.setattr(topics, "fit", watched_fit)
    monkeypatch.setattr(network, "fine_tune", watched_fine_tune)
    monkeypatch.setattr(signal.Signal, "read", watched_read)
    community.fit(epochs=1)
    finish(services.start_sampling(**community.given, count=30))

    assert topic_authors == ids(group="listed", split="train")
    samples = [post for topic in queries.topic_model(community.project).topics for post in topic["samples"]]
    assert samples
    assert set(Post.objects.filter(pk__in=samples).values_list("account", flat=True)) <= topic_authors
    tested = {
        account for account, side in split.of_comparison_list(Job.objects.get(name="fit")).items() if side == "test"
    }
    assert authors(text for text, _ in lessons) == ids(split="train") - {stranger.pk} - tested
    # Listed against the rest: the comparison list is no class of its own.
    assert authors(text for text, target in lessons if target == [1]) == ids(group="listed", split="train")
    assert authors(text for text, target in lessons if target == [0]) == (
        ids(split="train", group__in=["comparison", "control"]) - tested
    )
    # Cross-fitting: every seed account has features, and none from a classifier that learned its posts.
    assert set().union(*(read for _, read in readings)) == ids(split__in=["train", "test"]) - {stranger.pk}
    assert not any(learned & read for learned, read in readings)
    assert SampledPost.objects.count() == SampledPost.objects.filter(account__split="train").count() > 0


@pytest.mark.once
def test_the_models_are_the_same_whatever_the_test_accounts_post_and_follow(community):
    def weights():
        model = queries.account_model(community.project)
        files = [*model.folder.iterdir(), model.topic_model.folder / "topics.json"]
        return {file.name: file.read_bytes() for file in files}, model.topic_model.topics

    community.lists()
    community.fit(epochs=1)
    before, first = weights(), queries.account_model(community.project)
    Post.objects.filter(account__split="test").update(text="wholly different words appear here")
    Follow.objects.bulk_create(Follow(account_id=account, target="newcomer") for account in ids(split="test"))
    community.fit(epochs=1)
    assert weights() == before
    assert queries.account_model(community.project).evaluation != first.evaluation


@pytest.mark.once
def test_agreed_marks_and_ticks_teach_the_classifier_unless_their_author_is_held_out(cast, community, monkeypatch):
    def agree(account, kind, *, at=0, people=(cast.ann, cast.judge)):
        post = Post.objects.filter(account=account).order_by("pk")[at]
        case = Case.objects.create(project=community.project, account=account, stage="closed")
        for person in people:
            if kind == "tick":
                breach = {"outcome": "mute", "rule": rule, "posts": [post.pk], "lapses_on": date(2000, 1, 1)}
                Decision.objects.create(case=case, author=person, stage="first", status="superseded", **breach)
            else:
                Mark.objects.create(post=post, author=person, case=case, kind=kind, digest=text_digest(post.text))
        return post.text

    def watched(base, texts, targets, **options):
        trainings.append(Counter((text, target) for text, [target] in zip(texts, targets, strict=True)))
        return fine_tune(base, texts, targets, **options)

    community.lists()
    split.assign(actor=community.actor, project=community.project)
    stranger, tested = (community.account(name, stances=["against"] * 2) for name in ("stranger", "tested"))
    for account, side in ((stranger, "train"), (tested, "test")):
        Account.objects.filter(pk=account.pk).update(split=side)
    rule = Rule.objects.create(project=community.project, text="Do not mock trans people")
    quoted = agree(Account.objects.filter(group="listed", split="train").first(), "quotation")
    ticked = agree(stranger, "tick")
    agree(stranger, "tick", at=2)  # off the topic
    agree(stranger, "counter-speech", at=1, people=[cast.ann])
    agree(tested, "tick")
    trainings, fine_tune = [], network.fine_tune
    monkeypatch.setattr(network, "fine_tune", watched)
    community.fit(epochs=1)

    [row] = errors.report(community.project)
    sizes = [{kind: share["n"] for kind, share in row[side].items()} for side in ("learned", "unseen")]
    assert sizes == [{"quotation": 1, "breach": 1}, {"breach": 2}]
    *folds, final = trainings
    assert (final[quoted, 0], final[ticked, 1]) == (signal.LESSON_REPEATS,) * 2
    assert not final[quoted, 1]
    assert {text for text, _ in final if authors([text]) & {stranger.pk, tested.pk}} == {ticked}
    assert sorted((quoted, 0) in fold for fold in folds) == [False, True]  # not in the fold that reads its author
    learned = LessonResult.objects.filter(account_model=AccountModel.objects.get(), was_learned=True)
    assert {each.digest for each in learned} == {text_digest(quoted), text_digest(ticked)}


@pytest.mark.once
def test_several_topics_are_ticked_on_the_page_or_named_to_the_command(cast, community):
    community.lists()
    community.topics()
    client = cast.client(cast.manager)
    assert "Pick at least one topic" in client.post("/p/study/setup/fit/", {"base": community.base}, follow=True).text
    client.post("/p/study/setup/fit/", {"topic": [1, 0], "base": community.base})
    for flags in (["--topic", "1,0"], ["--topic", "1", "--topic", "0, 1"]):
        Job.objects.filter(name="fit").update(state="cancelled")
        call_command("review", "fit", "study", *flags, "--queue")
    with pytest.raises(CommandError, match="not a topic's number"):
        call_command("review", "fit", "study", "--topic", "0,x")
    jobs = [(job.title, job.arguments["topic"], job.arguments["more_topics"]) for job in Job.objects.filter(name="fit")]
    assert jobs == [("Train the account model on topics 0 and 1", 0, [1])] * 3


def test_the_demo_goes_from_topics_to_proposals_in_one_job(community):
    community.lists()
    community.account("stranger", stances=["against"] * 4)
    then = {"word": "garden", "base": community.base, "settings": QUICK}
    job = finish(services.start_topics(**community.given, topics=2, then=then))
    assert Proposal.objects.get().account.key == "stranger"

    Job.objects.filter(pk=job.pk).update(state="queued")  # as after a crash
    finish(job)
    assert (AccountModel.objects.count(), Proposal.objects.count()) == (1, 1)


def test_a_model_is_marked_when_an_account_is_erased_while_it_trains(community, monkeypatch):
    community.lists()
    weak_labels = signal.weak_labels

    def erasing(*arguments):
        account = Account.objects.filter(split="train").first()
        erase_named(actor=community.actor, project=community.project, name=account.key)
        return weak_labels(*arguments)

    monkeypatch.setattr(signal, "weak_labels", erasing)
    community.fit(epochs=1)
    assert AccountModel.objects.get().saw_erased


def test_too_little_data_is_refused_before_a_job_is_queued(community):
    community.lists(4)
    for start, more, message in [
        (services.start_topics, {}, "at least 10 listed accounts, and has those of 4 listed"),
        (services.start_topics, {"topics": 1}, "from 2 to"),
        (services.start_fit, {"topics": [0]}, "Find topics first"),
        (services.start_fit, {"topics": [0], "settings": {"speed": 1}}, "no setting “speed”"),
        (services.start_fit, {"topics": [0], "settings": {"epochs": "many"}}, "whole number"),
        (services.start_proposing, {}, "no model to propose with"),
        (services.start_sampling, {"count": 30}, "train that model first"),
    ]:
        with pytest.raises(Refused, match=message):
            start(**community.given, **more)
    assert not Job.objects.exists()


def test_the_account_model_needs_a_topic_that_exists_and_all_three_lists(community):
    community.lists()
    topic = community.topics()
    with pytest.raises(Refused, match="no topic 7"):
        services.start_fit(**community.given, topics=[topic, 7])
    empty_list(actor=community.actor, project=community.project, group="comparison")
    with pytest.raises(Refused, match="needs a comparison list"):
        services.start_fit(**community.given, topics=[topic])
    Account.objects.filter(group="control").delete()
    with pytest.raises(Refused, match="those of 0 control accounts"):
        services.start_fit(**community.given, topics=[topic])


def test_only_a_manager_starts_the_pipeline(cast, community):
    community.lists()
    with pytest.raises(PermissionDenied):
        services.start_topics(**community.given | {"actor": cast.ann})
    assert services.start_topics(**community.given).name == "topics"
