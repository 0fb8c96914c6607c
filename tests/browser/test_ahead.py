import pytest
from playwright.sync_api import expect

from tests.browser.desks import make_desks, press

pytestmark = pytest.mark.browser


def test_the_next_item_shows_before_the_reply_takes_early_keys_and_gives_way_to_a_failure(visitors, admin):
    labels = [f"type-{letter}" for letter in "abcdefghijklmnopqrstuvwx"] + ["sport"]
    make_desks(visitors.site, ahead=("multilabel", labels, [{"text": f"Text {n}"} for n in range(106)]))
    admin.goto("/p/ahead/label/")
    text, held = admin.locator(".sheet:visible .text"), []
    admin.route("**/answer/", lambda route: held.append(route))

    def the_request():
        while not held:
            admin.wait_for_timeout(10)
        return held.pop()

    press(admin, "1 Enter")
    expect(text).to_have_text("Text 1")
    expect(admin.locator("#status")).to_have_text("Saving…")
    # The last two are meant for an item that is not on screen yet.
    press(admin, "2 3 / s p x Backspace Enter Enter 4 Enter")
    the_request().continue_()
    expect(text).to_have_text("Text 2")

    the_request().abort()
    expect(admin.get_by_role("alert")).to_contain_text("Not confirmed")
    expect(text).to_have_text("Text 1")
    admin.unroute("**/answer/")
    admin.get_by_role("button", name="Send again").click()
    expect(admin.locator("#status")).to_have_text("Saved type-b type-c sport")
    expect(text).to_have_text("Text 2")
    answers = [row["annotations"][0]["labels"] for row in visitors.site.exported("ahead") if "annotations" in row]
    assert answers == [["type-a"], ["sport", "type-b", "type-c"]]
