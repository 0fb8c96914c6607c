"""Files as coders and researchers have them go in through the preview."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.inspection import expect_after_swap, faults
from tests.browser.uploads import run_import, upload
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
):
    create_project(actor=system_actor(), slug=slug, task=task, scale=scale)
Project.objects.filter(slug="gaps").update(is_harmful=True)
"""


@pytest.fixture(scope="module", autouse=True)
def projects(running):
    running[0].python(PROJECTS)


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
