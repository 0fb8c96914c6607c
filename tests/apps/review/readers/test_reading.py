import json
from collections import Counter
from datetime import UTC, datetime

import pytest

from apps.core.language import is_foreign
from apps.formats.records import BadRow, FormatError
from apps.review.readers.follows import EMPTY_REPLIES, read_follows
from apps.review.readers.lists import read_list
from apps.review.readers.posts import read_posts
from apps.review.readers.rows import AccountName, FollowRow, LeftOut
from tests.apps.review.readers.replies import lines, profile, skeet, status, tweet

WHEN = datetime(2024, 5, 17, 9, 30, tzinfo=UTC)
NATIVE = {"id": "p1", "account": "ada@example.org", "text": " Hello\r\n"}


@pytest.fixture
def read(tmp_path):
    def read(reader, content, **options):
        path, notes = tmp_path / "file", Counter()
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(reader(path, notes=notes, **options)), notes

    return read


@pytest.mark.parametrize(
    "date",
    [
        {"created_at": "2024-05-17T11:30:00+02:00"},
        {"created": "2024-05-17T09:30:00"},
        {"created_at": "2024/5/17 09:30 UTC"},
        {"created_at": "Fri May 17 09:30:00 +0000 2024"},
        {"created_at": 1715938200},
        {"created_at": 1715938200000},
    ],
)
def test_a_native_post_keeps_its_text_and_date(read, date):
    [post], _ = read(read_posts, lines(NATIVE | date))
    assert (post.key, post.author, post.text, post.created_at) == (
        "p1",
        AccountName("ada@example.org"),
        " Hello\r\n",
        WHEN,
    )


def test_a_date_may_be_missing_but_not_ambiguous(read):
    [post, bad], notes = read(read_posts, lines(NATIVE, NATIVE | {"created_at": "01/02/2024"}))
    assert post.created_at is None and notes["posts with no date"] == 1
    assert bad.line == 2 and "ISO 8601" in bad.cause


def test_ids_keep_every_digit_or_are_refused(read):
    [post, bad], _ = read(read_posts, lines(tweet(id=2**63 + 1), tweet(id=1.79e18)))
    assert post.key == "9223372036854775809" and "rounded" in bad.cause


@pytest.mark.parametrize("url", ["javascript:alert(1)", "data:text/html,x", "//example.org", "https://", "http://["])
def test_only_web_links_are_kept(read, url):
    [post], notes = read(read_posts, lines(NATIVE | {"url": url, "replies_to": "javascript:alert(1)"}))
    assert (post.url, post.replies_to, notes["links left out, not http or https"]) == ("", "", 1)


def test_mastodon_html_becomes_text_with_whole_links(read):
    link = '<a href="x"><span class="invisible">https://</span><span>example.org/a</span><span>bc</span></a>'
    html = f"<blockquote><p>Theirs</p></blockquote><p>Tea &amp; cake<br />{link}</p><p>&lt;3</p>"
    [post], _ = read(read_posts, json.dumps([status(content=html, spoiler_text="food", in_reply_to_id="7")]))
    assert post.text == "Tea & cake\nhttps://example.org/abc\n\n<3"
    assert [(each.text, each.at) for each in post.context] == [("Theirs", 0)]
    assert (post.key, post.warning, post.replies_to) == ("https://example.org/users/ada/statuses/1", "food", "7")


def test_a_local_mastodon_account_gets_its_domain(read):
    posts, _ = read(read_posts, json.dumps([status(), status(2, account={"acct": "bo@far.example.org"})]))
    assert [post.author.key for post in posts] == ["ada@example.org", "bo@far.example.org"]


def test_boosts_and_closed_or_empty_statuses_are_counted(read):
    statuses = [status(visibility=each) for each in ("public", "unlisted", "private", "direct")]
    posts, notes = read(read_posts, json.dumps([*statuses, status(reblog=status()), status(content="")]))
    assert len(posts) == 2
    assert notes == {LeftOut.NOT_PUBLIC: 2, LeftOut.REPOST: 1, LeftOut.NO_TEXT: 1}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("gap", ["", "\n"])
@pytest.mark.parametrize("page", [[status()], {"feed": [skeet()]}, {"data": [tweet()]}])
def test_pages_may_follow_one_another(read, indent, gap, page):
    posts, _ = read(read_posts, gap.join([json.dumps(page, indent=indent)] * 2).encode("utf-16"))
    assert [post.text for post in posts] == ["Hello", "Hello"]


def test_a_fault_in_an_array_has_its_line_and_entry(read):
    [_, bad], _ = read(read_posts, f"[\n{json.dumps(status())},\n{json.dumps(status(uri=None))}]")
    assert str(bad) == "line 3: entry 2: uri is missing"
    with pytest.raises(FormatError, match="line 2: not valid JSON"):
        read(read_posts, f"[\n{json.dumps(status())[:-9]}")


def test_a_bluesky_pin_is_kept_and_a_repost_is_not(read):
    reply = {"parent": {"uri": "at://did:plc:bo/app.bsky.feed.post/9"}}
    feed = [skeet(reason="reasonPin", reply=reply), skeet(2, "bo", "reasonRepost")]
    [post], notes = read(read_posts, lines({"cursor": "c", "feed": feed}))
    assert post.author == AccountName("did:plc:ada", "ada.example.org") and notes == {LeftOut.REPOST: 1}
    assert post.url == "https://bsky.app/profile/did:plc:ada/post/1"
    assert post.replies_to == "https://bsky.app/profile/did:plc:bo/post/9"


def test_x_pages_give_only_the_accounts_own_words(read):
    data = [tweet(text="A &amp; B &copy"), tweet(2, referenced_tweets=[{"type": "retweeted", "id": "9"}])]
    users = [{"id": "42", "username": "Ada"}, {"id": "5", "username": "bo", "protected": True}]
    page = {"data": [*data, tweet(3, author_id="5")], "includes": {"tweets": [tweet(9, author_id="7")], "users": users}}
    flat = tweet(4, text="Cut…", note_tweet={"text": "Cut short"})
    posts, notes = read(read_posts, lines(page, {"errors": [{"title": "Gone"}]}, {"meta": {"result_count": 0}}, flat))
    assert [(post.author, post.text) for post in posts] == [
        (AccountName("42", "Ada"), "A & B &copy"),
        (AccountName("42"), "Cut short"),
    ]
    assert sorted(notes.values()) == [1, 1, 1, 1]


def test_native_follows_may_have_any_delimiter_and_order(read):
    follows, _ = read(read_follows, "\ufeffFollows;Account\r\nbo;ada\r\n\r\n")
    assert follows == [FollowRow(AccountName("ada"), AccountName("bo"))]


def test_mastodon_following_needs_its_owner(read):
    content = json.dumps([{"acct": "bo"}, {"acct": "cy@far.example.org"}])
    with pytest.raises(FormatError, match="owner"):
        read(read_follows, content)
    follows, _ = read(read_follows, content, owner="ada@example.org")
    assert [row.target.key for row in follows] == ["bo@example.org", "cy@far.example.org"]


def test_hidden_mastodon_follows_are_unknown(read):
    assert read(read_follows, "[]", owner="ada@example.org") == ([], {EMPTY_REPLIES: 1})


def test_bluesky_follows_are_paged(read):
    first = {"subject": profile("ada"), "follows": [profile("bo")], "cursor": "c"}
    last = {"subject": profile("ada"), "follows": [profile("cy") | {"handle": "handle.invalid"}]}
    follows, notes = read(read_follows, lines(first, last))
    assert [row.target for row in follows] == [
        AccountName("did:plc:bo", "bo.example.org"),
        AccountName("did:plc:cy"),
    ] and not notes
    assert read(read_follows, lines(first))[1] == {"accounts whose last page of follows is not in this file": 1}


@pytest.mark.parametrize(
    "content",
    [
        "ada@example.org\nbo@example.org",
        "\ufeff# ours\r\n ada@example.org \r\n\r\nbo@example.org,\r\n",
        "Account address,Hide notifications\nada@example.org,true\nbo@example.org,false\n",
        "label;account\nx;ada@example.org\ny;bo@example.org\n",
        "https://example.org/@ada\nhttps://far.example.org/@bo@example.org\n",
    ],
)
def test_lists_in_every_shape(read, content):
    assert [row.account.key for row in read(read_list, content)[0]] == ["ada@example.org", "bo@example.org"]


@pytest.mark.parametrize(
    ("reader", "content"),
    [
        (read_list, "secret,other\n"),
        (read_list, '["secret"]'),
        (read_list, "account,follows\nsecret,other\n"),
        (read_follows, "secret,other\nsecret,third\n"),
        (read_follows, "secret,secret\nsecret,third\n"),
        (read_follows, "account,follows\nsecret,b,c\n"),
        (read_follows, '{"secret": 1}'),
        (read_posts, "secret\n"),
        (read_posts, lines(NATIVE | {"account": ["secret"]})),
        (read_posts, lines(NATIVE | {"account": "secret\0"})),
        (read_posts, lines(NATIVE | {"created_at": "secret"})),
        (read_posts, lines(["secret"])),
        (read_posts, '{"secret": 1, "secret": 2}'),
    ],
)
def test_no_refusal_quotes_the_file(read, reader, content):
    try:
        [refusal], _ = read(reader, content)
    except FormatError as error:
        refusal = error
    assert isinstance(refusal, BadRow | FormatError) and "secret" not in str(refusal)


@pytest.mark.parametrize(
    ("text", "declared", "language", "foreign"),
    [
        ("Hello", ["de"], "en", True),
        ("Hello", ["de", "en-GB"], "en", False),
        ("Hello", ["und"], "en", False),
        ("Сегодня хорошая погода https://example.org/weather/today", [], "en", True),
        ("Сегодня хорошая погода", [], "ru", False),
        ("Ich habe das nicht gesagt und es ist auch egal", [], "en", True),
        ("This is not what they said to you", [], "de", True),
        ("She wrote “das ist nicht gut und auch falsch” and left", [], "en", False),
        ("Nie wiem, czy jutro będzie padać deszcz", [], "en", True),
        ("wen i was yungr nd we adta giv stuf up 4 lent i gav up suga on ma tea", [], "en", False),
        ("ddh jddj djdj djjjjjd", [], "en", False),
        ("João Pinheiro", [], "en", False),
        ("The model has never heard of this project's language", [], "tlh", False),
        ("Los Angeles, Las Vegas, El Paso", [], "en", False),
        ("¯\\_(ツ)_/¯ 🙂", [], "en", False),
    ],
)
def test_only_plain_cases_are_another_language(text, declared, language, foreign):
    assert is_foreign(text, declared, language) is foreign
