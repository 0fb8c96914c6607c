import pytest
from playwright.sync_api import expect

from tests.apps.marked_spans import final, spans_of
from tests.browser.inspection import expect_after_swap, faults
from tests.browser.visitor import press_for_next

pytestmark = pytest.mark.browser


def dispute(*marked):
    annotations = [{"annotator": f"a{n}", "spans": spans_of(each)} for n, each in enumerate(marked)]
    return {"text": final(marked[0])["text"], "annotations": annotations}


def press(page, keys):
    page.wait_for_load_state()
    for key in keys.split():
        page.keyboard.press(key)


def test_a_difference_takes_one_key_like_ones_share_it_and_the_last_can_settle(visitors, admin, new_project):
    rows = [
        dispute("[Ann|PER] [saw|PER] [New York|LOC] in [Ohio|LOC]", "[Ann|PER] saw New [York|LOC] in Ohio"),
        dispute("[May|PER], [May|PER], [May|PER]", "May, May, May"),
    ]
    slug = new_project(rows, "--task", "spans", "--labels", "PER,LOC,ORG")
    admin.goto(f"/p/{slug}/adjudicate/")
    expect(admin.locator(".differences strong")).to_have_text(["Missing", "Boundary", "Missing"])
    press(admin, "f 0 j 1 Enter")
    expect(admin.get_by_role("button", name="Settle", exact=True)).to_be_disabled()
    press(admin, "l 3 a")
    press_for_next(admin, "Enter")
    expect_after_swap(admin, "You settled it")

    expect(admin.locator("[data-alike]:visible")).to_have_text("Also the 2 others like it")
    assert faults(admin) == []
    press(admin, "o 0 m m")
    press_for_next(admin, "1")
    expect(admin.get_by_role("link", name="Fix the tagger’s errors")).to_be_visible()
    first, second = visitors.site.exported(slug)
    assert first["final"]["spans"] == spans_of("[Ann|PER] saw [New York|ORG] in [Ohio|LOC]")
    assert second["final"]["spans"] == spans_of("May, [May|PER], [May|PER]")
    assert [row["adjudication"].get("reason") or "" for row in (first, second)] == ["ambiguous", ""]


def test_one_key_takes_an_annotators_labels(admin, new_project):
    annotations = [{"annotator": "a", "labels": ["bus", "cost"]}, {"annotator": "b", "labels": ["park"]}]
    slug = new_project([{"text": "Fares", "annotations": annotations}], "--task", "multilabel")
    admin.goto(f"/p/{slug}/adjudicate/")
    for key, row in zip(",.", admin.locator(".answers > div").all(), strict=True):
        press(admin, key)
        expect(admin.locator(".choice:has(:checked) strong")).to_have_text(row.locator(".chip").all_inner_texts())
