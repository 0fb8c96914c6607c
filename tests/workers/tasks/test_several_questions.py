"""Each question has taggers of its own, and the gazetteer serves the question of spans whatever its key."""

import pytest
from django.urls import reverse

from apps.corpus.models import Final, Item
from apps.gazetteer.models import Entry
from apps.jobs import running
from apps.projects.models import WhichQuestion
from apps.taggers import catalogue, queries, services
from apps.taggers.models import Prediction
from workers.tasks import HANDLERS

pytestmark = pytest.mark.django_db(transaction=True)
QUESTIONS = (
    {"key": "tone", "kind": "label", "labels": ["bad", "good"]},
    {"key": "topics", "kind": "labels", "labels": ["bad", "cost"], "when": {"tone": ["bad"]}},
    {"key": "names", "kind": "spans", "labels": ["LOC"]},
)
OSLO = [{"start": 0, "end": 4, "label": "LOC"}]


@pytest.fixture
def project(cast, monkeypatch):
    kinds = ("label", "labels", "spans")
    tagger = catalogue.Tagger("commonest", "A baseline.", "tests.seams.commonest", kinds=kinds, bases=("none",))
    monkeypatch.setattr(catalogue, "TAGGERS", (tagger, *catalogue.TAGGERS))
    project = cast.study(QUESTIONS)
    for number, answer in enumerate([{"tone": "good"}, {"tone": "good"}, {"tone": "bad", "topics": ["cost"]}]):
        item = Item.objects.create(project=project, key=number, text=f"Oslo {number}", state="final", turn=None)
        Final.objects.create(project=project, item=item, answer=answer | {"names": OSLO}, source="imported")
    Item.objects.create(project=project, key="open", text="Oslo again")
    return project


def train(cast, project, key):
    job = services.start_training(
        actor=cast.manager, project=project.about(key), tagger="commonest", then_prelabel=True, send=False
    )
    running.run(job.pk, HANDLERS)
    job.refresh_from_db()
    assert job.state == "done", job.message
    return job


def test_each_question_learns_from_the_finals_that_answer_it(cast, project):
    jobs = [train(cast, project, key) for key in ("tone", "topics", "names")]
    active = [queries.active_version(each) for each in project.about_each()]
    assert [(each.number, each.learned_from) for each in active] == [(1, 3), (2, 1), (3, 3)]
    assert jobs[1].title == "Train commonest for “topics” and pre-label"
    prelabels = Prediction.objects.filter(item__key="open", is_prelabel=True).order_by("question")
    assert [each.answer for each in prelabels] == [{"tone": "good"}, {"topics": ["cost"]}, {"names": OSLO}]
    assert list(Entry.objects.values_list("text", "label")) == [("Oslo", "LOC")]


def test_a_tagger_is_never_trained_for_the_first_question_by_default(cast, project):
    with pytest.raises(WhichQuestion, match="tone, topics and names"):
        services.start_training(actor=cast.manager, project=project, tagger="commonest")


def test_the_pages_keep_to_their_question(cast, project):
    train(cast, project, "tone"), train(cast, project, "names")
    client, address = cast.client(cast.manager), reverse("taggers", args=["study"])
    assert client.get(address).url == f"{address}?question=tone"
    shown = [client.get(address, {"question": key}).context["versions"] for key in ("tone", "topics", "names")]
    assert [[version.number for version in each] for each in shown] == [[1], [], [2]]
    assert f"{address}?question=names" in client.get(reverse("version", args=["study", 2])).text
    assert client.get(reverse("inbox", args=["study"])).context["version"].number == 2
