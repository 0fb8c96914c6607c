import pytest
from playwright.sync_api import expect

from tests.browser.desks import make_desks, press
from tests.browser.inspection import faults
from tests.browser.visitor import press_for_next
from tests.cast import STUDY

pytestmark = pytest.mark.browser

QUESTIONS = [*STUDY, {"key": "order", "kind": "ranking"}, {"key": "names", "kind": "spans", "labels": ["PER"]}]
PARTS = [{"id": key, "text": text} for key, text in zip("abc", ("Ann left", "Bo came", "Cy hid"), strict=True)]
ANN = {"start": 0, "end": 3, "label": "PER"}
USUAL = {"severity": "mild", "types": ["sexist"], "order": ["a", "b", "c"], "names": {"spans": [ANN]}}


def dispute(key, **other):
    second = {name: value for name, value in (USUAL | other).items() if value is not None}
    readings = [{"annotator": "x", "answers": USUAL | {"why": "A slur"}}, {"annotator": "y", "answers": second}]
    return {"id": key, "parts": PARTS, "annotations": readings}


def test_only_the_open_questions_take_keys_and_the_last_one_settles(visitors, admin):
    rows = [
        dispute("one key", severity="strong"),
        dispute("every kind", severity="none", types=None, order=["c", "b", "a"], names={"spans": []}),
        dispute("closed", types=["racist"]),
    ]
    make_desks(visitors.site, rulings=("questions", QUESTIONS, rows))
    admin.goto("/p/rulings/adjudicate/")
    current = admin.locator(".step.current")
    expect(admin.get_by_text("A slur")).to_be_visible()
    assert faults(admin) == []
    press_for_next(admin, "3")

    admin.wait_for_timeout(300)
    press(admin, "2")
    expect(current).to_contain_text("yours to confirm")
    press(admin, "Enter - 2 1")
    expect(current).to_have_attribute("data-step", "names")
    expect(admin.locator("#status")).to_have_text("Draft saved")
    admin.reload()
    expect(current).to_have_attribute("data-step", "names")
    press_for_next(admin, "1")

    admin.wait_for_timeout(300)
    press(admin, "[ 1")
    expect(admin.locator("[data-step=types]")).to_be_hidden()
    press_for_next(admin, "Enter")
    assert [row["final"]["answers"] for row in visitors.site.exported("rulings")] == [
        USUAL | {"severity": "strong"},
        USUAL | {"types": [], "order": ["b", "a", "c"]},
        {"severity": "none", "order": ["a", "b", "c"], "names": {"spans": [ANN]}},
    ]
