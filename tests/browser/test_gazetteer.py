import pytest
from playwright.sync_api import expect

from tests.apps.marked_spans import final
from tests.browser.inspection import expect_after_swap, faults
from tests.browser.visitor import finish_jobs

pytestmark = pytest.mark.browser


def test_an_error_is_fixed_from_the_inbox_and_the_fix_undone(admin, new_project, tiny_ner):
    # The tiny model knows no SHIP, so it is sure to be wrong, and the suggestion is an `always` entry.
    rows = [final("[Vasa|SHIP]"), final("[Vasa|SHIP]"), {"text": "Vasa sank"}]
    slug = new_project(rows, "--task", "spans", "--labels", "PER,LOC,SHIP")
    admin.goto(f"/p/{slug}/taggers/")
    admin.locator("#id_tybert-base").fill(str(tiny_ner))
    admin.locator("details[open] summary", has_text="Settings").click()
    admin.locator("#id_tybert-epochs").fill("1")
    admin.keyboard.press("Control+Enter")
    finish_jobs(admin)

    admin.get_by_role("link", name="Gazetteer").click()
    expect(admin.get_by_role("heading", name="2 errors on 1 name")).to_be_visible()
    admin.wait_for_load_state()
    admin.keyboard.press("j")
    # The third item is open, and so hidden from someone who may yet label it.
    expect(admin.locator("[data-verdict]")).to_have_text("Fixes 2 Breaks 0", timeout=120_000)
    assert faults(admin) == []
    admin.keyboard.press("s")
    expect_after_swap(admin, "Fixed 2")
    expect(admin.locator("[data-effect=fixed] .after [data-label=SHIP]")).to_have_count(2)
    expect(admin.locator("[data-effect=fixed] .evidence").first).to_contain_text("Vasa always SHIP")
    expect(admin.get_by_role("heading", name="No errors found")).to_be_visible()

    admin.keyboard.press("u")
    expect(admin.get_by_role("heading", name="2 errors on 1 name")).to_be_visible()

    admin.keyboard.press("3")
    admin.get_by_label("A sentence for").fill("Mayflower")
    admin.keyboard.press("Enter")
    admin.locator("#trial .excerpt").select_text()
    admin.get_by_role("button", name="Make an entry for “Mayflower”").click()
    admin.get_by_label("Label", exact=True).select_option("SHIP")
    expect(admin.locator("#preview")).to_contain_text("was not trained on SHIP")
    admin.get_by_label("Always").check()
    expect(admin.locator("#preview .after [data-label=SHIP]")).to_have_count(1)
    admin.get_by_role("button", name="Save the entry").click()
    expect(admin.locator("#trial [data-label=SHIP]")).to_have_count(1)
