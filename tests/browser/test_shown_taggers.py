import pytest
from playwright.sync_api import expect

from tests.browser.desks import make_desks
from tests.browser.inspection import faults

pytestmark = pytest.mark.browser

LARGE = {"tagger": "large", "label": "praise", "probabilities": {"praise": 0.7, "complaint": 0.3}}
SMALL = {"tagger": "small", "label": "complaint", "score": 0.55, "rationale": "“At last” suggests a long wait."}


def test_a_manager_chooses_a_tagger_reads_them_all_and_deletes_one(visitors, admin):
    rows = [{"text": text, "predictions": [LARGE, SMALL]} for text in ("The bus came at last.", "What a day.")]
    make_desks(visitors.site, shown=("classify", ["praise", "complaint"], rows))
    admin.goto("/p/shown/taggers/")
    admin.get_by_role("radio", name="small").check()
    admin.keyboard.press("s")
    expect(admin.get_by_text("Only small is shown. 2 items have its pre-label.").first).to_be_visible()
    assert faults(admin) == []

    admin.goto("/p/shown/items/")
    admin.get_by_role("link", name="The bus came at last.").click()
    admin.get_by_role("button", name="Show the taggers’ answers anyway").click()
    expect(admin.get_by_text("suggests a long wait")).to_be_visible()
    assert faults(admin) == []

    admin.goto("/p/shown/taggers/")
    admin.on("dialog", lambda dialog: dialog.accept())
    admin.get_by_role("button", name="Delete the predictions of large").click()
    expect(admin.get_by_text("Deleted 2 predictions of large.").first).to_be_visible()
    expect(admin.get_by_role("radio", name="large")).to_have_count(0)
