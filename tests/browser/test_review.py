"""One account's way through the queue, worked by keys."""

from pathlib import Path

from playwright.sync_api import expect

from tests.browser.inspection import expect_after_swap, faults
from tests.browser.visitor import PASSWORD

MODERATORS = ("mod-ada", "mod-bo", "mod-cy")
SEED = f"""
from django.contrib.auth.hashers import make_password
from django.utils import timezone
from apps.projects.access import system_actor
from apps.people.models import User
from apps.projects.models import Member
from apps.projects.services.projects import create_project
from apps.review.cases.proposing import propose
from apps.review.cases.rules import set_rules
from apps.review.models import Account, Post

actor, password = system_actor(), make_password({PASSWORD!r})
project = create_project(actor=actor, slug="queue", task="review")
for name in {MODERATORS!r}:
    Member.objects.create(project=project, user=User.objects.create(username=name, password=password), role="moderator")
rules = ["Do not demean people for their gender identity.", "Do not campaign to exclude members from our events."]
set_rules(actor=actor, project=project, texts=rules)
texts = [
    "The running club should keep the women's race for those born to it, and ask the others to stay home.",
    "They only want the changing rooms rebuilt so that they can win an argument.",
    "Good to see so many new faces at the Saturday run. Everyone is welcome at the cafe after.",
    "The tomatoes have finally ripened.",
]
for name, score in (("robin", 0.97), ("sam", 0.92)):
    account = Account.objects.create(project=project, key=name + "@example.org")
    posts = [
        Post.objects.create(
            project=project, account=account, key=name + str(n), text=text, created_at=timezone.now(),
            url="https://example.org/@" + name + "/" + str(n),
        ).pk
        for n, text in enumerate(texts)
    ]
    evidence = dict(
        posts=[dict(post=posts[0], category="sport"), dict(post=posts[1], category="bad-faith argument")],
        contrary=[dict(post=posts[2], category="none")],
        baseline=-1.5,
        contributions=[
            dict(kind="text", words="its posts on the topic resemble the rhetoric", weight=3.9, account=None),
            dict(kind="text", words="half of its posts are on the topic", weight=0.9, account=None),
            dict(kind="follows", words="follows", weight=0.4, account="club@example.org"),
            dict(kind="text", words="its other posts do not resemble the rhetoric", weight=-0.22, account=None),
        ],
        cautions=["Only 4 posts are held, which is thin."],
        other_topics=[dict(words=["garden", "tomatoes", "seeds"], posts=1)],
    )
    propose(actor=actor, account=account, model="account model v1", score=score, evidence=evidence)
"""


def press(page, keys, then):
    page.wait_for_load_state()
    for key in keys.split():
        page.keyboard.press(key)
    expect(page.get_by_text(then).first).to_be_visible()


def take_next(page, then):
    page.goto("/p/queue/cases/")
    press(page, "t", then)


def downloaded(page, title):
    page.goto("/p/queue/oversight/export/")
    with page.expect_download() as download:
        page.get_by_role("form", name=title, exact=True).get_by_role("button").click()
    return Path(download.value.path()).read_text().split()


def test_a_proposal_goes_through_second_review_and_export_to_appeal_and_removal(visitors):
    visitors.site.run("shell", "-c", SEED)
    visitors.site.passwords.update(dict.fromkeys(MODERATORS, PASSWORD))
    ada, bo, cy = (visitors.signed_in(name) for name in MODERATORS)

    take_next(ada, "Your decision")
    expect(ada.get_by_role("heading", level=1)).to_have_text("robin@example.org")
    expect(ada.locator("main :checked")).to_have_count(0)
    press(ada, "v a", "The tomatoes have finally ripened.")
    expect_after_swap(ada, "Showing other posts 1 to 1")
    press(ada, "6 r r y t t Enter", "Not saved. Tick the posts that broke the rule.")
    press(ada, "j x m", "1 post is ticked")
    assert faults(ada) == []
    press(ada, "Enter", "Your view is saved")

    take_next(bo, "Another moderator has read this case")
    expect(bo.get_by_text("mod-ada")).to_have_count(0)
    press(bo, "j x 6 r r y t t t Enter", "Block: until")
    assert "A computer model proposed" in bo.get_by_label("Statement of reasons").input_value()
    assert downloaded(ada, "Mastodon block list") == ["robin@example.org"]

    bo.context.grant_permissions(["clipboard-write"])
    press(bo, "c", "Copied")
    press(bo, "p", "What the person says")
    expect(bo.get_by_label("What the person says")).to_be_focused()
    assert faults(bo) == []
    bo.keyboard.type("I was quoting a letter, to disagree with it.")
    press(bo, "Control+Enter", "another moderator must hear the appeal")

    take_next(cy, "Your decision on the appeal")
    press(cy, "2 Enter", "Block: reversed")
    assert downloaded(cy, "Mastodon blocks to lift") == ["robin@example.org"]

    cy.goto("/p/queue/cases/closed/")
    cy.get_by_label("Account", exact=True).fill("robin@example.org")
    cy.get_by_role("button", name="Find").click()
    cy.wait_for_url("**/?like=*")
    cy.get_by_role("link", name="robin@example.org").click()
    expect(cy.get_by_role("heading", level=1)).to_have_text("robin@example.org")
    cy.go_back()
    expect(cy.get_by_label("Account", exact=True)).to_have_value("robin@example.org")

    cy.goto("/p/queue/cases/")
    cy.on("dialog", lambda dialog: dialog.accept())
    press(cy, "a d", "Dismissed 1 case.")
