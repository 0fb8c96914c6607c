import pytest
from playwright.sync_api import expect

from tests.apps.people.visits import app_code
from tests.browser.visitor import PASSWORD

pytestmark = pytest.mark.browser


def test_a_moderator_is_led_to_set_up_a_required_second_factor_and_then_signs_in_with_it(visitors, admin):
    visitors.site.run("project", "create", "guarded", "--task", "review")
    admin.goto("/p/guarded/people/")
    admin.get_by_role("button", name="Require it of moderators").click()
    expect(admin.get_by_text("A second factor is required of moderators.")).to_be_visible()
    admin.get_by_role("button", name="Make a link").click()
    page = visitors.joined(admin.locator("#link").input_value(), "guarded-moderator")

    page.goto("/p/guarded/guidelines/")
    expect(page.get_by_role("img", name="QR code")).to_be_visible()
    page.get_by_label("Current password").fill(PASSWORD)
    page.get_by_label("Code that the app shows").fill(app_code(page.locator("#key").input_value()))
    page.get_by_role("button", name="Turn on").click()
    recovery_codes = page.get_by_label("Recovery codes").input_value().split("\n")
    page.get_by_role("link", name="I have saved them").click()
    expect(page).to_have_url("/p/guarded/guidelines/")

    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("Username").fill("guarded-moderator")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_label("Code", exact=True).fill(recovery_codes[9])
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
