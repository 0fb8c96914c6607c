from playwright.sync_api import expect


def test_the_next_item_shows_before_the_reply_takes_an_early_key_and_gives_way_to_a_failure(
    visitors, admin, new_project
):
    slug = new_project([{"text": f"Text {n}"} for n in range(110)], "--task", "classify", "--labels", "yes,no")
    admin.goto(f"/p/{slug}/label/")
    text, held = admin.locator(".sheet:visible .text"), []
    admin.route("**/answer/", lambda route: held.append(route))

    def answer(key):
        with admin.expect_request("**/answer/"):
            admin.keyboard.press(key)

    answer("1")
    expect(text).to_have_text("Text 1")
    expect(admin.locator("#status")).to_have_text("Saving…")
    admin.keyboard.press("2")
    with admin.expect_request("**/answer/"):
        held.pop().continue_()
    expect(text).to_have_text("Text 2")

    held.pop().abort()
    expect(admin.get_by_role("alert")).to_contain_text("Not saved")
    expect(text).to_have_text("Text 1")
    admin.unroute("**/answer/")
    admin.get_by_role("button", name="Send again").click()
    expect(admin.locator("#status")).to_have_text("Saved")
    expect(text).to_have_text("Text 2")
    answers = [row["annotations"][0]["label"] for row in visitors.site.exported(slug) if "annotations" in row]
    assert answers == ["yes", "no"]
