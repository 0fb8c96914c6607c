import io
from datetime import timedelta

import pytest
from django.contrib.messages import get_messages
from django.utils import timezone

from apps.projects.models import Member
from apps.review.models import Account, Case, Decision, Follow, Post
from tests.apps.api.conftest import Api
from tests.apps.review.cases.conftest import in_days
from tests.apps.review.data.test_erasing import everything
from tests.apps.review.readers.replies import lines, profile, skeet, status, tweet
from tests.apps.working import work


def load(desk, kind, *values):
    desk.post("manager", "setup-data", **{kind: io.BytesIO(lines(*values).encode())})
    return work()


def erase(desk, who, name, **choice):
    reply = desk.post(who, "account-erase", account=name, **choice or {"confirmed": "yes"})
    # The file cannot be rewritten inside a test's transaction, which the message goes on to say.
    return str([*get_messages(reply.wsgi_request)][-1]).partition(" What is left on the disk")[0]


@pytest.mark.parametrize(
    ("post", "name"),
    [
        (status(), "https://example.org/@Ada"),
        (status(), "example.org/users/ada"),
        ({"feed": [skeet()]}, "https://bsky.app/profile/ada.example.org"),
        ({"feed": [skeet()]}, "at://did:plc:ada"),
        (tweet(author={"username": "ada"}), "https://x.com/Ada"),
        ({"account": "https://example.org/@ada", "text": "Hello"}, "@ada@example.org"),
    ],
)
def test_any_spelling_finds_and_erases_an_account(desk, post, name):
    load(desk, "posts", post)
    assert desk.post("ann", "case-open", account=name).status_code == 302 and Case.objects.exists()
    assert erase(desk, "manager", name) == "The account is erased, with 1 post."
    load(desk, "posts", post)
    assert not Account.objects.exists()


@pytest.mark.parametrize("name", ["https://social.example.org/@Ada", "ada@example.org"])
def test_an_account_is_known_by_the_subdomain_that_has_its_pages(desk, name):
    def reply(key):
        return {"id": key, "account": "bo", "text": "No", "replies_to": "https://social.example.org/@ada/9"}

    addresses = ("https://social.example.org/@ada/1", "https://example.net/@ada/2")
    own = [{"id": url, "account": "ada@example.org", "text": "Hello", "url": url} for url in addresses]
    load(desk, "posts", *own, reply("a"))
    assert "Nothing is held" in desk.post("ann", "account-erase", account="https://example.net/@ada").text
    assert erase(desk, "ann", name) == "The account is erased, with 2 posts and 1 link from a reply."
    load(desk, "posts", reply("b"))
    assert list(Post.objects.values_list("replies_to", flat=True)) == ["[erased]"] * 2


def test_an_account_that_is_only_followed_is_shown_and_erased_by_its_handle(desk):
    follows = {"subject": profile("bo"), "follows": [profile("secret"), profile("cy")]}
    load(desk, "follows", follows)
    reason = {"kind": "follows", "words": "Follows did:plc:secret", "weight": 1, "account": "did:plc:secret"}
    page = desk.page("ann", "case", desk.propose(contributions=[reason]))
    assert "Follows secret.example.org" in page and "did:plc" not in page
    assert erase(desk, "ann", "@Secret.example.org") == "The account is erased, with 1 follow."
    load(desk, "follows", follows)
    desk.propose(contributions=[reason])  # by a job that had read the follow already
    assert Follow.objects.get().target == "did:plc:cy" and "secret" not in everything()


def test_an_erasure_that_finds_nothing_says_so(desk):
    desk.account("ada@example.org")
    assert "Nothing is held under this name" in desk.post("ann", "account-erase", account="adda@example.org").text
    assert erase(desk, "ann", "adda@example.org").startswith("Nothing was found under that name")
    assert Post.objects.count() == 3


def test_no_reply_leads_to_an_erased_account_now_or_after_later_imports(desk):
    parents = [
        "https://example.org/@secret/9",
        "https://example.net/@Secret@example.org/9",
        "https://example.org/users/secret/statuses/9",
        "https://example.org/notes/secret-one",
        "secret-1",
    ]

    def reply(batch):
        rows = enumerate([*parents, "https://example.org/@cy/1"])
        load(desk, "posts", *({"id": f"{batch}{n}", "account": "bo", "text": "No", "replies_to": to} for n, to in rows))

    load(desk, "posts", {"id": parents[4], "account": "secret@example.org", "text": "Hello", "url": parents[3]})
    reply("a")
    assert erase(desk, "ann", "secret@example.org") == "The account is erased, with 1 post and 5 links from replies."
    reply("b")
    assert "secret" not in everything() and Post.objects.filter(replies_to__startswith="https").count() == 2


def test_only_a_moderator_reaches_an_erasure_from_its_case(desk):
    case = desk.propose()
    assert desk.get("manager", "case-erase", case).status_code == 403
    assert desk.post("manager", "case-erase", case, confirmed="yes").status_code == 403
    assert case.account.key in desk.page("ann", "case-erase", case)


def test_erasing_a_blocked_account_takes_two_people_who_still_have_their_role(desk):
    name = desk.decided("block").account.key
    for _ in range(2):
        assert erase(desk, "ann", name).startswith("Nothing is erased yet")
    assert name in desk.page("manager", "oversight")
    assert erase(desk, "ben", name, withdrawn="yes").startswith("The request is withdrawn")
    assert erase(desk, "cat", name).startswith("Nothing is erased yet")
    Member.objects.filter(user=desk.cast.cat).delete()
    assert erase(desk, "ben", name).startswith("Nothing is erased yet") and len(desk.exported()) == 2
    assert erase(desk, "manager", name) == "The account is erased, with 3 posts."
    assert not Decision.objects.exists() and name not in everything()


def test_an_erased_accounts_mute_is_counted_in_the_export_and_found_by_its_name(desk):
    for name in ("ada", "bo"):
        desk.decided("mute", desk.account(f"{name}@example.org"))
    Decision.objects.filter(case__account__key="bo@example.org").update(lapses_on=in_days(-1))
    for name in ("ada", "bo"):
        erase(desk, "ann", f"{name}@example.org")
    assert desk.page("manager", "decisions-export").count("Leaves out 1 whose account was erased") == 4
    reply = desk.post("manager", "erased-measures", names="@Ada@example.org,true\nbo@example.org\ncy@example.org")
    found = [(name, each.ends_on, each.is_in_force) for name, each in reply.context["found"]]
    assert found == [("@Ada@example.org", in_days(30), True), ("bo@example.org", in_days(-1), False)]

    desk.decided("mute", desk.account("bo@example.org"))  # on new conduct, so there is nothing to lift
    assert desk.page("manager", "decisions-export").count("Leaves out 1 whose account was erased") == 2


def test_the_api_counts_the_measures_of_erased_accounts(desk):
    for name in ("ada", "bo", "cy"):
        desk.decided("mute", desk.account(f"{name}@example.org"))
    Decision.objects.filter(case__account__key="bo@example.org").update(lapses_on=in_days(-1))
    for name in ("ada", "bo", "cy"):
        erase(desk, "ann", f"{name}@example.org")
    api = Api(desk.cast)
    pages = [api("ann", "get", f"review/{each}/").json() for each in ("decisions", "removals")]
    assert [(page["results"], page["erased"]) for page in pages] == [([], 2), ([], 1)]


def test_erasure_gives_no_immunity_for_new_conduct(desk):
    def post(key, days):
        return {"id": key, "account": "ada", "text": key, "created_at": str(timezone.now() + timedelta(days=days))}

    erased = [post("old", -1), post("postdated", 400), {"account": "ada", "text": "undated"}]
    load(desk, "posts", *erased)
    erase(desk, "ann", "ada")
    job = load(desk, "posts", *erased, post("new", 0))
    assert Post.objects.get().text == "new" and "rows left out, naming an erased account: 3" in job.details
    assert desk.post("ann", "case-open", account="ada").status_code == 302 and Case.objects.exists()
