import pytest
from playwright.sync_api import expect

from tests.browser.visitor import press_for_next

pytestmark = pytest.mark.browser


def test_each_harmful_text_starts_covered_and_long_reading_prompts_a_break(admin, new_project):
    slug = new_project([{"text": "first"}, {"text": "second"}], "--task", "rhetoric")
    admin.clock.install()
    admin.goto(f"/p/{slug}/label/")
    expect(admin.locator(".text")).to_be_hidden()
    admin.keyboard.press("v")
    expect(admin.locator(".text")).to_be_visible()
    press_for_next(admin, "1")
    expect(admin.locator(".text")).to_be_hidden()
    expect(admin.locator("#announcer")).to_have_text("Saved")

    for _ in range(5):
        expect(admin.locator("#break")).to_be_hidden()
        admin.clock.fast_forward("04:10")
        admin.keyboard.press("v")
    expect(admin.locator("#break")).to_be_visible()
