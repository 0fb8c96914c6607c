"""Replacing and emptying a list, and erasing a blocked account."""

from playwright.sync_api import expect

from tests.browser.inspection import faults
from tests.browser.visitor import PASSWORD

PEOPLE = ("eraser-ada", "eraser-bo")
SEED = f"""
from datetime import date
from django.contrib.auth.hashers import make_password
from apps.projects.access import system_actor
from apps.people.models import User
from apps.projects.models import Member
from apps.projects.services.projects import create_project
from apps.review.models import Account, Case, Decision, Post, Rule

project, password = create_project(actor=system_actor(), slug="erasing", task="review"), make_password({PASSWORD!r})
ada, bo = (User.objects.create(username=name, password=password) for name in {PEOPLE!r})
for user, role in ((ada, "moderator"), (bo, "manager")):
    Member.objects.create(project=project, user=user, role=role)
account = Account.objects.create(project=project, key="robin@example.org")
Post.objects.create(project=project, account=account, key="1", text="Hello")
Decision.objects.create(
    case=Case.objects.create(project=project, account=account, opened_by=ada, stage="closed"),
    author=ada, agreed_by=bo, stage="second", outcome="block", status="standing", lapses_on=date(2100, 1, 1),
    rule=Rule.objects.create(project=project, text="Be civil."),
)
"""


def file(names):
    return {"name": "list.txt", "mimeType": "text/plain", "buffer": "\n".join(names).encode()}


def test_a_list_is_replaced_and_emptied_and_two_people_erase_a_blocked_account(visitors):
    visitors.site.run("shell", "-c", SEED)
    visitors.site.passwords.update(dict.fromkeys(PEOPLE, PASSWORD))
    ada, bo = (visitors.signed_in(name) for name in PEOPLE)

    bo.goto("/p/erasing/setup/")
    bo.locator("#file-listed").set_input_files(file("abc"))
    bo.locator("#file-comparison").set_input_files(file("xyy"))
    bo.get_by_role("button", name="Import the files").click()
    expect(bo.locator("#count-listed")).to_have_text("3 accounts", timeout=90_000)
    expect(bo.locator("#count-comparison")).to_have_text("Imported")
    assert faults(bo) == []
    bo.locator("#file-listed").set_input_files(file("d"))
    bo.locator("#status-listed").get_by_label("The file replaces this list").check()
    bo.get_by_role("button", name="Import the files").click()
    expect(bo.locator("#count-listed")).to_have_text("1 account")
    bo.on("dialog", lambda dialog: dialog.accept())
    bo.get_by_role("button", name="Empty the list: Comparison list").click()
    expect(bo.get_by_text("The comparison list is empty.").first).to_be_visible()

    ada.goto("/p/erasing/oversight/")
    ada.get_by_label("Account", exact=True).fill("https://example.org/@Robin")
    ada.keyboard.press("Enter")
    ada.get_by_role("button", name="Ask to erase it").click()
    expect(ada.get_by_text("Nothing is erased yet").first).to_be_visible()

    bo.goto("/p/erasing/oversight/")
    assert faults(bo) == []
    bo.get_by_role("button", name="Look at the request about robin@example.org").click()
    expect(bo.get_by_text("you would be the second")).to_be_visible()
    bo.get_by_role("button", name="Erase it for good").click()
    expect(bo.get_by_text("The account is erased, with 1 post.").first).to_be_visible()

    bo.goto("/p/erasing/oversight/export/")
    bo.get_by_role("link", name="Check names").first.click()
    bo.get_by_label("Accounts, one on each line").fill("sam@example.org\n@robin@example.org")
    bo.get_by_role("button", name="Check the names").click()
    expect(bo.get_by_text("Block until 1 Jan 2100")).to_be_visible()
