import pytest
from playwright.sync_api import expect

from tests.browser.desks import make_desks
from tests.browser.visitor import press_for_next

pytestmark = pytest.mark.browser


def test_each_harmful_text_starts_covered_and_long_reading_prompts_a_break(visitors, admin):
    make_desks(visitors.site, harmful=("rhetoric", [], [{"text": "first"}, {"text": "second"}]))
    admin.clock.install()
    admin.goto("/p/harmful/label/")
    expect(admin.locator(".text")).to_be_hidden()
    admin.keyboard.press("1")  # answers nothing unread
    expect(admin.locator(".text")).to_be_visible()
    expect(admin.locator("#announcer")).to_have_text("first")
    press_for_next(admin, "2")
    expect(admin.locator(".text")).to_be_hidden()
    expect(admin.locator("#announcer")).to_have_text("Saved bad-faith argument")

    for _ in range(5):
        expect(admin.locator("#break")).to_be_hidden()
        admin.clock.fast_forward("04:10")
        admin.keyboard.press("v")
    expect(admin.locator("#break")).to_be_visible()
    expect(admin.locator(".text")).to_be_visible()
