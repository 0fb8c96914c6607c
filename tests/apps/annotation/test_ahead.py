import pytest

from apps.annotation.models import Annotation, Lease, Quota
from apps.annotation.services.blindness import record_seen
from apps.corpus.models import Item
from apps.quality.calibration.services import start_round
from tests.apps.pages import Pages


@pytest.fixture
def pages(cast):
    return Pages(cast, items=110)


def on_screen(reply):
    return [reply.context[name] and reply.context[name].item for name in ("lease", "ahead")]


def test_the_item_ahead_is_held_survives_a_reload_and_comes_next(pages):
    first, second, third = pages.items[:3]
    assert [on_screen(pages.get("ann", "label")) for _ in range(2)] == [[first, second]] * 2
    assert on_screen(pages.get("ben", "label")) == [first, second]
    assert on_screen(pages.get("cat", "label"))[0] == third
    reserved_at = Lease.objects.get(item=second, annotator=pages.cast.ann).served_at
    assert on_screen(pages.post("ann", "submit", first, label="yes")) == [second, third]
    assert Lease.objects.get(item=second, annotator=pages.cast.ann).served_at > reserved_at


def test_the_item_ahead_shows_nobodys_answer_and_is_dropped_once_one_has_been_seen(pages):
    for label in ("yes", "no"):
        pages.answer("ben", label)
    reply = pages.get("ann", "label")
    first, second = on_screen(reply)
    assert "chosen" not in reply.text
    record_seen(actor=pages.cast.ann, project=pages.project, items=[second])
    assert second not in on_screen(pages.post("ann", "submit", first, label="yes"))


def test_the_last_items_are_held_ahead_by_nobody(pages):
    Item.objects.filter(pk__gt=pages.items[2].pk).delete()
    assert on_screen(pages.get("ann", "label")) == [pages.items[0], None]


def test_holding_ahead_never_exceeds_a_quota(pages):
    Quota.objects.create(project=pages.project, annotator=pages.cast.ann, items=3)
    reply = pages.get("ann", "label")
    while item := on_screen(reply)[0]:
        reply = pages.post("ann", "submit", item, label="yes")
    assert (Annotation.objects.count(), Lease.objects.count()) == (3, 3)


def test_a_round_comes_before_the_item_ahead_which_is_offered_again(pages):
    first, second = on_screen(pages.get("ann", "label"))
    start_round(actor=pages.cast.manager, project=pages.project, items=1)
    served, ahead = on_screen(pages.post("ann", "submit", first, label="yes"))
    assert (served.round, ahead, Item.objects.get(pk=second.pk).turn) == (1, None, Item.Turn.UNREAD)
