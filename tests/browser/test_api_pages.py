from playwright.sync_api import expect


def test_a_token_is_made_and_tried_on_the_reference_page(admin):
    admin.goto("/account/tokens/")
    admin.get_by_label("What is it for?").fill("notebook")
    admin.keyboard.press("Enter")
    secret = admin.get_by_label("Copy your token now").input_value()
    admin.get_by_role("link", name="API", exact=True).click()
    admin.get_by_role("button", name="Authorize", exact=True).click()
    admin.locator("#auth-bearer-value").fill(secret)
    admin.get_by_role("button", name="Apply credentials").click()
    admin.get_by_role("button", name="Close").last.click()
    admin.get_by_text("Whose token this is").click()
    admin.get_by_role("button", name="Try it out").click()
    admin.get_by_role("button", name="Execute").click()
    expect(admin.locator(".live-responses-table")).to_contain_text('"username": "admin"')
