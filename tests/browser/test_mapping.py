"""Files as coders and researchers have them go in through the preview."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.inspection import expect_after_swap, faults
from tests.browser.visitor import finish_jobs
from tests.shared_data import shared

pytestmark = pytest.mark.browser

FILES = Path(__file__).parents[1] / "misread" / "files"


def upload(site, page, slug, path, *settings):
    site.run("project", "create", slug, "--task", *settings)
    page.goto(f"/p/{slug}/import/")
    page.get_by_label("File", exact=True).set_input_files(path)
    page.locator("#preview").wait_for()
    page.wait_for_load_state()


def answer(page, words):
    expect(page.get_by_role("button", name="Import", exact=True)).to_be_disabled()
    page.locator(".doubt").get_by_role("button", name=words).click()


def run_import(page, reported):
    page.get_by_role("button", name="Import", exact=True).click()
    finish_jobs(page)
    expect(page.locator("#jobs")).to_contain_text(reported)


def test_a_question_is_answered_by_keyboard_and_taken_back(visitors, admin):
    upload(visitors.site, admin, "gaps", FILES / "r-na.csv", "classify")
    assert faults(admin) == []
    admin.get_by_role("button", name="marks a missing answer").press("Enter")
    expect_after_swap(admin, "9 annotations")
    assert faults(admin) == []
    admin.get_by_role("button", name="Take back").press("Enter")
    expect_after_swap(admin, "NA")
    expect(admin.get_by_role("button", name="Import", exact=True)).to_be_disabled()
    admin.get_by_label("Marks of a missing answer").fill("NA")
    admin.keyboard.press("Tab")
    expect_after_swap(admin, "9 annotations")
    run_import(admin, "9 annotations")


def test_ratings_with_their_raters_traits(visitors, admin):
    upload(visitors.site, admin, "popquorn", shared("popquorn/offensiveness.csv"), "classify", "--scale", "ordinal")
    assert faults(admin) == []
    expect(admin.locator("#preview")).to_contain_text("500 items, 4,366 annotations by 262 annotators")
    expect(admin.locator(".role-summary")).to_contain_text("gender, race, age, occupation, education")
    run_import(admin, "Added 500 items, 4,366 annotations")


@pytest.mark.parametrize(
    ("question", "settings"),
    [
        ("is_abuse", ("classify", "--scale", "ordinal")),
        ("type", ("multilabel",)),
        ("target", ("multilabel",)),
        ("direction", ("multilabel",)),
    ],
)
def test_a_column_for_each_answer_to_several_questions(visitors, admin, question, settings):
    slug = question.replace("_", "-")
    upload(visitors.site, admin, slug, shared("convabuse/judgments.csv"), *settings)
    assert question != "is_abuse" or faults(admin) == []
    answer(admin, question)
    expect(admin.locator(".doubt")).to_contain_text("answered one item twice")
    expect(admin.locator(".doubt")).to_be_focused()
    answer(admin, "first")
    expect(admin.locator("#preview")).to_contain_text("1,339 items")
    expect(admin.get_by_label(f"Role of {question}.*").locator(":checked")).to_have_text("One label’s 0 or 1")
    if question == "is_abuse":
        assert faults(admin) == []
        (far := admin.get_by_label("Role of direction.*")).focus()
        far.select_option(label="Choose column by column")
        expect(admin.get_by_label("Role of direction.explicit")).to_be_in_viewport()
    run_import(admin, "Added 1,339 items")
    if question == "is_abuse":
        report = json.loads(visitors.site.run("agreement", slug, "--json").stdout)
        assert report["alpha"]["value"] == pytest.approx(0.6506, abs=0.00005)
