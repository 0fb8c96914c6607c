import pytest
from django.urls import reverse
from django.utils import timezone

from apps.jobs import checkpoints, folders, foreground, running
from apps.jobs import services as jobs
from apps.jobs.models import Job
from apps.quality.models import OutOfFold
from apps.review.data.erasing import erase_named
from apps.review.pipeline import queries
from apps.review.pipeline import services as review
from apps.taggers import services
from tests import tiny_models
from tests.apps.quality.doubts.test_search import search, with_finals
from tests.apps.review.pipeline.conftest import Community, finish
from tests.object_store import shared_store
from workers.tasks import HANDLERS

pytestmark = pytest.mark.once


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return tiny_models.encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(autouse=True)
def at_every_step(settings, tmp_path):
    settings.CHECKPOINT_SECONDS, settings.HOME, settings.MEDIA_ROOT = 0, tmp_path, tmp_path / "files"


def kept():
    return folders.files_in(checkpoints.FOLDER)


def hand_back_at(message, step):
    def echo(*said):
        if message in said[-1] and said[-3] >= step:
            Job.objects.filter(state="running").update(state="queued")
            raise running.Stopped

    return echo


def carried_on(job):
    """The steps that the next run reports."""
    steps = []
    running.run(job.pk, HANDLERS, lambda done, total, message: steps.append((message, done)))
    assert not kept()
    return steps


@pytest.fixture
def broken_off(cast, encoder):
    cast.manager.is_superuser = True
    given = {"tagger": "classifier", "base": str(encoder), "settings": {"epochs": 2}, "send": False}
    job = services.start_training(actor=cast.manager, project=with_finals(cast, 30), **given)
    running.run(job.pk, HANDLERS, hand_back_at("Training", 3))
    assert len(kept()) == 1
    return job


def test_a_training_carries_on_though_open_items_were_added(cast, broken_off):
    cast.items(broken_off.project, 2)
    assert min(done for message, done in carried_on(broken_off) if message == "Training") == 2


def test_a_command_that_is_run_again_carries_on_from_the_killed_one(cast, broken_off):
    foreground.close_silent(since=timezone.now())
    again = services.start_training(
        actor=cast.manager, project=broken_off.project, send=False, **broken_off.arguments["recipe"]
    )
    assert ("Training", 0) not in carried_on(again) and Job.objects.get(pk=again.pk).state == "done"


def test_a_training_starts_afresh_once_the_finals_have_changed(cast, broken_off):
    cast.load(broken_off.project, [{"text": "hey you", "label": "yes"}])
    assert ("Training", 0) in carried_on(broken_off)


def test_the_checkpoint_of_a_job_that_ended_while_waiting_is_swept_up(cast, broken_off):
    checkpoints.sweep()
    assert kept()
    foreground.close_silent(since=timezone.now())
    checkpoints.sweep()
    assert not kept()


def test_a_cancelled_training_says_that_its_checkpoint_is_gone(cast, broken_off):
    page = cast.client(cast.manager).post(reverse("cancel-job", args=["study", broken_off.pk])).text
    assert "It made no version, and changed no pre-label. Its checkpoint is deleted" in page and "is kept" not in page
    assert not kept()
    jobs.retry(actor=cast.manager, job=broken_off)
    assert ("Training", 0) in carried_on(broken_off)


def test_a_storage_that_takes_no_checkpoint_does_not_stop_the_training(broken_off, monkeypatch, caplog):
    def put(name, file, put=folders.put):
        if name.startswith(checkpoints.FOLDER):
            raise OSError("No room")
        put(name, file)

    monkeypatch.setattr(folders, "put", put)
    finish(broken_off)
    assert "could not be saved" in caplog.text


def test_a_search_for_doubts_keeps_its_finished_folds(cast, encoder):
    project = with_finals(cast, 36)
    job = search(cast, project, "classifier", encoder, hand_back_at("Fold 2 of 3. Training", 2), epochs=1)
    assert not any(message.startswith("Fold 1") for message, _ in carried_on(job))
    resumed = sorted(OutOfFold.objects.values_list("item", "answer", "score"))
    search(cast, project, "classifier", encoder, epochs=1)
    assert len(resumed) == 36 and resumed == sorted(OutOfFold.objects.values_list("item", "answer", "score"))


def test_an_account_model_resumes_on_another_host_and_erasure_follows_it(cast, encoder, settings, tmp_path):
    def files():
        with folders.fetched_with(queries.account_model(community.project).stored_as, ["regression.json"]) as folder:
            return {file.name: file.read_bytes() for file in folder.iterdir()}

    shared_store().use(settings)
    community, settings.CHECKPOINT_SECONDS = Community(cast, encoder), 3600
    community.lists(10)
    recipe = {
        "topics": [community.topics()],
        "base": str(encoder),
        "settings": {"epochs": 1, "folds": 2, "batch_size": 24},
    }
    finish(review.start_fit(**community.given, **recipe))
    unbroken, settings.CHECKPOINT_SECONDS = files(), 0
    job = review.start_fit(**community.given, **recipe)
    running.run(job.pk, HANDLERS, hand_back_at("Trial 2 of 2, training", 2))
    settings.HOME = tmp_path / "there"
    assert not any("Trial 1" in message for message, _ in carried_on(job))
    assert queries.account_model(community.project).number == 2 and files() == unbroken

    community.account("stranger", stances=["against"] * 4, follows=["column"])
    assert "Went through 11 accounts" in community.propose() and b"column" in unbroken["regression.json"]
    erase_named(actor=cast.manager, project=community.project, name=community.account("column").key)
    assert b"column" not in files()["regression.json"] and not list(tmp_path.rglob("regression.json"))
