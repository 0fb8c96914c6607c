import pytest
from django.conf import settings

from apps.core.errors import Refused
from apps.corpus.models import Final
from apps.gazetteer.services.harvesting import harvest
from apps.jobs import running
from apps.jobs import services as jobs
from apps.quality.doubts import queries, services
from apps.quality.models import OutOfFold
from apps.taggers import catalogue
from apps.taggers.models import Prediction, Version
from tests import tiny_models
from workers.nlp.address import slot_fill
from workers.nlp.tybert.tagging import SpanTagger
from workers.tasks import HANDLERS
from workers.tasks.doubts import into_folds

pytestmark = pytest.mark.once

WORDS = {"yes": "hey guys", "no": "dear sam"}


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return tiny_models.encoder(tmp_path_factory.mktemp("encoder"))


def search(cast, project, tagger, base, echo=None, **given):
    job = services.start_search(actor=cast.manager, project=project, folds=3, send=False)
    parsed = catalogue.named(tagger).parse_settings(given)
    job.arguments["recipe"] = {"tagger": tagger, "base": str(base), "settings": parsed}
    job.save()
    running.run(job.pk, HANDLERS, echo and (lambda *step: echo(job, *step)))
    job.refresh_from_db()
    return job


def with_finals(cast, count, wrong=(), **fields):
    project, names = cast.project(), list(WORDS)
    rows = [
        {"id": f"f{n}", "text": f"{WORDS[names[n % 2]]} {n}", "label": names[(n + (n in wrong)) % 2], **fields}
        for n in range(count)
    ]
    cast.load(project, rows)
    return project


def left_behind():
    return list((settings.HOME / "cache" / "drafts").glob("*"))


def test_planted_wrong_finals_are_found_and_nothing_else_changes(cast, encoder):
    project = with_finals(cast, 90, wrong={7, 20, 51})
    before = list(Final.objects.order_by("pk").values_list())
    job = search(cast, project, "classifier", encoder, epochs=12, learning_rate=0.003)
    assert job.message == "Of 90 finals, 3 to look at again, at a score of 0.80 or more."
    assert {each.item.key for each in queries.current_doubts(project)} == {"f7", "f20", "f51"}
    assert OutOfFold.objects.count() == 90 and list(Final.objects.order_by("pk").values_list()) == before
    assert not Version.objects.exists() and not Prediction.objects.exists() and not left_behind()


def test_a_cancelled_search_saves_nothing_and_leaves_no_files(cast, encoder, monkeypatch):
    monkeypatch.setattr(running, "_SECONDS_BETWEEN_WRITES", 0)

    def cancel(job, done, total, message):
        if message.startswith("Fold 2 of 3"):
            jobs.cancel(actor=cast.manager, job=job)

    job = search(cast, with_finals(cast, 36), "classifier", encoder, cancel, epochs=1)
    assert job.state == "cancelled" and not OutOfFold.objects.exists() and not left_behind()


def test_a_fold_that_cannot_be_trained_says_which_and_why(cast, encoder):
    job = search(cast, with_finals(cast, 36, wrong=range(1, 36, 2)), "classifier", encoder)
    assert job.message.startswith("Fold 1 of 3, which learns from 24 finals, failed. The classifier needs two labels")


def test_twins_and_groups_share_a_fold_and_labels_are_spread(cast):
    project = with_finals(cast, 30, meta={"site": "one"})
    cast.load(project, [{"id": f"t{n}", "text": f"HEY  guys {n}", "label": "no"} for n in (0, 2, 4)])
    finals = list(Final.objects.select_related("item"))
    folds = into_folds(finals, 3, group="", seed=1)
    fold_of = {final.item.key: number for number, fold in enumerate(folds) for final in fold}
    assert len(fold_of) == 33 and all(fold_of[f"t{n}"] == fold_of[f"f{n}"] for n in (0, 2, 4))
    assert [sum(final.answer == {"label": "yes"} for final in fold) for fold in folds] == [5, 5, 5]
    with pytest.raises(Refused, match="the same “site” stay together, which leaves 1 group for 3 folds"):
        into_folds(finals, 3, group="site", seed=1)


def test_a_tagger_that_learns_nothing_is_made_once(cast, tiny_lm, monkeypatch):
    project, trainings, train = cast.project("address", ()), [], slot_fill.train
    monkeypatch.setattr(slot_fill, "train", lambda training: trainings.append(1) or train(training))
    labels = ["address", "reference"] * 3 + ["not a name"]
    rows = [{"text": f"Sam is {n}", "mention": {"start": 0, "end": 3}, "label": each} for n, each in enumerate(labels)]
    cast.load(project, rows)
    job = search(cast, project, "slot-fill", tiny_lm)
    assert (len(trainings), OutOfFold.objects.count()) == (1, 6) and "made once" in job.details[0]


@pytest.mark.parametrize("recipe", ["held-out", "frozen"])
def test_tybert_gets_no_hint_from_the_folds_own_finals(cast, tiny_ner, monkeypatch, recipe):
    project, hints, predict = cast.project("spans", ("PER",)), {}, SpanTagger.predict
    texts = [f"mira is {n}" for n in range(6)] + ["dude is here"] * 2
    name = [{"start": 0, "end": 4, "label": "PER"}]
    cast.load(project, [{"id": f"f{n}", "text": text, "spans": name} for n, text in enumerate(texts)])
    harvest(actor=cast.manager, project=project)

    def watched(tagger, examples):
        for example in examples:
            hints.setdefault(example.text, set()).update(match.pattern.key for match in example.matches)
        return predict(tagger, examples)

    monkeypatch.setattr(SpanTagger, "predict", watched)
    job = search(cast, project, "tybert", tiny_ner, recipe=recipe, epochs=1)
    assert (job.state, OutOfFold.objects.count()) == ("done", 8), job.message
    assert (hints["mira is 0"], hints["dude is here"]) == ({"mira"}, set())
