import pytest
from playwright.sync_api import expect

from tests.apps.agreement.test_ordinal_order import ALPHA, PAIRS
from tests.apps.pages import read_by

pytestmark = pytest.mark.browser


def test_alpha_appears_once_the_labels_are_put_in_order_and_that_is_confirmed(admin, new_project):
    rows = [read_by(str(n), *pair) for n, pair in enumerate(PAIRS)]
    slug = new_project(rows, "--task", "classify", "--scale", "ordinal", "--labels", "high,low,medium")
    admin.goto(f"/p/{slug}/labels/")
    admin.locator("[name=names]").fill("extreme")
    admin.locator("form:has([name=names])").get_by_role("button").click()
    expect(admin.locator("#label-rows .chip")).to_have_count(4)
    admin.goto(f"/p/{slug}/agreement/")
    expect(admin.locator("[data-measure=alpha]")).to_contain_text("has not been confirmed")
    admin.get_by_role("link", name="confirmed the order of the labels").click()
    for name, place in (("low", 0), ("medium", 1)):
        admin.get_by_role("button", name=f"Move {name} up").click()
        expect(admin.locator("#label-rows .chip").nth(place)).to_have_text(name)
    admin.get_by_role("button", name="Confirm this order").click()
    expect(admin.get_by_role("main")).to_contain_text("from “low” to “extreme”")
    admin.goto(f"/p/{slug}/agreement/")
    expect(admin.locator("[data-measure=alpha] .value")).to_have_text(f"{ALPHA:.3f}")
