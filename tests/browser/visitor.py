"""People at a browser. A script error, server error, policy violation or request to another host fails the test."""

import os
import re
import shutil
import time
from contextlib import contextmanager
from weakref import WeakKeyDictionary

import pytest
from playwright.sync_api import expect, sync_playwright

PASSWORD = "a long enough phrase"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# An emulated graphics card, and animations drawn on it, only cost processor time.
FRUGAL = ["--disable-gpu", "--disable-software-rasterizer"]
VIOLATION = re.compile("Content.Security.Policy")
READING_SECONDS = 0.26
_last_presses = WeakKeyDictionary()
expect.set_options(timeout=20_000)


@contextmanager
def chromium():
    # The headless shell comes first, since it takes half the processor time.
    usual = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    names = [os.environ.get("DOUBLEREAD_TEST_BROWSER", ""), *usual]
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip("Chromium is not on the PATH: install it, or set DOUBLEREAD_TEST_BROWSER")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET + FRUGAL)


class Visitors:
    def __init__(self, browser, site):
        self.browser, self.site = browser, site
        self.faults, self._contexts = [], []

    def page(self, **options):
        context = self.browser.new_context(
            **{"viewport": {"width": 1280, "height": 800}, "reduced_motion": "reduce", **options},
            base_url=self.site.url,
        )
        self._contexts.append(context)
        context.on("weberror", lambda error: self.faults.append(str(error.error)))
        context.on("response", lambda reply: reply.status >= 500 and self.faults.append(f"{reply.status} {reply.url}"))
        context.on("request", lambda sent: sent.url.startswith(self.site.url) or self.faults.append(sent.url))
        context.on("console", lambda said: VIOLATION.search(said.text) and self.faults.append(said.text))
        return context.new_page()

    def signed_in(self, name, **options):
        page = self.page(**options)
        page.goto("/sign-in/")
        sign_in(page, name, self.site.passwords[name])
        return page

    def joined(self, link, name, **options):
        page = self.page(**options)
        page.goto(link)
        page.get_by_label("Username").fill(name)
        page.get_by_label("Password", exact=True).fill(PASSWORD)
        page.get_by_label("Password again").fill(PASSWORD)
        page.get_by_role("button", name="Create my login").click()
        expect(page.get_by_role("heading", name="Projects", exact=True)).to_be_visible()
        self.site.passwords[name] = PASSWORD
        return page

    def invited(self, manager, slug, name, *roles, **options):
        manager.goto(f"/p/{slug}/people/")
        for role in ("annotator", "adjudicator", "manager"):
            manager.locator(f"input[id^=id_roles][value={role}]").set_checked(role in roles)
        manager.get_by_role("button", name="Make a link").click()
        return self.joined(manager.locator("#link").input_value(), name, **options)

    def leave(self):
        for context in self._contexts:
            context.close()
        assert self.faults == []


def sign_in(page, name, password):
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def press_anew(page, key):
    """As someone who has read the screen, and so not as the second press of a double press."""
    last_key, at = _last_presses.get(page, (None, 0))
    if key == last_key:
        time.sleep(max(0, at + READING_SECONDS - time.monotonic()))
    page.keyboard.press(key)
    _last_presses[page] = key, time.monotonic()


def press_for_next(page, key):
    """Press a key, and wait until the desk has been replaced."""
    page.wait_for_load_state()
    page.evaluate("document.querySelector('#card > *').dataset.spent = ''")
    press_anew(page, key)
    # A function, since Playwright evaluates a bare expression again at each poll, which the policy forbids.
    page.wait_for_function("() => !document.querySelector('[data-spent]')", polling=10)
    if page.locator("form.stepped").count():  # which takes keys that follow at once for the last item's
        time.sleep(READING_SECONDS)


def finish_jobs(page, seconds=300):
    expect(page.locator("[data-job]").first).to_be_visible()
    expect(page.locator("[data-job=queued], [data-job=running]")).to_have_count(0, timeout=seconds * 1000)


def seeded_login(browser, site, seed, name):
    """Run `seed`, which makes a login of that name, and return its cookies once it has signed in."""
    site.python(f"exec({seed!r}, {{}})")
    site.passwords[name] = PASSWORD
    visitors = Visitors(browser, site)
    state = visitors.signed_in(name).context.storage_state()
    visitors.leave()
    return state
