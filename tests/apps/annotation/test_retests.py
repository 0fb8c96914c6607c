import pytest
from django.db.models import Q

from apps.adjudication import services as adjudication
from apps.agreement import report
from apps.annotation import queries, standing
from apps.annotation.models import Annotation, Lease, Quota, Retest
from apps.annotation.retests import files, serving
from apps.annotation.services import answers, leases, rework
from apps.annotation.services.blindness import record_seen
from apps.corpus.models import Item
from apps.formats import records as native
from apps.projects.exposure_limits import read_today
from apps.taggers.models import Prediction
from tests.apps.api.conftest import Api
from tests.apps.pages import Pages, final_of, fresh, tried


@pytest.fixture
def pages(cast, monkeypatch):
    """Ann has answered three items. Only the first lies before the gap, and every item served from now is a retest."""
    monkeypatch.setattr(serving, "GAP", 2)
    pages = Pages(cast, items=8)
    for _ in range(3):
        pages.answer("ann", "yes")
    pages.first = pages.items[0]
    pages.project.retest_percent, pages.project.unassisted_percent = 100, 0
    pages.project.save()
    return pages


def retests():
    return list(Retest.objects.filter(is_current=True).order_by("pk").values_list("answer__label", flat=True))


def readings(item):
    return list(Annotation.objects.filter(item=item).order_by("pk").values_list("answer__label", flat=True))


def test_a_retest_looks_new_and_changes_nothing_but_the_count(pages):
    pages.answer("ben", "yes")
    before = (fresh(pages.first).revision, final_of(pages.first), report.as_json(report.overall(pages.project)))
    card = pages.get("ann", "label")
    assert card.context["lease"].item == pages.first and card.context["done"] == 3
    assert "You have answered" not in card.text and 'name="based_on" value="0"' in card.text and ">Skip<" in card.text
    saved = pages.post("ann", "submit", pages.first, label="no", based_on=0)
    assert saved.context["status"] == "Saved" and retests() == ["no"] and readings(pages.first) == ["yes", "yes"]
    assert (fresh(pages.first).revision, final_of(pages.first), report.as_json(report.overall(pages.project))) == before
    assert queries.progress(pages.cast.ann, pages.project)[0] == 4


def test_it_comes_once_and_only_after_the_gap(pages):
    order = [pages.answer("ann", "yes").key for _ in range(7)]
    assert order == ["i0", "i1", "i2", "i3", "i4", "i5", "i3"] and len(retests()) == 4


def test_an_answer_revised_lately_is_not_due(pages):
    answers.submit(
        actor=pages.cast.ann, project=pages.project, item_id=pages.first.pk, answer={"label": "no"}, based_on=1
    )
    assert pages.served("ann").key == "i3"


def test_holding_a_retest_keeps_nobody_else_from_the_item(pages):
    assert pages.served("ann") == pages.first
    standing.refresh(pages.project, [fresh(pages.first)])
    assert pages.answer("ben", "yes") == pages.first and final_of(pages.first) == ({"label": "yes"}, "unanimous")
    assert pages.served("ann") == pages.first


def test_it_has_no_prelabel_if_the_first_reading_had_none(pages):
    suggestion = {"question": pages.project.question, "tagger": "t", "answer": {"label": "no"}, "is_prelabel": True}
    Prediction.objects.bulk_create(Prediction(item=item, **suggestion) for item in pages.items)
    assert [leases.serve(actor=pages.cast.ann, project=pages.project).prelabel for _ in range(2)] == [None, None]


def test_back_shows_the_retest_and_revises_it_even_after_a_ruling(pages):
    pages.answer("ben", "no")
    assert pages.answer("ann", "no") == pages.first
    pages.rule("judge", fresh(pages.first), label="yes")
    card = pages.get("ann", "revisit", pages.first).context
    assert card["own"].answer == {"label": "no"} and not card["frozen"]
    pages.post("ann", "submit", pages.first, label="yes", based_on=1)
    assert retests() == ["yes"] and Retest.objects.count() == 2 and readings(pages.first) == ["yes", "no"]


def test_a_resend_saves_once_and_may_correct(pages):
    pages.served("ann")
    for number, label in enumerate(["no", "no", "yes"]):
        assert pages.post("ann", "submit", pages.first, label=label, **tried(number)).status_code == 200
    assert retests() == ["yes"] and Retest.objects.count() == 2


def test_the_api_serves_and_saves_it_as_a_new_item(pages):
    api = Api(pages.cast)
    served = api("ann", "post", "next/").json()
    assert (served["id"], served["sent_back"]) == (pages.first.pk, None)
    for _ in range(2):
        saved = api("ann", "post", f"items/{served['id']}/annotation/", {"label": "no"}).json()
        assert saved == {"label": "no", "revision": 1, "is_late": False, "next": None}
    assert Retest.objects.count() == 1 and readings(pages.first) == ["yes"]


def test_skipping_and_flagging_tell_nothing(pages):
    pages.served("ann")
    assert pages.post("ann", "flag", pages.first, text="Odd").text == "Flagged. Now answer or skip"
    assert pages.post("ann", "skip", pages.first).context["status"] == "Skipped"
    assert "You skipped this item" in pages.get("ann", "revisit", pages.first).text
    assert not retests() and readings(pages.first) == ["yes"]


def test_a_page_with_the_first_answer_revises_that_and_ends_the_retest(pages):
    pages.served("ann")
    pages.post("ann", "submit", pages.first, label="no", based_on=1)
    assert not retests() and readings(pages.first) == ["yes", "no"]


def test_a_lapsed_retest_can_be_answered_late_or_gives_the_first_answer_back(pages):
    pages.served("ann")
    leases.lapse(pages.project, list(Lease.objects.filter(is_retest=True)))
    assert pages.get("ann", "revisit", pages.first).context["own"].answer == {"label": "yes"}
    pages.served("ann")
    leases.lapse(pages.project, list(Lease.objects.filter(is_retest=True)))
    pages.post("ann", "submit", pages.first, label="no")
    assert retests() == ["no"] and readings(pages.first) == ["yes"]


@pytest.mark.parametrize("feedback", ["seen", "sent back", "example", "discarded"])
def test_there_is_none_after_feedback(pages, feedback):
    item, on = pages.answer("ben", "no"), {"project": pages.project, "item_id": pages.first.pk}
    if feedback == "seen":
        record_seen(actor=pages.cast.ann, project=pages.project, items=[item])
    elif feedback == "sent back":
        own = queries.own_annotation(pages.cast.ann, item)
        rework.send_back(actor=pages.cast.judge, annotation_id=own.pk, comment="Again", **on)
        leases.skip(actor=pages.cast.ann, **on)
    else:
        ruling = {"outcome": "settled", "answer": {"label": "no"}, "as_example": True}
        ruling = ruling if feedback == "example" else {"outcome": "discarded"}
        adjudication.rule(actor=pages.cast.judge, revision=item.revision, **on, **ruling)
    assert pages.served("ann").key == "i3"


def test_feedback_while_it_is_on_screen_ends_it(pages):
    item = pages.answer("ben", "no")
    pages.served("ann")
    record_seen(actor=pages.cast.ann, project=pages.project, items=[item])
    assert "You have seen what others said" in pages.post("ann", "submit", item, label="no").text
    assert not retests() and pages.served("ann").key == "i3"


def test_work_sent_back_after_a_retest_is_the_first_answer(pages):
    item = pages.answer("ben", "no")
    pages.answer("ann", "no")
    own = queries.own_annotation(pages.cast.ann, item)
    rework.send_back(actor=pages.cast.judge, project=pages.project, item_id=item.pk, annotation_id=own.pk, comment="?")
    assert pages.get("ann", "label").context["own"] == own
    pages.post("ann", "submit", item, label="no", based_on=1, sent_back="yes")
    assert retests() == ["no"] and readings(item) == ["yes", "no", "no"]


def test_it_counts_towards_a_quota_and_the_daily_limit(pages):
    Quota.objects.create(project=pages.project, annotator=pages.cast.ann, items=4)
    pages.answer("ann", "no")
    assert pages.served("ann") is None
    pages.project.is_harmful = True
    pages.project.save()
    assert read_today(pages.cast.ann) == 4


def test_stored_ones_are_not_stored_twice_and_replaced_ones_come_back(pages):
    project, reader = pages.project, (pages.first.pk, pages.cast.ann.pk)
    no, yes = native.Retest({"label": "no"}, "2024-01-02T03:04:05+00:00", seconds=2.5), native.Retest({"label": "yes"})
    assert [files.store(project, {reader: given}) for given in ([no], [no], [no, yes])] == [1, 0, 1]
    assert files.by_name(Q(item__project=project)) == {(pages.first.pk, "ann"): [no, yes]}
    assert files.store(project, {reader: [yes]}, replacing=[reader]) == 1 and retests() == ["yes"]
    Retest.objects.filter(is_current=True).delete()
    files.restore([pages.first.pk])
    assert retests() == ["no", "yes"] and pages.served("ann").key == "i3"
    assert Item.objects.get(pk=pages.first.pk).state == "partial"


def test_a_manager_sets_the_share(cast):
    pages = Pages(cast, items=0)
    assert "less than or equal to 50" in pages.post("manager", "serving", random_percent=20, retest_percent=51).text
    pages.post("manager", "serving", random_percent=20, retest_percent=5)
    pages.project.refresh_from_db()
    assert pages.project.retest_percent == 5
