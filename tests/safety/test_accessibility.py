"""Every page in the URL table, in a browser, so a new one needs no line here."""

import json

import pytest

from tests.browser.inspection import faults
from tests.browser.visitor import Visitors, chromium

pytestmark = [pytest.mark.browser, pytest.mark.once]

LISTING = "from doubleread.ops.upgrading import migrate; migrate(); from tests.safety.tour import *; print_stops()"


def test_no_page_has_a_violation_sticks_out_or_gives_a_key_two_meanings(site):
    stops = json.loads(site.run("shell", "--no-imports", "-c", LISTING).stdout)
    assert {"sign-in", "label", "adjudicate-item", "inbox", "case", "api-docs"} <= {stop["route"] for stop in stops}
    site.up(command="web")
    with chromium() as browser:
        visitors, found = Visitors(browser, site), []
        page = visitors.page(viewport={"width": 1440, "height": 900})
        for stop in stops:
            page.context.add_cookies([{"name": "sessionid", "value": stop["session"], "url": site.url}])
            page.goto(stop["url"])
            found += [f"{stop['url']}: {fault}" for fault in faults(page)]
        assert not found, "\n".join(found)

        page.evaluate("() => document.querySelector('main').append(document.createElement('button'))")
        assert any(fault.startswith("button-name") for fault in faults(page))
        visitors.leave()
