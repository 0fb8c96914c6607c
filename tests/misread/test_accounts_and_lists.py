"""A file given as another kind, and one person under several names."""

import io
import json
from importlib import import_module
from itertools import permutations

import pytest
from django.apps import apps
from openpyxl import Workbook

from apps.review.data import digests, lists
from apps.review.data.erasing import erase_named
from apps.review.data.importing import start_import
from apps.review.models import Account, Case, Follow, ListEntry, Post, Proposal
from tests.apps.review.data.conftest import load, project  # noqa: F401
from tests.apps.review.readers.replies import lines, profile, skeet, status, tweet
from tests.apps.working import work
from tests.misread.test_networks import file

# ruff: noqa: F811

LISTS = {"listed", "comparison", "control"}
MUTES = "Account address,Hide notifications\nsecret@example.org,true\n"
# What the refusal calls each file, and what it is the right file for.
EXPORTS = [
    (file("follows-as-list.csv"), "accounts that someone follows", {"follows"}),
    ("Account address;Show boosts\r\nsecret@example.org;true\r\n", "accounts that someone follows", {"follows"}),
    ("secret@example.org,true,false,\n", "accounts that someone follows", set()),
    ("account,followed_account\nsecret,other\n", "file of follows", set()),
    ("<!DOCTYPE html>\n<title>secret</title>\n", "a web page", set()),
    ("username,tweet\nsecret,Hello\n", "file of posts", {"posts"}),
    ("account,follows\nsecret,other\n", "file of follows", {"follows"}),
    (lines({"subject": profile("secret"), "follows": [profile("bo")]}), "file of follows", {"follows"}),
    (json.dumps([{"acct": "secret@example.org"}]), "profiles", {"follows"}),
    (lines({"subject": profile("secret"), "followers": [profile("bo")]}), "followers", set()),
    (MUTES, "muted accounts", {"listed"}),
    ("secret@example.org,true\nbo@example.org,false\n", "muted accounts", {"listed"}),
    (json.dumps([{"acct": "secret@example.org", "mute_expires_at": None}]), "muted accounts", set()),
    (lines({"blocks": [profile("secret")]}), "blocked accounts", set()),
    ("secret@example.org\nbo@example.net\n", "export of blocks", LISTS),
    ("secret.example\nspam.example.net\n", "blocked domains", set()),
    ("#domain,#severity,#reject_media\nsecret.example,suspend,false\n", "blocked domains", set()),
    ("https://a.example/users/secret/statuses/1\nhttps://b.example/notes/9x\n", "bookmarks", set()),
    ("Friends,secret@example.org\nNews,bo@example.net\n", "someone's lists", set()),
    ("account,handle,outcome,reason,removed_on\nsecret,,mute,reversed,2026-01-01\n", "to lift", set()),
    ('window.YTD.block.part0 = [\n{\n"secret"\n}\n]\n', "X's archive", set()),
    ("id,account,text\n1,secret,Hello\n", "file of posts", {"posts"}),
    (json.dumps([status()]), "file of posts", {"posts"}),
    (lines({"data": [tweet()]}), "file of posts", {"posts"}),
]


@pytest.mark.parametrize(("content", "name", "right"), EXPORTS, ids=[name for _, name, _ in EXPORTS])
def test_a_file_is_refused_by_name_as_all_but_its_own_kind(load, content, name, right):
    for kind in {"posts", "follows", *LISTS} - right:
        job = load(kind, content, owner="me@example.org", skip_bad=True)
        assert job.state == "failed", kind
        # Follows in a shape that is not read are refused for their header.
        assert name in job.message.partition(", not ")[0] or (kind == "follows" and "the header must" in job.message)
        assert "secret" not in f"{job.message}{job.details}"
    assert not Account.objects.exists() and not ListEntry.objects.exists()
    for kind in right:
        assert load(kind, content, owner="me@example.org").state == "done"


def test_a_second_header_row_is_no_muted_account(load):
    job = load("listed", MUTES.replace("\n", "\nValues,Values\n", 1))
    assert job.state == "failed" and job.details[0].startswith("line 2: the account has no server")


def test_a_workbook_of_follows_is_no_list(cast, project, settings, tmp_path):
    settings.MEDIA_ROOT, book, saved = tmp_path, Workbook(), io.BytesIO()
    for line in file("follows-as-list.csv").splitlines():
        book.active.append(line.split(","))
    book.save(saved)
    saved.seek(0)
    start_import(actor=cast.manager, project=project, kind="listed", content=saved)
    assert "accounts that someone follows" in work().message


@pytest.mark.parametrize(
    "content", ["account\na.example\nb.example\n", "a.bsky.social\nb.example\n", "a.example.org\nb.example.org\n"]
)
def test_bluesky_handles_are_no_domain_blocks(load, content):
    assert load("listed", content).message == "The list of listed accounts has 2 accounts."


@pytest.mark.parametrize("content", ["user.name\njane.doe\n", "wei.li\nmary.jane.smith\n"])
def test_nor_are_names_with_dots(load, content):
    assert load("listed", content).message == "The list of listed accounts has 2 accounts."


def test_nor_are_they_in_a_project_of_bluesky_accounts(load):
    load("posts", lines({"feed": [skeet()]}))
    assert load("listed", "a.example\nb.example\n").state == "done"


def toot(number, user="egret", web="social.quay.example", domain=""):
    """As its own server reports it, or with `domain` as any other does."""
    account = {
        "acct": f"{user}@{domain}".strip("@"),
        "uri": f"https://{web}/users/{user}",
        "url": f"https://{web}/@{user}",
    }
    return lines(status(uri=f"{account['uri']}/statuses/{number}", url=f"{account['url']}/{number}", account=account))


def native(account, **more):
    return lines({"account": account, "text": "Hello"} | more)


HANDLE, PAGE = "egret@quay.example", "https://social.quay.example/@egret"
ONE_PERSON = {
    "own server": [("posts", file("mastodon-web-domain.json")), ("comparison", file("mastodon-web-domain-list.csv"))],
    "deeper": [("posts", toot(1, web="a.b.quay.example")), ("comparison", HANDLE)],
    "address": [("posts", toot(1, domain="quay.example")), ("comparison", PAGE)],
    "address, bare posts": [("posts", native(HANDLE)), ("comparison", PAGE)],
    "post's address": [("posts", native(HANDLE, url=f"{PAGE}/1")), ("comparison", "egret@social.quay.example")],
    "two servers": [("posts", toot(1)), ("posts", toot(1, domain="quay.example")), ("comparison", HANDLE)],
    "one file": [("posts", toot(1) + toot(2, domain="quay.example") + native(HANDLE)), ("comparison", PAGE)],
    "full name": [
        ("posts", toot(1, web="toots.example").replace('"acct"', f'"fqn": "{HANDLE}", "acct"')),
        ("comparison", HANDLE),
    ],
    "follows": [("posts", toot(1)), ("follows", f"account,follows\n{HANDLE},bo\n"), ("comparison", HANDLE)],
    "unrelated domain": [
        ("posts", toot(1, web="toots.example")),
        ("posts", toot(2, web="toots.example", domain="quay.example")),
        ("comparison", HANDLE),
    ],
    "shown by a neighbour": [
        ("posts", toot(1, web="toots.example")),
        ("posts", toot(2, "gull", web="toots.example", domain="quay.example")),
        ("comparison", HANDLE),
    ],
}


@pytest.mark.parametrize(
    "files", [pytest.param(order, id=name) for name, files in ONE_PERSON.items() for order in permutations(files)]
)
def test_a_web_domain_makes_no_second_account(load, files):
    for kind, content in files:
        job = load(kind, content)
        assert job.state == "done" and "another account" not in str(job.details)
    [account] = Account.objects.filter(key__startswith="egret@")
    assert account.group == "comparison" and Post.objects.filter(account=account).exists()


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "posts",
    [
        toot(1, web="other.example"),
        toot(1, domain="social.quay.example"),
        toot(1) + toot(2, web="quay.example"),
        native("egret@social.quay.example"),
        toot(1, web="evil.example", domain="evil.example").replace("evil.example/@egret", "quay.example/@egret"),
    ],
    ids=["other server", "full handle", "server on each domain", "bare", "claimed address"],
)
def test_a_namesake_is_another_person(load, posts, order):
    for kind, content in [("comparison", HANDLE), *(("posts", each) for each in posts.splitlines())][::order]:
        load(kind, content)
    assert dict(Account.objects.values_list("key", "group")).items() - {(HANDLE, "comparison")} == {
        (Account.objects.exclude(key=HANDLE).get().key, "")
    }


@pytest.mark.parametrize("order", [1, -1])
def test_where_a_member_may_be_either_of_two_neither_can_be_proposed(load, order):
    for kind, content in [("comparison", HANDLE), ("posts", toot(1)), ("posts", toot(2, web="b.quay.example"))][
        ::order
    ]:
        load(kind, content)
    assert [account.group for account in Account.objects.all()] == ["comparison"] * 2


def test_nothing_said_or_shown_depends_on_the_list(load):
    load("comparison", HANDLE)
    member, other = load("posts", toot(1)), load("posts", toot(1, "gull"))
    assert (member.message, member.details) == (other.message, other.details)
    assert [str(each) for each in Account.objects.order_by("pk")] == [
        "egret@social.quay.example",
        "gull@social.quay.example",
    ]
    held, unknown = load("comparison", "gull@quay.example"), load("comparison", "tern@quay.example")
    assert (held.message, held.details) == (unknown.message, unknown.details)


@pytest.mark.parametrize("order", [1, -1])
def test_every_address_in_a_list_finds_its_account(load, project, order):
    actor = "https://harbour.example/ap/users/115000000000000001"
    numbered = status(uri=f"{actor}/statuses/1", account={"acct": "heron", "uri": actor})
    sky = skeet(author="a" * 24)
    files = [
        ("listed", file("list-addresses.txt")),
        ("posts", lines(tweet(author_id="77", username="made_up_heron"), numbered, sky)),
    ]
    for kind, content in files[::order]:
        load(kind, content)
    assert dict(Account.objects.values_list("key", "group")) == dict.fromkeys(
        ["77", "heron@harbour.example", "did:plc:" + "a" * 24], "listed"
    )
    assert lists.size(project, "listed") == 3


def test_lemmys_and_reddits_names_find_their_accounts(load):
    load("posts", "".join(map(native, ["ada@l.example", "bo@m.example", "cy@f.example", "di", "ed"])))
    load("comparison", "https://l.example/u/ada\nl.example/u/bo@m.example\nf.example/profile/cy\nu/di\n/u/Ed\n")
    assert list(Account.objects.values_list("group", flat=True)) == ["comparison"] * 5


def test_an_address_names_no_account_by_itself(load):
    load("follows", f"account,follows\nhttps://x.com/intent/follow?lang=en&screen_name=ada,{PAGE}\n")
    load("posts", toot(1, domain="quay.example"))
    assert (
        set(Account.objects.values_list("key", flat=True)) == {"ada", HANDLE} and Follow.objects.get().target == HANDLE
    )
    assert "names no account" in load("listed", "ada\nbo\nhttps://x.com/i/status/7\n").details[0]


@pytest.mark.parametrize("name", [HANDLE, PAGE])
def test_erasure_knows_both_names(cast, load, project, name):
    load("posts", toot(1))
    assert erase_named(actor=cast.manager, project=project, name=name).posts == 1
    load("posts", toot(2) + toot(3, domain="quay.example") + native(HANDLE))
    assert not Account.objects.exists()


@pytest.mark.parametrize("has_row", [False, True])
def test_upgrading_joins_stored_accounts_and_withdraws_a_members_proposal(project, has_row):
    def account(key, uri):
        made = Account.objects.create(project=project, key=key, score=0.99)
        Post.objects.create(project=project, account=made, key=uri, text="Hello")
        proposal = Proposal.objects.create(project=project, account=made, score=0.99, evidence={})
        Case.objects.create(project=project, account=made, proposal=proposal)
        return made

    account("egret@social.quay.example", "https://social.quay.example/users/egret/statuses/1")
    other = account("egret@other.example", "https://other.example/users/egret/statuses/1")
    Follow.objects.create(account=other, target=HANDLE)
    row = Account.objects.create(project=project, key=HANDLE, group="comparison") if has_row else None
    ListEntry.objects.create(project=project, group="comparison", digest=digests.of_name(project, HANDLE), account=row)

    import_module("apps.review.migrations.0008_fill_aliases").fill(apps, None)
    member = Account.objects.exclude(pk=other.pk).get()
    assert (member.group, member.score, Post.objects.filter(account=member).count()) == ("comparison", None, 1)
    assert Case.objects.get().account == other and Follow.objects.get().target == member.key
