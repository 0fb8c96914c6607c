import pytest
from django.db import connection
from django.utils import timezone

from apps.annotation import queries
from apps.annotation.models import Annotation, Lease
from apps.annotation.services import answers, leases
from apps.corpus.models import Item
from tests.apps.pages import Pages, counted, final_of, fresh
from tests.apps.races import at_once
from tests.cast import Cast


def test_second_readings_are_served_first_and_never_to_the_first_reader(cast):
    pages = Pages(cast)
    first, second, third = pages.items
    assert [pages.answer("ann", "yes") for _ in range(2)] == [first, second]
    assert (pages.served("ben"), pages.served("cat"), pages.served("ann")) == (first, second, third)


def test_a_reload_serves_the_same_item(cast):
    pages = Pages(cast)
    assert pages.served("ann") == pages.served("ann")
    assert Lease.objects.count() == 1


def test_three_people_asking_at_once_for_two_readings_get_two_leases(transactional_db):
    cast = Cast()
    project = Pages(cast, items=1).project
    served = at_once(lambda user: leases.serve(actor=user, project=project), [cast.ann, cast.ben, cast.cat])
    assert served.count(None) == 1
    assert Lease.objects.count() == 2


def test_one_answer_sent_three_times_at_once_is_saved_once(transactional_db):
    cast = Cast()
    pages = Pages(cast, items=1)
    request = {"project": pages.project, "item_id": pages.served("ann").pk, "answer": {"label": "yes"}}
    at_once(lambda user: answers.submit(actor=user, **request), [cast.ann] * 3)
    assert Annotation.objects.count() == 1


def test_an_abandoned_item_is_offered_again_and_the_late_answer_is_kept_uncounted(cast):
    pages = Pages(cast, items=1, readings=1)
    item = pages.served("ann")
    assert pages.served("ben") is None
    Lease.objects.update(expires_at=timezone.now())
    assert queries.waiting_count(cast.ben, pages.project) == 1
    assert pages.answer("ben", "no") == item
    assert pages.post("ann", "submit", item, label="yes").status_code == 200
    assert Annotation.objects.get(annotator=cast.ann, is_late=True).answer == {"label": "yes"}
    assert final_of(item) == ({"label": "no"}, "single")


def test_a_late_answer_counts_while_its_reading_is_still_free(cast):
    pages = Pages(cast, items=1)
    item = pages.served("ann")
    Lease.objects.update(expires_at=timezone.now())
    pages.answer("ben", "yes")
    pages.post("ann", "submit", item, label="yes")
    assert final_of(item) == ({"label": "yes"}, "unanimous")


def test_a_skipped_item_goes_to_others_and_comes_back_on_request(cast):
    pages = Pages(cast, items=1)
    item = pages.served("ann")
    context = pages.post("ann", "skip", item).context
    assert (context["lease"], context["skipped"]) == (None, 1)
    assert pages.served("ben") == item
    assert pages.post("ann", "bring-back-skipped").context["lease"].item == item


def test_going_back_revises_without_overwriting_and_the_final_follows(cast):
    pages = Pages(cast)
    item = pages.dispute()
    assert pages.get("ben", "label").context["back_to"] == item.pk
    assert pages.get("ben", "revisit", item).context["own"].answer == {"label": "no"}
    pages.post("ben", "submit", item, label="yes", based_on=1)
    assert final_of(item) == ({"label": "yes"}, "unanimous")
    pages.post("ben", "submit", item, label="no", based_on=2)
    assert (final_of(item), fresh(item).state) == (None, "dispute")
    assert Annotation.objects.filter(annotator=cast.ben).count() == 3


def test_a_repeated_submit_saves_once_and_a_stale_one_is_refused(cast):
    pages = Pages(cast)
    item = pages.served("ann")
    replies = [pages.post("ann", "submit", item, label=label) for label in ("yes", "yes", "no")]
    assert [reply.status_code for reply in replies] == [200, 200, 409]
    assert Annotation.objects.get().answer == {"label": "yes"}


def test_an_unknown_label_or_an_item_never_served_is_refused(cast):
    pages = Pages(cast)
    assert pages.post("ann", "submit", pages.served("ann"), label="maybe").status_code == 409
    assert pages.post("ann", "submit", pages.items[2], label="yes").status_code == 409
    assert not Annotation.objects.exists()


@pytest.mark.parametrize(("ticked", "stored"), [(["yes", "no"], ["no", "yes"]), ([], [])])
def test_the_same_labels_ticked_in_another_order_agree(cast, ticked, stored):
    pages = Pages(cast, items=1, task="multilabel")
    for who, labels in (("ann", ticked), ("ben", ticked[::-1])):
        pages.post(who, "submit", pages.served(who), labels=labels)
    assert final_of(pages.items[0]) == ({"labels": stored}, "unanimous")


def test_a_fifth_is_served_without_its_prelabel_and_each_annotation_records_what_was_shown(cast):
    pages = Pages(cast, items=0)
    pages.project.seed = 1
    pages.project.save()
    assert 360 < sum(pages.project.is_unassisted(f"i{n}") for n in range(2000)) < 440
    guess = {"tagger": "t", "label": "yes", "score": 0.5}
    cast.load(pages.project, [{"id": f"i{n}", "text": "Text", "prediction": guess} for n in range(12)])
    shown = []
    while lease := (reply := pages.get("ann", "label")).context["lease"]:
        expected = None if pages.project.is_unassisted(lease.item.key) else guess
        assert ("suggested" in reply.text) == bool(expected) and counted(lease.item) == {}
        assert Annotation.objects.get(item=pages.answer("ann", "no")).prelabel == expected
        shown.append(expected)
    assert None in shown and guess in shown


@pytest.mark.once  # counts SQLite's steps
def test_submit_and_next_item_cost_no_more_with_one_annotator_thousands_ahead(cast):
    pages = Pages(cast, items=0)

    def steps(who):
        item, taken = pages.served(who), []
        connection.connection.set_progress_handler(lambda: taken.append(1), 1)
        reply = pages.post(who, "submit", item, label="yes", done=1, total=9)
        connection.connection.set_progress_handler(None, 1)
        assert reply.context["lease"].item != item
        return len(taken)

    def steps_after_adding(prefix, count):
        project, now = pages.project, timezone.now()
        read = {"state": "partial", "turn": Item.Turn.STARTED, "closed_to": f",{cast.ann.pk},"}
        items = Item.objects.bulk_create(
            Item(project=project, key=f"{prefix}{n}", text="Hi", **read) for n in range(count)
        )
        Item.objects.bulk_create(Item(project=project, key=f"{prefix}-{n}", text="Hi") for n in range(count))
        rows = [{"project": project, "item": item, "annotator": cast.ann} for item in items]
        Annotation.objects.bulk_create(Annotation(**row, answer={"label": "yes"}) for row in rows)
        Lease.objects.bulk_create(Lease(**row, state="answered", served_at=now, expires_at=now) for row in rows)
        return steps("ann"), steps("ben")

    few, many = steps_after_adding("a", 120), steps_after_adding("b", 2000)
    assert many[0] < few[0] + 500 and many[1] < few[1] + 500


@pytest.mark.once
def test_an_answer_on_an_item_that_was_removed_meanwhile_is_told_so(cast):
    pages = Pages(cast, items=2)
    item = pages.served("ann")
    Item.objects.filter(pk=item.pk).delete()
    reply = pages.post("ann", "submit", item, label="yes")
    assert (reply.status_code, reply["Content-Type"]) == (404, "text/plain; charset=utf-8")
    assert "has been removed" in reply.text
    assert pages.served("ann") == pages.items[1]
