"""Taggers and releases hold out the same items, whichever comes first."""

from importlib import import_module

import pytest

from apps.corpus.models import Item
from apps.gazetteer import lookup
from apps.gazetteer.models import IN_FORCE, Entry
from apps.jobs import running
from apps.projects.models import Project
from apps.splits.models import Holdout
from apps.taggers import catalogue, services
from apps.taggers.models import Version
from tests import tiny_models
from tests.apps.exchange.test_undoing import imported, undone
from tests.apps.releases.conftest import make_release
from tests.apps.releases.test_over_time import zip_only
from workers.tasks import HANDLERS

NONE_LEARNED = "It learned from none of this release’s test items"
TAGGERS = {
    "classifier": ("classify", "classifier", {"epochs": 1}),
    "address": ("address", "address", {}),
    "ner": ("spans", "ner", {"epochs": 1}),
    "held-out": ("spans", "tybert", {"recipe": "held-out", "epochs": 1}),
    "frozen": ("spans", "tybert", {"recipe": "frozen", "epochs": 1}),
    "slot-fill": ("address", "slot-fill", {}),
}
LABELS = {"classify": ("yes", "no"), "address": (), "spans": ("PER",)}


def rows(task, numbers, *, settled=True):
    def row(n):
        text = f"Sam{n} is here"
        answers = {
            "classify": {"label": "no" if n % 4 else "yes"},
            "address": {"label": "reference" if n % 4 else "address"},
            "spans": {"spans": [{"start": 0, "end": text.index(" "), "label": "PER"}]},
        }
        mention = {"mention": {"start": 0, "end": 3}} if task == "address" else {}
        return {"id": text, "text": text, "meta": {"author": n // 5}, **mention, **(answers[task] if settled else {})}

    return [row(n) for n in numbers]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return tiny_models.encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture
def train(cast, monkeypatch, encoder, tiny_lm, tiny_ner):
    """Really train, and return the texts that the tagger had to learn from."""
    cast.manager.is_superuser = True  # who alone may name a model's folder

    def train(name, **more):
        task, tagger, settings = TAGGERS[name]
        module, had = import_module(catalogue.named(tagger).module), set()
        real = module.train

        def watched(training):
            had.update(training.texts, (final.text for final in training.finals))
            return real(training)

        base = {"classify": encoder, "address": tiny_lm, "spans": tiny_ner}[task]
        recipe = {"tagger": tagger, "base": str(base), "settings": settings | more}
        job = services.start_training(actor=cast.manager, project=Project.objects.get(), send=False, **recipe)
        with monkeypatch.context() as patch:
            patch.setattr(module, "train", watched)
            running.run(job.pk, HANDLERS)
        job.refresh_from_db()
        assert job.state == "done", job.message
        return had

    return train


def project_with(cast, task, count=40):
    project = cast.project(task, LABELS[task])
    cast.load(project, rows(task, range(count)))
    return project


def card(made, number):
    return next(text for path, text in made.files.items() if path.endswith(f"-v{number}.md"))


@pytest.mark.once
@pytest.mark.parametrize("name", [name for name in TAGGERS if name != "slot-fill"])
def test_no_tagger_learns_from_a_test_item_of_a_release_made_before_or_after_it(cast, train, name):
    task = TAGGERS[name][0]
    project = project_with(cast, task)
    had = train(name)
    first = make_release(cast, project, seed=3)
    assert first.test == set(first.lines) - had and len(first.test) == 4
    cast.load(project, rows(task, range(40, 60)))
    second = make_release(cast, project, "v2")
    cast.load(project, [*rows(task, range(60, 80)), {**rows(task, [0])[0], "id": "twin", "text": min(second.test)}])
    had |= train(name)
    third = make_release(cast, project, "v3")
    assert second.test < third.test and not had & {third.lines[key]["text"] for key in third.test}
    assert NONE_LEARNED in card(third, 1) and NONE_LEARNED in card(third, 2)


@pytest.mark.once
def test_texts_that_an_adapter_has_read_do_not_become_test_items_once_they_are_labelled(cast, train):
    project = cast.project("spans", ("PER",))
    cast.load(project, rows("spans", range(60), settled=False))
    had = train("frozen")
    cast.load(project, rows("spans", range(60)))
    made = make_release(cast, project)
    assert len(made.test) == 6 and len(had) > 30 and not had & made.test


@pytest.mark.once
def test_the_gazetteer_harvests_no_name_from_a_test_item(cast, train):
    project = project_with(cast, "spans")
    train("ner")
    made = make_release(cast, project, test_percent=30)
    names = set(Entry.objects.filter(IN_FORCE).values_list("text", flat=True))
    assert names == {key.split()[0] for key in made.lines.keys() - made.test}


@pytest.mark.once
def test_a_test_item_gets_the_hint_that_one_other_final_supplied(cast, train):
    project = project_with(cast, "spans", 10)
    cast.load(project, [{**rows("spans", [1])[0], "id": "t", "text": "Sam1 is away"}])
    zip_only(cast, project, "a", test=["t"], train=["Sam1 is here"])
    train("held-out")
    items = [Item.objects.get(key=key) for key in ("t", "Sam1 is here")]
    assert [len(found) for found in lookup.matches(Version.objects.get(), items)] == [1, 0]


def test_a_tagger_that_learns_nothing_is_scored_on_every_final_and_binds_no_split(cast, train):
    project = project_with(cast, "address")
    train("slot-fill")
    assert Version.objects.get().scores["n"] == 40
    assert "They were drawn with seed 3" in make_release(cast, project, seed=3).methods


def test_a_tagger_keeps_off_the_test_items_of_releases_that_disagree(cast, train):
    project = project_with(cast, "address")
    zip_only(cast, project, "a", test=["Sam1 is here"], train=["Sam2 is here"])
    zip_only(cast, project, "b", test=["Sam2 is here"], train=["Sam1 is here"])
    assert not train("address") & {"Sam1 is here", "Sam2 is here"}


@pytest.mark.parametrize("options", [{"test_percent": 25}, {"group": "author"}])
def test_options_that_a_training_could_not_foresee_are_met_and_its_card_tells_the_overlap(cast, train, options):
    project = project_with(cast, "address")
    had = train("address")
    made = make_release(cast, project, **options)
    assert len(made.test) == (5 if "group" in options else 10)
    assert f"Its training had {len(had & made.test)} of this release’s" in card(made, 1)
    assert not train("address") & made.test


@pytest.mark.once
def test_a_classifier_s_group_column_holds_beside_a_test_split_that_divides_its_groups(cast, train):
    project = project_with(cast, "classify", 100)
    made = make_release(cast, project)
    assert not train("classifier", group="author") & made.test
    assert "shares values of “author” with other finals" in card(make_release(cast, project, "v2"), 1)


def imported_again(cast, project, job):
    undone(cast, job)
    imported(cast, project, [row | {"id": f"other {row['id']}"} for row in rows("address", range(40))])


def test_what_a_tagger_learned_stays_out_of_test_when_it_is_imported_again_under_other_ids(cast, train):
    project = cast.project("address", ())
    job = imported(cast, project, rows("address", range(40)))
    had = train("address")
    imported_again(cast, project, job)
    had |= train("address")
    made = make_release(cast, project, seed=3)
    assert len(made.test) == 4 and not had & {made.lines[key]["text"] for key in made.test}
    assert "Its training had 4 of the 4 dev items" in card(made, 1)


def test_a_version_with_no_record_is_not_cleared_by_importing_its_finals_again(cast, train):
    project = cast.project("address", ())
    job = imported(cast, project, rows("address", range(40)))
    train("address")
    Holdout.objects.all().delete()
    imported_again(cast, project, job)
    assert "It may have learned from this release’s test items: an import has" in card(make_release(cast, project), 1)
