"""Going back to a ruling, losing its reply, and ruling from a page that something has overtaken."""

import pytest

from apps.adjudication.models import Ruling, RulingDraft
from apps.annotation.models import Annotation
from apps.corpus.models import Item
from apps.questions.models import Label
from tests.apps.pages import Pages, final_of, fresh, read_by, tried


@pytest.fixture
def pages(cast):
    return Pages(cast, labels=("yes", "no", "maybe"))


@pytest.fixture
def multiple(cast):
    pages = Pages(cast, items=0, task="multilabel", labels=("a", "b", "c"))
    cast.load(pages.project, [read_by("1", ["a", "b"], ["b", "c"])])
    return pages, Item.objects.get()


def ticked(reply):
    fields = [each.split(">")[0] for each in reply.text.split("<input ")]
    return [each.split('name="')[1].replace('"', "").removesuffix(" checked") for each in fields if " checked" in each]


def test_going_back_shows_a_single_label_with_its_reason_note_and_example(pages):
    item = pages.dispute()
    pages.rule("judge", item, label="maybe", reason="ambiguous", note="Hard", as_example="on")
    reply = pages.get("judge", "adjudicate-item", item)
    assert ticked(reply) == ["label value=maybe checked required", "reason value=ambiguous", "as_example"]
    assert 'value="Hard"' in reply.text and "You settled this item" in reply.text


def test_going_back_shows_the_labels_of_the_final_and_not_those_that_were_agreed(multiple):
    pages, item = multiple
    assert ticked(pages.get("judge", "adjudicate-item", item)) == ["labels value=b"]
    pages.rule("judge", item, labels=["a", "c"])
    assert ticked(pages.get("judge", "adjudicate-item", item)) == ["labels value=a", "labels value=c"]


def test_a_final_with_no_labels_has_to_be_chosen(multiple):
    pages, item = multiple
    refused = pages.rule("judge", item)
    assert (refused.status_code, final_of(item)) == (409, None) and "No labels" in refused.text
    pages.rule("judge", item, no_labels="on")
    assert final_of(item) == ({"labels": []}, "adjudicated")
    assert ticked(pages.get("judge", "adjudicate-item", item)) == ["no_labels"]


def test_a_changed_ruling_from_the_page_that_lost_the_reply_is_a_revision(pages):
    item = pages.dispute()
    replies = [pages.rule("judge", item, label=label, **tried(n)) for n, label in enumerate(["yes", "no", "no", "yes"])]
    assert [each.answer["label"] for each in Ruling.objects.order_by("pk")] == ["yes", "no", "yes"]
    assert replies[2].context["status"] == "You settled it: “no”, in place of “yes”"
    assert pages.rule("judge", item, "discarded", **tried(4)).context["status"] == "You discarded it, in place of “yes”"
    assert (fresh(item).state, final_of(item)) == ("discarded", None)


@pytest.mark.parametrize("arrivals", [[(1, "no"), (0, "yes")], [(0, "no"), (2, "no"), (1, "yes")]])
def test_a_ruling_that_arrives_after_its_resend_changes_nothing(pages, arrivals):
    item = pages.dispute()
    replies = [pages.rule("judge", item, label=label, **tried(number)) for number, label in arrivals]
    assert replies[-1].status_code == 409 and final_of(item) == ({"label": "no"}, "adjudicated")


def test_a_final_keeps_a_retired_label_when_it_is_settled_anew(multiple):
    pages, item = multiple
    pages.rule("judge", item, labels=["a", "c"])
    Label.objects.filter(name__in=["a", "b"]).update(is_retired=True)
    page = pages.get("judge", "adjudicate-item", item)
    assert ticked(page) == ["labels value=a", "labels value=c"] and 'value="b"' not in page.text
    assert pages.rule("judge", fresh(item), labels=["a", "c"], reason="ambiguous").status_code == 200
    assert "“b” has been retired" in pages.rule("judge", fresh(item), labels=["a", "b"]).text
    assert final_of(item) == ({"labels": ["a", "c"]}, "adjudicated")


@pytest.mark.parametrize(("who", "page", "named"), [("judge", "two", "you"), ("manager", "one", "manager")])
def test_another_tab_or_adjudicator_in_between_refuses_it_with_what_stands(pages, who, page, named):
    item = pages.dispute()
    pages.give("manager", "adjudicator")
    pages.rule("judge", item, label="yes", **tried(0))
    assert "Its final is “yes”" in pages.rule(who, item, label="maybe", **tried(0, page)).text
    pages.rule(who, fresh(item), label="maybe", **tried(0, page))
    refused = pages.rule("judge", item, label="no", **tried(1))
    assert refused.status_code == 409 and f"{named} settled it. Its final is “maybe”." in refused.text
    assert final_of(item) == ({"label": "maybe"}, "adjudicated")


def test_a_flag_since_the_lost_reply_is_not_closed_unread(pages):
    item = pages.dispute()
    pages.rule("judge", item, label="yes", **tried(0))
    pages.post("ann", "flag", item, text="Look")
    refused = pages.rule("judge", item, label="no", **tried(1))
    assert refused.status_code == 409 and "Its final is “yes”. It has 1 open flag." in refused.text


def test_skipping_going_back_or_sending_back_after_a_lost_reply_says_what_is_stored(pages):
    other, item = pages.dispute(), pages.dispute()
    leaving = {"leaves": item.pk, "revision": item.revision}
    assert "Before you left" not in pages.get("judge", "adjudicate-next", item, **leaving).text
    pages.rule("judge", item, label="yes", **tried(0))
    for route, target in (("adjudicate-next", item), ("adjudicate-item", other)):
        assert "you settled it. Its final is “yes”." in pages.get("judge", route, target, **leaving).text
    refused = pages.post("judge", "send-back", item, annotation=Annotation.objects.last().pk, comment="Again")
    assert refused.status_code == 409 and "Its final is “yes”." in refused.text


def test_a_ruling_after_a_lost_sending_back_says_that_the_answer_is_sent_back(pages):
    item = pages.dispute()
    pages.post("judge", "send-back", item, annotation=Annotation.objects.last().pk, comment="Again")
    assert "An answer is sent back, with “Again”." in pages.rule("judge", item, label="yes", **tried(0)).text


def test_reopening_a_discarded_item_claims_no_earlier_final(pages):
    item = pages.dispute()
    pages.rule("judge", item, "discarded")
    pages.post("manager", "reopen", item, revision=fresh(item).revision)
    said = [str(each) for each in pages.get("manager", "item", item).context["messages"]]
    assert said == ["Reopened. It is in dispute."]


def test_a_draft_is_its_authors_until_the_item_is_ruled_on(multiple):
    pages, item = multiple
    pages.give("manager", "adjudicator")
    draft = {"revision": item.revision, "labels": ["c"], "reason": "ambiguous", **tried(0)}
    assert pages.post("judge", "ruling-draft", item, **draft).status_code == 204
    assert ticked(pages.get("judge", "adjudicate-item", item)) == ["labels value=c", "reason value=ambiguous"]
    assert ticked(pages.get("manager", "adjudicate-item", item)) == ["labels value=b"]
    assert ticked(pages.post("judge", "ruling-draft", item, drops="yes")) == ["labels value=b"]
    pages.post("judge", "ruling-draft", item, **draft)
    pages.rule("manager", item, labels=["a"])
    assert pages.post("judge", "ruling-draft", item, **draft).status_code == 409
    assert not RulingDraft.objects.exists()


def test_a_draft_that_arrives_after_its_own_ruling_is_not_shown_as_one(pages):
    item = pages.dispute()
    pages.rule("judge", item, label="yes", **tried(0))
    pages.post("judge", "ruling-draft", item, revision=item.revision, label="no", **tried(0))
    assert "your draft" not in pages.get("judge", "adjudicate-item", item).text


def test_the_page_says_when_no_annotator_would_read_a_comment(cast, pages):
    asked = pages.dispute()
    cast.load(pages.project, [read_by("imported", "yes", "no")])
    items = (asked, Item.objects.get(key="imported"))
    assert ["no annotator is told" in pages.get("judge", "adjudicate-item", each).text for each in items] == [
        False,
        True,
    ]
