"""Taggers that were made here, side by side."""

import uuid

import pytest

from apps.corpus.models import Item
from apps.jobs import services as jobs
from apps.taggers import choosing, queries, sources
from apps.taggers.models import Abstention, FormerPrediction, Prediction, Version
from apps.taggers.services import add_version, save_abstentions, save_predictions, show_stored


def make_version(cast, project, base, tagger="ner"):
    job = jobs.start(actor=cast.manager, project=project, name="train", title="", queue="", arguments={}, send=False)
    version = Version(project=project, question=project.question, job=job, key=uuid.uuid4(), seed=0, learned_from=0)
    version.tagger, version.base = tagger, base
    add_version(actor=cast.manager, version=version, activate=False)
    return version


def answer(cast, version, items, label, **more):
    made = [Prediction(item=item, answer={"label": label}, rationale=f"It is {label}.") for item in items]
    save_predictions(actor=cast.manager, version=version, predictions=made, **more)


def stored(item):
    return {(each.number, each.answer["label"], each.is_prelabel) for each in Prediction.objects.filter(item=item)}


@pytest.fixture
def project(cast):
    return cast.project()


def test_a_version_replaces_only_its_own_tagger_and_base_model(cast, project):
    read, unread = items = cast.items(project, 2)
    Item.objects.filter(pk=read.pk).update(state=Item.State.PARTIAL)
    first, other, second = (make_version(cast, project, base) for base in ("small", "large", "small"))
    answer(cast, first, items, "yes")
    answer(cast, other, items, "no")
    assert stored(unread) == {(1, "yes", False), (2, "no", True)}
    answer(cast, second, items, "no", take_over=False)
    assert stored(unread) == {(3, "no", False), (2, "no", True)}
    assert list(FormerPrediction.objects.values_list("item", "number", "rationale")) == [(read.pk, 1, "It is yes.")]

    assert (queries.awaiting_prelabel(second).count(), queries.unanswered(second, Item.objects.all()).count()) == (2, 0)
    assert show_stored(actor=cast.manager, version=second, item_ids=[unread.pk]) == 1
    assert stored(unread) == {(3, "no", True), (2, "no", False)}


def test_an_abstention_and_an_answer_replace_each_other(cast, project):
    [item] = items = cast.items(project, 1)
    other, first, second = (make_version(cast, project, base) for base in ("large", "small", "small"))
    answer(cast, other, items, "no")
    answer(cast, first, items, "yes")
    for _ in range(2):
        save_abstentions(actor=cast.manager, version=second, reasons={item.pk: "not JSON"})
    assert stored(item) == {(1, "no", True)} and not queries.awaiting_prelabel(second)
    assert sources.answers_of(sources.find(project.question, "ner v3")).abstained == {item.pk}
    answer(cast, second, items, "yes")
    assert stored(item) == {(1, "no", False), (3, "yes", True)} and not Abstention.objects.exists()


def test_a_chosen_tagger_stays_the_only_one_shown_through_its_later_versions(cast, project):
    first, second = items = cast.items(project, 2)
    chosen, other, newer = (make_version(cast, project, base) for base in ("small", "large", "small"))
    answer(cast, other, items, "no")
    choosing.start_showing(actor=cast.manager, project=project, mode=choosing.TAGGER, tagger=str(chosen))
    answer(cast, newer, [first], "yes")
    answer(cast, other, items, "no")
    assert (stored(first), stored(second)) == ({(3, "yes", True), (2, "no", False)}, {(2, "no", False)})
    assert not queries.awaiting_prelabel(other)
