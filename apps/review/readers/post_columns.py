"""What the columns of a table of posts, or the keys of flat JSON, can be."""

from collections.abc import Iterable
from dataclasses import replace
from enum import StrEnum

from apps.formats.mapping.assigning import KnownExport, Scheme
from apps.formats.values import folded


class PostRole(StrEnum):
    ACCOUNT = "account"
    TEXT = "text"  # several are joined by blank lines
    ID = "id"
    CREATED_AT = "created_at"
    TIME = "time"
    URL = "url"
    LANGUAGE = "language"
    REPLIES_TO = "replies_to"
    WARNING = "warning"
    VISIBILITY = "visibility"
    IS_REPOST = "is_repost"
    IGNORED = "ignored"


ROLE_TITLES: dict[str, str] = {
    PostRole.ACCOUNT: "The account",
    PostRole.TEXT: "The text",
    PostRole.ID: "The post’s id",
    PostRole.CREATED_AT: "The date",
    PostRole.TIME: "The time of day",
    PostRole.URL: "The post’s link",
    PostRole.LANGUAGE: "Its language",
    PostRole.REPLIES_TO: "What it replies to",
    PostRole.WARNING: "Content warning",
    PostRole.VISIBILITY: "Who may see it",
    PostRole.IS_REPOST: "Is it a repost?",
    PostRole.IGNORED: "Ignored",
}
_SURE_TEXT = ("full_text", "text", "content", "body", "rawContent", "tweet_text", "post_text", "tweet")
_SURE_ACCOUNT = ("account", "author", "username", "screen_name", "handle", "user", "author_id")
USUAL: dict[str, tuple[str, ...]] = {
    PostRole.TEXT: (*_SURE_TEXT, "message", "post"),
    PostRole.ACCOUNT: (*_SURE_ACCOUNT, "acct", "author_username", "author_handle", "user_screen_name", "user_id"),
    # Beside a comment's own id, post_id is the id of the post that it is under.
    PostRole.ID: ("comment_id", "post_id", "tweet_id", "id", "status_id"),
    PostRole.CREATED_AT: ("created_at", "created_utc", "created", "createdAt", "timestamp", "datetime", "date"),
    PostRole.TIME: ("time",),
    PostRole.URL: ("url", "permalink", "link"),
    PostRole.LANGUAGE: ("language", "lang", "langs"),
    PostRole.REPLIES_TO: ("replies_to", "in_reply_to_id", "in_reply_to_status_id", "inReplyToTweetId", "parent_id"),
    PostRole.WARNING: ("warning", "spoiler_text", "content_warning"),
    PostRole.VISIBILITY: ("visibility",),
    PostRole.IS_REPOST: ("is_repost", "is_retweet", "isRetweet", "is_reblog"),
}

REDDIT = "Reddit’s comments and submissions"
_COMMENTS: dict[str, str] = {
    "created_utc": PostRole.CREATED_AT,
    "comment_id": PostRole.ID,
    "id": PostRole.ID,
    "permalink": PostRole.URL,
    "full_link": PostRole.URL,
}
# A submission's url is the page that it links to.
_SUBMISSIONS = _COMMENTS | dict.fromkeys(("title", "selftext", "body", "text"), PostRole.TEXT) | {"url": "ignored"}
_EXPORTS = (
    KnownExport(REDDIT, ("selftext",), _SUBMISSIONS),
    # Beside a parent, a title is the thread's, and somebody else's words.
    *(KnownExport(REDDIT, ("parent_id", other), _COMMENTS) for other in ("link_id", "subreddit", "created_utc")),
    *(KnownExport(REDDIT, ("title", "num_comments", other), _SUBMISSIONS) for other in ("subreddit", "created_utc")),
    KnownExport(REDDIT, ("subreddit",), _COMMENTS),
    *(KnownExport(REDDIT, ("created_utc", other), _COMMENTS) for other in ("body", "permalink")),
)

OF_TABLES = Scheme(list(PostRole), (PostRole.TEXT, PostRole.IGNORED), dict(USUAL), _EXPORTS)
# In the native file, a key that is named after a role has that role whatever stands beside it.
OF_OBJECTS = replace(OF_TABLES, usual={role: (role, *names) for role, names in USUAL.items()})


def is_header(cells: Iterable[str]) -> bool:
    """Whether only a table of posts would have these columns. A list may well have one for a message."""
    names = {folded(cell) for cell in cells}
    return not (names.isdisjoint(map(folded, _SURE_TEXT)) or names.isdisjoint(_SURE_ACCOUNT))
