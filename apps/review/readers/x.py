"""Tweets as version 2 of X's API gives them."""

import re
from typing import Any
from xml.sax.saxutils import unescape

from apps.formats.values import RowError
from apps.review.readers import rows
from apps.review.readers.rows import AccountName, LeftOut, PostRow

RETWEET = re.compile(r"RT @[\w.@-]+: ")


def users(page: dict[str, Any]) -> dict[str, dict[str, Any]]:
    included = rows.array(rows.mapping(page.get("includes") or {}, "includes").get("users"), "includes.users")
    return {str(rows.mapping(user, "a user").get("id")): user for user in included}


def post(tweet: Any, users: dict[str, dict[str, Any]]) -> PostRow | LeftOut:
    references = rows.array(rows.mapping(tweet, "the tweet").get("referenced_tweets"), "referenced_tweets")
    referenced = {str(rows.mapping(each, "a referenced tweet").get("type")): each.get("id") for each in references}
    # The whole of a long post is under "note_tweet", and "text" is cut short.
    text = rows.string(rows.mapping(tweet.get("note_tweet") or tweet, "note_tweet").get("text"), "text")
    if "retweeted" in referenced or RETWEET.match(text):
        return LeftOut.REPOST
    if tweet.get("author_id") is None:
        raise RowError("author_id is missing; ask the API for it with tweet.fields=author_id")
    author_id = rows.account(tweet["author_id"], "author_id")
    user = users.get(author_id) or rows.mapping(tweet.get("author") or {}, "author")
    if user.get("protected"):
        return LeftOut.NOT_PUBLIC
    key = rows.identifier(tweet.get("id"), "id", rows.MAX_POST_ID)
    return PostRow(
        key=key,
        author=AccountName(author_id, rows.account(user["username"], "username") if user.get("username") else ""),
        text=unescape(text),  # X escapes only &, < and >
        created_at=rows.moment(tweet.get("created_at"), "created_at"),
        url=f"https://x.com/i/status/{key}" if key.isdecimal() else "",
        replies_to=rows.parent(referenced.get("replied_to")),
        languages=rows.languages(tweet.get("lang")),
    )
