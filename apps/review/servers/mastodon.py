"""Mastodon's API, read with the scopes admin:read:reports, read:accounts and read:statuses."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from apps.formats.values import RowError
from apps.review.models import Account, AccountOnServer, Post, PostOnServer, Report
from apps.review.readers import mastodon, rows, status_html
from apps.review.readers.names import canonical, in_address
from apps.review.readers.quoting import list_at, moment_at, value_at, words_at
from apps.review.servers.client import Client, address_in, token_in
from apps.review.servers.comments import without_names
from apps.review.servers.server import Page, Profile, ServerError, ServerPost, ServerReport, Unread, Version, Wait

_REPORTS = "/api/v1/admin/reports"
_TIMELINE_PAGES = 3  # of 40 posts
_MAX_ID = 100
_ACTIONS = {"sensitized": "sensitive", "disabled": "freeze", "silenced": "limit", "suspended": "suspend"}


def from_environment(wait: Wait) -> "Mastodon | None":
    if not (address := address_in("DOUBLEREAD_MASTODON_URL")):
        return None
    return Mastodon(Client(address, {"Authorization": f"Bearer {token_in('DOUBLEREAD_MASTODON_TOKEN')}"}, wait))


class Mastodon:
    kind = "Mastodon"
    actions: Collection[str] = tuple(_ACTIONS.values())

    def __init__(self, client: Client) -> None:
        self._client, self.address, self.host = client, client.address, client.host
        self._unresolved: set[str] = set()

    def reports(self, cursor: str = "") -> Iterator[Page]:
        """All the unresolved ones, each time: one may have been reopened, or have gained a post."""
        self._unresolved = set()
        for page in self._client.pages(_REPORTS, limit=100):
            read, malformed = [], []
            for entry in page:
                key = ""
                try:
                    key = _id(rows.mapping(entry, "the report").get("id"), "id")
                    if entry.get("action_taken") is not True:
                        self._unresolved.add(key)
                    read.append(self._report(key, entry))
                except RowError as error:
                    malformed.append(f"Report {key}: {error}" if key.isdecimal() else f"A report: {error}")
            yield Page(read, malformed)

    def resolved(self, reports: Collection[Report]) -> set[str]:
        return {report.key for report in reports} - self._unresolved

    def account(self, name: str) -> Profile:
        wanted = canonical(name)
        if "/" in wanted:  # an address with a number in place of the name
            if rows.host(wanted) != rows.host(self.address):
                raise ServerError("That address does not hold the account's name. Give its handle, as name@server.")
            path, query = f"/api/v1/accounts/{_segment(wanted.rpartition('/')[2])}", {}
        else:
            user, _, domain = wanted.partition("@")
            is_local = domain in (self.host, rows.host(self.address))
            path, query = "/api/v1/accounts/lookup", {"acct": user if is_local else wanted}
        try:
            return self._profile(self._client.get(path, **query))
        except ServerError as error:
            if error.status in (404, 410):
                raise self._client.error("knows no account by that name.", error.status) from None
            raise
        except RowError as error:
            raise self._client.error(f"sent an account that cannot be read: {error}.") from None

    def timeline(self, profile: Profile) -> list[ServerPost]:
        pages = self._client.pages(
            f"/api/v1/accounts/{_segment(profile.id)}/statuses", limit=40, exclude_reblogs="true"
        )
        posts = (_post(status, profile) for page in islice(pages, _TIMELINE_PAGES) for status in page)
        return [post for post in posts if isinstance(post, ServerPost)]

    def thread(self, post: Post) -> list[ServerPost | Unread]:
        context = self._client.get(f"/api/v1/statuses/{self._status_id(post)}/context")
        return [_post(status) for status in list_at(context, "ancestors")]

    def history(self, post: Post) -> list[Version]:
        edits = list_at(self._client.get(f"/api/v1/statuses/{self._status_id(post)}/history"))
        versions = [
            Version(_text(edit, "content"), words_at(edit, "spoiler_text"), moment_at(edit, "created_at"))
            for edit in edits
        ]
        return versions if len(versions) > 1 else []

    def rules(self) -> list[str]:
        return list(_rules(list_at(self._client.get("/api/v1/instance/rules"))))

    def state(self, account: Account) -> set[str] | None:
        """A report shows its account's present state, so most need no scope for reading accounts as an admin."""
        report = Report.objects.filter(account=account, host=self.host).order_by("pk").last()
        try:
            if report:
                found = value_at(self._client.get(f"{_REPORTS}/{_segment(report.key)}"), "target_account")
            else:
                own_id = self._account_id(account) or self.account(account.key).id
                found = self._client.get(f"/api/v1/admin/accounts/{_segment(own_id)}")
        except ServerError as error:
            if error.status in (403, 404, 410):
                return None
            raise
        if not isinstance(value_at(found, "suspended"), bool):
            return None
        return {action for flag, action in _ACTIONS.items() if found.get(flag)}

    def admin_url(self, account: Account) -> str:
        if own_id := self._account_id(account):
            return f"{self.address}/admin/accounts/{_segment(own_id)}"
        user, _, domain = canonical(account.key).partition("@")
        is_local = domain in ("", self.host, rows.host(self.address))
        where = {"origin": "local"} if is_local else {"origin": "remote", "by_domain": domain}
        return f"{self.address}/admin/accounts?{urlencode({'username': user, **where})}"

    def report_url(self, report: Report) -> str:
        return f"{self.address}/admin/reports/{_segment(report.key)}"

    def _account_id(self, account: Account) -> str:
        known = AccountOnServer.objects.filter(account=account, host=self.host).order_by("pk")
        return known.values_list("key", flat=True).last() or ""

    def _status_id(self, post: Post) -> str:
        if known := PostOnServer.objects.filter(post=post, host=self.host).first():
            return _segment(known.key)
        # An imported post's address has the id that its own server gave it, which means another post on any other.
        for address in (post.key, post.url):
            is_own = rows.link(address) and in_address(address) and urlsplit(address).netloc.lower() == self.host
            if is_own and (last := address.rpartition("/")[2]).isdecimal():
                return last
        raise ServerError("The server's id for this post is not known. Fetch the account's posts first.", 404)

    def _profile(self, account: Any) -> Profile:
        account = rows.mapping(account, "the account")
        return Profile(
            name=mastodon.name(account, rows.host(self.address)),
            id=_id(account.get("id"), "the account's id"),
            url=rows.link(account.get("url")),
            display_name=words_at(account, "display_name"),
            bio=_text(account, "note"),
            fields=tuple((words_at(each, "name"), _text(each, "value")) for each in list_at(account, "fields")),
            created_at=moment_at(account, "created_at"),
        )

    def _report(self, key: str, entry: dict[str, Any]) -> ServerReport:
        target = rows.mapping(entry.get("target_account"), "target_account")
        profile = self._profile(rows.mapping(target.get("account"), "target_account.account"))
        return ServerReport(
            id=key,
            account=profile,
            at=moment_at(entry, "created_at"),
            comment=_without_reporter(rows.optional(entry.get("comment"), "comment").strip(), entry.get("account")),
            category=words_at(entry, "category"),
            rules=tuple(_rules(list_at(entry, "rules"))),
            posts=tuple(_post(status, profile) for status in rows.array(entry.get("statuses"), "statuses")),
            is_resolved=entry.get("action_taken") is True,
        )


def _post(status: Any, author: Profile | None = None) -> ServerPost | Unread:
    """Only the address of one that is not public, not the author's own, or malformed."""
    with suppress(RowError):
        row = mastodon.post(rows.mapping(status, "the status"))
        if isinstance(row, rows.PostRow) and (not author or _is_by(author, status, row)):
            row.author = author.name if author else row.author
            return ServerPost(_id(status.get("id"), "id"), row)
    return Unread(rows.link(value_at(status, "url")) or rows.link(value_at(status, "uri")))


def _is_by(author: Profile, status: Any, row: rows.PostRow) -> bool:
    return str(value_at(status, "account", "id")) == author.id or row.author.key == author.name.key


def _without_reporter(comment: str, reporter: Any) -> str:
    others = [words_at(reporter, name) for name in ("id", "email", "ip")]
    others += [words_at(each, "ip") for each in list_at(reporter, "ips")]
    others += [words_at(reporter, "account", name) for name in ("url", "uri", "display_name")]
    return without_names(comment, usernames=[words_at(reporter, "username")], others=others)


def _rules(entries: list[Any]) -> Iterator[str]:
    return filter(None, (" ".join(words_at(each, "text").split()) for each in entries))


def _id(value: Any, what: str) -> str:
    """Ids are opaque, so one that looks like a spreadsheet's rounded number is as good as any."""
    is_plain = isinstance(value, str) and re.fullmatch(rf"[\w.+-]{{1,{_MAX_ID}}}", value)
    return value if is_plain else rows.identifier(value, what, _MAX_ID)


def _segment(key: str) -> str:
    return quote(key, safe="")


def _text(entity: Any, name: str) -> str:
    return status_html.marked_text(words_at(entity, name))
