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
    expect(preview).to_contain_text("“wording” is taken for it")
    expect(preview.locator(".excerpt")).to_have_text(["The vote is on Monday.", "Who asked you?"])
    admin.wait_for_load_state()
    admin.get_by_label("Id column").select_option("ref")
    expect(preview).to_contain_text("Id r1")
    admin.get_by_text("Answers in the file", exact=True).click()
    admin.get_by_role("checkbox", name="first_reader").check()
    expect_after_swap(admin, "the answers of 1 annotator")
    admin.get_by_role("checkbox", name="second_reader").check()
    expect(preview).to_contain_text("the answers of 2 annotators")
    expect(preview).to_contain_text("2 new labels")
    admin.reload()
    expect(admin.get_by_role("checkbox", name="first_reader")).to_be_checked()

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
    choose(admin, "id,text\n" + "".join(f"{n},text {n}\n" for n in range(200)) + "blank,\n")
    admin.get_by_role("button", name="Import").click()
    expect(admin.locator("[data-job=failed]")).to_contain_text("line 202: the text is blank")
    assert faults(admin) == []
    admin.get_by_role("button", name="Import the other 200").click()
    expect_after_swap(admin, "Added 200 items. Skipped 1 bad row.")
