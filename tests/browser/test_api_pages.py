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
    for summary in ("Whose token this is", "Answer an item that was served to you"):
        admin.get_by_text(summary).click()
    expect(admin.locator("#get_me pre")).to_contain_text('curl "$URL/api/v1/me/"')
    assert faults(admin) == []
    assert admin.request.get("/api/v1/me/", headers={"Authorization": f"Bearer {secret}"}).json()["username"] == "admin"
