"""The many ways to write one account: an id, a handle, @name@server, or the address of its profile or of a post."""

import re
from urllib.parse import unquote

from apps.review.readers.rows import INVISIBLE, fold

_WEB = r"(?:https?://)?"
_X = rf"{_WEB}(?:www\.|mobile\.)?(?:x|twitter)\.com"
_HOST = r"(?P<host>[^/@\s]+\.[^/@\s]+)"
_REST = r"(?:[/?#].*)?"
_ADDRESSES = [
    re.compile(pattern + _REST, re.IGNORECASE)
    for pattern in (
        r"at://(?P<name>[^/?#]+)",
        rf"{_WEB}(?:[\w-]+\.)?bsky\.app/profile/(?P<name>[^/?#]+)",
        rf"{_X}/(?:i/user/|intent/user\?user_id=)(?P<name>\d+)",
        rf"{_X}/(?!i/|intent/)@?(?P<name>\w+)",
        # Mastodon shows other servers' accounts too, with their own server in the name.
        rf"{_WEB}{_HOST}/(?:web/|deck/)?@(?P<name>[^/@?#]+@[^/@?#]+)",
        rf"{_WEB}{_HOST}/(?:(?:web/|deck/)?@|users/)(?P<name>[^/@?#]+)",
        r"acct:(?P<name>[^/?#]+@[^/?#]+)",
    )
]


def in_address(address: str) -> str:
    """The account in the address of a profile or a post, or an empty string."""
    if "/" not in address and ":" not in address:
        return ""
    address = unquote(address.strip("<>"))
    for pattern in _ADDRESSES:
        if found := pattern.fullmatch(address):
            name, host = found["name"], found.groupdict().get("host")
            return f"{name}@{host}" if host and "@" not in name else name
    return ""


def canonical(spelling: str) -> str:
    """One spelling for all spellings of a name. It cannot link an id to a handle: only imported files can."""
    spelling = INVISIBLE.sub("", spelling).strip().replace("＠", "@")
    return fold(in_address(spelling) or spelling)
