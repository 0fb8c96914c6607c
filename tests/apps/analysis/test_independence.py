"""With a tagger that remembers its finals and is otherwise wrong, so that any leak shows as a right answer."""

import io
import json
from types import SimpleNamespace

import pytest
from django.core.management import call_command

from apps.analysis.independence import independent_answers, start_filling
from apps.analysis.models import FilledAnswer
from apps.core.errors import Refused
from apps.core.folds import FOLDS, fold_of
from apps.corpus.models import Item
from apps.gazetteer.models import Entry
from apps.jobs import running
from apps.labels.services import rename_label
from apps.splits.models import Holdout
from apps.taggers import catalogue
from apps.taggers.models import Prediction, Version
from apps.taggers.sources import Source, find
from workers.nlp.contract import ScoredAnswer, Trained
from workers.tasks import HANDLERS


def train(training):
    learns = training.version.base != "stock"
    known = {each.text.casefold(): each.answer for each in training.finals if learns}
    (training.version.folder / "known.json").write_text(json.dumps(known))
    return Trained("Nothing is held out.", learned_from=len(known), types=["PER"])


def load(version):
    known = json.loads((version.folder / "known.json").read_text())

    def answer(example):
        if version.settings["finds"] == "spans":
            return {"spans": [{"start": each.start, "end": each.end, "label": "PER"} for each in example.matches]}
        return known.get(example.text.casefold(), {"label": "no"})

    return SimpleNamespace(predict=lambda examples: [ScoredAnswer(answer(each), 0.5) for each in examples])


@pytest.fixture(autouse=True)
def parrot(monkeypatch):
    settings = {"finds": catalogue.Setting("Finds", "label", choices=("label", "spans"))}
    entry = catalogue.Tagger("parrot", "", __name__, ("label", "spans"), ("memory",), settings, weighs_hints=True)
    monkeypatch.setattr(catalogue, "TAGGERS", (*catalogue.TAGGERS, entry))


def prelabelled(project, *options):
    call_command("prelabel", "study", "--tagger=parrot", *options, stdout=io.StringIO(), stderr=io.StringIO())
    return Source(project.question, "parrot", Version.objects.get())


def fill(cast, source):
    job = start_filling(actor=cast.manager, source=source, send=False)
    running.run(job.pk, HANDLERS)
    job.refresh_from_db()
    assert job.state == "done", job.message
    return independent_answers(source)


def keys(ids):
    return set(Item.objects.filter(pk__in=ids).values_list("key", flat=True))


@pytest.fixture
def project(cast):
    project = cast.project()
    finals = [{"id": f"f{n}", "text": f"Final {n}", "label": "yes"} for n in range(20)]
    twins = [{"id": f"twin{n}", "text": f"FINAL {n}"} for n in range(20)]
    cast.load(project, [*finals, *twins, {"id": "new", "text": "Unseen"}])
    return project


def test_what_it_learned_is_left_out_by_text_until_it_is_cross_fitted(cast, project):
    source = prelabelled(project)
    learned, before = Holdout.objects.get().finals, independent_answers(source)
    assert len(learned) == 18 and keys(before.taught) == {*learned, *(f"twin{key[1:]}" for key in learned)}
    assert keys(before.unasked) == set(Holdout.objects.get().test)
    assert list(before.answers.values()) == [{"label": "no"}] * 3
    assert before.how == "It learned from none of the texts that count here."

    prelabels = list(Prediction.objects.order_by("pk").values())
    after = fill(cast, source)
    assert list(after.answers.values()) == [{"label": "no"}] * 41 and not (after.taught or after.unasked)
    assert list(Prediction.objects.order_by("pk").values()) == prelabels
    assert (Version.objects.count(), Holdout.objects.count()) == (1, 1)

    cast.load(project, [{"id": "later", "text": "Later"}])
    assert keys(independent_answers(source).unasked) == {"later"}
    assert len(fill(cast, source).answers) == FilledAnswer.objects.count() == 42
    rename_label(actor=cast.manager, project=project, label_id=project.question.label_list[1].pk, name="never")
    project.question.forget_labels()
    assert list(independent_answers(source).answers.values()) == [{"label": "never"}] * 42


@pytest.mark.once
def test_a_version_with_no_record_may_have_learned_from_anything_read(project):
    source = prelabelled(project)
    Holdout.objects.all().delete()
    found = independent_answers(source)
    assert keys(found.answers) == {"new"} and len(found.taught) == 40


@pytest.mark.once
def test_a_tagger_that_learns_nothing_only_tags_what_it_skipped(cast, project):
    source = prelabelled(project, "--base=stock")
    before = independent_answers(source)
    assert (len(before.answers), len(before.unasked), before.taught) == (21, 20, set())
    assert len(fill(cast, source).answers) == 41 and FilledAnswer.objects.count() == 20


@pytest.mark.once
def test_names_harvested_from_a_final_do_not_tag_its_own_fold(cast):
    project, span = cast.project("spans", ("PER",)), {"start": 0, "end": 4, "label": "PER"}
    same, other = ([n for n in range(99) if (fold_of(f"Mira {n}") == 0) == wanted] for wanted in (True, False))
    texts = [f"Mira {same[0]}", f"Mira {same[1]}", f"Mira {other[0]}"]
    cast.load(project, [{"id": text, "text": text, "spans": [span]} for text in texts[:2]])
    cast.load(project, [{"id": texts[2], "text": texts[2]}])
    source = prelabelled(project, "--base=stock", "--set=finds=spans")
    assert Entry.objects.get().finals == 2 and keys(independent_answers(source).taught) == set(texts[:2])
    found = fill(cast, source).answers
    assert [found[pk] for pk in sorted(found)] == [{"spans": []}, {"spans": []}, {"spans": [span]}]


@pytest.mark.once
def test_imported_predictions_are_taken_as_they_are_and_cannot_be_filled(cast):
    project = cast.project()
    cast.load(
        project, [{"id": "a", "text": "A", "prediction": {"tagger": "gpt", "label": "no"}}, {"id": "b", "text": "B"}]
    )
    found = independent_answers(source := find(project.question, "gpt"))
    assert (keys(found.answers), keys(found.unasked), found.taught) == ({"a"}, {"b"}, set())
    with pytest.raises(Refused, match="ran elsewhere"):
        start_filling(actor=cast.manager, source=source)


def test_folds_are_even_and_blind_to_case_and_spacing():
    folds = [fold_of(f"Text {n}") for n in range(2000)]
    assert all(340 < folds.count(fold) < 460 for fold in range(FOLDS))
    assert folds == [fold_of(f" TEXT\n{n}") for n in range(2000)]
