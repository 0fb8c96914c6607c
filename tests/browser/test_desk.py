import pytest
from playwright.sync_api import expect

from tests.browser.desks import make_desks, press
from tests.browser.inspection import expect_after_swap, faults
from tests.browser.visitor import press_for_next

pytestmark = pytest.mark.browser

TEXTS = [{"id": name, "text": name} for name in ("first", "second", "third")]
MANY = [f"type-{letter}" for letter in "abcdefghijklmnopqrstuvwx"] + ["metropolis", "person-politician", "sport"]
LONG = {"text": "word " * 2000 + "Mira " + "x" * 120, "mention": {"start": 10_000, "end": 10_004}}
READINGS = [{"annotator": "a1", "label": "address"}, {"annotator": "a2", "label": "not a name"}]


def suggesting(**answer):
    return [{**row, "prediction": {"tagger": "classifier", **answer}} for row in TEXTS]


@pytest.fixture(scope="module", autouse=True)
def desks(running):
    long = {**LONG, "meta": {"site": "y" * 90}}
    make_desks(
        running[0],
        few=("classify", ["yes", "no"], TEXTS),
        one=("classify", MANY, suggesting(label="sport")),
        several=("multilabel", MANY, suggesting(labels=["metropolis", "sport"])),
        long=("address", [], [{**long, "id": "1"}, {**long, "id": "2", "annotations": READINGS}]),
    )


def answers(site, slug, key="label"):
    return [[each[key] for each in item.get("annotations", [])] for item in site.exported(slug)]


def test_an_annotator_revises_flags_and_skips_by_keyboard(visitors, admin):
    admin.goto("/p/few/label/")
    admin.context.set_offline(True)
    press(admin, "1")
    expect(admin.get_by_role("alert")).to_contain_text("Not confirmed. The server cannot be reached.")
    admin.context.set_offline(False)
    press_for_next(admin, "1")
    expect(admin.get_by_role("alert")).to_be_hidden()
    expect_after_swap(admin, "second. Saved yes")
    expect(admin.locator("[data-count]")).to_have_text("1 of 3")
    press_for_next(admin, "u")
    expect_after_swap(admin, "You have answered this item")
    expect(admin.locator(".choice.chosen")).to_contain_text("yes")
    press_for_next(admin, "2")
    expect(admin.locator(".text")).to_have_text("second")
    expect(admin.locator("[data-count]")).to_have_text("1 of 3")

    admin.keyboard.type("gfIs 1 right?")
    assert faults(admin) == []
    press(admin, "Enter")
    expect_after_swap(admin, "Flagged")
    press_for_next(admin, "s")
    expect(admin.get_by_role("complementary", name="Guidelines")).to_be_visible()
    press_for_next(admin, "1")
    expect_after_swap(admin, "Nothing left for you to label")
    press_for_next(admin, "b")
    expect(admin.locator(".text")).to_have_text("second")
    press(admin, "?")
    expect(admin.get_by_role("dialog")).to_contain_text("Skip")
    press(admin, "1")

    first, second, third = visitors.site.exported("few")
    assert [item["annotations"][0]["label"] for item in (first, third)] == ["no", "yes"]
    assert (second.get("annotations"), second["comments"][0]["text"]) == (None, "Is 1 right?")


def test_one_label_of_many_is_found_by_typing_and_the_cursor_stays_for_the_next(visitors, admin):
    admin.goto("/p/one/label/")
    admin.keyboard.type("/pol")
    expect(admin.locator(".choice:visible")).to_have_text(["person-politician", "metropolis"])
    assert faults(admin) == []
    for key in ("Enter", "Enter", "2"):  # the one found, the one suggested, and the second
        press_for_next(admin, key)
    assert answers(visitors.site, "one") == [["person-politician"], ["sport"], ["type-b"]]


def test_several_labels_or_none_are_ticked_by_key(visitors, admin):
    admin.goto("/p/several/label/")
    admin.keyboard.type("3212")
    press(admin, "Shift+Y")
    press_for_next(admin, "Enter")
    admin.keyboard.type("/pol\nsp\npol")
    press(admin, "ArrowDown Enter")
    for _ in range(2):
        press_for_next(admin, "Enter")
    first, second = ["metropolis", "sport", "type-a", "type-c"], ["metropolis", "person-politician", "sport"]
    assert answers(visitors.site, "several", "labels") == [[first], [second], [[]]]


def test_on_a_phone_a_long_text_opens_at_its_mention_and_no_page_is_too_wide(admin):
    admin.set_viewport_size({"width": 390, "height": 800})
    admin.goto("/p/long/label/")
    mention, labels = (admin.locator(each).bounding_box() for each in (".text mark", ".tools"))
    assert 0 < mention["y"] < labels["y"] - mention["height"] < 800 - labels["height"]
    admin.goto("/p/long/items/")
    pages = admin.locator("a.excerpt").evaluate_all("links => links.map(link => link.href)")
    assert len(pages) == 2
    for page in (admin.url, "/p/long/label/", "/p/long/adjudicate/", *pages):
        admin.goto(page)
        assert admin.evaluate("document.documentElement.scrollWidth") <= 390, page
