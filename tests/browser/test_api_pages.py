from playwright.sync_api import expect

from tests.browser.inspection import faults


def test_a_token_is_made_and_works_as_the_reference_page_says(admin):
    admin.goto("/account/tokens/")
    admin.get_by_label("What is the new token for?").fill("notebook")
    admin.keyboard.press("Control+Enter")
    expect(admin.get_by_role("button", name="Copy")).to_be_focused()
    assert faults(admin) == []
    secret = admin.get_by_label("Copy your token now").input_value()
    admin.keyboard.press("a")
    admin.get_by_text("Answer an item that was served to you").click()
    expect(admin.locator("#operations-labelling-submit")).to_contain_text("The revision that this replaces")
    assert faults(admin) == []

    admin.get_by_role("button", name="Authorize", exact=True).click()
    admin.locator(".auth-container input").fill(secret)
    admin.get_by_role("button", name="Apply credentials").click()
    admin.locator(".close-modal").click()
    me = admin.locator("#operations-projects-get_me")
    me.get_by_text("Whose token this is").click()
    me.get_by_role("button", name="Try it out").click()
    me.get_by_role("button", name="Execute").click()
    expect(me.locator(".curl-command")).to_contain_text(f"Authorization: Bearer {secret}")
    expect(me.locator(".live-responses-table")).to_contain_text('"username": "admin"')
