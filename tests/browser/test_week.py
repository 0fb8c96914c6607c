"""A team's week against a stand-in Mastodon, from the report to the lifting, with nothing retyped."""

import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.inspection import faults
from tests.browser.test_review import press
from tests.browser.visitor import PASSWORD, Visitors
from tests.mastodon_server import REPORTER, TOKEN, MastodonServer
from tests.site import Site

RULE = "Do not demean people for their gender identity."
MODERATORS = ("mod-ada", "mod-bo", "mod-cy")
SEED = f"""
from django.contrib.auth.hashers import make_password
from apps.people.models import User
from apps.projects.access import system_actor
from apps.projects.models import Member
from apps.projects.services.projects import create_project

project, password = create_project(actor=system_actor(), slug="town", task="review"), make_password({PASSWORD!r})
for name in {MODERATORS!r}:
    user = User.objects.create(username=name, password=password, is_superuser=name == "mod-ada")
    Member.objects.create(project=project, user=user, role="moderator")
"""
A_WEEK_PASSES = """
from datetime import timedelta
from apps.review.models import Decision

for decision in Decision.objects.exclude(lapses_on=None):
    decision.lapses_on -= timedelta(days=7)
    decision.save()
"""


@pytest.fixture
def week(browser, tmp_path):
    with MastodonServer() as mastodon, MastodonServer() as elsewhere:
        site = Site(tmp_path / "home", **mastodon.environment)
        site.python(SEED)
        visitors = Visitors(browser, site.up())
        site.passwords.update(dict.fromkeys(MODERATORS, PASSWORD))
        try:
            yield visitors, mastodon, elsewhere
            visitors.leave()
        finally:
            site.stop()


def look(page, name):
    """No page may show who reported."""
    assert not any(secret in page.content() for secret in (*REPORTER.values(), TOKEN))
    if folder := os.environ.get("DOUBLEREAD_TEST_SCREENSHOTS"):
        for width in (390, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            page.screenshot(path=Path(folder) / f"{name}-{width}.png", full_page=True)


def steps(page):
    page.goto("/p/town/follow-through/")
    return [" ".join(each.split()) for each in page.locator("#apply h2, #tell h2, #lift h2").all_inner_texts()]


def copied(page):
    press(page, "c", "Copied")
    return page.evaluate("() => navigator.clipboard.readText()")


def test_a_week_from_the_report_to_the_lifting(week):
    visitors, mastodon, elsewhere = week
    news = mastodon.post(REPORTER["username"], "I have signed up for the women's race on Saturday.")
    reply = mastodon.post("kit", "That race is not for the likes of you. Stay home.", reply_to=news)
    public = mastodon.post("kit", "The club should check everyone.")
    mastodon.edit(public, "The club should keep such people out of the race.")
    direct = mastodon.post("kit", "Words that only one person was sent.", visibility="direct")
    mastodon.report("kit", [reply, public, direct], comment="This has gone on for weeks.", rules=[RULE])
    mastodon.report("lou", [mastodon.post("lou", "The cafe's scones are a disgrace.")], comment="Rude.")
    mastodon.page_size = 1
    ada, bo, cy = (visitors.signed_in(name, permissions=["clipboard-read", "clipboard-write"]) for name in MODERATORS)
    ada.on("dialog", lambda dialog: dialog.accept())

    # Monday. Ada connects the server, and takes its rules and its usual measures.
    ada.goto("/p/town/setup/server/")
    ada.get_by_label("Pull reports").select_option("0")
    press(ada, "Control+Enter", "This project reads it.")
    ada.goto("/p/town/rules/")
    ada.get_by_role("button", name="Add the server's rules").click()
    expect(ada.get_by_label("Rules, one on each line")).to_have_value(RULE)
    ada.goto("/p/town/rules/measures/")
    press(ada, "m", "Yours, lightest first")
    assert steps(ada) == []
    look(ada, "list-empty")

    # The server redirects elsewhere. At the next pull it throttles, and fails between two pages.
    ada.goto("/p/town/cases/")
    mastodon.redirect(f"{elsewhere.url}/api/v1/admin/reports")
    press(ada, "u", "redirects to another address")
    mastodon.throttle(0.2)
    mastodon.fail(after=1)
    ada.goto("/p/town/cases/")
    press(ada, "u", "2 cases are waiting")
    assert sum("max_id" in path for _, path, _ in mastodon.requests) >= 2
    look(ada, "queue")

    # Ada reads the report in its context, would suspend, and limits the account meanwhile.
    ada.get_by_role("button", name="Take kit@").click()
    expect(ada.get_by_text("This has gone on for weeks.")).to_be_attached()
    look(ada, "case-covered")
    press(ada, "v", "I have signed up for the women's race")
    assert "Words that only one person" not in ada.content()
    press(ada, "j x j x j x 7 r y y t t", "3 posts are ticked")
    look(ada, "case")
    assert faults(ada) == []
    press(ada, "Enter", "Your view is saved")
    press(ada, "1", "holds meanwhile")
    look(ada, "case-interim")
    assert (steps(ada), steps(bo)) == (["To apply 1", "To tell 1"], [])
    admin_page = f"{mastodon.url}/admin/accounts/{mastodon.account('kit')['id']}"
    expect(ada.locator("#apply").get_by_role("link", name="Open in Mastodon")).to_have_attribute("href", admin_page)
    mastodon.set_state("kit", "limit")
    press(ada, "j x", "Ticked as applied.")

    # Tuesday. Bo reviews it blind, and agrees.
    bo.goto("/p/town/cases/")
    press(bo, "t", "Another moderator has read this case")
    assert "mod-ada" not in bo.content() and "holds meanwhile" not in bo.content()
    press(bo, "j x j x j x 7 r y y t t Enter", "Suspend: until")
    look(bo, "case-closed")
    press(bo, "f", "Follow through:")
    assert steps(bo) == ["To apply 1", "To tell 1", "To lift 1"]
    look(bo, "list")
    assert faults(bo) == []

    # Wednesday. Bo acts on the server, has its state read, and tells the person.
    mastodon.set_state("kit", "suspend")
    press(bo, "r", "Applied: Suspend")
    expect(bo.locator("#ticked").get_by_text("Seen on the server")).to_have_count(2)
    statement = copied(bo)
    assert all(words in statement for words in ("kit@social.example.org", "“Suspend”", RULE, public["url"], "a report"))
    assert reply["url"] not in statement and direct["url"] not in statement and "for weeks" not in statement
    press(bo, "l", "Few people could read it.")
    bo.get_by_role("checkbox", name=reply["url"]).check()
    expect(bo.get_by_label("Statement of reasons")).to_have_value(re.compile(re.escape(reply["url"])))
    expect(bo.get_by_role("button", name="Copy the statement")).to_be_visible()
    look(bo, "list-links")
    bo.get_by_role("checkbox", name=reply["url"]).blur()
    press(bo, "x", "Nothing to apply, tell or lift")

    # Thursday. The person appeals, and Cy softens it to a limit of one week.
    bo.locator("#ticked").get_by_role("link").first.click()
    press(bo, "p", "What the person says")
    expect(bo.get_by_label("What the person says")).to_be_focused()
    bo.keyboard.type("I lost my temper, and have deleted the posts.")
    press(bo, "Control+Enter", "another moderator must hear the appeal")
    cy.goto("/p/town/cases/")
    press(cy, "t", "Your decision on the appeal")
    press(cy, "3 t", "An earlier end")
    cy.get_by_role("radio", name="Limit").check()
    look(cy, "case-appeal")
    press(cy, "Enter", "Limit, as softened on appeal: until")

    # Friday. The result is told, one measure is lifted and the other applied.
    cy.goto("/")
    cy.get_by_role("link", name="Follow through 3").click()
    mastodon.set_state("kit", "limit")
    mastodon.fail(after=3)  # past the pages of reports
    press(cy, "r", "Lifted: Suspend")
    assert "softened it. We decided instead on the measure “Limit”" in copied(cy)
    press(cy, "x", "Nothing to apply, tell or lift")

    # The limit lapses, and comes up by itself.
    visitors.site.python(A_WEEK_PASSES)
    assert steps(ada) == ["To lift 1"]
    press(ada, "x", "Nothing to apply, tell or lift")
    look(ada, "list-done")

    assert {method for method, *_ in mastodon.requests} == {"GET"} and elsewhere.requests == []
    assert not any(secret in visitors.site.printed for secret in (*REPORTER.values(), TOKEN))
