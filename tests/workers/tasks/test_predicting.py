import weakref

import pytest

from apps.corpus.models import Item
from apps.gazetteer.matching import ALWAYS, Matcher, Pattern
from apps.jobs import running
from apps.taggers import queries, services
from tests import tiny_models
from workers.nlp.tybert.tagging import SpanTagger
from workers.tasks import HANDLERS, predicting

pytestmark = pytest.mark.once


@pytest.fixture
def version(cast, tmp_path):
    cast.manager.is_superuser = True
    project, base = cast.project("spans", ("PER", "LOC", "FIRM")), str(tiny_models.ner_model(tmp_path))
    job = services.start_training(actor=cast.manager, project=project, tagger="ner", base=base, send=False)
    running.run(job.pk, HANDLERS)
    return queries.active_version(project)


@pytest.fixture
def asked(monkeypatch):
    texts, predict = [], SpanTagger.predict

    def noting(self, examples):
        texts.extend(example.text for example in examples)
        return predict(self, examples)

    monkeypatch.setattr(SpanTagger, "predict", noting)
    return texts


def answers(version, texts, *lines):
    matches = [Matcher(lines).find(text) for text in texts]
    return [each.answer for each in predicting.predict(version, [Item(text=text) for text in texts], matches)]


def test_a_repeated_text_is_read_once_unless_its_matches_differ(version, asked):
    first, second, third = answers(version, ["hi Mira", "the dude", "hi Mira"])
    assert (third, answers(version, ["the dude"]), asked) == (first, [second], ["hi Mira", "the dude"])
    (forced,) = answers(version, ["hi Mira"], Pattern("Mira", "FIRM", ALWAYS))
    assert {"start": 3, "end": 7, "label": "FIRM"} in forced["spans"]


def test_only_so_many_guesses_are_remembered(version, asked, monkeypatch):
    monkeypatch.setattr(predicting, "ANSWERS_CACHED", 1)
    answers(version, ["hi", "hey"])
    answers(version, ["hi"])
    assert (asked, len(predicting.remembered(version.key))) == (["hi", "hey", "hi"], 1)


def test_a_dropped_tagger_is_freed_once_another_is_loaded(version):
    tagger = predicting.loaded(version.key)
    tagger.network.itself = [tagger]  # a cycle, which only the collector can free
    dropped = weakref.ref(tagger)
    del tagger
    predicting.loaded.cache_clear()
    predicting.loaded(version.key)
    assert dropped() is None
