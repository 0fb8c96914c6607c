from playwright.sync_api import expect

from tests.browser.inspection import faults


def test_a_question_is_built_beside_its_preview(admin, new_project):
    slug = new_project([{"text": "You would say that"}], "--task", "classify", "--labels", "fine,rude")
    admin.goto(f"/p/{slug}/questions/new/")
    preview = admin.get_by_role("region", name="Preview")
    admin.get_by_label("Prompt").fill("How hurtful is it?")
    admin.get_by_label("A scale").check()
    admin.get_by_role("textbox", name="Labels").fill("1\n2\n3")
    admin.get_by_label("Lowest means").fill("Barely")
    expect(preview).to_contain_text("Name both ends of the scale")
    admin.get_by_label("Highest means").fill("Deeply")
    expect(preview.get_by_text("Deeply")).to_be_visible()
    expect(preview).to_contain_text("You would say that")
    admin.get_by_text("Ask it only after certain answers").click()
    admin.get_by_role("checkbox", name="rude").check()
    assert not faults(admin)
    admin.get_by_role("button", name="Add the question").click()

    expect(admin.get_by_text("Added “hurtful”.")).to_be_visible()
    expect(preview.get_by_text("Deeply")).to_be_hidden()
    preview.get_by_role("radio", name="rude").click()
    expect(preview.get_by_text("Deeply")).to_be_visible()
