from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.db.models import F
from django.urls import reverse

from apps.analysis.independence import independent_answers
from apps.archiving.deleting import delete
from apps.audit.models import Event
from apps.core.folds import fold_of
from apps.corpus.models import Final, Item
from apps.embeddings import refitting
from apps.embeddings.models import Embedding
from apps.embeddings.queries import learner_scores
from apps.jobs import folders, running
from apps.jobs.models import Job
from apps.jobs.queries import panel
from apps.projects.models import Project
from apps.splits.models import Holdout
from apps.taggers import catalogue
from apps.taggers.models import Prediction, Version
from apps.taggers.services import activate_version
from apps.taggers.sources import find, of_question
from tests.apps.embeddings.conftest import command, finish, rows
from workers.nlp.embeddings.encoder import SentenceEncoder
from workers.tasks import HANDLERS, embedding
from workers.tasks import refitting as task


@pytest.fixture
def project(cast, encoder):
    project = cast.project()
    cast.load(project, [*rows(range(12), final=True), *rows(range(100, 130))])
    command("prelabel", "--tagger=learner", f"--base={encoder}")
    return project


def due(seconds=20):
    """The refits that a worker would start once this long has passed."""
    Job.objects.update(touched_at=F("touched_at") - timedelta(seconds=seconds))
    return refitting.start_due_refits(send=False)


def refit(cast, project, number):
    cast.load(project, rows([number], final=True))
    [job] = due()
    return finish(job)


def active():
    return Version.objects.get(is_active=True)


def test_it_prelabels_and_needs_no_job_to_be_judged(project):
    wanted = {item.pk: {"label": "yes" if int(item.key[1:]) % 2 else "no"} for item in Item.objects.all()}
    made = list(Prediction.objects.all())
    assert len(made) == 30 and all(each.answer == wanted[each.item_id] for each in made)
    assert all(each.score == pytest.approx(each.probabilities[each.answer["label"]], abs=1e-3) for each in made)
    found = independent_answers(find(project.question, "learner"))
    assert found.answers == wanted and not (found.taught or found.unasked)
    assert (active().learned_from, active().scores["n"], len(Holdout.objects.get().test)) == (11, 12, 1)
    assert "commonest answer would get 50.0%" in active().method
    delete(project)
    assert not Embedding.objects.exists()


@pytest.mark.once
def test_a_final_shapes_no_answer_of_its_own_fold_and_a_test_final_none(project):
    def flip(key):
        before, final = learner_scores(active()), Final.objects.get(item__key=key)
        Final.objects.filter(pk=final.pk).update(answer={"label": "no" if final.answer["label"] == "yes" else "yes"})
        command("prelabel")
        changed = [pk for pk, score in learner_scores(active()).items() if score != before[pk]]
        return fold_of(final.item.text), {fold_of(item.text) for item in Item.objects.filter(pk__in=changed)}

    holdout = Holdout.objects.get()
    assert flip(holdout.test[0])[1] == set()
    own, changed = flip(holdout.finals[0])
    assert changed == set(range(5)) - {own} and active().number == 3


@pytest.mark.once
def test_each_text_is_embedded_once_and_a_set_of_labels_is_learned(cast, encoder, monkeypatch):
    embedded, embed = [], SentenceEncoder.embed
    monkeypatch.setattr(SentenceEncoder, "embed", lambda self, given: embedded.extend(given[1:]) or embed(self, given))
    project = cast.project("multilabel", ("a", "b", "unused"))
    finals = [{"text": row["text"], "labels": ["a", "b"] * (n % 2)} for n, row in enumerate(rows(range(16)))]
    cast.load(project, finals[:3])
    with pytest.raises(CommandError, match="at least 4 finals with different texts, and the project has 3"):
        command("train", "--tagger=learner", f"--base={encoder}")
    cast.load(project, [*finals[3:], *rows([1, 2])])
    command("prelabel", "--tagger=learner", f"--base={encoder}")
    answers = Prediction.objects.order_by("item").values_list("answer", flat=True)
    assert list(answers) == [{"labels": ["a", "b"]}, {"labels": []}]
    assert (len(embedded), len(set(embedded)), Embedding.objects.count()) == (16, 16, 18)


def test_refits_follow_finals_and_leave_little_behind(cast, project, django_capture_on_commit_callbacks):
    finish(*due())
    assert active().number == 1 and not due(3600)
    cast.load(project, rows([20], final=True))
    Job.objects.update(touched_at=Event.objects.latest("pk").at)
    assert not due(0)
    finish(*due())
    second, last_event = active(), Event.objects.latest("pk")
    assert last_event.action == "tagger.refitted" and folders.files_in(second.stored_as)
    with django_capture_on_commit_callbacks(execute=True):
        for number in range(21, 24):
            refit(cast, project, number)
    assert list(Version.objects.order_by("pk").values_list("number", flat=True)) == [1, 4, 5]
    assert set(Prediction.objects.values_list("number", "is_prelabel")) == {(5, True)}
    assert not folders.files_in(second.stored_as)
    assert Job.objects.filter(name="refit").count() == 2 and Holdout.objects.count() == 3
    assert all(job.name != "refit" for job in panel(project).jobs)
    assert set(Event.objects.filter(pk__gt=last_event.pk).values_list("action", flat=True)) == {"items.imported"}
    assert [source.name for source in of_question(project.question)] == ["learner v5", "learner v1"]


@pytest.mark.once
def test_the_least_sure_are_fresh_at_once_and_the_rest_after_a_pause(cast, project, monkeypatch):
    monkeypatch.setattr(task, "NEXT_ITEMS", 4)
    Project.objects.update(serves_uncertain=True, random_percent=0)
    assert "once labelling pauses" in refit(cast, project, 20).message
    scores, unread = learner_scores(active()), Item.objects.filter(state="new")
    order = sorted(unread.values_list("pk", flat=True), key=scores.get)
    served = unread.order_by("rank").values_list("pk", flat=True)
    assert list(served[:4]) == order[:4]
    assert set(Prediction.objects.filter(number=2).values_list("item", flat=True)) == set(order[:4])
    assert not due(20)
    finish(*due(60))
    assert list(served.all()) == order and Prediction.objects.filter(number=2).count() == 30 and not due(3600)


@pytest.mark.once
def test_a_refit_leaves_another_taggers_prelabel_on_screen(cast, project):
    cast.load(project, [rows([200])[0] | {"prediction": {"tagger": "gpt", "label": "yes"}}, *rows([201])])
    refit(cast, project, 20)
    shown = Prediction.objects.filter(is_prelabel=True, item__key__in=["i200", "i201"]).order_by("item")
    assert [each.tagger for each in shown] == ["gpt", "learner"]


@pytest.mark.once
def test_stopping_or_rolling_back_ends_the_refits(cast, project):
    manager, address = cast.client(cast.manager), reverse("set-refitting", args=["study"])
    assert "Stop refitting" in manager.get(reverse("taggers", args=["study"])).text
    cast.load(project, rows([20], final=True))
    [waiting] = due()
    assert "learner v1 stays as it is" in manager.post(address, follow=True).text
    running.run(waiting.pk, HANDLERS)
    assert active().number == 1 and not due()
    command("prelabel")
    assert (active().number, active().is_refitted) == (2, False)

    manager.post(address, {"is_on": "yes"})
    refit(cast, project, 21)
    for number in (1, 3):
        activate_version(actor=cast.manager, version=Version.objects.get(number=number))
        cast.load(project, rows([30 + number], final=True))
        assert not due()
    assert not Version.objects.filter(is_interim=True).exists()


@pytest.mark.once
def test_the_default_base_suits_the_language(cast):
    english = ["The soup was cold and the waiter was rude.", "lol no way", "Thanks, Mira!"] * 5
    for slug, texts, base in (
        ("en", english, catalogue.MINILM),
        ("zh", ["今天的天气很好，我们一起去公园散步吧。"], catalogue.MULTILINGUAL_MINILM),
        ("mixed", english + ["Die Suppe war kalt und der Kellner unfreundlich."] * 5, catalogue.MULTILINGUAL_MINILM),
    ):
        project = cast.project(slug=slug)
        cast.load(project, [{"id": str(n), "text": each} for n, each in enumerate(texts)])
        assert embedding.base_by_language(project) == base
