from playwright.sync_api import expect

from tests.browser.inspection import faults
from tests.browser.visitor import press_for_next

TEXTS = ["The ferry was on time", "Nobody answered the phone", "It rained", "Lovely staff, cold soup"]


def test_a_round_is_labelled_discussed_and_one_answer_sent_back(visitors, admin, new_project):
    slug = new_project([{"text": text} for text in TEXTS], "--task", "classify", "--labels", "praise,complaint")
    noor, ilya = (visitors.invited(admin, slug, name, "annotator") for name in ("noor", "ilya"))
    admin.goto(f"/p/{slug}/calibration/")
    admin.get_by_label("items, drawn at random").fill("2")
    admin.keyboard.press("Control+Enter")
    expect(admin.get_by_role("heading", name="Round 1 is open")).to_be_visible()
    for page, keys in ((noor, "11"), (ilya, "12")):
        page.goto(f"/p/{slug}/label/")
        expect(page.get_by_text("Calibration round 1")).to_be_visible()
        for key in keys:
            press_for_next(page, key)
        expect(page.get_by_role("heading", name="You have finished calibration round 1")).to_be_visible()

    admin.reload()
    admin.once("dialog", lambda dialog: dialog.accept())
    admin.get_by_role("button", name="End the round").click()
    expect(admin.get_by_text("differed on 1 of 2 items")).to_be_visible()
    admin.wait_for_load_state()
    admin.keyboard.press("a")
    expect(admin.get_by_role("link", name="Discuss", exact=True)).to_have_count(2)
    assert faults(admin) == []
    admin.get_by_role("link", name="Settle").click()
    admin.get_by_label("What should they look at again?").fill("Read the whole sentence")
    whose = admin.locator(".answers > div", has_text="complaint").locator(".letter").inner_text()
    admin.get_by_label("Whose answer").select_option(label=f"Annotator {whose}")
    admin.get_by_role("button", name="Send back").click()
    expect(admin.get_by_role("heading", name="Nothing to adjudicate")).to_be_visible()

    ilya.reload()
    expect(ilya.get_by_text("Read the whole sentence")).to_be_visible()
    press_for_next(ilya, "1")
    assert [row["final"]["label"] for row in visitors.site.exported(slug) if "final" in row] == ["praise"] * 2
