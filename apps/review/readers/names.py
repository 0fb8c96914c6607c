"""The many ways to write one account: an id, a handle, @name@server, or the address of its profile or of a post."""

import re
from dataclasses import replace
from urllib.parse import unquote

from apps.review.readers.rows import INVISIBLE, AccountName, fold

_WEB = r"(?:https?://)?"
_X = rf"{_WEB}(?:www\.|mobile\.)?(?:x|twitter)\.com"
_HOST = r"(?P<host>[^/@\s]+\.[^/@\s]+)"
_REST = r"(?:[/?#].*)?"
_ADDRESSES = [
    re.compile(pattern + _REST, re.IGNORECASE)
    for pattern in (
        r"at://(?P<name>[^/?#]+)",
        rf"{_WEB}(?:[\w-]+\.)?bsky\.app/profile/(?P<name>[^/?#]+)",
        rf"{_X}/i/user/(?P<name>\d+)",
        rf"{_X}/intent/(?:user|follow)/?\?(?:[^#]*&)?(?:user_id|screen_name)=(?P<name>\w+)(?:&.*)?",
        rf"{_X}/(?!i/|intent/)(?:#!/)?@?(?P<name>\w+)",
        rf"(?:{_WEB}(?:\w+\.)?reddit\.com/|/)?u(?:ser)?/(?P<name>[\w-]+)",
        # Mastodon shows other servers' accounts too, with their own server in the name.
        rf"{_WEB}{_HOST}/(?:(?:web/|deck/)?@|u/)(?P<name>[^/@?#]+@[^/@?#]+)",
        # /u/ is Lemmy's, and /profile/ is Friendica's.
        rf"{_WEB}{_HOST}/(?:(?:web/|deck/)?@|users/|u/|profile/)(?P<name>[^/@?#]+)",
        r"acct:(?P<name>[^/?#]+@[^/?#]+)",
    )
]
# Since 4.5, Mastodon gives new accounts an address with a number in place of the name. Only a file can link the two.
_NUMBERED = re.compile(rf"{_WEB}(?P<address>{_HOST}/ap/users/\d+){_REST}", re.IGNORECASE)
_SHARED_DOMAIN = re.compile(r"(?:co|com|org|net|ac|edu|gov|or|ne|me)\.[a-z]{2}")  # such as co.uk, which is no server's


def in_address(address: str) -> str:
    """The account in the address of a profile or a post, or an empty string."""
    if "/" not in address and ":" not in address:
        return ""
    address = unquote(address.strip("<>"))
    for pattern in _ADDRESSES:
        if found := pattern.fullmatch(address):
            name, host = found["name"], found.groupdict().get("host")
            return f"{name}@{host}" if host and "@" not in name else name
    return f"https://{found['address']}" if (found := _NUMBERED.fullmatch(address)) else ""


def canonical(spelling: str) -> str:
    """One spelling for all spellings of a name. It cannot link an id to a handle: only imported files can."""
    if spelling.isascii() and "/" not in spelling and ":" not in spelling:  # nearly always, and far cheaper
        return spelling.strip().lstrip("@").lower()
    spelling = INVISIBLE.sub("", spelling).strip().replace("＠", "@")
    return fold(in_address(spelling) or spelling)


def as_written(spelling: str) -> AccountName:
    """The address of a Mastodon profile has its server's web domain, which need not be that of its handle."""
    if not (name := in_address(spelling)):
        return AccountName(spelling)
    return AccountName(name, domain_is_assumed="@" in name and name.lower() not in unquote(spelling).lower())


def on_domains_above(name: str) -> list[str]:
    """ada@example.org for ada@social.example.org: servers often keep their pages on a subdomain. Nearest first."""
    user, _, domain = name.partition("@")
    labels = domain.split(".")
    above = (".".join(labels[at:]) for at in range(1, len(labels) - 1))
    return [f"{user}@{each}" for each in above if not _SHARED_DOMAIN.fullmatch(each)]


def with_address(author: AccountName, address: str) -> AccountName:
    """With the name in the address of a post, if that is on the author's own domain: none can claim another's."""
    if not address or "@" not in author.key or author.aliases:
        return author
    key, name = canonical(author.key), canonical(in_address(address))
    return replace(author, aliases=(name,)) if key == name or key in on_domains_above(name) else author
