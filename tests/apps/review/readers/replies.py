"""Invented replies in the shapes that the three platforms give."""

import json


def lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values)


def status(number=1, **changes):
    return {
        "id": str(number),
        "uri": f"https://example.org/users/ada/statuses/{number}",
        "url": f"https://example.org/@ada/{number}",
        "created_at": "2024-05-17T09:30:00.000Z",
        "account": {"acct": "ada", "uri": "https://example.org/users/ada"},
        "content": "<p>Hello</p>",
        "spoiler_text": "",
        "visibility": "public",
        "language": "en",
        "in_reply_to_id": None,
        "reblog": None,
    } | changes


def profile(name):
    return {"did": f"did:plc:{name}", "handle": f"{name}.example.org"}


def skeet(number=1, author="ada", reason=None, **record):
    post = {
        "uri": f"at://did:plc:{author}/app.bsky.feed.post/{number}",
        "author": profile(author),
        "record": {"text": "Hello", "createdAt": "2024-05-17T09:30:00.123456789Z", "langs": ["en"]} | record,
    }
    return {"post": post} | ({"reason": {"$type": f"app.bsky.feed.defs#{reason}"}} if reason else {})


def tweet(number=1, **changes):
    return {"id": str(number), "text": "Hello", "author_id": "42", "created_at": "2024-05-17T09:30:00Z"} | changes
