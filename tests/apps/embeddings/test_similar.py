import pytest
from django.urls import reverse

from apps.annotation.models import Exposure
from apps.core.errors import Refused
from apps.corpus.models import Item
from apps.embeddings import services, similar
from apps.embeddings.models import Embedding
from apps.jobs.models import Job
from apps.people.models import User
from apps.projects.exposure_limits import read_today
from apps.projects.models import Member, Project
from apps.review.data.erasing_samples import erase_samples
from apps.review.models import Account, SampledPost
from tests.apps.api.conftest import api  # noqa: F401
from tests.apps.embeddings.conftest import finish, rows
from workers.tasks import embedding


@pytest.fixture
def project(cast, encoder, monkeypatch):
    monkeypatch.setattr("apps.taggers.catalogue.MINILM", encoder)
    monkeypatch.setattr("apps.taggers.catalogue.MULTILINGUAL_MINILM", encoder)
    project = cast.project()
    cast.load(project, [*rows([1]), rows([1])[0] | {"id": "twin"}, *rows([2, 4]), *rows([3, 6], final=True)])
    return project


def panel(client, key="i1", method="get", query=""):
    address = reverse("similar-items", args=["study", Item.objects.get(key=key).pk])
    return getattr(client, method)(address + query, headers={"HX-Request": "true"})


def keys(reply):
    return [each.item.key for each in reply.context["found"].neighbours]


def embed(cast, project):
    return finish(services.start_embedding(actor=cast.manager, project=project, send=False))


def test_the_page_offers_to_embed_and_then_lists_the_nearest(cast, project):
    judge = cast.client(cast.judge)
    assert "Embed 6 items" in panel(judge).text
    assert "No worker is running" in panel(judge, method="post").text + panel(judge, method="post").text
    assert finish(Job.objects.get(name="embed")).message.startswith("Embedded 6 items")
    reply = panel(judge, query="?waiting=1")
    assert keys(reply)[:2] == ["twin", "i3"] and len(keys(reply)) == 5 and "Similarity 1.00" in reply.text
    assert keys(panel(judge, query="?finals=1")) == ["i3", "i6"]
    Item.objects.filter(key="twin").update(state="discarded", turn=None)
    cast.load(project, rows([5]))
    reply = panel(judge)
    assert keys(reply)[0] == "i3" and "Left out: 1 item with no embedding" in reply.text


@pytest.mark.once
def test_a_final_that_is_shown_is_seen_and_harmful_texts_count(cast, project):
    embed(cast, project)
    Member.objects.create(project=project, user=cast.ann, role="adjudicator")
    for person in (cast.ann, cast.ben):
        cast.label_next(person, project, label="yes")
    Project.objects.update(is_harmful=True)
    ann, before = cast.client(cast.ann), read_today(cast.ann)
    for _ in range(2):
        assert "i1" in keys(panel(ann, "twin"))
    assert list(Exposure.objects.values_list("item__key", flat=True)) == ["i1"]
    assert read_today(cast.ann) == before + 5
    User.objects.update(daily_limit=5)
    assert "reached today’s limit" in (page := panel(ann, "twin").text) and "dear sam" not in page


@pytest.mark.once
def test_no_more_harmful_texts_are_shown_than_the_limit_leaves(cast, project, api):  # noqa: F811
    embed(cast, project)
    nearest = keys(panel(judge := cast.client(cast.judge), "twin"))
    Project.objects.update(is_harmful=True)
    User.objects.update(daily_limit=2)
    assert keys(panel(judge, "twin")) == nearest[:2] and read_today(cast.judge) == 2
    reply = api("judge", "get", f"/api/v1/projects/study/items/{Item.objects.get(key='twin').pk}/similar/")
    assert reply.status_code == 409 and "limit" in reply.json()["error"]["message"]


@pytest.mark.once
def test_the_api_keeps_withheld_posts_out_and_erasing_takes_their_embeddings(cast, project, api):  # noqa: F811
    first, twin = Item.objects.order_by("pk")[:2]
    api.token("judge")

    def ask(item):
        return api("judge", "get", f"/api/v1/projects/study/items/{item.pk}/similar/?count=1")

    assert "no embedding" in ask(first).json()["error"]["message"]
    embed(cast, project)
    assert [(each["key"], each["similarity"]) for each in ask(first).json()["results"]] == [("twin", 1.0)]
    account = Account.objects.create(project=cast.project("review", (), slug="accounts"), key="a")
    SampledPost.objects.create(item=twin, account=account)
    [nearest] = ask(first).json()["results"]
    assert (nearest["key"], nearest["final"]["label"]) == ("i3", "yes")
    assert "withheld" in ask(twin).json()["error"]["message"]
    erase_samples(cast.manager, account)
    embed(cast, project)
    assert Embedding.objects.count() == 5 and not Embedding.objects.filter(item=twin).exists()


@pytest.mark.once
def test_a_conversation_is_like_its_judged_turn(cast, project):
    talk = cast.item_of_parts(
        project, "talk", ("1", "bot", rows([2])[0]["text"] * 3), ("2", "user", rows([1])[0]["text"])
    )
    embed(cast, project)
    [nearest] = similar.find(project, talk, count=1, finals_only=False).neighbours
    assert nearest.item.key in ("i1", "i3") and nearest.similarity < 0.9999


@pytest.mark.once
def test_a_model_that_was_swapped_for_another_is_refused(project, encoder):
    services.register_encoder(project, encoder, bytes(range(1, 17)))
    with pytest.raises(Refused, match="has changed since"):
        embedding.embeddings_of(project, encoder, list(Item.objects.all()))
