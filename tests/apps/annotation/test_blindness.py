import pytest

from tests.apps.pages import Pages, counted, fresh, read_by


@pytest.fixture
def pages(cast):
    """One item, answered and flagged by Ann, and two people who could look at that before labelling it."""
    pages = Pages(cast, items=1)
    pages.post("ann", "flag", pages.answer("ann", "yes"), text="Surely yes")
    pages.give("manager", "annotator")
    pages.give("judge", "annotator")
    return pages


def test_an_annotators_pages_are_the_same_whatever_the_other_answered(cast, pages):
    item = pages.served("ben")
    pages.post("judge", "discussion", item, text="Surely not")

    def seen():
        replies = [pages.get("ben", route) for route in ("label", "discussions", "guidelines", "overview")]
        replies += [pages.get("ben", route, item) for route in ("revisit", "discussion", "item")]
        return [line for reply in replies for line in reply.text.splitlines() if "csrf" not in line]

    before = seen()
    pages.post("ann", "submit", item, label="no", based_on=1)
    assert counted(item) == {"ann": {"label": "no"}}
    assert seen() == before and "Surely" not in "".join(before)


@pytest.mark.parametrize("route", ["adjudicate-item", "adjudicate-next", "discussion"])
def test_someone_who_has_seen_an_items_answers_is_not_served_it(pages, route):
    assert "Surely yes" in pages.get("judge", route, pages.items[0]).text
    assert pages.served("judge") is None
    assert pages.served("manager") == pages.items[0]


def test_a_history_is_covered_until_an_annotator_gives_up_the_item(pages):
    item = pages.served("manager")
    assert "history" not in pages.get("manager", "item", item).context
    assert pages.served("manager") == item
    # A redirect, or the browser's Back would ask to send the form again.
    assert pages.post("manager", "item", item).status_code == 302
    assert "Surely yes" in pages.get("manager", "item", item).text
    pages.post("manager", "submit", item, label="yes")
    assert list(counted(item)) == ["ann"]


def test_an_answer_cannot_be_revised_once_the_list_has_shown_the_dispute(pages):
    item = pages.answer("manager", "no")
    pages.get("manager", "items")
    assert pages.post("manager", "submit", item, label="yes", based_on=1).status_code == 409
    assert pages.post("ann", "submit", item, label="no", based_on=1).status_code == 200


def test_an_open_item_found_through_the_matrix_is_not_served(cast):
    pages = Pages(cast, items=0, readings=3)
    cast.load(pages.project, [read_by("a", "yes", "no")])
    pages.give("judge", "annotator")
    assert pages.get("judge", "items", cell=["yes", "no"]).context["items"]
    assert pages.served("judge") is None


def test_a_reopened_imported_final_goes_to_the_annotators_but_not_to_who_reopened_it(cast):
    pages = Pages(cast, items=0)
    cast.load(pages.project, [read_by("a", final={"label": "yes"})])
    pages.give("judge", "annotator")
    [item] = pages.get("judge", "items").context["items"]
    pages.post("judge", "reopen", item, revision=item.revision)
    assert (fresh(item).state, pages.served("judge"), pages.served("ann")) == ("new", None, item)
