import pytest
from django.utils import timezone

from apps.adjudication.models import Comment, Ruling
from apps.adjudication.queries import awaiting_reply, waiting_count
from apps.annotation.models import Flag, Lease
from tests.apps.pages import Pages, counted, final_of, fresh


@pytest.fixture
def pages(cast):
    return Pages(cast, labels=("yes", "no", "maybe"))


def test_settling_makes_a_final_keeps_the_answers_and_shows_the_next_dispute(pages):
    first, second = pages.dispute(), pages.dispute()
    assert pages.rule("judge", first, label="maybe", reason="ambiguous").context["item"] == second
    assert final_of(first) == ({"label": "maybe"}, "adjudicated")
    assert pages.post("ben", "submit", first, label="maybe", based_on=1).status_code == 409
    assert counted(first) == {"ann": {"label": "yes"}, "ben": {"label": "no"}}


def test_passing_over_the_last_dispute_starts_the_queue_again(pages):
    first, second = pages.dispute(), pages.dispute()
    assert pages.get("judge", "adjudicate-next", second).context["item"] == first


def test_a_second_adjudicator_cannot_overwrite_the_first(pages):
    item = pages.dispute()
    pages.give("manager", "adjudicator")
    pages.rule("judge", item, label="yes")
    reply = pages.rule("manager", item, label="no")
    assert reply.status_code == 409 and "judge" in reply.text
    assert final_of(item) == ({"label": "yes"}, "adjudicated")


def test_a_repeated_ruling_saves_once_and_one_with_another_note_is_not_acknowledged(pages):
    item = pages.dispute()
    replies = [pages.rule("judge", item, label="yes", note=note) for note in ("a", "a", "b")]
    assert [reply.status_code for reply in replies] == [200, 200, 409]
    assert Ruling.objects.get().note == "a"


def test_a_stale_ruling_is_not_taken_for_a_repeat_of_an_earlier_one(pages):
    item = pages.served("ann")
    pages.post("ann", "flag", item, text="One")
    pages.rule("judge", fresh(item), "returned")
    pages.post("ann", "flag", item, text="Two")
    on_screen = fresh(item)
    pages.post("ann", "flag", item, text="Three")
    assert pages.rule("judge", on_screen, "returned").status_code == 409


@pytest.mark.parametrize("outcome", ["settled", "discarded"])
def test_a_ruling_can_be_reopened(pages, outcome):
    item = pages.dispute()
    pages.rule("judge", item, outcome, label="yes")
    assert (fresh(item).state, waiting_count(pages.project)) == ("final" if outcome == "settled" else outcome, 0)
    pages.post("manager", "reopen", item, revision=fresh(item).revision)
    assert (fresh(item).state, final_of(item), waiting_count(pages.project)) == ("dispute", None, 1)


def test_a_reopened_unanimous_item_waits_for_an_adjudicator(pages):
    pages.answer("ann", "yes")
    item = pages.answer("ben", "yes")
    pages.post("judge", "reopen", item, revision=item.revision)
    assert (fresh(item).state, Ruling.objects.get().replaced) == ("dispute", {"label": "yes"})


def test_a_flag_is_queued_once_and_dismissing_it_leaves_the_item_with_the_annotators(pages):
    item = pages.served("ann")
    replies = [pages.post("ann", "flag", item, text=text) for text in ("Odd", "Odd", " ", "a\0")]
    assert [reply.status_code for reply in replies] == [200, 200, 409, 409]
    assert (Flag.objects.count(), waiting_count(pages.project)) == (1, 1)
    assert [flag.text for flag in pages.get("judge", "adjudicate-item", item).context["flags"]] == ["Odd"]
    pages.rule("judge", fresh(item), "returned")
    assert pages.get("judge", "adjudicate-item", item).context["flags"] == []
    assert (waiting_count(pages.project), pages.served("ann")) == (0, item)


def test_an_adjudicator_opens_a_discussion_that_only_the_items_annotators_can_join(cast, pages):
    item = pages.dispute()
    assert pages.get("ann", "discussion", item).status_code == 404
    for _ in range(2):
        pages.post("judge", "discussion", item, text="Why?")
    assert awaiting_reply(cast.ann, pages.project) == 1
    assert list(pages.get("ann", "discussions").context["items"]) == [item]
    assert [pages.post(who, "discussion", item, text="Tone").status_code for who in ("ann", "cat")] == [200, 404]
    assert (Comment.objects.count(), awaiting_reply(cast.ann, pages.project)) == (2, 0)


def test_discussions_that_await_a_reply_come_first(pages):
    asked, answered, settled = (pages.dispute() for _ in range(3))
    for item in (asked, answered, settled):
        pages.post("judge", "discussion", item, text="Why?")
    pages.post("ann", "discussion", answered, text="Tone")
    pages.rule("judge", fresh(settled), label="yes")
    listed = [(item, item.awaits_reply) for item in pages.get("ann", "discussions").context["items"]]
    assert listed == [(asked, True), (answered, False), (settled, False)]


def test_a_discussion_names_no_annotator_even_one_who_answered_late(pages):
    item = pages.served("cat")
    Lease.objects.update(expires_at=timezone.now())
    pages.dispute()
    pages.post("cat", "submit", item, label="yes")
    for who in ("judge", "ann", "cat"):
        pages.post(who, "discussion", item, text="Well")
    authors = [post.author for post in pages.get("judge", "adjudicate-item", item).context["posts"]]
    assert len(authors) == 3 and not {"ann", "cat"} & set(authors)


def test_an_example_enters_the_guidelines_as_plain_text(cast):
    pages = Pages(cast, items=0)
    cast.load(pages.project, [{"text": "*so* [a](b)\n# <i>"}])
    pages.rule("judge", pages.dispute(), label="yes", note="_why_", as_example="on")
    page = pages.get("ann", "guidelines").text
    assert "*so* [a](b) # &lt;i&gt;" in page and "_why_" in page
