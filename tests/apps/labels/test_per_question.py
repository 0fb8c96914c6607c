"""Two questions have labels of the same names, and a third depends on the first."""

import pytest

from apps.adjudication.models import Ruling, RulingDraft
from apps.annotation.models import Annotation, Lease
from apps.corpus.models import Final, Item
from apps.labels import services
from apps.labels.models import Original, Relabelling
from apps.projects.models import Project
from apps.taggers.models import Prediction

QUESTIONS = (
    {"key": "rude", "kind": "label", "labels": ["no", "maybe", "yes"]},
    {"key": "true", "kind": "label", "labels": ["no", "maybe", "yes"]},
    {"key": "why", "kind": "text", "is_required": False, "when": {"rude": ["maybe"]}},
)
BOTH = {"rude": "maybe", "true": "maybe", "why": "maybe"}


@pytest.fixture
def item(cast):
    project = cast.study(QUESTIONS)
    item = Item.objects.create(project=project, key="a", text="Some text")
    cast.label_next(cast.ann, project, **BOTH)
    cast.label_next(cast.ben, project, rude="yes", true="yes")
    return item


def about(key):
    return Project.objects.get().about(key)


def merge(cast, key):
    _, maybe, yes = about(key).question.label_list
    return services.merge_labels(actor=cast.manager, project=about(key), label_id=maybe.pk, into_id=yes.pk)


def test_a_rename_touches_only_its_own_question(cast, item):
    Lease.objects.filter(annotator=cast.ann).update(draft=BOTH, prelabel={"true": "maybe"})
    Ruling.objects.create(item=item, by=cast.judge, outcome="settled", answer=BOTH)
    RulingDraft.objects.create(item=item, by=cast.judge, revision=0, answer=BOTH)
    for question in about("rude").question_list[:2]:
        Prediction.objects.create(item=item, question=question, tagger="t", answer={question.key: "maybe"})
    label = about("rude").question.label_list[1]
    reply = cast.client(cast.manager).post(f"/p/study/labels/{label.pk}/", {"name": "unsure"}, follow=True)

    assert reply.redirect_chain == [("/p/study/labels/?question=rude", 302)]
    lease = Lease.objects.get(annotator=cast.ann)
    stored = (Annotation.objects.get(annotator=cast.ann), Ruling.objects.get(), RulingDraft.objects.get())
    assert [lease.draft, *(each.answer for each in stored)] == [BOTH | {"rude": "unsure"}] * 4
    assert lease.prelabel == {"true": "maybe"}
    assert [each.answer for each in Prediction.objects.order_by("pk")] == [{"rude": "unsure"}, {"true": "maybe"}]
    assert (about("why").question.when, about("true").question.label_names[1]) == ({"rude": ["unsure"]}, "maybe")


def test_merges_in_two_questions_are_undone_in_either_order(cast, item):
    first = merge(cast, "rude")
    assert (about("why").question.when, Item.objects.get().state) == ({"rude": ["yes"]}, "dispute")
    merge(cast, "true")
    assert Final.objects.get().answer == {"rude": "yes", "true": "yes"}
    assert [each.value for each in Original.objects.order_by("pk")] == [{"rude": "maybe"}, {"true": "maybe"}]

    cast.client(cast.manager).post(f"/p/study/labels/merges/{first.pk}/undo/")
    assert Relabelling.objects.get(kind="undo").is_finished
    assert Annotation.objects.get(annotator=cast.ann).answer == BOTH | {"true": "yes"}
    assert (about("why").question.when, Item.objects.get().state) == ({"rude": ["maybe"]}, "dispute")


def test_the_pages_count_and_show_each_question_apart(cast, item):
    browser = cast.client(cast.manager)
    rows = browser.get("/p/study/labels/?question=true").context["rows"]
    assert [(label.name, count) for label, _, count, _ in rows] == [("no", 0), ("maybe", 1), ("yes", 1)]
    _, maybe, yes = about("rude").question.label_list
    page = browser.get(f"/p/study/labels/{maybe.pk}/merge/", {"into": yes.pk})
    assert page.context["preview"]["Disputes that become unanimous finals"] == 0
    assert "“why” is asked after only one of these two labels" in page.text
    assert "has no labels" in browser.get("/p/study/labels/?question=why").text
    assert "Asked only if rude is “<bdi>maybe</bdi>”" in browser.get("/p/study/guidelines/").text
