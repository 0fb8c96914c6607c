"""Every form on every page: pressed twice, its reply lost, sent again, edited, and sent from a second tab.

The desks and a case need more than a click, and have their own tests in tests/browser/test_repeats.py.
"""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from tests.browser.visitor import Visitors, chromium
from tests.safety.test_accessibility import LISTING

pytestmark = [pytest.mark.browser, pytest.mark.once]

# Each button that sends a form, by where the form goes and what the button says.
BUTTONS = """() => [...document.querySelectorAll("main button")].map((button) => {
    const { form } = button;
    const action = button.getAttribute("hx-post") ?? (button.type === "submit" && form && (form.getAttribute("hx-post")
        ?? (form.getAttribute("method") === "post" && (form.getAttribute("action") ?? location.pathname))));
    const isUsable = button.checkVisibility() && !button.disabled && !button.closest("[data-desk], .decision");
    return action && isUsable && `${action.split("?")[0]} ${button.textContent.trim()}`;
})"""
FILL = """(button, word) => {
    let isTyped = false;
    for (const field of button.form?.elements ?? []) {
        if (field.matches("textarea, [type=text], input:not([type])") && (field.required || field.name === "name")) {
            field.value = word;
            isTyped = true;
        }
        if (field.matches("[type=checkbox]:required")) field.checked = true;
    }
    return (button.form?.checkValidity() ?? true) && (isTyped || word !== "edited");
}"""


class Database:
    """The server's own, put back after each form so that no form spoils the page of the next."""

    def __init__(self, home):
        self._live, self._start = sqlite3.connect(home / "doubleread.sqlite3", 20), sqlite3.connect(":memory:")
        self._live.backup(self._start)
        self._first = self._live.execute("SELECT max(id) FROM projects_event").fetchone()

    def changes(self):
        """Looking at answers and downloading them are recorded each time, and change nothing."""
        actions = self._live.execute("SELECT action FROM projects_event WHERE id > ?", self._first)
        return [action for (action,) in actions if not action.endswith((".seen", ".exported", ".downloaded"))]

    def put_back(self):
        self._start.backup(self._live)

    def close(self):
        self._live.close()


def send(page, url, place, word, *, lose_reply=False):
    """Double-click the button. Returns the browser's requests, or None if `word` does not complete the form."""
    button, sent = page.locator("main button").nth(place), []
    if not button.evaluate(FILL, word):
        return None

    def relay(route):
        if route.request.method != "POST" or b"idempotency_key" not in route.request.post_data_buffer:
            return route.fallback()
        reply = route.fetch(max_redirects=0)
        assert reply.status < 500, url
        route.abort("aborted") if lose_reply else route.fulfill(status=204)
        sent.append(route.request)

    page.route("**/*", relay)
    page.bring_to_front()
    page.keyboard.press("F9")  # any other press, or this would count as going on with the last double click
    button.dblclick(no_wait_after=True)
    for _ in range(1000):
        if sent:
            break
        page.wait_for_timeout(20)
    page.unroute_all(behavior="wait")
    return sent


def from_another_tab(request):
    """The same form under another key."""
    body, changed = re.subn(rb'(idempotency_key(?:=|"\s+))[\w-]{4}', rb"\1tab2", request.post_data_buffer)
    assert changed
    return body


def test_no_form_acts_twice(site):
    stops = [stop for stop in json.loads(site.python(LISTING)) if stop["session"]]
    site.up(command="web")
    tried, wrote = set(), set()
    with chromium() as browser, closing(Database(site.home)) as database:
        visitors = Visitors(browser, site)
        page = visitors.page()
        page.context.on("dialog", lambda dialog: dialog.accept())
        page.context.add_init_script("window.confirm = () => true")
        for stop in stops:
            url = stop["url"]
            page.context.add_cookies([{"name": "sessionid", "value": stop["session"], "url": site.url}])
            page.goto(url)
            page_is_used = False
            for place, button in enumerate(page.evaluate(BUTTONS)):
                if not button or (kind := re.sub(r"/p/[^/]+|\d+", "", button)) in tried:
                    continue
                if page_is_used:
                    page.goto(url)
                page_is_used = True
                if (sent := send(page, url, place, "first", lose_reply=True)) is None:
                    continue
                tried.add(kind)
                assert len(sent) == 1, button
                once = database.changes()
                assert page.request.fetch(sent[0], max_redirects=0).status < 500, button
                assert database.changes() == once, button
                wrote.update(once)

                edited = send(page, url, place, "edited")
                assert edited is None or len(edited) == 1, button
                assert page.request.fetch(sent[0], data=from_another_tab(sent[0]), max_redirects=0).status < 500, button
                database.put_back()
        visitors.leave()
    assert {"project.created", "project.changed", "token.created", "invitation.made"} <= wrote
