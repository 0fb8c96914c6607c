"""Take the manual's pictures from the demo: `python -m tests.browser.screenshots`."""

import tempfile
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.visitor import Visitors, chromium, finish_jobs, press_for_next
from tests.site import Site

IMAGES = Path(__file__).parents[2] / "docs" / "images"


def take(page, name, height):
    page.set_viewport_size({"width": 1100, "height": height})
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


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        site = Site(Path(folder) / "home").up("--demo")
        try:
            address_pictures(Visitors(browser, site))
        finally:
            site.stop()
