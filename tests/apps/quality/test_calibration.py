import pytest
from django.urls import reverse

from apps.agreement.report import overall
from apps.annotation.models import Annotation
from apps.annotation.queries import waiting_count
from apps.annotation.services import answers, leases
from apps.corpus.models import Item
from apps.projects.errors import Refused
from apps.projects.models import Project
from apps.quality.calibration.services import end_round, start_round
from apps.taggers.models import Prediction
from tests.apps.pages import Pages, final_of, fresh, read_by


@pytest.fixture
def pages(cast):
    return Pages(cast, items=6)


def start(pages, items=2, **options):
    return start_round(actor=pages.cast.manager, project=pages.project, items=items, **options)


def end(pages, number=1):
    end_round(actor=pages.cast.manager, project=pages.project, number=number)


def side_by_side(pages, who):
    return pages.cast.client(getattr(pages.cast, who)).get(reverse("calibration-round", args=[pages.project.slug, 1]))


def test_everyone_reads_the_same_items_without_prelabels_and_then_waits(pages):
    Prediction.objects.bulk_create(Prediction(item=each, tagger="t", answer={"label": "yes"}) for each in pages.items)
    start(pages)
    assert waiting_count(pages.cast.ann, pages.project) == 2
    read = [{pages.answer(who, "yes").pk for _ in range(2)} for who in ("ann", "ben", "cat")]
    assert read[0] == read[1] == read[2] == set(Item.objects.filter(round=1).values_list("pk", flat=True))
    assert set(Annotation.objects.values_list("purpose", "prelabel")) == {("calibration", None)}
    assert "You have finished calibration round 1" in pages.get("ann", "label").text
    assert waiting_count(pages.cast.ann, pages.project) == 0
    assert "End the round" in pages.get("manager", "overview").text
    end(pages)
    assert pages.served("ann").round is None


def test_other_work_can_go_on_during_a_round(pages):
    start(pages, 1, pauses_other_work=False)
    assert [pages.answer("ann", "yes").round for _ in range(2)] == [1, None]


def test_no_answer_shows_until_the_round_ends_and_then_all_do(pages):
    start(pages)
    for who, label in (("ann", "yes"), ("ann", "yes"), ("ben", "no"), ("ben", "yes")):
        item = pages.answer(who, label)
    assert (final_of(item), side_by_side(pages, "cat").status_code) == (None, 302)
    assert pages.get("ann", "discussion", item).status_code == 404
    end(pages)
    page = side_by_side(pages, "cat")
    assert [[camp.names for camp in camps] for _, camps, _ in page.context["disputed"] + page.context["agreed"]] == [
        [["ann"], ["ben"]],
        [["ann", "ben"]],
    ]
    assert sorted(Item.objects.filter(round=1).values_list("state", flat=True)) == ["dispute", "final"]
    assert pages.post("cat", "discussion", item, text="I would have said no").status_code == 200
    with pytest.raises(Refused, match="round has ended"):
        answers.submit(actor=pages.cast.ann, project=pages.project, item_id=item.pk, answer={"label": "no"}, based_on=1)


def test_each_round_has_its_agreement_and_none_enters_the_headline(pages):
    for number, second in ((1, ["no", "yes"]), (2, ["yes", "no"])):
        start(pages)
        read = [
            [pages.answer(who, label) for label in labels] for who, labels in (("ann", ["yes", "no"]), ("ben", second))
        ]
        assert read[0] == read[1]
        end(pages, number)
    rows = pages.get("ann", "calibration").context["rows"]
    assert [summary.measures["observed"].value for _, summary, _ in rows] == [0, 1]
    assert overall(pages.project).items == 0


def test_ending_early_frees_unanswered_items_and_keeps_a_late_answer(pages):
    start(pages)
    answered, held = pages.answer("ann", "yes"), pages.served("ann")
    late = leases.serve(actor=pages.cast.ben, project=pages.project).item
    end(pages)
    assert (fresh(held).round, fresh(held).turn, final_of(answered)) == (
        None,
        Item.Turn.UNREAD,
        ({"label": "yes"}, "single"),
    )
    saved = answers.submit(actor=pages.cast.ben, project=pages.project, item_id=late.pk, answer={"label": "no"})
    assert saved.is_late == (late == answered)


def test_a_round_needs_untouched_items_and_the_last_one_ended(pages):
    pages.answer("ann", "yes")
    assert 'name="items" value="5"' in pages.get("manager", "calibration").text
    with pytest.raises(Refused, match="Only 5 items can be drawn"):
        start(pages, 6)
    start(pages)
    with pytest.raises(Refused, match="Round 1 is still open"):
        start(pages)


def test_a_rounds_alpha_follows_a_change_of_scale(cast):
    pages = Pages(cast, items=0, labels=("1", "2", "3"))
    rows = [read_by(pair, *pair, calibration_round=1) for pair in ("11", "12", "33")]
    for row in rows:
        row["annotations"] = [each | {"purpose": "calibration"} for each in row["annotations"]]
    cast.load(pages.project, rows)
    for scale, alpha in (("nominal", 1 - 5 * 2 / 22), ("interval", 1 - 5 * 2 / 58)):
        Project.objects.update(scale=scale)
        assert side_by_side(pages, "judge").context["summary"].measures["alpha"].value == pytest.approx(alpha)
