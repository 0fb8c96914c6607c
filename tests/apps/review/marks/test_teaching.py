import io
import json
from types import SimpleNamespace

import pytest
import torch
from django.core.management import call_command
from django.urls import reverse

from apps.archiving import deleting
from apps.projects.access import system_actor
from apps.review.data.erasing import erase_named
from apps.review.hooks.deletion import taught_classifiers
from apps.review.marks import errors
from apps.review.models import LessonResult, Mark, Post, Setup
from apps.taggers.models import Version
from tests import tiny_models
from workers.nlp.classifier import tagger
from workers.nlp.classifier.network import Classifier

WORDS = {"none": "hey guys", "sport": "dear sam"}


def run(*arguments):
    output = io.StringIO()
    call_command(*arguments, stdout=output, stderr=io.StringIO())
    return output.getvalue()


def counts(row):
    return {side: {kind: (of["count"], of["n"]) for kind, of in row[side].items()} for side in ("unseen", "learned")}


def test_agreed_posts_teach_the_next_version_and_every_version_reports_its_errors(desk, cast, tmp_path, monkeypatch):
    rhetoric = cast.project("rhetoric", (), slug="rhetoric")
    rows = [{"id": f"{label}{n}", "text": f"{WORDS[label]} {n}", "label": label} for label in WORDS for n in range(10)]
    cast.load(rhetoric, rows)
    Setup.objects.update_or_create(project=desk.project, defaults={"rhetoric": rhetoric})
    given, train = [], tagger.train
    monkeypatch.setattr(tagger, "train", lambda training: given.append(training.lessons) or train(training))
    training = ("train", "rhetoric", "--tagger=classifier", f"--base={tiny_models.encoder(tmp_path)}")
    training += ("--set=epochs=20", "--set=learning_rate=0.003")
    run(*training)
    assert "moderators agree" not in desk.page("manager", "setup-rhetoric")

    defence, _ = desk.agreed("counter-speech", "dear sam, he is to @finch")
    desk.agreed("breach", "dear sam dear sam")
    desk.agreed("quotation", "hey guys 3")  # also a final
    assert errors.report(desk.project) == [{"model": "classifier v1", "unchecked": 3, "unseen": {}, "learned": {}}]
    assert "Check the models" in desk.page("manager", "setup-rhetoric")
    run(*training)
    assert given == [[], [("dear sam, he is to @user", False), ("dear sam dear sam", True)]]
    assert "also learned from 2 posts" in Version.objects.get(number=2).method

    assert "Checked 2 models on 3 posts" in run("review", "check", "study")
    new, old = json.loads(run("review", "report", "study", "--json"))["errors"]
    assert counts(old) == {"unseen": {"counter-speech": (1, 1), "breach": (0, 1)}, "learned": {"quotation": (0, 1)}}
    assert old["unseen"]["counter-speech"]["ci"] == pytest.approx([0.2065, 1], abs=1e-4)
    assert (new["unseen"], new["unchecked"], counts(new)["learned"]["breach"]) == ({}, 0, (0, 1))
    page = cast.client(cast.manager).get(reverse("taggers", args=["rhetoric"])).text
    assert "21% to 100%" in page and "he is to" not in page + run("export", "rhetoric")

    Post.objects.filter(account=defence.account).delete()  # as expiry does
    assert not Version.objects.filter(saw_erased=True).exists()
    erase_named(actor=system_actor(), project=desk.project, name=defence.account.key)
    assert list(Version.objects.order_by("number").values_list("saw_erased", flat=True)) == [False, True]
    assert (Mark.objects.count(), LessonResult.objects.count(), len(desk.taught())) == (3, 4, 2)
    assert "1 version of a rhetoric classifier learned" in taught_classifiers(desk.project)
    assert deleting.delete(desk.project)
    assert (Mark.objects.count(), LessonResult.objects.count(), Version.objects.count()) == (0, 0, 2)


def test_a_tick_is_learned_as_any_label_but_none():
    scores = torch.tensor([[0.5, 0.2, 0.3]] * 2).log()
    losses = Classifier.losses(SimpleNamespace(classes=3, multiple=False), scores, [[1, 2], [1]])
    assert (-losses).exp().tolist() == pytest.approx([0.5, 0.2])
