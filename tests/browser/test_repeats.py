"""At the desk, in adjudication and on a case: a double press, a lost reply and then an edit, and a second tab."""

import json
import time

import pytest
from playwright.sync_api import expect

from tests.browser.desks import press
from tests.browser.visitor import PASSWORD, seeded_login

pytestmark = pytest.mark.browser

SEED = f"""
from django.contrib.auth.hashers import make_password
from apps.projects.access import system_actor
from apps.people.models import User
from apps.projects.models import Member, Project
from apps.projects.services.projects import create_project
from apps.review.cases.claiming import open_by_hand
from apps.review.models import Account, Post
from tests.cast import Cast

cast = Cast.__new__(Cast)  # only to load items, so without its people
cast.manager = User.objects.create(username="twice", password=make_password({PASSWORD!r}))

def project(name, task, role):
    labels = [] if task == "review" else ["A", "B"]
    made = create_project(actor=system_actor(), slug=name, task=task, labels=labels)
    Member.objects.bulk_create(Member(project=made, user=cast.manager, role=each) for each in (role, "manager"))
    return made

def rows(count, **more):
    return [dict(id=n, text=f"Text {{n}}", **more) for n in range(count)]

disputed = rows(4, annotations=[dict(annotator="twice-" + each, labels=[each]) for each in "AB"])
for fault in ("double", "lost", "late", "tabs"):
    for name, task in dict(label="classify", labels="multilabel", spans="spans").items():
        cast.load(project(f"{{fault}}-{{name}}", task, "annotator"), rows(4))
    cast.load(project(f"{{fault}}-ruling", "multilabel", "adjudicator"), disputed)
    queue = project(f"{{fault}}-case", "review", "moderator")
    for n in range(3):
        account = Account.objects.create(project=queue, key=f"robin{{n}}@example.org")
        Post.objects.create(project=queue, account=account, key=str(n), text=f"Text {{n}}")
        open_by_hand(actor=cast.manager, project=queue, account=account)
cast.load(project("double-ahead", "classify", "annotator"), rows(110))
for name in ("skipping", "counting", "covered", "waiting", "hebrew"):
    cast.load(project(name, "classify", "annotator"), rows(3))
cast.load(project("discarding-ruling", "multilabel", "adjudicator"), rows(2, annotations=[
    dict(annotator="twice-A", labels=["A"]), dict(annotator="twice-B", labels=["A", "B"])]))
Project.objects.filter(slug="covered").update(is_harmful=True)
cast.load(project("signed-out", "spans", "annotator"), rows(1))
"""
PAGES = {"ruling": "adjudicate/", "case": "cases/"}
SPAN = {"start": 0, "end": 4}
# The keys of a first answer, the keys that change it, and the two as they are stored.
WORK = {
    "label": ("1", "2", {"label": "A"}, {"label": "B"}),
    "ahead": ("1", "2", {"label": "A"}, {"label": "B"}),
    "labels": ("1 Enter", "2 Enter", {"labels": ["A"]}, {"labels": ["A", "B"]}),
    "spans": (
        "ArrowRight 1 Enter",
        "2 Enter",
        {"spans": [SPAN | {"label": "A"}]},
        {"spans": [SPAN | {"label": "B"}]},
    ),
    "ruling": ("1 Enter", "2 Enter", {"labels": ["A"]}, {"labels": ["A", "B"]}),
    "case": ("1 Enter", "2 Enter", None, None),
}


@pytest.fixture(scope="module")
def signed_in(browser, running):
    return seeded_login(browser, running[0], SEED, "twice")


@pytest.fixture
def page(visitors, signed_in):
    return visitors.page(storage_state=signed_in)


def begin(page, slug):
    name = slug.partition("-")[2]
    page.goto(f"/p/{slug}/{PAGES.get(name, 'label/')}")
    if name == "case":
        press(page, "t")
        expect(page.get_by_text("Your decision")).to_be_visible()
        page.wait_for_load_state()
    return page


def stored(page, slug):
    """The person's answers, or their rulings, by item."""
    page = page.context.new_page()
    page.goto(f"/p/{slug}/export/")
    page.locator("[value=everything]").check()
    with page.expect_download() as download:
        page.locator("main form button.primary").click()
    rows = [json.loads(line) for line in download.value.path().read_text().splitlines()]
    found = [row.get("final") if "ruling" in slug else row.get("annotations", [None])[0] for row in rows]
    return [{key: each[key] for key in ("label", "labels", "spans") if key in each} for each in found if each]


def decisions(page, slug):
    page = page.context.new_page()
    page.goto(f"/p/{slug}/audit/?kind=cases")
    return len([line for line in page.locator("td.breaks").all_inner_texts() if "decided" in line])


def lose_the_next_reply(page):
    def lose(route):
        assert route.fetch().ok
        route.abort()

    page.route(f"**{page.locator('form.sheet, form:has(.decision)').get_attribute('hx-post')}", lose, times=1)
    page.evaluate("0")  # a busy page takes the route up only after a round trip


class Hands:
    """Presses that carry their own times, so that a busy machine cannot stretch the gap between two."""

    def __init__(self, page, began=None):
        self._session, self._began = page.context.new_cdp_session(page), began or time.time()

    def key(self, key, after=0, code=""):
        event = {"key": key, "code": code, "timestamp": self._began + after}
        self._session.send("Input.dispatchKeyEvent", event | {"type": "keyDown", "text": key.replace("Enter", "\r")})
        self._session.send("Input.dispatchKeyEvent", event | {"type": "keyUp"})

    def click(self, box, after=0, count=1):
        event = {"x": box["x"] + 10, "y": box["y"] + 10, "button": "left", "clickCount": count}
        for kind in ("mousePressed", "mouseReleased"):
            self._session.send("Input.dispatchMouseEvent", event | {"type": kind, "timestamp": self._began + after})


@pytest.mark.parametrize("name", WORK)
def test_the_second_press_of_a_double_press_answers_nothing(page, name):
    slug, (keys, _, first, _) = f"double-{name}", WORK[name]
    *before, last = keys.split()
    press(begin(page, slug), " ".join(before))
    # Ahead of the clock: the browser moves a press that is older than its page up to the page's start.
    hands, posts = Hands(page, began=time.time() + 60), []
    page.on("request", lambda sent: sent.method == "POST" and "draft" not in sent.url and posts.append(sent.url))
    hands.key(last)
    expect(page.locator(".badge:text-is('Closed')" if name == "case" else "form.sheet .text")).to_contain_text(
        "Closed" if name == "case" else "Text 1"
    )
    page.wait_for_load_state()
    hands.key(last, after=0.15)
    assert decisions(page, slug) == 1 if name == "case" else stored(page, slug) == [first]
    assert len(posts) == 1


def test_a_double_click_answers_once_and_a_fast_reader_is_not_held_up(page):
    text, hands = begin(page, "double-ahead").locator("form.sheet .text"), Hands(page)
    done, box = len(stored(page, "double-ahead")), page.locator("form .choice[value=B]").bounding_box()
    page.bring_to_front()
    for step, (act, is_meant) in enumerate(
        [
            (lambda: hands.click(box), True),
            (lambda: hands.click(box, after=0.15, count=2), False),
            (lambda: hands.click(box, after=0.6), True),
            (lambda: hands.key("1", after=0.65), True),
            (lambda: hands.key("2", after=0.7), True),
            (lambda: hands.key("2", after=0.96), True),
        ]
    ):
        act()
        done += is_meant
        expect(text, f"step {step}").to_have_text(f"Text {done}")
    assert "".join(each["label"] for each in stored(page, "double-ahead")[-5:]) == "BBABB"
    assert len(stored(page, "double-ahead")) == done


@pytest.mark.parametrize("name", [name for name in WORK if name != "ahead"])
def test_an_edit_after_a_lost_reply_is_a_revision_or_is_refused_with_what_stands(page, name):
    slug, (keys, edit, _, second), alert = f"lost-{name}", WORK[name], page.get_by_role("alert")
    lose_the_next_reply(begin(page, slug))
    press(page, keys)
    expect(alert).to_contain_text("Not confirmed")
    press(page, edit)
    if name == "case":
        expect(alert).to_contain_text("No action")
        assert decisions(page, slug) == 1
    else:
        expect(page.locator("form.sheet .text")).to_contain_text("Text 1")
        expect(alert).to_be_hidden()
        assert stored(page, slug) == [second]


@pytest.mark.parametrize("name", ["label", "ruling"])
def test_a_request_that_arrives_after_its_changed_resend_changes_nothing(page, name):
    slug, (keys, edit, _, second), delayed = f"late-{name}", WORK[name], []
    url = begin(page, slug).locator("form.sheet").get_attribute("hx-post")
    page.route(f"**{url}", lambda route: delayed.append(route.request) or route.abort(), times=2)
    for count, again in enumerate([keys, "Control+Enter"], 1):
        with page.expect_event("requestfailed"):
            press(page, again)
        expect(page.get_by_role("alert")).to_contain_text("Not confirmed")
        expect(page.locator("[aria-busy]")).to_have_count(0)
        assert len(delayed) == count
    press(page, edit)
    expect(page.locator("form.sheet .text")).to_contain_text("Text 1")
    assert [page.request.fetch(each).status for each in delayed] == [409, 409]
    assert stored(page, slug) == [second]


def test_the_count_is_right_after_going_back_from_a_lost_reply(page):
    press(begin(page, "counting"), "1")
    expect(page.locator("[data-count]")).to_have_text("1 of 3")
    lose_the_next_reply(page)
    press(page, "2")
    expect(page.get_by_role("alert")).to_contain_text("Not confirmed")
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "u")
    expect(page.locator("[data-count]")).to_have_text("2 of 3")


def test_a_double_press_on_a_covered_text_only_shows_it(page):
    hands = Hands(begin(page, "covered"))
    hands.key("1")
    hands.key("1", after=0.15)
    expect(page.get_by_role("button", name="Cover the text")).to_be_visible()
    hands.key("2", after=1)
    expect(page.locator("#status")).to_have_text("Saved B")
    assert stored(page, "covered") == [{"label": "B"}]


def test_a_double_enter_on_a_question_does_not_settle_the_next_item(page):
    page.once("dialog", lambda dialog: dialog.accept())
    begin(page, "discarding-ruling")
    page.evaluate("document.addEventListener('htmx:beforeSend', () => (window.sentAt ??= Date.now() / 1000))")
    press(page, "d")
    expect(page.locator("#status")).to_have_text("You discarded it")
    Hands(page, began=page.evaluate("sentAt")).key("Enter", after=0.15)
    assert stored(page, "discarding-ruling") == []


def test_skipping_after_a_lost_reply_says_that_the_answer_stands(page):
    lose_the_next_reply(begin(page, "skipping"))
    press(page, "2")
    expect(page.get_by_role("alert")).to_contain_text("Not confirmed")
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "s")
    expect(page.locator("#status")).to_have_text("Not skipped: your answer was saved B")
    expect(page.locator("[data-count]")).to_have_text("1 of 3")


@pytest.mark.parametrize("name", [name for name in WORK if name != "ahead"])
def test_a_second_tab_is_told_what_stands(page, name):
    slug, (keys, _, first, _) = f"tabs-{name}", WORK[name]
    begin(page, slug)
    other = page.context.new_page()
    other.goto(page.url)
    with page.expect_response(lambda reply: reply.request.method == "POST" and "draft" not in reply.url):
        press(page, keys)
    press(other, keys.replace("1", "2"))
    expect(other.get_by_role("alert")).to_contain_text("Not saved")
    expect(other.get_by_role("alert")).to_contain_text("No action" if name == "case" else "A")
    assert decisions(page, slug) == 1 if name == "case" else stored(page, slug) == [first]
    if name not in PAGES:
        other.get_by_role("button", name="Replace it").click()
        expect(other.locator("form.sheet .text")).to_contain_text("Text 1")
        assert stored(page, slug) == [json.loads(json.dumps(first).replace('"A"', '"B"'))]


def test_with_no_item_ahead_a_slow_save_shows_that_the_page_is_waiting(page):
    held = []
    begin(page, "waiting").route("**/answer/", lambda route: held.append(route))
    press(page, "1 2")
    expect(page.locator("#status")).to_have_text("Saving…")
    expect(page.locator("form.sheet")).to_have_css("opacity", "0.55")
    held.pop().continue_()
    expect(page.locator("#status")).to_have_text("Saved A")
    expect(page.locator("form.sheet")).to_have_css("opacity", "1")


def test_letter_keys_work_on_other_layouts_and_after_copying(page):
    hands = Hands(begin(page, "hebrew"))
    hands.key("ד", code="KeyS")
    expect(page.locator("#status")).to_have_text("Skipped")
    hands.key("г", code="KeyU")
    expect(page.get_by_text("You skipped this item").first).to_be_visible()

    page.context.grant_permissions(["clipboard-write"])
    page.goto("/p/hebrew/people/")
    page.get_by_role("button", name="Make a link").click()
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    press(page, "?")
    expect(page.get_by_role("dialog")).to_be_visible()


def test_a_login_that_ends_while_marking_is_named_and_the_draft_follows(page, signed_in):
    begin(page, "signed-out").context.clear_cookies(name="sessionid")
    press(page, "ArrowRight 1")
    expect(page.get_by_role("alert")).to_contain_text("you are signed out")
    expect(page.get_by_role("link", name="Sign in, in a new tab")).to_be_visible()
    page.context.add_cookies(signed_in["cookies"])
    expect(page.locator("#status")).to_have_text("Draft saved")
    expect(page.get_by_role("alert")).to_be_hidden()
