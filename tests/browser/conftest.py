import itertools
import json

import pytest

from tests.browser.visitor import Visitors, chromium
from tests.site import Site

_numbers = itertools.count(1)


# Not for the whole run: Playwright keeps an event loop in this thread, in which Django refuses to query.
@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def running(browser, tmp_path_factory):
    """One server for all the tests, each with its own project, and an administrator who stays signed in."""
    site = Site(tmp_path_factory.mktemp("browser") / "home").up()
    try:
        yield site, Visitors(browser, site).joined(site.setup_link, "admin").context.storage_state()
    finally:
        site.stop()


@pytest.fixture
def visitors(browser, running):
    visitors = Visitors(browser, running[0])
    yield visitors
    visitors.leave()


@pytest.fixture
def admin(visitors, running):
    return visitors.page(storage_state=running[1])


@pytest.fixture
def new_project(visitors, admin, tmp_path):
    """Make a project of these items in which the administrator has every role, and return its slug."""

    def make(rows, *arguments):
        slug = f"study-{next(_numbers)}"
        (tmp_path / slug).write_text("".join(json.dumps(row) + "\n" for row in rows))
        visitors.site.run("project", "create", slug, *arguments)
        visitors.site.run("import", slug, tmp_path / slug)
        admin.goto(f"/p/{slug}/people/")
        roles = admin.get_by_role("form", name="Roles of admin")
        for box in roles.get_by_role("checkbox").all():
            box.check()
        roles.get_by_role("button", name="Save").click()
        admin.get_by_text("Roles of admin saved").wait_for()
        return slug

    return make
