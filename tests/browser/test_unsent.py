"""The connection drops, or the login expires, with an answer unsent."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser import desks
from tests.browser.visitor import PASSWORD, seeded_login, sign_in

pytestmark = pytest.mark.browser

SEED = f"""
from django.contrib.auth.hashers import make_password
from apps.projects.access import system_actor
from apps.people.models import User
from apps.projects.models import Member
from apps.projects.services.projects import create_project
from apps.review.cases.claiming import open_by_hand
from apps.review.models import Account, Post
from tests.cast import Cast

cast, password = Cast.__new__(Cast), make_password({PASSWORD!r})  # only to load items, so without its people
cast.manager = User.objects.create(username="unsent", password=password)
User.objects.create(username="unsent-other", password=password)

def project(name, task, role):
    labels = [] if task == "review" else ["A", "B"]
    made = create_project(actor=system_actor(), slug="unsent-" + name, task=task, labels=labels)
    Member.objects.bulk_create(Member(project=made, user=cast.manager, role=each) for each in (role, "manager"))
    return made

rows = [dict(id=name, text=name) for name in ("first", "second")]
for name, task in dict(label="classify", labels="multilabel", spans="spans", leaving="classify").items():
    cast.load(project(name, task, "annotator"), rows)
readings = [dict(annotator="unsent-" + each, label=each) for each in "AB"]
cast.load(project("ruling", "classify", "adjudicator"), [dict(row, annotations=readings) for row in rows])
queue = project("case", "review", "moderator")
account = Account.objects.create(project=queue, key="robin@example.org")
Post.objects.create(project=queue, account=account, key="1", text="first")
open_by_hand(actor=cast.manager, project=queue, account=account)
"""


@pytest.fixture(scope="module")
def signed_in(browser, running):
    """The cookies of a login of their own, which each test passes on to the next, since signing in ends the last."""
    return seeded_login(browser, running[0], SEED, "unsent")


@pytest.fixture
def page(visitors, signed_in):
    page = visitors.page(storage_state=signed_in)
    yield page
    signed_in.update(page.context.storage_state())


def press(page, keys):
    page.wait_for_load_state()
    desks.press(page, keys)


def sign_in_beside(page, name):
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Sign in, in a new tab").click()
    sign_in(opened.value, name, PASSWORD)
    opened.value.close()


def lose_the_reply(route):
    assert route.fetch().ok
    route.abort()


def events(page, slug, kind):
    page.goto(f"/p/{slug}/audit/?kind={kind}")
    return page.locator("td.breaks").all_inner_texts()


# Where the work is done, its keys, what shows that it is still there, what follows it, and its event.
WORK = {
    "label": ("label/", "2", ".choice.chosen[value=B]", ".text:text-is('second')", "labelling", "answered"),
    "labels": ("label/", "1 2 Enter", "[value=B]:checked", ".text:text-is('second')", "labelling", "answered"),
    "spans": ("label/", "ArrowRight 2 Enter", ".text .span", ".text:has-text('second')", "labelling", "answered"),
    "ruling": ("adjudicate/", "2 m Enter", "[value=B]:checked", ".text:text-is('second')", "rulings", "settled"),
    "case": ("cases/", "1 Enter", "[value=no-action]:checked", ".badge:text-is('Closed')", "cases", "decided"),
}


@pytest.mark.parametrize("name", WORK)
def test_work_outlasts_a_dropped_connection_an_ended_login_and_a_lost_reply(page, name):
    path, keys, work, following, kind, verb = WORK[name]
    slug, alert = f"unsent-{name}", page.get_by_role("alert")
    page.goto(f"/p/{slug}/{path}")
    if name == "case":
        press(page, "t")
        expect(page.get_by_text("Your decision")).to_be_visible()

    def fails_with(words):
        expect(alert).to_contain_text(f"Not confirmed. {words}")
        expect(alert).to_be_in_viewport()
        expect(page.locator(work)).to_have_count(1)

    page.wait_for_load_state()
    page.context.set_offline(True)
    press(page, keys)
    fails_with("The server cannot be reached.")
    page.once("dialog", lambda dialog: dialog.dismiss())
    with page.expect_event("dialog") as asked:
        page.get_by_role("link", name="Doubleread").click(no_wait_after=True)
    assert asked.value.type == "beforeunload"

    page.context.set_offline(False)
    page.context.clear_cookies(name="sessionid")
    press(page, "Control+Enter")
    fails_with("You are signed out.")
    tokens = page.evaluate("document.cookie")
    sign_in_beside(page, "unsent")
    assert page.evaluate("document.cookie") != tokens

    action = page.locator("form[hx-post]").filter(has=page.locator(work)).get_attribute("hx-post")
    page.route(f"**{action}", lose_the_reply, times=1)
    alert.get_by_role("button", name="Send again").click()
    fails_with("The server cannot be reached.")

    page.on("dialog", lambda dialog: pytest.fail(f"Nothing is unsent, yet: {dialog.type}"))
    press(page, "Control+Enter")
    expect(page.locator(following)).to_have_count(1)
    expect(alert).to_be_hidden()
    assert len([event for event in events(page, slug, kind) if verb in event]) == 1


def test_an_unsent_answer_is_not_skipped_unasked_nor_saved_as_someone_elses(page):
    alert = page.get_by_role("alert")
    page.goto("/p/unsent-leaving/label/")
    page.context.clear_cookies()
    press(page, "2")
    expect(alert).to_contain_text("Not saved. You are signed out.")
    page.once("dialog", lambda dialog: dialog.dismiss())
    with page.expect_event("dialog") as asked:
        press(page, "s")
    assert "is not confirmed as saved" in asked.value.message

    sign_in_beside(page, "unsent-other")
    press(page, "Control+Enter")
    expect(alert).to_contain_text("someone other than unsent-other")
    sign_in_beside(page, "unsent")
    press(page, "fOdd".replace("", " ") + "Enter")
    expect(page.locator("#status")).to_contain_text("Flagged")
    press(page, "Control+Enter")
    expect(page.locator(".text")).to_have_text("second")
    page.goto("/p/unsent-leaving/export/")
    page.locator("[value=everything]").check()
    with page.expect_download() as download:
        page.locator("main form button.primary").click()
    first = json.loads(download.value.path().read_text().splitlines()[0])
    assert [(each["annotator"], each["label"]) for each in first["annotations"]] == [("unsent", "B")]
