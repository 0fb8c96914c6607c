"""Files as coders and researchers have them go in through the preview."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests import convabuse
from tests.browser.inspection import expect_after_swap, faults
from tests.browser.visitor import finish_jobs
from tests.shared_data import shared

pytestmark = pytest.mark.browser

FILES = Path(__file__).parents[1] / "misread" / "files"
PROJECTS = """
from apps.projects.access import system_actor
from apps.projects.services.projects import create_project
from apps.projects.models import Project
for slug, task, scale in (
    ("gaps", "classify", "nominal"),
    ("popquorn", "classify", "ordinal"),
    ("convabuse", "questions", "nominal"),
):
    create_project(actor=system_actor(), slug=slug, task=task, scale=scale)
Project.objects.filter(slug="gaps").update(is_harmful=True)
"""


@pytest.fixture(scope="module", autouse=True)
def projects(running):
    running[0].python(PROJECTS)


def upload(page, slug, path):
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


def test_a_question_is_covered_answered_by_keyboard_and_taken_back(admin):
    upload(admin, "gaps", FILES / "r-na.csv")
    question = admin.locator(".doubt").get_by_text("may mean that there is no answer")
    expect(question).to_be_hidden()
    assert faults(admin) == []
    admin.get_by_role("button", name="Show the text").click()
    expect(question).to_be_visible()
    admin.get_by_role("button", name="marks a missing answer").press("Enter")
    expect_after_swap(admin, "9 annotations")
    admin.get_by_role("button", name="Take back").press("Enter")
    expect_after_swap(admin, "NA")
    expect(admin.get_by_role("button", name="Import", exact=True)).to_be_disabled()
    admin.get_by_label("Marks of a missing answer").fill("NA")
    admin.keyboard.press("Tab")
    expect_after_swap(admin, "9 annotations")

    expect(admin.get_by_text("scroll sideways")).to_be_hidden()
    admin.set_viewport_size({"width": 390, "height": 844})
    expect(admin.get_by_text("scroll sideways")).to_be_visible()
    (far := admin.get_by_label("Role of c3")).focus()
    far.select_option(label="Ignored")
    expect_after_swap(admin, "6 annotations")
    expect(far).to_be_in_viewport()
    run_import(admin, "6 annotations")


def test_ratings_with_their_raters_traits(admin):
    upload(admin, "popquorn", shared("popquorn/offensiveness.csv"))
    expect(admin.locator("#preview")).to_contain_text("500 items, 4,366 annotations by 262 annotators")
    expect(admin.locator(".role-summary")).to_contain_text("gender, race, age, occupation, education")
    run_import(admin, "Added 500 items, 4,366 annotations")


def import_convabuse(page):
    """As published, into a project that has no questions yet."""
    upload(page, "convabuse", shared("convabuse/judgments.csv"))
    expect(page.locator(".doubt")).to_contain_text("answered one item twice")
    answer(page, "first")
    expect(page.locator(".doubt")).to_contain_text("to a question that did not apply")
    expect(page.locator(".doubt")).to_be_focused()
    answer(page, "Leave them out")
    expect(page.locator("#preview")).to_contain_text("1,339 items")
    expect(page.locator(".new-questions li")).to_have_count(4)
    expect(page.get_by_label("Role of type.*").locator(":checked")).to_have_text("One label’s 0 or 1")
    assert faults(page) == []
    run_import(page, "Added 1,339 items, 4,023 annotations")


def test_a_published_study_is_one_project_with_four_questions(visitors, admin):
    import_convabuse(admin)
    report = json.loads(visitors.site.run("agreement", "convabuse", "--question", "is_abuse", "--json").stdout)
    assert report["alpha"]["value"] == pytest.approx(0.6506, abs=0.00005)
    items = visitors.site.exported("convabuse")
    assert {tuple(part["speaker"] for part in item["parts"]) for item in items} == {convabuse.TURNS}
    readings = [each for item in items for each in item["annotations"]]
    assert sum(len(each.get("retests", ())) for each in readings) == 124
    stored = ((each["annotator"], each["answers"]) for each in readings)
    assert convabuse.counted(stored) == convabuse.counted(convabuse.first_readings("is_abuse"))
