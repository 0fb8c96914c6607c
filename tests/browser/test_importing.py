import pytest
from playwright.sync_api import expect

from tests.browser.inspection import expect_after_swap, faults
from tests.browser.visitor import finish_jobs

pytestmark = pytest.mark.browser

JUDGED = """ref,wording,first_reader,second_reader,site
r1,The vote is on Monday.,yes,yes,forum
r2,Who asked you?,no,yes,chat
"""


def choose(page, content):
    page.wait_for_load_state()
    with page.expect_navigation():
        page.get_by_label("File", exact=True).set_input_files(
            {"name": "judged.csv", "mimeType": "text/csv", "buffer": content.encode()}
        )


def test_a_file_is_previewed_mapped_imported_and_undone_and_a_bad_row_can_be_left_out(admin):
    admin.goto("/new/")
    admin.get_by_label("Name", exact=True).fill("Importing")
    admin.get_by_label("Own labels, single choice").check()
    admin.get_by_role("button", name="Create project").click()
    admin.get_by_role("link", name="Import texts").click()
    choose(admin, JUDGED)
    preview = admin.locator("#preview")
    expect(admin.get_by_label("Role of wording")).to_have_accessible_description("A guess: check it")
    expect(preview.locator(".excerpt")).to_have_text(["The vote is on Monday.", "Who asked you?"])
    admin.wait_for_load_state()
    admin.get_by_label("Role of ref").select_option(label="The item’s id")
    expect(preview).to_contain_text("Id r1")
    for name, announced in (("first_reader", "by 1 annotator"), ("second_reader", "by 2 annotators")):
        admin.get_by_label(f"Role of {name}").focus()
        admin.get_by_label(f"Role of {name}").select_option(label="This person’s answer")
        expect_after_swap(admin, announced)
    expect(preview).to_contain_text("2 new labels")
    admin.reload()
    expect(admin.get_by_label("Role of first_reader")).to_have_value("first_reader=own-answer")

    admin.get_by_role("button", name="Import").click()
    finish_jobs(admin)
    expect(admin.locator("#jobs")).to_contain_text("Added 2 items, 4 annotations, 1 final.")
    expect(admin.get_by_role("link", name="See the annotators’ agreement")).to_be_visible()

    admin.keyboard.press("u")
    expect(admin.get_by_role("main")).to_contain_text("2 labels, unless something else uses them: yes, no")
    admin.get_by_role("button", name="Undo the import").click()
    expect(admin.locator("#jobs")).to_contain_text("Removed 2 items, 4 annotations, 1 final.")
    expect(admin.locator("#imports")).to_have_count(0)

    # Past the rows that the preview reads.
    choose(admin, "id,text\n" + "".join(f"{n},text {n}\n" for n in range(5001)) + "blank,\n")
    admin.get_by_role("button", name="Import").click()
    expect(admin.locator("[data-job=failed]")).to_contain_text("line 5003: the text is blank")
    assert faults(admin) == []
    admin.get_by_role("button", name="Import the other 5,001").click()
    expect_after_swap(admin, "Added 5,001 items. Skipped 1 bad row.")
