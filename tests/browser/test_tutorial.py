"""docs/tutorial.md, to the letter."""

import csv
import io
import re
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.visitor import finish_jobs, press_for_next

pytestmark = pytest.mark.browser

DOCS = Path(__file__).parents[2] / "docs"
TUTORIAL = (DOCS / "tutorial.md").read_text(encoding="utf-8")
SPOKEN_TO = re.compile("Mira,|Tom\\.|miri|Tommy,|Ms Varga")
UNCLEAR = ("Danny!", "Go Tom go")


def press(page, name):
    assert f"**{name}**" in " ".join(TUTORIAL.split())
    control = page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name))
    control.last.click()
    page.wait_for_load_state()


def key_to(page, key):
    page.wait_for_load_state()
    with page.expect_navigation():
        page.keyboard.press(key)


def choose(page, label, name):
    with page.expect_navigation():
        page.get_by_label(label, exact=True).set_input_files(DOCS / "tutorial" / name)


def label(page, count, *, unclear):
    for _ in range(count):
        text = page.locator("#card .text").inner_text()
        press_for_next(page, unclear if text in UNCLEAR else "1" if SPOKEN_TO.search(text) else "2")
    expect(page.locator("#card .text")).to_have_count(0)


def test_the_tutorial_leads_from_a_spreadsheet_to_a_release(visitors, admin):
    admin.goto("/")
    press(admin, "New project")
    admin.get_by_label("Name", exact=True).fill("Council comments")
    press(admin, "Create project")

    press(admin, "Upload a roster")
    choose(admin, "Roster file", "roster.csv")
    choose(admin, "File", "comments.csv")
    expect(admin.get_by_role("main")).to_contain_text("12 items")
    press(admin, "Import")
    finish_jobs(admin)
    press(admin, "See the next step")

    press(admin, "Invite 2 annotators")
    roles = admin.get_by_role("form", name="Roles of admin")
    roles.get_by_label("Annotator").check()
    roles.get_by_label("Adjudicator").check()
    roles.get_by_role("button", name="Save").click()
    admin.get_by_text("Roles of admin saved").wait_for()
    press(admin, "Make a link")
    second = visitors.joined(admin.locator("#link").input_value(), "second-reader")

    key_to(admin, "Shift+O")
    press(admin, "Start a round")
    admin.get_by_role("spinbutton").fill("4")
    press(admin, "Start the round")
    admin.get_by_role("link", name="Label").first.click()
    label(admin, 4, unclear="1")
    second.reload()
    press(second, "Label 4")
    label(second, 4, unclear="2")
    key_to(admin, "Shift+O")
    press(admin, "End the round")
    expect(admin.get_by_role("main")).to_contain_text("second-reader")

    for page, unclear in ((admin, "1"), (second, "2")):
        key_to(page, "Shift+L")
        label(page, 8, unclear=unclear)

    key_to(admin, "Shift+O")
    press(admin, "Adjudicate 2")
    for _ in UNCLEAR:
        admin.keyboard.press("4" if admin.locator("#card .text").inner_text() == "Danny!" else "1")
        press_for_next(admin, "Enter")

    key_to(admin, "Shift+A")
    expect(admin.get_by_role("main")).to_contain_text("on 8 items")
    expect(admin.get_by_role("main")).to_contain_text("Too early to judge")
    key_to(admin, "Shift+O")
    press(admin, "Compare groups")
    expect(admin.get_by_role("heading", name="Rate of “address” by party")).to_be_visible()

    key_to(admin, "Shift+O")
    press(admin, "Make a release")
    press(admin, "Make the release")
    finish_jobs(admin)
    admin.get_by_role("link", name="v1").first.click()
    with admin.expect_download() as download:
        admin.get_by_role("button", name="Download").click()
    with zipfile.ZipFile(download.value.path()) as release:
        splits = [name for name in release.namelist() if re.search(r"(train|dev|test)\.jsonl$", name)]
        assert sum(release.read(name).count(b"\n") for name in splits) == 11
    exported = visitors.site.run("export", "council-comments", "--format", "csv").stdout
    assert len(list(csv.DictReader(io.StringIO(exported)))) == 12
