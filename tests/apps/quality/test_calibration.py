from importlib import import_module

import pytest
from django.apps import apps
from django.urls import reverse

from apps.adjudication.models import Ruling
from apps.agreement.report import overall
from apps.annotation import standing
from apps.annotation.models import Annotation, Exposure
from apps.annotation.queries import waiting_count
from apps.annotation.services import answers, leases
from apps.audit import services as audit
from apps.audit.models import Event
from apps.core.errors import Refused
from apps.corpus.models import Final, Item
from apps.quality.calibration.services import end_round, start_round
from apps.questions.models import Question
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
    Prediction.objects.bulk_create(
        Prediction(item=each, question=pages.project.question, tagger="t", answer={"label": "yes"})
        for each in pages.items
    )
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
    assert [
        [group.names for group in only.groups] for _, [only], _ in page.context["disputed"] + page.context["agreed"]
    ] == [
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
    assert [summary.measures["observed"].value for _, [(summary, _)], _ in rows] == [0, 1]
    assert overall(pages.project).items == 0


def test_ending_early_frees_unanswered_items_and_takes_an_answer_that_was_under_way(pages):
    start(pages)
    answered, held = pages.answer("ann", "yes"), pages.served("ann")
    late = leases.serve(actor=pages.cast.ben, project=pages.project).item
    end(pages)
    assert (fresh(held).round, fresh(held).turn, final_of(answered)) == (None, Item.Turn.UNREAD, None)
    saved = answers.submit(actor=pages.cast.ben, project=pages.project, item_id=late.pk, answer={"label": "no"})
    assert not saved.is_late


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
        Question.objects.update(scale=scale)
        [figures] = side_by_side(pages, "judge").context["questions"]
        assert figures["summary"].measures["alpha"].value == pytest.approx(alpha)


def skip(pages, who):
    user = getattr(pages.cast, who)
    leases.skip(actor=user, project=pages.project, item_id=leases.serve(actor=user, project=pages.project).item_id)


def test_a_skipped_item_waits_for_a_blind_second_reading_and_is_not_called_agreed(pages):
    start(pages)
    lone, _ = pages.answer("ann", "no"), pages.answer("ann", "yes")
    for answer in (None, "yes") if pages.served("ben") == lone else ("yes", None):
        pages.answer("ben", answer) if answer else skip(pages, "ben")
    end(pages)
    assert (fresh(lone).state, final_of(lone)) == ("partial", None)
    for who in ("ben", "cat", "manager"):
        page = side_by_side(pages, who).text
        assert "No difference on 1 item" in page and "1 item waits for another reading" in page
        assert "differed on 0 of 1 item read twice" in page and lone.text not in page
    assert pages.answer("cat", "no") == lone
    assert final_of(lone) == ({"label": "no"}, "unanimous")
    # It came after the round, and perhaps after new guidelines.
    assert Annotation.objects.get(item=lone, annotator=pages.cast.cat).purpose == "reading"
    assert "Nothing to compare on 1 item" in side_by_side(pages, "cat").text


def test_whoever_saw_a_waiting_items_answers_is_not_served_it(pages):
    pages.set(readings=3)
    start(pages, 1)
    item, _ = pages.answer("ann", "yes"), pages.answer("ben", "no")
    end(pages)
    assert item.text in side_by_side(pages, "ann").text and item.text not in side_by_side(pages, "cat").text
    assert pages.get("cat", "discussion", item).status_code == 200
    assert pages.served("cat") != item and fresh(item).state == "partial"


def test_where_one_reading_is_asked_it_is_final_and_still_no_agreement(pages):
    pages.set(readings=1)
    start(pages, 1)
    item = pages.answer("ann", "yes")
    end(pages)
    assert final_of(item) == ({"label": "yes"}, "single") and "No difference" not in side_by_side(pages, "ben").text


def test_each_person_has_figures_for_a_round(pages):
    start(pages)
    pages.give("cat", "manager")
    pages.answer("ann", "yes"), pages.answer("ann", "yes"), pages.answer("ben", "yes"), pages.answer("ben", "yes")
    assert "100.0%" in pages.get("manager", "annotators").text and "100.0%" not in pages.get("cat", "annotators").text
    pages.answer("cat", "yes"), pages.answer("cat", "no")
    for _ in range(2):
        page = pages.get("cat", "annotators")
        [(_, people, _)] = page.context["rounds"]
        figures = {name: (part.answers, part.with_others.value) for name, part in people}
        assert figures == {"ann": (2, 0.75), "ben": (2, 0.75), "cat": (2, 0.5)}
        assert "75.0%" in page.text and "Nobody has answered" not in page.text
        end(pages)
    assert "75.0%" in side_by_side(pages, "ann").text
    assert "50.0%" in pages.get("manager", "annotators-person", pages.cast.cat).text


def test_an_upgrade_asks_for_the_missing_reading_where_someone_can_still_give_it_blind(pages):
    start(pages, 3)
    blind, known, gold = (pages.answer("ann", "yes") for _ in range(3))
    end(pages)
    pages.give("ben", "adjudicator")
    pages.project.gold_percent = 0
    for item in (blind, known, gold):
        Final.objects.create(item=item, project=pages.project, answer={"label": "yes"}, source="single")
        Item.objects.filter(pk=item.pk).update(state="final", turn=None, closed_to="", is_gold=item == gold)
    Exposure.objects.create(item=known, user=pages.cast.cat)
    import_module("apps.quality.migrations.0002_second_readings").ask_for_the_missing_readings(apps, None)
    assert [bool(final_of(item)) for item in (blind, known, gold)] == [False, True, True]
    stored = list(Item.objects.order_by("pk").values())
    standing.refresh(pages.project, list(Item.objects.all()))
    assert list(Item.objects.order_by("pk").values()) == stored
    assert standing.closed_to_entry(pages.cast.ben.pk) in fresh(blind).closed_to and pages.answer("cat", "yes") == blind
    assert "withdrew the final that round 1 had made" in pages.get("manager", "audit").text
    assert list(Event.objects.filter(action="final.withdrawn").values_list("item_id", flat=True)) == [blind.pk]


@pytest.mark.parametrize("reason", ["a file's final", "ruled on", "one reading was asked"])
def test_an_upgrade_keeps_a_final_that_the_round_did_not_wrongly_make(pages, reason):
    start(pages, 1)
    item = pages.answer("ann", "yes")
    end(pages)
    answer = {"label": "no" if reason == "a file's final" else "yes"}
    Final.objects.create(item=item, project=pages.project, answer=answer, source="single")
    if reason == "ruled on":
        Ruling.objects.create(item=item, by=pages.cast.judge, outcome=Ruling.Outcome.RETURNED)
    if reason == "one reading was asked":
        for readings in (1, 2):
            audit.record(pages.cast.manager, pages.project, "project.changed", readings=readings, overlap_percent=100)
    import_module("apps.quality.migrations.0002_second_readings").ask_for_the_missing_readings(apps, None)
    assert final_of(item) == (answer, "single")
