import pytest
from playwright.sync_api import expect

from tests.browser.visitor import PASSWORD, press_for_next, sign_in

pytestmark = pytest.mark.browser

TEXTS = [{"id": name, "text": name} for name in ("first", "second", "third")]
YES_OR_NO = ("--task", "classify", "--labels", "yes,no")


def answers(site, slug, key="label"):
    return {item["id"]: [each[key] for each in item.get("annotations", [])] for item in site.exported(slug)}


def test_an_annotator_revises_flags_and_skips_by_keyboard(visitors, admin, new_project):
    slug = new_project(TEXTS, *YES_OR_NO)
    admin.goto(f"/p/{slug}/label/")
    press_for_next(admin, "1")
    expect(admin.locator("[data-count]")).to_have_text("1 of 3")
    press_for_next(admin, "u")
    expect(admin.locator(".choice.chosen")).to_contain_text("yes")
    press_for_next(admin, "2")
    expect(admin.locator(".text")).to_have_text("second")
    expect(admin.locator("[data-count]")).to_have_text("1 of 3")

    admin.keyboard.type("fIs 1 right?\n")
    expect(admin.locator("#status")).to_contain_text("Flagged")
    admin.keyboard.press("g")
    press_for_next(admin, "s")
    expect(admin.get_by_role("complementary", name="Guidelines")).to_be_visible()
    press_for_next(admin, "1")
    press_for_next(admin, "b")
    expect(admin.locator(".text")).to_have_text("second")
    admin.keyboard.press("?")
    expect(admin.get_by_role("dialog")).to_contain_text("Skip")
    admin.keyboard.press("1")

    assert answers(visitors.site, slug) == {"first": ["no"], "second": [], "third": ["yes"]}
    assert visitors.site.exported(slug)[1]["comments"][0]["text"] == "Is 1 right?"


def test_several_labels_or_none_are_ticked_by_key(visitors, admin, new_project):
    slug = new_project(TEXTS, "--task", "multilabel", "--labels", "a,b,c")
    admin.goto(f"/p/{slug}/label/")
    admin.keyboard.type("3212")
    press_for_next(admin, "Enter")
    press_for_next(admin, "Enter")
    assert answers(visitors.site, slug, "labels") == {"first": [["a", "c"]], "second": [[]], "third": []}


def test_a_failed_save_is_shown_and_keeps_the_item_on_screen(visitors, admin, new_project):
    slug = new_project(TEXTS, *YES_OR_NO)
    admin.goto(f"/p/{slug}/label/")
    admin.context.set_offline(True)
    admin.keyboard.press("1")
    expect(admin.get_by_role("alert")).to_contain_text("Not saved. The server cannot be reached.")
    admin.context.set_offline(False)
    admin.context.clear_cookies(name="sessionid")
    admin.keyboard.press("1")
    expect(admin.get_by_role("alert")).to_contain_text("Not saved. You are signed out.")
    expect(admin.locator(".text")).to_have_text("first")

    other_tab = admin.context.new_page()
    other_tab.goto("/")
    sign_in(other_tab, "admin", PASSWORD)
    press_for_next(admin, "1")
    expect(admin.get_by_role("alert")).to_be_hidden()
    assert answers(visitors.site, slug)["first"] == ["yes"]


def test_no_page_is_wider_than_a_phone(admin, new_project):
    readings = [{"annotator": "a1", "label": "address"}, {"annotator": "a2", "label": "not a name"}]
    item = {"text": "Mira " + "x" * 120, "mention": {"start": 0, "end": 4}, "meta": {"site": "y" * 90}}
    slug = new_project([item, {**item, "annotations": readings}], "--task", "address")
    admin.set_viewport_size({"width": 390, "height": 800})
    admin.goto(f"/p/{slug}/items/")
    pages = admin.locator(".tabs a, .excerpt").evaluate_all("links => links.map(link => link.href)")
    assert len(pages) > 12
    for page in pages:
        admin.goto(page)
        assert admin.evaluate("document.documentElement.scrollWidth") <= 390, page
