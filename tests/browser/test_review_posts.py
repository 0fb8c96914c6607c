"""A table of posts, from its preview to the undoing of its import."""

from playwright.sync_api import expect

from tests.browser.inspection import faults
from tests.browser.visitor import PASSWORD

SEED = f"""
from apps.people.models import User
from apps.projects.access import system_actor
from apps.projects.models import Member
from apps.projects.services.projects import create_project

project = create_project(actor=system_actor(), slug="ferries", task="review")
ada = User.objects.create_user("posts-ada", password={PASSWORD!r})
Member.objects.create(project=project, user=ada, role="manager")
"""
TABLE = """nr,who,text,date,likes,lang
1,robin@example.org,"They say the night boat should be scrapped for go…",2024-05-17 09:30,4,en
2,sam@example.org,The new seats are good,2024-05-18 10:00,0,en
3,robin@example.org,Tickets cost more again,2024-05-19 18:45,2,en
4,[deleted],Nobody told us,2024-05-19 19:00,1,en
"""


def upload(page, content):
    page.goto("/p/ferries/setup/")
    page.locator("#file-posts").set_input_files({"name": "p.csv", "mimeType": "text/csv", "buffer": content.encode()})
    page.get_by_role("button", name="Import the files").click()
    expect(page.get_by_role("heading", name="What each column is")).to_be_visible()


def test_a_table_is_mapped_imported_mended_and_undone(visitors):
    visitors.site.run("shell", "-c", SEED)
    visitors.site.passwords["posts-ada"] = PASSWORD
    page = visitors.signed_in("posts-ada")
    start = page.get_by_role("button", name="Import").first

    upload(page, TABLE)
    expect(start).to_be_disabled()
    expect(page.get_by_text("The new seats are good")).to_be_hidden()
    page.get_by_label("Role of who").select_option(label="The account")
    expect(page.get_by_role("heading", name="3 posts by 2 accounts")).to_be_visible()
    assert faults(page) == []
    start.click()
    expect(page.get_by_text("Added 3 posts.").first).to_be_visible()

    upload(page, TABLE.replace("go…", "good. They are wrong."))
    expect(page.get_by_text("It is read like the last file")).to_be_visible()
    start.click()
    expect(page.get_by_text("Added 0 posts, and mended 1.").first).to_be_visible()
    assert faults(page) == []

    page.get_by_role("link", name="Undo import").first.click()
    page.get_by_role("button", name="Undo the import").click()
    expect(page.get_by_text("Put 1 post back as before").first).to_be_visible()
