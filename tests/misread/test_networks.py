"""Files of Mastodon, Bluesky and X: what their posts say, and what is only quoted or linked."""

import json
import random
from datetime import UTC, datetime
from pathlib import Path

import pytest

from apps.core.tokens import tokenize
from apps.projects.models import Member
from apps.review.data.erasing import erase_again, erase_named
from apps.review.models import Case, Erasure, FormerPost, Post
from apps.review.readers import status_html
from apps.review.readers.quoting import split, split_markdown
from tests.apps.review.data.conftest import load, project  # noqa: F401
from tests.apps.review.readers.replies import lines, profile, skeet, status, tweet

# ruff: noqa: F811

FILES = Path(__file__).parent / "files"


def file(name):
    return (FILES / name).read_text(encoding="utf-8")


def stored():
    return [
        (post.text, [(part["kind"], part.get("text") or part.get("url")) for part in post.context])
        for post in Post.objects.order_by("pk")
    ]


@pytest.mark.parametrize("names", ["post", "tweet"])
def test_both_of_xs_names_are_read(load, names):
    job = load("posts", file("x-post-fields.json").replace("_post", f"_{names}").replace('"posts"', f'"{names}s"'))
    long, reply = Post.objects.order_by("key")
    assert long.text.endswith("I think they are wrong.") and reply.replies_to == "1899999999999999999"
    assert long.account.handle == "made_up_heron" and "answered or reposted posts left out: 1" in job.details


def test_x_quotes_polls_and_links_are_kept_apart(load):
    urls = [
        {"url": "https://t.co/a", "expanded_url": "https://news.example/ferries", "title": "Ferries to go"},
        {"url": "https://t.co/b", "expanded_url": "https://twitter.com/tern/status/9"},
    ]
    data = [
        tweet(
            1,
            text="Cut…",
            note_post={"text": "Wrong, see https://t.co/a https://t.co/b"},
            entities={"urls": urls},
            referenced_posts=[{"type": "quoted", "id": "9"}],
        ),
        tweet(2, text="Which?", attachments={"poll_ids": ["5"]}, referenced_posts=[{"type": "quoted", "id": "8"}]),
        tweet(3, text="Nonsense RT @tern: Abolish them", username="ada"),
        tweet(4, referenced_posts=[{"type": "retweeted", "id": "9"}]),
        tweet(5, scopes={"followers": True}),
    ]
    includes = {
        "posts": [tweet(9, author_id="7", text="Cut", note_post={"text": "Abolish them"}), tweet(8, author_id="6")],
        "users": [{"id": "6", "username": "closed", "protected": True}],
        "polls": [{"id": "5", "options": [{"label": "Early"}, {"label": "Late"}]}],
    }
    load("posts", lines({"data": data, "includes": includes}))
    assert stored() == [
        ("Wrong, see https://news.example/ferries", [("card", "Ferries to go"), ("quote", "Abolish them")]),
        ("Which?", [("poll", "Early\nLate"), ("quote", "https://x.com/i/status/8")]),
        ("Nonsense", [("quote", "Abolish them")]),
    ]


def test_mastodon_quotes_polls_and_struck_text_are_kept_apart(load):
    job = load("posts", file("mastodon-quote.json"))
    assert stored() == [
        ("This is exactly right.", [("quote", "Ferries should be abolished.")]),
        ("Which is worst?", [("poll", "The early boat\nThe late boat")]),
        ("I hate the ferry", [("struck", "love")]),
    ]
    assert "posts left out, with no text: 1" in job.details


THEIRS = "https://far.example/@tern/9"
LINK = f'<a href="{THEIRS}">{THEIRS}</a>'
QUOTED = status(9, content="<p>Theirs</p>", url=THEIRS, account={"acct": "tern@far.example"})


@pytest.mark.parametrize(
    ("changes", "context"),
    [
        ({"content": "<blockquote><p>A</p><p>B <del>C</del></p></blockquote><p>No</p>"}, [("quote", "A\n\nB C")]),
        ({"content": "<p>&gt; A<br>&gt; B</p><p>No</p>"}, [("quote", "A\nB")]),
        ({"content": "<p>No <s>A</s> <q>B</q></p>"}, [("struck", "A"), ("quote", "B")]),
        ({"content": f"<p>No<br><br>RE: {LINK}</p>"}, [("quote", THEIRS)]),
        ({"content": f'No<span class="quote-inline">QT: [{LINK}]</span>', "quote": QUOTED}, [("quote", "Theirs")]),
        ({"content": "No", "pleroma": {"quote": QUOTED}, "card": {"url": THEIRS}}, [("quote", "Theirs")]),
        ({"content": f"<p>RE: {LINK}</p><p>No</p>", "quote": {"state": "revoked"}}, [("quote", THEIRS)]),
        ({"content": "No", "quote": {"quoted_status": QUOTED | {"visibility": "private"}}}, [("quote", THEIRS)]),
        ({"content": "No", "card": {"url": THEIRS, "title": "A", "description": "B"}}, [("card", "A\nB")]),
        ({"content": "No", "card": [], "poll": {"options": 3}}, []),
    ],
)
def test_other_servers_ways_of_quoting(load, changes, context):
    load("posts", lines(status(**changes)))
    assert stored() == [("No", context)]


def test_a_shortened_link_in_a_status_is_restored(load):
    links = '<a href="https://news.example/ferries">news.example/fe…</a> <a href="https://a.example/">my words</a>'
    load("posts", lines(status(content=f'<a href="{THEIRS}" class="mention">@<span>tern</span></a> {links}')))
    assert stored() == [("@tern https://news.example/ferries my words", [])]


def test_bluesky_quotes_are_kept_and_short_links_are_no_topic_words(load):
    load("posts", file("bluesky-quote-link.json"))
    assert stored() == [
        ("This is exactly right.", [("quote", "https://bsky.app/profile/did:plc:" + "b" * 24 + "/post/3k0")]),
        ("Read the new timetable at https://quaynews.example/transport/ferries-2026", []),
        ("Look at again", [("card", "bsky.app/profile/tern...")]),
    ]
    assert [tokenize(text) for text, _ in stored()[1:]] == [["read", "new", "timetable"], ["look"]]
    assert tokenize("Read quaynews.example/transport/fe... rain/shine") == ["read", "rain", "shine"]


def quoting_skeet():
    quoted = {"uri": "at://did:plc:tern/app.bsky.feed.post/9", "author": profile("tern"), "value": {"text": "Theirs"}}
    link = {"index": {"byteStart": 8, "byteEnd": 23}, "features": [{"uri": "https://news.example/ferries"}]}
    entry = skeet(text="🙂 No news.example/fe", facets=[link, {"index": None}])
    card = {"uri": "https://news.example/ferries", "title": "Ferries", "description": ""}
    entry["post"]["embed"] = {"record": {"record": quoted}, "media": {"external": card}}
    return entry


def test_a_bluesky_quote_with_media_and_a_link_after_an_emoji(load):
    load("posts", lines(quoting_skeet()))
    assert stored() == [("🙂 No https://news.example/ferries", [("quote", "Theirs"), ("card", "Ferries")])]


def test_importing_again_sets_apart_what_was_stored_as_the_authors(load):
    texts = {1: "RE: https://other.example/@tern/90\n\nThis is exactly right.", 4: "I love hate the ferry"}
    uri = "https://harbour.example/users/heron/statuses/{}".format
    load("posts", lines(*({"id": uri(n), "account": "heron@harbour.example", "text": texts[n]} for n in texts)))
    load("posts", file("mastodon-quote.json"))
    assert [text for text, _ in stored()[:2]] == ["This is exactly right.", "I hate the ferry"]


def test_the_case_page_labels_and_covers_what_is_not_the_authors(cast, load, project):
    load("posts", file("mastodon-quote.json").replace("abolished", "&lt;script&gt;"))
    case = Case.objects.create(project=project, account=Post.objects.first().account, opened_by=cast.manager)
    Member.objects.get_or_create(project=project, user=cast.ann, role="moderator")
    page = cast.client(cast.ann).get(f"/p/queue/cases/{case.pk}/").text
    assert '<span class="excerpt whole" dir="auto">Ferries should be &lt;script&gt;.</span>' in page
    assert all(words in page for words in ("Quoted post", "Poll options", "Struck out</span> <del>love</del>"))


@pytest.mark.parametrize(
    ("content", "name"),
    [(file("mastodon-quote.json"), "@Tern@other.example"), (lines(quoting_skeet()), "tern.example.org")],
    ids=["mastodon", "bluesky"],
)
def test_erasure_reaches_an_account_that_is_only_quoted(cast, load, project, content, name):
    def is_held():
        return "tern" in json.dumps([list(model.objects.values_list("context")) for model in (Post, FormerPost)])

    load("posts", content)
    quoting = Post.objects.order_by("pk").first()
    assert is_held() and erase_named(actor=cast.manager, project=project, name=name).quotations == 1
    assert not is_held()
    quoting.save()  # as in a backup from before
    erase_again(actor=cast.manager, project=project, erasures=dict(Erasure.objects.values_list("digest", "at")))
    assert not is_held()
    Post.objects.all().delete()
    load("posts", content)
    assert not is_held() and Post.objects.order_by("pk").first().context[0] == {"kind": "quote", "erased": True}


def test_every_word_is_either_the_authors_or_set_apart_where_it_stood():
    chance = random.Random(1)
    for _ in range(300):
        tags = chance.choices(["p", "span", "del", "blockquote", "q", "li"], k=chance.randrange(1, 8))
        html = "".join(f"<{tag}>w{at}.</{tag}>{chance.choice(['', ' ', '<br>'])}" for at, tag in enumerate(tags))
        text, context = split(status_html.pieces(html))
        assert [each.text for each in context] == [f"w{at}." for at, tag in enumerate(tags) if tag[0] in "dbq"]
        for part in reversed(context):
            text = text[: part.at] + part.text + text[part.at :]
        assert "".join(text.split()) == "".join(f"w{at}." for at in range(len(tags)))


def test_markdown_quotations_run_to_the_next_blank_line():
    text, context = split_markdown("&gt;Theirs\nand more\n\nI ~~love~~ hate it >!a lot!<")
    assert text == "I hate it >!a lot!<"
    assert [(each.text, each.at) for each in context] == [("Theirs\nand more", 0), ("love", 2)]


def test_blueskys_valid_dates_are_read(load):
    load("posts", file("bluesky-dates.json"))
    assert [post.created_at for post in Post.objects.order_by("key")] == [
        datetime(1900, 12, 31, 23, tzinfo=UTC),
        datetime(1985, 4, 12, 23, 20, 50, 123456, tzinfo=UTC),
    ]


def test_other_dates_that_programs_write(load):
    dates = {
        "0985-04-12T23:20:50.123Z": "0985-04-12 23:20:50",
        "9000-01-01T00:00:00-07:00": "9000-01-01 07:00:00",
        "1 Jan 1900 10:00": "1900-01-01 10:00:00",
        "2016-12-31t23:59:60z": "2016-12-31 23:59:59",
        "2024-05-17T11:30:00+02:00[Europe/Paris]": "2024-05-17 09:30:00",
        "Fri May 17 2024 11:30:00 GMT+0200 (Central European Summer Time)": "2024-05-17 09:30:00",
        1715938200000000: "2024-05-17 09:30:00",
        "0001-01-01T00:00:00Z": "None",
        "0000-00-00 00:00:00": "None",
    }
    posts = [{"id": at, "account": "ada", "text": "Hello", "created_at": date} for at, date in enumerate(dates)]
    broken = skeet(createdAt="Invalid Date")
    broken["post"]["indexedAt"] = "2024-05-18T00:00:00Z"
    load("posts", lines(*posts, broken))
    assert [str(post.created_at)[:19] for post in Post.objects.order_by("pk")] == [
        *dates.values(),
        "2024-05-18 00:00:00",
    ]


def test_short_posts_that_declare_no_language_are_set_aside_unless_english(load):
    """The sentences are synthetic."""
    languages = dict(line.split("\t")[::-1] for line in file("sentences-by-language.tsv").splitlines())
    job = load("posts", lines(*({"account": "ada", "text": text} for text in languages)))
    assert dict(Post.objects.values_list("text", "set_aside")) == {
        text: code != "en" for text, code in languages.items()
    }
    assert "posts set aside, in another language: 55" in job.details


def test_a_word_for_a_language_is_no_declaration(load):
    load("posts", lines({"account": "ada", "text": "The ferry is late again", "language": "English"}))
    assert not Post.objects.get().set_aside


@pytest.mark.parametrize("mark", [" RE:", '<span class="quote-inline"><br/><br/><bdi>RT:</bdi>'])
def test_other_servers_marks_of_a_quotation_are_not_the_authors_words(mark):
    text, (quote,) = split(status_html.pieces(f'<p>Right.{mark} <a href="https://o.example/9">https://o.example/9</a>'))
    assert (text, quote.url) == ("Right.", "https://o.example/9")
