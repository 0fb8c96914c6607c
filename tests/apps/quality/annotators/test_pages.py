import random
import re
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from apps.agreement.measures import dawid_skene
from apps.agreement.snapshot import Snapshot
from apps.annotation.models import Annotation, Exposure, Purpose
from apps.corpus.models import Final, Item
from apps.people.models import User
from apps.projects.models import Project
from apps.quality.annotators import stats
from apps.questions.models import Label
from tests.apps.pages import Pages, final_of, fresh, read_by


def record(pages, name):
    return stats.team(Snapshot(pages.project)).of(User.objects.get(username=name))


def words(reply):
    return " ".join(re.sub(r"<[^>]+>", "", reply.text).split())


def team_of_three(cast, task="classify", count=120):
    """reader0 is careful, reader1 gives "yes" for half of the "no", and reader2 is fair. "open" is their dispute."""
    chance, rows = random.Random(0), []
    given = (lambda yes: "yes" if yes else "no") if task == "classify" else (lambda yes: ["yes"] if yes else ["no"])
    for n in range(count):
        yes = n % 2 == 0
        rows.append(read_by(f"i{n}", *map(given, (yes, yes or chance.random() < 0.5, yes != (chance.random() < 0.1)))))
    pages = Pages(cast, items=0, task=task)
    cast.load(pages.project, [*rows, read_by("open", given(False), given(True))])
    return pages, Item.objects.get(key="open")


@pytest.mark.parametrize("task", ["classify", "multilabel"])
@pytest.mark.once
def test_the_careless_reader_stands_out_with_their_habit(cast, task):
    pages, _ = team_of_three(cast, task)
    careful, careless = record(pages, "reader0"), record(pages, "reader1")
    assert careful.reliability.value > 0.92 and 0.65 < careless.reliability.value < 0.85
    assert careless.with_others.value < careful.with_others.value and careless.with_others.n == 121
    table = pages.get("manager", "annotators")
    assert "reader1" in table.text and table.context["known"] == ["reliability"]
    page = words(pages.get("manager", "annotators-person", User.objects.get(username="reader1")))
    assert "Gives yes for no" in page and "No answer was timed." in page and "cannot be put in order" in page


def test_finals_that_follow_from_a_persons_own_answer_or_ruling_are_left_out(cast):
    pages = Pages(cast)
    pages.give("ann", "adjudicator")
    pages.answer("ann", "yes"), pages.answer("ben", "yes")
    pages.rule("judge", pages.dispute(), label="no")
    pages.rule("ann", pages.dispute(), label="yes")
    ann, ben = record(pages, "ann"), record(pages, "ben")
    assert (ann.with_finals.value, ann.with_finals.n, ben.with_finals.value, ben.with_finals.n) == (0, 1, 0.5, 2)
    assert "66.7%. That flatters: 2 of those" in words(pages.get("manager", "annotators-person", cast.ann))


def test_gold_answers_meet_the_final_and_nothing_else_and_calibration_stays_out(cast):
    pages = Pages(cast, items=0)
    cast.load(pages.project, [read_by(f"g{n}", "yes", "yes") for n in range(4)])
    Item.objects.update(is_gold=True)
    purposes = [Purpose.GOLD] * 3 + [Purpose.CALIBRATION]
    for item, label, purpose in zip(Item.objects.all(), ("yes", "no", "no", "no"), purposes, strict=True):
        answer = {"label": label}
        Annotation.objects.create(project=pages.project, item=item, annotator=cast.ann, answer=answer, purpose=purpose)
    ann = record(pages, "ann")
    assert (ann.answers, ann.with_gold.value, ann.with_others.n, ann.with_all_finals.n) == (3, 1 / 3, 0, 0)
    assert [(each.given, each.wanted, each.times) for each in ann.against_finals] == [("no", "yes", 2)]
    assert record(pages, "reader0").with_others.value == 1


def test_a_fall_over_time_is_told_and_drawn(cast):
    pages = Pages(cast, items=0)
    cast.load(pages.project, [read_by(f"i{n}", "yes", "yes" if n >= 30 or n % 3 == 0 else "no") for n in range(60)])
    for n, item in enumerate(Item.objects.order_by("pk")):
        Annotation.objects.filter(item=item).update(at=timezone.now() - timedelta(hours=n), seconds=8)
    page = pages.get("manager", "annotators-person", User.objects.get(username="reader1"))
    assert "100.0% in the first half and 33.3% in the second: a clear fall" in words(page) and "46–60" in page.text
    assert "8.0 s in the first half and 8.0 s in the second: no clear change" in words(page)
    assert "Agreement has fallen" in pages.get("manager", "annotators").text


def test_spans_get_f1_and_a_reason_for_having_no_reliability(cast):
    pages, sam = Pages(cast, items=0, task="spans", labels=("PER",)), {"start": 0, "end": 3, "label": "PER"}
    both = [{"annotator": "a", "spans": [sam]}, {"annotator": "b", "spans": [sam, {**sam, "start": 4, "end": 8}]}]
    cast.load(pages.project, [{"text": "Sam Mira", "annotations": both}])
    assert record(pages, "a").with_others.value == pytest.approx(2 / 3)
    assert "Spans have none" in pages.get("manager", "annotators").text
    assert pages.get("judge", "likely-label", Item.objects.get()).text == ""


def test_empty_pages_say_what_comes_next_and_an_outsider_has_none(cast):
    pages = Pages(cast)
    assert "Nobody has answered yet" in pages.get("manager", "annotators").text
    assert "No answers yet" in pages.get("manager", "annotators-person", cast.ann).text
    assert pages.get("manager", "annotators-person", cast.outsider).status_code == 404
    assert pages.get("judge", "annotators").status_code == 403


def test_a_review_project_refuses_politely(cast):
    pages = Pages(cast, items=0, task="review", labels=())
    assert pages.get("manager", "annotators").status_code == 302


def test_the_table_takes_as_many_queries_for_many_people_as_for_few(cast):
    pages, counts = Pages(cast, items=0), []
    for people in (2, 12):
        cast.load(pages.project, [read_by(f"i{people}", *["yes", "no"] * (people // 2))])
        pages.get("manager", "guidelines")
        with CaptureQueriesContext(connection) as queries:
            pages.get("manager", "annotators")
        counts.append(len(queries))
    assert counts[0] == counts[1]


@pytest.mark.once
def test_the_suggestion_sides_with_the_better_record_names_nobody_and_settles_nothing(cast):
    pages, item = team_of_three(cast)
    line = words(pages.get("judge", "likely-label", item))
    assert re.fullmatch(r"Going by each annotator’s record, no is the likelier: 0\.9\d, from 121 shared items\.", line)
    assert final_of(item) is None


@pytest.mark.once
def test_for_several_labels_each_disputed_one_gets_its_own_chance(cast):
    pages, item = team_of_three(cast, "multilabel")
    line = words(pages.get("judge", "likely-label", item))
    assert re.search(r"yes likely does not apply: 0\.9\d; no likely applies: 0\.9\d, from", line)


@pytest.mark.once
def test_there_is_no_suggestion_on_a_short_record_or_where_they_agree(cast):
    pages, item = team_of_three(cast, count=10)
    for each in (item, Final.objects.first().item):
        reply = pages.get("judge", "likely-label", each)
        assert (reply.status_code, reply.text) == (200, "")


@pytest.mark.once
def test_two_people_alone_get_no_estimate_until_disputes_are_settled(cast):
    pages = Pages(cast, items=0)
    cast.load(
        pages.project, [read_by(f"i{n}", "no" if n % 3 else "yes", "no" if n % 3 == 1 else "yes") for n in range(36)]
    )
    last, *disputes = Item.objects.filter(state="dispute")
    assert "needs a third annotator" in record(pages, "reader0").reliability.reason
    assert pages.get("judge", "likely-label", last).text == ""
    for item in disputes:
        pages.rule("judge", item, label="no")
    assert record(pages, "reader0").reliability.value > record(pages, "reader1").reliability.value
    assert "no is the likelier" in words(pages.get("judge", "likely-label", last))


def test_a_queue_of_disputes_shares_one_fit_until_the_labels_change(cast, monkeypatch):
    (pages, _), fits, fit = team_of_three(cast), [], dawid_skene.fit
    monkeypatch.setattr(dawid_skene, "fit", lambda *given: fits.append(1) or fit(*given))
    for item in Item.objects.filter(state="dispute")[:5]:
        assert pages.get("judge", "likely-label", item).text
        pages.rule("judge", fresh(item), label="no")
    assert len(fits) == 1
    Project.objects.update(label_changes=F("label_changes") + 1)
    pages.get("judge", "likely-label", item)
    assert len(fits) == 2


def test_asking_for_the_suggestion_counts_as_seeing_the_answers(cast):
    pages = Pages(cast)
    item = pages.answer("ann", "yes")
    pages.get("judge", "likely-label", item)
    assert Exposure.objects.filter(item=item, user=cast.judge).exists()


@pytest.mark.once
def test_answers_that_a_rename_has_not_reached_yet_count_under_the_new_name(cast):
    pages, _ = team_of_three(cast)
    Label.objects.filter(name="yes").update(name="aye", former_names=["yes"])
    page = pages.get("manager", "annotators-person", User.objects.get(username="reader1"))
    assert "Gives aye for no" in words(page)


def checked_on_gold(cast, count):
    """Ann is always right and Ben half the time, on gold and on 40 items that they share."""
    pages = Pages(cast, items=0)
    truth = ["yes", "no"] * 40
    cast.load(pages.project, [{"id": f"g{n}", "text": "t", "final": {"label": truth[n]}} for n in range(count)])
    cast.load(pages.project, [{"id": f"i{n}", "text": "t"} for n in range(40)])
    Item.objects.filter(state="final").update(is_gold=True)
    Annotation.objects.bulk_create(
        Annotation(
            project=pages.project,
            item=item,
            annotator=who,
            answer={"label": truth[n + (who == cast.ben and n % 4 > 1)]},
            purpose=Purpose.GOLD if item.is_gold else Purpose.READING,
        )
        for n, item in enumerate(Item.objects.order_by("pk"))
        for who in (cast.ann, cast.ben)
    )
    return pages


def test_with_gold_and_reliability_rest_on_the_same_items_as_gold_is_removed(cast):
    pages = checked_on_gold(cast, 24)

    def shown_with(left):
        for item in Item.objects.filter(is_gold=True).order_by("pk")[left:]:
            pages.post("manager", "gold-item", item)
        return record(pages, "ann"), words(pages.get("manager", "annotators"))

    ann, page = shown_with(24)
    low, high = ann.reliability.interval
    assert (ann.with_gold.n, ann.reliability.trusted) == (24, 24) and f"{low:.0%} to {high:.0%}" in page
    assert ann.reliability.value > record(pages, "ben").reliability.interval[1] and "Too little" not in page
    ann, page = shown_with(12)
    assert (ann.with_gold.n, ann.reliability.trusted, ann.reliability.n) == (12, 12, 52)
    assert page.count("Too little to tell") == 2 and "24 answers on items that have since been removed" in page
    ann, page = shown_with(4)
    assert (ann.with_gold.n, ann.reliability.value) == (4, None) and "(4 so far)" in page


def test_exchanging_one_gold_item_for_another_moves_the_figures(cast):
    pages = checked_on_gold(cast, 4)
    first, *_, last = Item.objects.filter(is_gold=True).order_by("pk")
    pages.post("manager", "gold-item", first)
    assert record(pages, "ben").with_gold.value == pytest.approx(1 / 3)
    pages.post("manager", "gold-item", first, is_gold="yes"), pages.post("manager", "gold-item", last)
    assert record(pages, "ben").with_gold.value == pytest.approx(2 / 3)


@pytest.mark.parametrize("further", [["abc"], ["ac"] * 30], ids=["one item", "one reads for all"])
def test_a_third_reader_who_cannot_show_who_errs_gives_no_reliability(cast, further):
    rows = [
        {"text": "t", "id": n, "annotations": [{"annotator": w, "label": ["yes", "no"][n % 2]} for w in who]}
        for n, who in enumerate(["ab"] * 30 + further)
    ]
    pages = Pages(cast, items=0)
    cast.load(pages.project, rows)
    assert "Telling who errs" in record(pages, "a").reliability.reason
