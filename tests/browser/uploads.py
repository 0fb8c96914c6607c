"""A file's way through the import page."""

from playwright.sync_api import expect

from tests.browser.visitor import finish_jobs


def upload(page, slug, file):
    page.goto(f"/p/{slug}/import/")
    page.get_by_label("File", exact=True).set_input_files(file)
    page.locator("#preview").wait_for()
    page.wait_for_load_state()


def run_import(page, reported):
    page.get_by_role("button", name="Import", exact=True).click()
    finish_jobs(page)
    expect(page.locator("#jobs")).to_contain_text(reported)
