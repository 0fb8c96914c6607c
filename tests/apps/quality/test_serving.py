import json
import random
from collections import Counter

import pytest

from apps.agreement.report import overall
from apps.annotation.models import Annotation
from apps.annotation.queries import waiting_count
from apps.core.errors import Refused
from apps.corpus.models import Item
from apps.exchange.exporting import export
from apps.jobs import running
from apps.jobs.models import Job
from apps.projects.models import Member
from apps.quality.calibration.services import end_round, start_round
from apps.quality.serving import gold
from apps.quality.serving.services import change_serving
from apps.taggers.models import Prediction
from tests.apps.pages import Pages, counted, final_of, fresh
from workers.tasks import HANDLERS


@pytest.fixture
def pages(cast):
    return Pages(cast, items=4)


def serve_with(pages, **changes):
    options = {"third_reading": False, "serves_uncertain": False, "random_percent": 20, "quotas": {}} | changes
    change_serving(actor=pages.cast.manager, project=pages.project, **options)
    for job in Job.objects.filter(state="queued"):
        running.run(job.pk, HANDLERS)


def with_gold(pages):
    pages.cast.load(pages.project, [{"id": "g", "text": "Trusted", "final": {"label": "no"}}])
    assert gold.add_at_random(actor=pages.cast.judge, project=pages.project, source="imported", count=5) == 1
    gold.set_share(actor=pages.cast.manager, project=pages.project, percent=100)
    return Item.objects.get(key="g")


def send_back(pages, item, who):
    annotation = Annotation.objects.counted().get(item=item, annotator__username=who)
    return pages.post("judge", "send-back", item, annotation=annotation.pk, comment="See rule 2")


def test_gold_looks_like_any_item_comes_once_and_bears_on_nothing(pages):
    item = with_gold(pages)
    assert "gold" not in pages.get("ann", "label").text.lower()
    assert [pages.answer(who, "yes") for who in ("ann", "ben")] == [item, item]
    assert pages.served("ann") != item
    assert pages.post("ben", "submit", item, label="no", based_on=1).status_code == 200
    assert (final_of(item), counted(item), overall(pages.project).items) == (({"label": "no"}, "imported"), {}, 0)
    [result] = pages.get("manager", "gold").context["rows"]
    assert (result.item, result.matched, result.made) == (item, 1, 2)
    pages.post("judge", "discussion", item, text="Why do people miss this?")
    assert pages.get("ann", "discussion", item).status_code == 404


def test_gold_goes_neither_to_staff_nor_after_the_last_real_item(pages):
    item = with_gold(pages)
    pages.give("judge", "annotator")
    assert item not in [pages.answer("judge", "yes") for _ in range(4)]
    Item.objects.filter(is_gold=False).delete()
    assert pages.served("ann") is None


def test_an_item_stops_being_gold_when_reopened_or_made_an_example(pages):
    item = with_gold(pages)
    pages.rule("judge", item, label="no", as_example="on")
    assert not fresh(item).is_gold
    assert "example in the guidelines" in pages.post("judge", "gold-item", item, is_gold="yes").text
    pages.answer("ann", "yes")
    other = pages.answer("ben", "yes")
    pages.post("judge", "gold-item", other, is_gold="yes")
    assert fresh(other).is_gold
    pages.rule("judge", fresh(other), "reopened")
    assert (fresh(other).state, fresh(other).is_gold) == ("dispute", False)


def test_a_quota_stops_serving_until_it_is_raised(pages):
    serve_with(pages, quotas={pages.cast.ann.pk: 2})
    assert waiting_count(pages.cast.ann, pages.project) == 2
    for _ in range(2):
        pages.answer("ann", "yes")
    assert "meets your quota" in pages.get("ann", "label").text
    pages.post("manager", "serving", random_percent=20, **{f"quota_{pages.cast.ann.pk}": ""})
    assert pages.served("ann")


def test_only_a_disagreement_gets_a_third_reading_which_settles_nothing_and_is_not_measured(pages):
    serve_with(pages, third_reading=True)
    pages.answer("ann", "yes")
    assert pages.answer("ben", "yes").state == "final"
    item = pages.dispute()
    assert item.state == "partial"
    assert (pages.answer("cat", "yes"), fresh(item).state, len(counted(item))) == (item, "dispute", 3)
    summary = overall(pages.project)
    assert (summary.annotators, summary.measures["observed"].value) == (2, 0.5)


def test_no_dispute_waits_for_a_third_reader_who_will_not_come(pages):
    serve_with(pages, third_reading=True)
    item = pages.dispute()
    serve_with(pages)
    assert fresh(item).state == "dispute"
    Member.objects.filter(user=pages.cast.cat).delete()
    with pytest.raises(Refused, match="takes 3 annotators"):
        serve_with(pages, third_reading=True)


def test_work_sent_back_comes_next_with_its_comment_and_agreement_keeps_the_blind_answer(pages):
    item = pages.dispute()
    assert "Nothing to adjudicate" in send_back(pages, item, "ben").text
    assert fresh(item).state == "sent-back"
    card = pages.get("ben", "label")
    assert (card.context["lease"].item, "See rule 2" in card.text) == (item, True)
    pages.post("ben", "submit", item, label="yes", based_on=1, sent_back="yes")
    assert final_of(item) == ({"label": "yes"}, "unanimous")
    assert overall(pages.project).measures["observed"].value == 0
    pages.post("ben", "submit", item, label="no", based_on=2)
    assert (fresh(item).state, overall(pages.project).measures["observed"].value) == ("dispute", 0)


@pytest.mark.parametrize("route", ["skip", "submit"])
def test_an_annotator_can_stand_by_an_answer(pages, route):
    item = pages.dispute()
    send_back(pages, item, "ben")
    pages.post("ben", route, item, label="no", based_on=1, sent_back="yes")
    assert (fresh(item).state, Annotation.objects.count()) == ("dispute", 2)
    assert "has looked again" in pages.get("judge", "adjudicate-item", item).text


def test_a_ruling_withdraws_work_that_was_sent_back(pages):
    item = pages.dispute()
    send_back(pages, item, "ben")
    pages.rule("judge", fresh(item), label="no")
    assert pages.served("ben") != item
    assert send_back(pages, item, "ann").status_code == 409


def test_the_least_sure_come_first_among_a_random_share_that_ignores_the_scores(cast):
    pages = Pages(cast, items=400, readings=1)
    pages.project.seed = 1
    pages.project.save()
    chance = random.Random(0)
    scores = {item.pk: chance.random() for item in pages.items}
    Prediction.objects.bulk_create(
        Prediction(item_id=pk, question=pages.project.question, tagger="t", answer={"label": "no"}, score=s)
        for pk, s in scores.items()
    )
    serve_with(pages, serves_uncertain=True, random_percent=25)
    served = [pages.answer("ann", "yes") for _ in range(100)]
    share = [scores[item.pk] for item in served if pages.project.is_in_random_share(item.key)]
    rest = [scores[item.pk] for item in served if not pages.project.is_in_random_share(item.key)]
    assert rest == sorted(rest) and rest[-1] < 0.35
    assert 15 <= len(share) <= 35 and 0.35 < sum(share) / len(share) < 0.65
    serve_with(pages)
    assert pages.served("ann") == Item.objects.filter(state="new").order_by("pk").first()


def test_the_native_file_keeps_rounds_gold_third_readings_and_rework(pages):
    cast, project = pages.cast, pages.project
    start_round(actor=cast.manager, project=project, items=1)
    pages.dispute()
    end_round(actor=cast.manager, project=project, number=1)
    serve_with(pages, third_reading=True)
    item = pages.dispute()
    pages.answer("cat", "no")
    send_back(pages, item, "ann")
    pages.post("ann", "submit", item, label="no", based_on=1)
    with_gold(pages)
    pages.answer("cat", "yes")

    def exported(project, format="jsonl", notes=None):
        notes = Counter() if notes is None else notes
        return b"".join(
            export(actor=cast.manager, project=project, format=format, finals_only=False, notes=notes)
        ).decode()

    first, copy = exported(project), cast.project(slug="copy")
    cast.load(copy, first)
    assert exported(copy) == first
    annotations = [each for line in first.splitlines() for each in json.loads(line).get("annotations", [])]
    assert Counter(each.get("purpose") for each in annotations) == {"calibration": 2, None: 2, "third": 1, "gold": 1}
    assert (overall(copy).items, overall(copy).measures["observed"].value) == (1, 0)
    exported(project, "csv", notes := Counter())
    assert notes["gold checks left out"] == 1


def test_a_second_tab_does_not_lift_a_quota_that_it_never_showed(cast):
    pages, quota = Pages(cast), f"quota_{cast.ann.pk}"
    shown = {"based_on": pages.get("manager", "serving").context["form"].based_on, "random_percent": 20}
    pages.post("manager", "serving", **shown, **{quota: 5})
    assert "“ann” is now “5”" in pages.post("manager", "serving", **shown, third_reading="on").text


def test_the_random_share_cannot_take_in_items_that_were_served_as_uncertain(cast):
    pages = Pages(cast)
    serve_with(pages, serves_uncertain=True)
    pages.answer("ann", "yes")
    with pytest.raises(Refused, match="cannot rise above 20%"):
        serve_with(pages, serves_uncertain=True, random_percent=50)
    serve_with(pages)
    with pytest.raises(Refused, match="cannot rise above 20%"):
        serve_with(pages, serves_uncertain=True, random_percent=50)
