"""What a post quotes or strikes out, on the case page."""

from pathlib import Path

from playwright.sync_api import expect

from tests.browser.inspection import faults
from tests.browser.visitor import PASSWORD

POSTS = Path(__file__).parents[1] / "misread/files/mastodon-quote.json"
SEED = f"""
from django.contrib.auth.hashers import make_password
from apps.people.models import User
from apps.projects.models import Member
from apps.review.models import Account, Case

account = Account.objects.get(project__slug="quoting")
user = User.objects.create(username="mod-dee", password=make_password({PASSWORD!r}))
Member.objects.create(project=account.project, user=user, role="moderator")
Case.objects.create(project=account.project, account=account, opened_by=user)
"""


def test_what_a_post_quotes_is_labelled_and_covered_with_it(visitors):
    visitors.site.run("project", "create", "quoting", "--task", "review")
    visitors.site.run("review", "import", "quoting", "--posts", POSTS)
    visitors.site.run("shell", "-c", SEED)
    visitors.site.passwords["mod-dee"] = PASSWORD
    page = visitors.signed_in("mod-dee")
    page.goto("/p/quoting/cases/")
    page.keyboard.press("t")
    expect(page.get_by_text("Quoted post")).to_be_visible()
    parts = [page.get_by_text(words) for words in ("Ferries should be abolished.", "The early boat", "love")]
    for part in parts:
        expect(part).to_be_hidden()
    page.wait_for_load_state()
    page.keyboard.press("v")
    for part in parts:
        expect(part).to_be_visible()
    assert faults(page) == []
