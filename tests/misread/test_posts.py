"""Reddit's files, as posts for review."""

import io
import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from django.core.management import call_command

from apps.formats.cells import join_row
from apps.review.models import Account, Post
from tests.apps.review.readers.replies import lines

COMMENTS = Path(__file__).parent / "files" / "reddit-comments.jsonl"
LEFT_OUT = ["posts left out, by a deleted account: 2", "posts left out, deleted or removed: 1"]


def as_csv(rows):
    names = list(dict.fromkeys(name for row in rows for name in row))
    return "".join(map(join_row, [names, *([str(row.get(name, "")) for name in names] for row in rows)]))


SAVED = pytest.mark.parametrize("saved", [as_csv, lambda rows: lines(*rows)], ids=["csv", "jsonl"])


@pytest.fixture
def load(cast, tmp_path, settings):
    settings.MEDIA_ROOT = tmp_path
    cast.project("review", labels=(), slug="queue")

    def load(content, *flags):
        (path := tmp_path / "posts").write_text(content)
        out = io.StringIO()
        call_command("review", "import", "queue", "--posts", str(path), *flags, stdout=out, stderr=out)
        return out.getvalue().splitlines()

    return load


def comments(**renamed):
    rows = map(json.loads, COMMENTS.read_text().splitlines())
    return [{renamed.get(key, key): value for key, value in row.items() if renamed.get(key, key)} for row in rows]


@SAVED
@pytest.mark.parametrize(
    ("renamed", "flags"),
    [
        ({}, []),
        ({"author": "account", "body": "text", "created_utc": "created_at"}, []),
        ({"author": "who", "body": "said"}, ["--column", "who=account", "--column", "said=text"]),
    ],
)
def test_reddits_comments_are_posts_and_the_deleted_are_counted(load, saved, renamed, flags):
    assert {"Added 1 post.", *LEFT_OUT} <= set(load(saved(comments(**renamed)), *flags))
    post = Post.objects.get()
    assert (Account.objects.get().key, post.text) == ("rider_one", "Fish & chips on deck were good today")
    assert (post.key, post.replies_to, post.created_at) == ("c0", "x", datetime(2016, 1, 1, 2, 23, 10, tzinfo=UTC))


@SAVED
def test_the_deleted_are_left_out_with_no_other_sign_of_reddit(load, saved):
    rows = comments(author="account", body="text", created_utc="date", subreddit="", link_id="", parent_id="")
    assert set(LEFT_OUT) <= set(load(saved(rows))) and Account.objects.get().key == "rider_one"


@SAVED
def test_a_submission_is_its_title_and_text_and_a_comment_only_its_own_words(load, saved):
    shared = {"author": "ada", "created_utc": 1451614990.0, "subreddit": "ferries", "url": "https://news.example/a"}
    rows = [
        shared | {"id": "s1", "selftext": "Is it &lt;5 h?", "title": "Night boat", "permalink": "/r/ferries/s1/"},
        shared | {"id": "s2", "selftext": "", "title": "A link"},
        shared | {"id": "s3", "selftext": "[removed]", "title": "Gone"},
        shared | {"id": "c1", "body": "&gt; Scrap it\n\nNever.", "title": "Their title", "parent_id": "t3_s1"},
        shared | {"id": "c2", "body": "Whose?", "author": ""},
    ]
    for row in rows[3:]:
        del row["url"]
    load(saved(rows))
    assert list(Post.objects.order_by("pk").values_list("text", "url", "replies_to")) == [
        ("Night boat\n\nIs it <5 h?", "https://www.reddit.com/r/ferries/s1/", ""),
        ("A link", "", ""),
        ("Never.", "", "s1"),
    ]
    assert Post.objects.get(key="c1").context == [{"kind": "quote", "text": "Scrap it", "at": 0}]


def listing(*things):
    return {"kind": "Listing", "data": {"after": None, "children": list(things)}}


@pytest.mark.parametrize("shape", ["thread", "things", "archive"])
def test_saved_replies_of_reddit_and_its_archives_are_read(load, shape):
    first, *rest = things = [{"kind": "t1", "data": row} for row in comments()]
    nested = {"kind": "t1", "data": first["data"] | {"replies": listing(*rest)}}
    thread = [listing(), listing(nested, {"kind": "more", "data": {"children": ["c9"]}})]
    saved = {"thread": json.dumps(thread), "things": lines(*things), "archive": json.dumps({"data": comments()})}
    assert set(LEFT_OUT) <= {line.strip() for line in load(saved[shape])}
    assert Post.objects.get().text == "Fish & chips on deck were good today"
