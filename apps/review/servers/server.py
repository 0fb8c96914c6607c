"""What Doubleread asks of the operator's own server. These classes are the allow-list: no other field is kept."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from apps.core.errors import Refused
from apps.review.models import Account, Post, Report
from apps.review.readers.rows import AccountName, PostRow

Wait = Callable[[float], None]  # lets this many seconds pass, or gives up by raising TimeoutError


class ServerError(Refused):
    """Its words are ours alone. They never quote the token, a reply or an account's name."""

    def __init__(self, message: str, status: int = 0, code: str = "") -> None:
        super().__init__(message)
        self.status = status  # 0: no usable reply came
        self.code = code  # atproto's name for the error, such as "NotFound": to compare, never to show


@dataclass(frozen=True)
class Profile:
    """An account's public face."""

    name: AccountName
    id: str  # on this server
    url: str = ""
    display_name: str = ""
    bio: str = ""  # plain text
    fields: tuple[tuple[str, str], ...] = ()
    created_at: datetime | None = None


@dataclass(frozen=True)
class ServerPost:
    """A public post."""

    id: str  # on this server
    row: PostRow


@dataclass(frozen=True)
class Unread:
    """A post that is private, deleted or withheld. At most its address is known."""

    url: str = ""
    why: str = ""  # "deleted" or "blocked", where the server says


@dataclass(frozen=True)
class Version:
    """A post's wording at one time."""

    text: str
    warning: str = ""
    at: datetime | None = None


@dataclass(frozen=True)
class ServerReport:
    """It has no place for the reporter, who is often the target."""

    id: str
    account: Profile  # the reported one
    at: datetime | None
    comment: str = ""
    category: str = ""  # the server's own word, or "appeal"
    rules: tuple[str, ...] = ()
    posts: tuple[ServerPost | Unread, ...] = ()
    is_resolved: bool = False


@dataclass(frozen=True)
class Page:
    reports: Sequence[ServerReport]
    malformed: Sequence[str] = ()  # for each report that cannot be read, which and why
    cursor: str = ""  # saved with the page, and given to the next pull


class Server(Protocol):
    """Every method but the last two sends requests, and may raise `ServerError`."""

    kind: str  # "Mastodon" or "Ozone"
    address: str  # as configured, with no trailing slash
    host: str  # with the port, if one is given
    actions: Collection[str]  # those that `state` can show

    def reports(self, cursor: str = "") -> Iterator[Page]: ...

    def resolved(self, reports: Collection[Report]) -> set[str]:
        """The keys of those that the server has closed. Asked once `reports` has run to its end."""

    def account(self, name: str) -> Profile:
        """By its handle, id or address."""

    def timeline(self, profile: Profile) -> list[ServerPost]:
        """Its latest own public posts, newest first. Empty, too, if it is suspended or blocks the token's account."""

    def thread(self, post: Post) -> list[ServerPost | Unread]:
        """The posts that it answers, oldest first."""

    def history(self, post: Post) -> list[Version]:
        """Oldest first, with the present one. Empty if it was never edited."""

    def rules(self) -> list[str]: ...

    def state(self, account: Account) -> set[str] | None:
        """The actions in force: "sensitive", "freeze", "limit", "suspend", "label:VALUE". None if it can't be read."""

    def admin_url(self, account: Account) -> str: ...

    def report_url(self, report: Report) -> str: ...
