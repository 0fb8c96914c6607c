"""Take the manual's pictures from the demo: `python -m tests.browser.screenshots`."""

import tempfile
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.visitor import Visitors, chromium, finish_jobs, press_for_next
from tests.site import Site

IMAGES = Path(__file__).parents[2] / "docs" / "images"
MOST_HEIGHT = 1000


def take(page, name, width=1100):
    """Down to the end of the page's content, and no further."""
    page.wait_for_load_state()
    page.mouse.move(0, 0)
    page.set_viewport_size({"width": width, "height": MOST_HEIGHT})
    bottom = page.evaluate("() => document.querySelector('main').getBoundingClientRect().bottom")
    page.set_viewport_size({"width": width, "height": min(round(bottom), MOST_HEIGHT)})
    page.screenshot(path=IMAGES / f"{name}.png")


def manager_pictures(page):
    for slug in ("demo-entities", "demo-address"):
        page.goto(f"/p/{slug}/")
        finish_jobs(page, seconds=900)
        expect(page.locator("[data-job=failed]")).to_have_count(0)
    expect(page.locator(".figure")).to_be_visible()
    take(page, "overview")
    page.goto("/p/demo-address/agreement/")
    take(page, "agreement")
    page.goto("/p/demo-address/analyses/")
    take(page, "analysis")


def annotator_pictures(page):
    for slug, name, suggestion in (("demo-address", "label", ".suggested"), ("demo-entities", "spans", ".predicted")):
        page.goto(f"/p/{slug}/label/")
        while not page.locator(suggestion).count():
            press_for_next(page, "s")
        page.reload()
        take(page, name)


def adjudicator_pictures(page):
    page.goto("/p/demo-address/adjudicate/")
    take(page, "adjudicate")
    page.goto("/p/demo-entities/gazetteer/")
    page.get_by_role("button", name="Old Harry").click()
    page.locator("#preview > div:not([aria-busy]) [data-verdict]").wait_for(timeout=120_000)
    take(page, "gazetteer", width=1300)


def moderator_picture(page):
    page.goto("/p/demo-review/cases/")
    page.get_by_role("button", name="Take the next case").click()
    take(page, "case", width=1440)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        site = Site(Path(folder) / "home").up("--demo")
        try:
            visitors = Visitors(browser, site)
            manager_pictures(visitors.signed_in("demo-manager"))
            annotator_pictures(visitors.signed_in("demo-annotator"))
            adjudicator_pictures(visitors.signed_in("demo-adjudicator"))
            moderator_picture(visitors.signed_in("demo-moderator"))
            visitors.leave()
        finally:
            site.stop()
