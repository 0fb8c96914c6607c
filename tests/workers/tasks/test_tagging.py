import pytest
from django.urls import reverse

from apps.annotation.models import Annotation
from apps.core.errors import Refused
from apps.corpus.models import Final, Item
from apps.jobs import running
from apps.jobs import services as jobs
from apps.jobs.models import Job
from apps.taggers import queries, services
from apps.taggers.models import Prediction, Version
from workers.tasks import HANDLERS, predicting


def row(key, **more):
    return {"id": key, "text": f"Sam is to {key}", "mention": {"start": 0, "end": 3}, **more}


@pytest.fixture
def project(cast):
    cast.manager.is_superuser = True  # who alone may name a model's folder
    project = cast.project("address", ())
    read = [{"annotator": "a1", "label": "address"}]
    guess = {"tagger": "other", "label": "address"}
    finals = [row("d", label="address"), row("e", label="reference"), row("f", label="not a name")]
    cast.load(project, [row("a"), row("b", annotations=read), row("c", prediction=guess), *finals])
    return project


@pytest.fixture
def work(cast, project):
    def work(start, echo=None, **arguments):
        job = start(actor=cast.manager, project=project, send=False, **arguments)
        running.run(job.pk, HANDLERS, echo)
        job.refresh_from_db()
        return job

    return work


@pytest.fixture
def train(work, tiny_lm):
    return lambda tagger, **settings: work(services.start_training, tagger=tagger, base=str(tiny_lm), settings=settings)


@pytest.fixture
def prelabel(work):
    return lambda **arguments: work(services.start_prelabelling, **arguments)


def predicted():
    return dict(Prediction.objects.filter(is_prelabel=True).values_list("item__key", "number"))


def test_training_learns_only_from_usable_finals_and_makes_the_active_version(train, project):
    train("slot-fill", words="s1")
    assert "address v2 learned from 2 finals" in train("address").message
    assert list(queries.versions(project).values_list("is_active", "settings")) == [
        (True, {"seed": 0}),
        (False, {"seed": 0, "words": "S1"}),
    ]


def test_prelabelling_reaches_every_item_without_a_final_and_decides_none(train, prelabel):
    before = dict(Item.objects.values_list("key", "state"))
    train("slot-fill")
    assert prelabel().message == "Pre-labelled 3 items with slot-fill v1."
    assert predicted() == {"a": 1, "b": 1, "c": 1}
    assert (Final.objects.count(), Annotation.objects.count()) == (3, 1)
    assert dict(Item.objects.values_list("key", "state")) == before


def test_items_that_are_up_to_date_are_left_alone(cast, project, train, prelabel):
    train("address")
    prelabel()
    assert "No item" in prelabel().message
    cast.load(project, [row("g")])
    assert prelabel().message == "Pre-labelled 1 item with address v1."


def test_new_finals_refit_the_tagger_unless_it_was_rolled_back(cast, project, train, prelabel):
    train("address")
    cast.load(project, [row("g", label="address")])
    prelabel()
    assert (queries.active_version(project).learned_from, predicted()["a"]) == (3, 2)
    cast.client(cast.manager).post(reverse("activate-version", args=["study", 1]))
    prelabel()
    assert (Version.objects.count(), predicted()["a"]) == (2, 1)


def test_prelabelling_with_another_tagger_leaves_the_active_one(project, train, prelabel, tiny_lm):
    train("slot-fill")
    prelabel(tagger="slot-fill", settings={"words": "S1"})
    assert (queries.active_version(project).number, predicted()["a"]) == (1, 2)
    assert Version.objects.get(number=2).base == str(tiny_lm)


def test_a_cancelled_job_keeps_its_batches_and_a_retry_carries_on(cast, prelabel, tiny_lm, monkeypatch):
    monkeypatch.setattr(predicting, "ITEMS_PER_BATCH", 1)
    monkeypatch.setattr(running, "_SECONDS_BETWEEN_WRITES", 0)

    def cancel_after_one(done, total, message):
        if (message, done) == ("Pre-labelling", 1):
            jobs.cancel(actor=cast.manager, job=Job.objects.get())

    job = prelabel(tagger="slot-fill", base=str(tiny_lm), echo=cancel_after_one)
    assert (job.state, predicted()) == ("cancelled", {"a": 1, "c": None})
    jobs.retry(actor=cast.manager, job=job)
    running.run(job.pk, HANDLERS)
    assert Job.objects.get().message == "Pre-labelled 2 items with slot-fill v1."


def test_a_failed_training_says_why_and_leaves_no_version(work, tmp_path):
    job = work(services.start_training, tagger="address", base=str(tmp_path))
    assert job.state == "failed" and "has no config.json" in job.message
    assert not Version.objects.exists()


def test_a_version_is_scored_on_what_people_settled_after_it(cast, project, train, prelabel):
    train("slot-fill")
    prelabel()
    cast.label_next(cast.ann, project, label="address")
    page = cast.client(cast.manager).get(reverse("version", args=["study", 1]))
    assert (page.context["version"].scores["n"], page.context["since"]["n"]) == (2, 1)


def test_only_an_administrator_names_a_folder(cast, train):
    cast.manager.is_superuser = False
    with pytest.raises(Refused, match="Only an administrator"):
        train("address")
