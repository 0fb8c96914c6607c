"""Who the names in a file are, and a project's end."""

from playwright.sync_api import expect

from tests.browser.visitor import finish_jobs


def test_names_in_a_file_are_confirmed_and_claimed_and_the_project_is_archived_and_deleted(
    visitors, admin, new_project, tmp_path
):
    slug = new_project([{"text": "First"}], "--task", "classify", "--labels", "yes,no")
    (file := tmp_path / "read.csv").write_text("text,annotator,label\nSecond,admin,yes\nSecond,dana,no\n")
    admin.goto(f"/p/{slug}/import/")
    admin.locator("input[type=file]").set_input_files(file)
    start = admin.get_by_role("button", name="Import")
    expect(admin.get_by_text("Names that are also logins")).to_be_visible()
    expect(start).to_be_disabled()
    admin.get_by_label("someone else").check()
    start.click()
    finish_jobs(admin)
    expect(admin.get_by_text("kept apart from the login").first).to_be_visible()

    admin.goto(f"/p/{slug}/people/")
    admin.get_by_label("Their name in imported files").select_option("dana")
    admin.get_by_role("button", name="Make a link").click()
    dana = visitors.joined(admin.locator("#link").input_value(), "dana")
    expect(dana.get_by_role("link", name="Label 1")).to_be_visible()

    admin.goto(f"/p/{slug}/archive/")
    admin.get_by_role("button", name="Archive the project").click()
    admin.get_by_text("Archived (").click()
    dana.get_by_role("link", name="Label 1").click()
    expect(dana.get_by_text("is archived")).to_be_visible()

    admin.goto(f"/p/{slug}/archive/delete/")
    admin.get_by_label("To confirm").fill(slug)
    admin.get_by_role("button", name="Delete for good").click()
    expect(admin.get_by_text(f"“{slug}” is deleted.")).to_be_visible()


def test_an_archived_project_offers_only_what_it_will_do(visitors, admin, new_project):
    rows = [{"text": "Oslo", "final": {"spans": [{"start": 0, "end": 4, "label": "LOC"}]}}, {"text": "Rome"}]
    slug = new_project(rows, "--task", "spans", "--labels", "LOC,PER")
    visitors.site.run("project", "archive", slug)
    admin.goto(f"/p/{slug}/gazetteer/entries/")
    admin.get_by_text("Import, export and harvest").click()
    expect(admin.get_by_role("button", name="Harvest the finals now")).to_be_disabled()
    expect(admin.get_by_role("button", name="Sign out")).to_be_enabled()
    with admin.expect_download():
        admin.get_by_role("button", name="Export as CSV").click()
    admin.goto(f"/p/{slug}/archive/")
    admin.get_by_role("button", name="Bring the project back").click()
    admin.goto(f"/p/{slug}/gazetteer/entries/")
    admin.get_by_text("Import, export and harvest").click()
    expect(admin.get_by_role("button", name="Harvest the finals now")).to_be_enabled()
