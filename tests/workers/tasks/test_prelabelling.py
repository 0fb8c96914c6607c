"""Pre-labels stay true to the labels and to the active tagger, and overwrite nothing that cannot be made again."""

import io
import json

import pytest
from django.core.management import call_command
from django.urls import reverse

from apps.corpus.models import Item
from apps.exchange.undoing.services import start_undo
from apps.jobs import running
from apps.jobs import services as jobs
from apps.jobs.models import Job
from apps.labels.editing import add_labels, set_retired
from apps.labels.services import merge_labels, rename_label, undo_merge
from apps.projects.models import Project
from apps.taggers import queries, services
from apps.taggers.models import Prediction, Version
from workers.tasks import HANDLERS, predicting

TEXTS = [f"dear sam and mira please hey {number} you guys" for number in range(12)]
THEIRS = {"tagger": "theirs", "spans": [{"start": 5, "end": 8, "label": "PER"}], "score": 0.5}


class Study:
    def __init__(self, cast, base, labels=("PER", "LOC"), texts=TEXTS, **more):
        cast.manager.is_superuser = True  # who alone may name a model's folder
        self.cast, self.base = cast, str(base)
        cast.project("spans", labels, readings=1)
        cast.load(self.project, [{"id": f"i{n}", "text": text, **more} for n, text in enumerate(texts)])

    @property
    def project(self):
        return Project.objects.get(slug="study")

    @property
    def given(self):
        return {"actor": self.cast.manager, "project": self.project}

    def run(self, job, echo=None):
        running.run(job.pk, HANDLERS, echo)
        job.refresh_from_db()
        return job

    def train(self, echo=None):
        recipe = {"tagger": "ner", "base": self.base, "settings": {"epochs": 0, "seed": Job.objects.count()}}
        return self.run(services.start_training(**self.given, **recipe, then_prelabel=True, send=False), echo)

    def prelabel(self, echo=None):
        return self.run(services.start_prelabelling(**self.given, send=False), echo)

    def cancelling_at(self, step):
        def echo(done, total, message):
            if message.startswith(step):
                jobs.cancel(actor=self.cast.manager, job=Job.objects.latest("pk"))

        return echo

    def retry(self, job):
        jobs.retry(actor=self.cast.manager, job=job)
        return self.run(job)

    def label(self, name):
        return next(label.pk for label in self.project.question.label_list if label.name == name)

    def page(self, name="taggers", *arguments):
        return self.cast.client(self.cast.manager).get(reverse(name, args=["study", *arguments]))


def given_labels():
    return {span["label"] for each in Prediction.objects.all() for span in each.answer["spans"]}


def versions_used():
    return set(Prediction.objects.values_list("number", flat=True))


def exported(slug, tmp_path):
    call_command("export", slug, "-o", tmp_path / slug, stdout=io.StringIO(), stderr=io.StringIO())
    return [json.loads(line) for line in (tmp_path / slug).read_text().splitlines()]


@pytest.mark.parametrize("name", ["LOC", "Location"])
def test_a_label_that_the_model_knows_puts_the_prelabels_out_of_date(cast, tiny_ner, name):
    study = Study(cast, tiny_ner, ["PER"])
    study.train()
    assert "Nothing to pre-label" in study.page().text and given_labels() == {"PER"}
    add_labels(**study.given, names=["FIRM"])
    assert "Nothing to pre-label" in study.page().text
    add_labels(**study.given, names=[name])
    assert "12 items to pre-label" in study.page().text and queries.lacks_prelabels(study.project)
    job = study.prelabel()
    assert (job.message, given_labels()) == ("Pre-labelled 12 items with ner v1.", {"PER", name})
    assert "Nothing to pre-label" in study.page().text and "leaves out" not in " ".join(job.details)


def test_only_a_change_of_labels_that_the_prelabels_cannot_follow_outdates_them(cast, tiny_ner):
    study = Study(cast, tiny_ner, ["PER", "PLACE", "WHERE"])
    study.train()
    rename_label(**study.given, label_id=study.label("PER"), name="WHO")
    set_retired(**study.given, label_id=study.label("WHERE"), is_retired=True)
    assert "No item" in study.prelabel().message and given_labels() == {"WHO"}
    rename_label(**study.given, label_id=study.label("PLACE"), name="LOC")
    merge = merge_labels(**study.given, label_id=study.label("LOC"), into_id=study.label("WHO"))
    assert "Pre-labelled 12" in study.prelabel().message and given_labels() == {"WHO"}
    undo_merge(**study.given, merge=merge)
    assert "Pre-labelled 12" in study.prelabel().message and given_labels() == {"WHO", "LOC"}


def test_an_older_version_keeps_its_score_on_the_finals_made_since(cast, tiny_ner):
    study = Study(cast, tiny_ner)
    study.train()
    for _ in range(3):
        cast.label_next(cast.ann, study.project, spans=THEIRS["spans"])
    before = study.page("version", 1).context["since"]
    study.train()
    assert (before["n"], versions_used()) == (3, {2})
    assert study.page("version", 1).context["since"] == before
    assert study.page("version", 2).context["since"] is None
    assert len(list(queries.predicted_before_finals(study.project))) == 3
    services.activate_version(actor=cast.manager, version=Version.objects.get(number=1))
    study.run(jobs.start(**study.given, name="check", title="Check", queue="models", arguments={}, send=False))
    assert versions_used() == {1} and study.page("version", 1).context["since"] == before


def test_imported_predictions_outlast_prelabelling_and_a_round_trip(cast, tiny_ner, tmp_path):
    study = Study(cast, tiny_ner, prediction=THEIRS)
    study.train()
    assert "Kept 12 imported predictions beside the pre-labels. JSON Lines exports both." in study.train().details
    rows = exported("study", tmp_path)
    assert all(row["prediction"]["version"] == 2 and row["predictions"] == [row["prediction"], THEIRS] for row in rows)
    cast.load(study.project, rows)
    cast.load(cast.project("spans", ("PER", "LOC"), slug="copy"), rows)
    assert exported("copy", tmp_path) == exported("study", tmp_path) == rows


def test_a_prediction_that_is_imported_after_prelabelling_is_kept_too(cast, tiny_ner, tmp_path):
    study = Study(cast, tiny_ner)
    study.train()
    cast.load(study.project, [{"id": "i0", "text": TEXTS[0], "prediction": THEIRS}])
    row = exported("study", tmp_path)[0]
    assert (row["prediction"]["tagger"], row["predictions"][1:]) == ("ner", [THEIRS])


def test_a_file_may_use_a_trained_taggers_name_and_hold_two_versions_of_it(cast, tiny_ner, tmp_path):
    given = [THEIRS | {"tagger": "ner", "version": 1}, THEIRS | {"tagger": "ner", "version": 2}]
    study = Study(cast, tiny_ner, texts=TEXTS[:1], predictions=given)
    assert exported("study", tmp_path)[0]["prediction"] == given[0]
    study.train()
    [row] = exported("study", tmp_path)
    assert row["predictions"] == [row["prediction"], *given] and row["prediction"] not in given
    assert Prediction.objects.prelabels(study.project.question).get().version == Version.objects.get()


@pytest.mark.parametrize("is_prelabelled", [False, True])
def test_a_taggers_prediction_is_replaced_by_importing_it_again_until_that_is_undone(
    cast, tiny_ner, tmp_path, is_prelabelled
):
    study = Study(cast, tiny_ner, texts=TEXTS[:1], prediction=THEIRS)
    better, other = THEIRS | {"score": 0.9}, THEIRS | {"tagger": "other"}

    def imported():
        [row] = exported("study", tmp_path)
        return [each for each in row.get("predictions", [row["prediction"]]) if each["tagger"] != "ner"]

    def load(*predictions):
        (tmp_path / "in.jsonl").write_text(json.dumps({"id": "i0", "text": TEXTS[0], "predictions": predictions}))
        call_command("import", "study", tmp_path / "in.jsonl", stdout=io.StringIO(), stderr=io.StringIO())
        return Job.objects.latest("pk")

    first = load(other)
    assert imported() == [THEIRS, other]
    second = load(other, better)
    assert imported() == [better, other]
    load(better)
    if is_prelabelled:
        assert "Kept 2 imported predictions" in study.train().details[-1]
    assert start_undo(**study.given, job=second).message == "Removed 1 prediction."
    assert sorted(imported(), key=lambda each: each["tagger"]) == [other, THEIRS]
    start_undo(**study.given, job=first)
    assert imported() == [THEIRS]


def test_a_cancelled_check_saves_no_name_that_a_label_has_lost(cast, tiny_ner, monkeypatch):
    def predict(*given, predict=predicting.predict):
        made = predict(*given)
        if made and Job.objects.filter(state="running"):
            jobs.cancel(actor=cast.manager, job=Job.objects.latest("pk"))
            rename_label(**study.given, label_id=study.label("PER"), name="WHO")
        return made

    study = Study(cast, tiny_ner, final={"spans": THEIRS["spans"]})
    study.train(study.cancelling_at("Pre-labelling"))
    Prediction.objects.all().delete()
    monkeypatch.setattr(predicting, "predict", predict)
    job = study.run(jobs.start(**study.given, name="check", title="Check", queue="models", arguments={}, send=False))
    assert job.state == "cancelled" and "PER" not in given_labels()


def test_a_training_that_is_tried_again_leaves_the_active_taggers_prelabels(cast, tiny_ner):
    study = Study(cast, tiny_ner)
    first = study.train(study.cancelling_at("Pre-labelling"))
    assert first.message.startswith("It was cancelled. It had already trained ner v1 and made it the active tagger.")
    study.train()
    message = "ner v1 used no finals. ner v2 has been made the active tagger since, and its pre-labels stay."
    assert (study.retry(first).message, versions_used()) == (message, {2})


def test_a_prelabelling_that_is_tried_again_uses_the_active_tagger(cast, tiny_ner):
    study = Study(cast, tiny_ner)
    study.train(study.cancelling_at("Pre-labelling"))
    first = study.prelabel(study.cancelling_at("Pre-labelling"))
    study.train()
    assert (study.retry(first).message, versions_used()) == (
        "No item without a final needs a new pre-label from ner v2.",
        {2},
    )


def test_prelabelling_gives_way_to_a_version_that_is_activated_meanwhile(cast, tiny_ner):
    def roll_back(done, total, message):
        if (message, done) == ("Pre-labelling", 8):
            services.activate_version(actor=cast.manager, version=Version.objects.get(number=1))

    study = Study(cast, tiny_ner)
    study.train()
    assert "Pre-labelled 8 items with ner v2, which is no longer the active tagger." in study.train(roll_back).message
    assert Prediction.objects.filter(number=1).count() == 4


def test_a_training_that_is_cancelled_as_it_saves_makes_no_version(cast, tiny_ner, monkeypatch):
    def add_version(add=services.add_version, **given):
        Job.objects.update(state="cancelled")
        add(**given)

    monkeypatch.setattr(services, "add_version", add_version)
    Study(cast, tiny_ner).train()
    assert not Version.objects.exists()


def test_the_progress_of_a_small_prelabelling_moves(cast, tiny_ner):
    steps = []
    Study(cast, tiny_ner, texts=[f"sam {n}" for n in range(150)]).train(lambda *step: steps.append(step))
    assert [done for done, _, message in steps if message == "Pre-labelling"] == list(range(0, 150, 19))
    assert Prediction.objects.count() == Item.objects.count()


def test_the_form_calls_a_setting_by_its_title(cast):
    cast.project("spans", ["PER"])
    form = {"tagger": "ner", "ner-base": "some/model", "ner-learning_rate": "7"}
    page = cast.client(cast.manager).post(reverse("taggers", args=["study"]), form).text
    assert "Learning rate must be a number" in page and "learning_rate must" not in page
