"""Posts as version 2 of X's API gives them. Its fields have an older name with "tweet" and a newer one with "post"."""

import re
from contextlib import suppress
from typing import Any, NamedTuple
from xml.sax.saxutils import unescape

from apps.formats.values import RowError
from apps.review.readers import quoting, rows
from apps.review.readers.quoting import list_at, value_at, words_at
from apps.review.readers.rows import About, AccountName, Context, ContextKind, LeftOut, PostRow

RETWEET = re.compile(r"RT @[\w.@-]+: ")
_COMMENTED_RETWEET = re.compile(r"(?<=\s)RT @(\w+): (.+)", re.DOTALL)
_SHORT_LINK = re.compile(r" ?(https?://t\.co/\w+)")
_POST_ID = re.compile(r"https?://(?:\w+\.)?(?:x|twitter)\.com/[\w/]+?/status/(\d+)/?(?:\?.*)?")
_ONLY_IN_POSTS = {"edit_history_tweet_ids", "edit_history_post_ids", "author_id"}
ById = dict[str, dict[str, Any]]


class Includes(NamedTuple):
    """What a page holds beside its own posts."""

    users: ById
    posts: ById
    polls: ById
    media: ById


def is_post(value: dict[str, Any]) -> bool:
    return not _ONLY_IN_POSTS.isdisjoint(value)


def includes(page: dict[str, Any]) -> Includes:
    included = rows.mapping(page.get("includes") or {}, "includes")

    def by_id(key: str, id_key: str = "id") -> ById:
        found = rows.array(included.get(key), f"includes.{key}")
        return {str(rows.mapping(each, f"each of includes.{key}").get(id_key)): each for each in found}

    return Includes(by_id("users"), by_id("tweets") | by_id("posts"), by_id("polls"), by_id("media", "media_key"))


def count_unused(posts: list[Any], included: Includes) -> int:
    """How many of the included posts are kept neither as one of `posts` nor as what one of them quotes."""
    references = [each for post in posts for key in ("posts", "tweets") for each in list_at(post, f"referenced_{key}")]
    used = [*posts, *(each for each in references if value_at(each, "type") == "quoted")]
    return len(included.posts.keys() - {str(value_at(each, "id")) for each in used})


def post(tweet: Any, included: Includes | None = None) -> PostRow | LeftOut:
    included = included or Includes({}, {}, {}, {})
    references = rows.array(_field(rows.mapping(tweet, "the post"), "referenced_{}s"), "referenced_posts")
    referenced = {str(rows.mapping(each, "a referenced post").get("type")): each for each in references}
    quoted = referenced.get("quoted")
    text = _text(tweet, quoted_id=str(value_at(quoted, "id")))
    if referenced.keys() & {"retweeted", "reposted"} or RETWEET.match(text):
        return LeftOut.REPOST
    author = _author(tweet, included)
    if not _is_public(tweet, included):
        return LeftOut.NOT_PUBLIC
    key, context = rows.identifier(tweet.get("id"), "id", rows.MAX_POST_ID), _attached(tweet, included)
    if quoted:
        context.append(_quoted(quoted, included))
    if found := _COMMENTED_RETWEET.search(text):
        text = text[: found.start()].rstrip()
        context.insert(0, Context(ContextKind.QUOTE, found[2], author=AccountName(found[1])))
    return PostRow(
        key=key,
        author=author,
        text=text,
        created_at=rows.moment(tweet.get("created_at"), "created_at"),
        url=_page(key),
        replies_to=rows.parent(value_at(referenced, "replied_to", "id")),
        languages=rows.languages(tweet.get("lang")),
        context=tuple(context),
        about=About(*(words_at(_user(tweet, included), each) for each in ("name", "description"))),
    )


def _field(tweet: dict[str, Any], name: str) -> Any:
    return tweet.get(name.format("post")) or tweet.get(name.format("tweet"))


def _page(key: str) -> str:
    return f"https://x.com/i/status/{key}" if key.isdecimal() else ""


def _user(tweet: dict[str, Any], included: Includes) -> dict[str, Any]:
    return included.users.get(str(tweet.get("author_id"))) or rows.mapping(tweet.get("author") or {}, "author")


def _author(tweet: dict[str, Any], included: Includes) -> AccountName:
    if tweet.get("author_id") is None:
        raise RowError("author_id is missing; ask the API for it with expansions=author_id")
    handle = _user(tweet, included).get("username") or tweet.get("username")
    return AccountName(
        rows.account(tweet["author_id"], "author_id"), rows.account(handle, "username") if handle else ""
    )


def _is_public(tweet: dict[str, Any], included: Includes) -> bool:
    return not (_user(tweet, included).get("protected") or value_at(tweet, "scopes", "followers"))


def _links(tweet: dict[str, Any]) -> dict[str, Any]:
    found = [*list_at(_field(tweet, "note_{}"), "entities", "urls"), *list_at(tweet, "entities", "urls")]
    return {words_at(each, "url"): each for each in found}


def _address(link: Any) -> str:
    return rows.link(value_at(link, "unwound_url")) or rows.link(value_at(link, "expanded_url"))


def _text(tweet: dict[str, Any], quoted_id: str = "") -> str:
    """With t.co's links restored, and without the one that X adds for the quoted post."""
    # The whole of a long post is in its note, and "text" is cut short.
    text = rows.string(rows.mapping(_field(tweet, "note_{}") or tweet, "note_post").get("text"), "text")
    text = unescape(text)  # X escapes only &, < and >
    if not (links := _links(tweet)):
        return text

    def restored(short: re.Match[str]) -> str:
        address = _address(links.get(short[1])) or short[1]
        is_quoted = (found := _POST_ID.fullmatch(address)) and found[1] == quoted_id
        return "" if is_quoted else short[0].replace(short[1], address)

    return _SHORT_LINK.sub(restored, text)


def _attached(tweet: dict[str, Any], included: Includes) -> list[Context]:
    flattened = value_at(tweet, "attachments", "poll")  # where twarc puts it
    polls = [included.polls.get(str(each), flattened) for each in list_at(tweet, "attachments", "poll_ids")]
    # One that the page does not include may have an alt text, so it is not said to have none.
    media = [included.media.get(str(each)) for each in list_at(tweet, "attachments", "media_keys")]
    return [
        *quoting.media(list(filter(None, media)) or list_at(tweet, "attachments", "media"), "alt_text"),
        *(each for poll in polls for each in quoting.poll(value_at(poll, "options"), "label")),
        *(each for link in _links(tweet).values() for each in quoting.card(link, _address(link)) if each.text),
    ]


def _quoted(reference: dict[str, Any], included: Includes) -> Context:
    key = str(reference.get("id") or "")
    tweet = included.posts.get(key, reference)  # twarc puts the post in its reference
    with suppress(RowError):
        if _is_public(tweet, included):
            author = _author(tweet, included) if tweet.get("author_id") else None
            return Context(ContextKind.QUOTE, _text(tweet), _page(key), key, author)
    return Context(ContextKind.QUOTE, url=_page(key), key=key)
