"""Take the manual's pictures from the demo: `python -m tests.browser.screenshots`."""

import tempfile
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.visitor import Visitors, chromium, finish_jobs, press_for_next
from tests.site import Site

IMAGES = Path(__file__).parents[2] / "docs" / "images"


def take(page, name, height, width=1100):
    page.set_viewport_size({"width": width, "height": height})
    page.screenshot(path=IMAGES / f"{name}.png")


def address_pictures(visitors):
    manager = visitors.signed_in("demo-manager")
    manager.goto("/p/demo-address/")
    finish_jobs(manager)
    expect(manager.locator(".figure")).to_be_visible()
    take(manager, "overview", 700)

    annotator = visitors.signed_in("demo-annotator")
    annotator.goto("/p/demo-address/label/")
    while not annotator.locator(".suggested").count():
        press_for_next(annotator, "s")
    take(annotator, "label", 620)

    adjudicator = visitors.signed_in("demo-adjudicator")
    adjudicator.goto("/p/demo-address/adjudicate/")
    take(adjudicator, "adjudicate", 790)


def gazetteer_picture(visitors):
    page = visitors.signed_in("demo-adjudicator")
    page.goto("/p/demo-entities/")
    finish_jobs(page, seconds=900)
    page.goto("/p/demo-entities/gazetteer/")
    page.get_by_role("button", name="Old Harry").click()
    page.locator("#preview > div:not([aria-busy]) [data-verdict]").wait_for(timeout=120_000)
    take(page, "gazetteer", 880, width=1300)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        site = Site(Path(folder) / "home").up("--demo")
        try:
            address_pictures(Visitors(browser, site))
            gazetteer_picture(Visitors(browser, site))
        finally:
            site.stop()
