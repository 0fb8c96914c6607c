"""Files as coders and researchers have them go in through the preview."""

import csv
import json
from collections import Counter
from pathlib import Path

import pytest
from playwright.sync_api import expect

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
    ("severity", "classify", "ordinal"),
    ("kinds", "multilabel", "nominal"),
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


def choose_question(page, slug, question):
    upload(page, slug, shared("convabuse/judgments.csv"))
    answer(page, question)
    expect(page.locator(".doubt")).to_contain_text("answered one item twice")
    expect(page.locator(".doubt")).to_be_focused()
    answer(page, "first")
    expect(page.locator("#preview")).to_contain_text("1,339 items")
    expect(page.get_by_label(f"Role of {question}.*").locator(":checked")).to_have_text("One label’s 0 or 1")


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


def test_a_column_for_each_step_of_a_scale(visitors, admin):
    choose_question(admin, "severity", "is_abuse")
    run_import(admin, "Added 1,339 items")
    report = json.loads(visitors.site.run("agreement", "severity", "--json").stdout)
    assert report["alpha"]["value"] == pytest.approx(0.6506, abs=0.00005)


def test_a_column_for_each_of_several_labels(visitors, admin):
    choose_question(admin, "kinds", "type")
    first_rows = {}
    with shared("convabuse/judgments.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            turns = tuple(row[name] for name in ("conv_id", "prev_agent", "prev_user", "agent", "user"))
            first_rows.setdefault((turns, row["annotator_id"]), row)
    run_import(admin, f"Added 1,339 items, {len(first_rows):,} annotations")

    def kinds(row):
        return frozenset(name.removeprefix("type.") for name in row if name.startswith("type.") and row[name] == "1")

    stored = [each for item in visitors.site.exported("kinds") for each in item["annotations"]]
    assert Counter((each["annotator"], frozenset(each["labels"])) for each in stored) == Counter(
        (row["annotator_id"], kinds(row)) for row in first_rows.values()
    )
