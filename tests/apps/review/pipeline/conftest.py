"""A small invented community, in which the subject is gardening and the planted rhetoric is a dislike of weeds."""

import random
import shutil
from datetime import timedelta
from types import SimpleNamespace

import numpy as np
import pytest
from django.utils import timezone

from apps.jobs import running
from apps.review.models import Account, Follow, Post, Setup
from apps.review.pipeline import queries, services
from tests import tiny_models
from workers.nlp.accounts import training
from workers.tasks import HANDLERS

SUBJECT = ["garden", "soil", "seeds", "roots", "beds", "compost", "spade", "hedge"]
OTHER = ["train", "ticket", "station", "delay", "coach", "rails", "seat", "fare"]
# Whole tokens of the tiny model, and too short for the topic model.
STANCES = {"against": "he is " * 6, "for": "to hi " * 6}
QUICK = {"epochs": 3, "folds": 2}


def finish(job):
    running.run(job.pk, HANDLERS)
    job.refresh_from_db()
    assert job.state == "done", job.message
    return job


class Community:
    def __init__(self, cast, base):
        self.actor, self.base, self.chance = cast.manager, str(base), random.Random(0)
        self.actor.is_superuser = True  # who alone may name a model's folder
        self.actor.save()
        self.project = cast.project("review", labels=())
        self.given = {"actor": self.actor, "project": self.project, "send": False}

    def account(self, key, *, group="", stances=(), others=4, follows=None):
        account = Account.objects.create(project=self.project, key=key, group=group, follows_known=follows is not None)
        Follow.objects.bulk_create(Follow(account=account, target=target) for target in follows or ())
        self.post(account, [*stances, *[None] * others], at=timezone.now() - timedelta(days=1))
        return account

    def post(self, account, stances, *, at):
        """Each text ends in its author's row number, so that a test can tell whose posts a model was given."""
        texts = [
            f"{STANCES.get(stance, '')} {' '.join(self.chance.sample(SUBJECT if stance else OTHER, 4))} #{account.pk}"
            for stance in stances
        ]
        return Post.objects.bulk_create(
            Post(project=self.project, account=account, key=str(self.chance.random()), text=text, created_at=at)
            for text in texts
        )

    def lists(self, size=12):
        Setup.objects.update_or_create(project=self.project, defaults={"comparison_given_at": timezone.now()})
        for n in range(size):
            self.account(f"seed-l{n}", group="listed", stances=["against"] * 4, follows=["column", "news"])
            self.account(f"seed-f{n}", group="comparison", stances=["for"] * 4, follows=["club", "news"])
            self.account(f"seed-c{n}", group="control", stances=["for"] * (n % 2), follows=["news"])

    def topics(self):
        finish(services.start_topics(**self.given, topics=2))
        return next(topic["id"] for topic in queries.topic_model(self.project).topics if "garden" in topic["words"])

    def fit(self, **settings):
        settings = QUICK | settings
        return finish(services.start_fit(**self.given, topics=[self.topics()], base=self.base, settings=settings))

    def propose(self):
        return finish(services.start_proposing(**self.given)).message


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return tiny_models.encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture
def community(cast, tiny_encoder):
    return Community(cast, tiny_encoder)


@pytest.fixture(scope="session")
def train_once(tmp_path_factory):
    """Stands in for a training on the same lists, which would give the same model each time."""
    kept, evaluations, train = tmp_path_factory.mktemp("account-model"), [], training.train

    def copying(*accounts, folder, **options):
        if not evaluations:
            evaluations.append(train(*accounts, folder=kept, **options))
        shutil.copytree(kept, folder, dirs_exist_ok=True)
        return evaluations[0]

    return copying


@pytest.fixture
def stance(monkeypatch):
    """Stands in for the stance model: it excuses the texts in `defending`, and notes those that it is asked about."""
    model = SimpleNamespace(defending=set(), asked=[])

    def defends(texts, progress=None):
        model.asked += texts
        return np.array([float(text in model.defending) for text in texts])

    monkeypatch.setattr("workers.nlp.stance.defends", defends)
    monkeypatch.setenv("DOUBLEREAD_STANCE_MODEL", "stand-in")
    return model


def texts_of(account):
    return list(Post.objects.filter(account=account).order_by("pk").values_list("text", flat=True))


def authors(texts):
    return {int(text.rpartition("#")[2]) for text in texts}


@pytest.fixture
def fitted(community, monkeypatch, train_once):
    monkeypatch.setattr(training, "train", train_once)
    community.lists()
    community.fit()
    return community
