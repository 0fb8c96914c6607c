"""Ozone, the moderation service of Bluesky's network, read as a member of its team with the role Triage."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any
from urllib.parse import quote

from django.utils import timezone

from apps.core.errors import Refused
from apps.formats.values import RowError
from apps.review.models import Account, Post, Report
from apps.review.readers import bluesky, rows
from apps.review.readers.names import canonical, in_address
from apps.review.readers.quoting import moment_at, value_at, words_at
from apps.review.servers.client import MOST_PAGES, Client, address_in, token_in
from apps.review.servers.comments import without_names
from apps.review.servers.ozone_session import Session
from apps.review.servers.server import Page, Profile, ServerError, ServerPost, ServerReport, Unread, Version, Wait

_EVENTS, _STATUSES = "tools.ozone.moderation.queryEvents", "tools.ozone.moderation.queryStatuses"
_DEFS = "tools.ozone.moderation.defs#"
_REPORT = f"{_DEFS}modEventReport"
_TIMELINE_PAGES = 2  # of 100 posts
_PARENTS = 10
_WHY_UNREAD = {"app.bsky.feed.defs#notFoundPost": "deleted", "app.bsky.feed.defs#blockedPost": "blocked"}


def from_environment(wait: Wait) -> "Ozone | None":
    if not (address := address_in("DOUBLEREAD_OZONE_URL")):
        return None
    if not (pds := address_in("DOUBLEREAD_OZONE_PDS")):
        raise Refused("DOUBLEREAD_OZONE_PDS is not set. It is the address of the server that holds the triage account.")
    handle = token_in("DOUBLEREAD_OZONE_HANDLE").lstrip("@")
    password = os.environ.get("DOUBLEREAD_OZONE_APP_PASSWORD", "").strip()
    if not re.fullmatch(r"[a-z0-9]{4}(-[a-z0-9]{4}){3}", password):
        raise Refused(
            "DOUBLEREAD_OZONE_APP_PASSWORD must be an app password of the triage account, in the form "
            "xxxx-xxxx-xxxx-xxxx. Neither the account's own password nor Ozone's admin password is taken."
        )
    client = Client(address, {}, wait)
    return Ozone(client, Session(client, pds, handle, password, wait))


class Ozone:
    kind = "Ozone"
    actions: Collection[str] = ("label", "suspend")

    def __init__(self, client: Client, session: Session) -> None:
        self._client, self._session, self.address, self.host = client, session, client.address, client.host
        self._open: dict[str, bool] = {}  # the subjects that await a review, and whether each is under appeal
        self._profiles: dict[str, Profile] = {}

    def reports(self, cursor: str = "") -> Iterator[Page]:
        """Those since the cursor, oldest first. Ozone closes subjects, so a report is open while its subject is."""
        newest = self._list(self._session.query(_EVENTS, types=[_REPORT], limit=1), "events")
        self._open = {
            _subject(status): value_at(status, "appealed") is True
            for state in ("reviewOpen", "reviewEscalated")
            for page, _ in self._pages(_STATUSES, "subjectStatuses", reviewState=_DEFS + state, includeMuted="true")
            for status in page
        }
        if not newest:
            return
        # A later report is left for the next pull: its subject is not among those above, so it would seem closed.
        until = words_at(newest[0], "createdAt") or None
        for events, after in self._report_events(cursor=cursor, createdBefore=until):
            read, malformed = [], []
            for event in filter(self._is_open, events):
                try:
                    read.append(self._report(event))
                except RowError as error:
                    key = value_at(event, "id")
                    malformed.append(f"Report {key}: {error}" if type(key) is int else f"A report: {error}")
            yield Page(read, malformed, cursor := after or cursor)

    def resolved(self, reports: Collection[Report]) -> set[str]:
        if not reports:
            return set()
        since = min(report.reported_at for report in reports).isoformat(timespec="milliseconds")
        events = (event for page, _ in self._report_events(createdAfter=since.replace("+00:00", "Z")) for event in page)
        closed = {str(value_at(event, "id")) for event in events if not self._is_open(event)}
        return closed & {report.key for report in reports}

    def account(self, name: str) -> Profile:
        if not (profile := self._profile(canonical(name))):
            raise self._client.error("knows no account by that name.", 404)
        return profile

    def timeline(self, profile: Profile) -> list[ServerPost]:
        pages = self._pages("app.bsky.feed.getAuthorFeed", "feed", actor=profile.id, filter="posts_with_replies")
        try:
            posts = [_post(entry) for page, _ in islice(pages, _TIMELINE_PAGES) for entry in page]
        except ServerError as error:
            if error.code in ("BlockedActor", "BlockedByActor", "AccountTakedown", "AccountDeactivated"):
                return []
            raise
        return [post for post in posts if isinstance(post, ServerPost) and post.row.author.key == profile.id]

    def thread(self, post: Post) -> list[ServerPost | Unread]:
        uri = post.key if bluesky.page_of(post.key) else bluesky.uri_of(post.url)
        if not (uri and value_at(node := self._thread(uri, _PARENTS), "post")):
            raise self._client.error("does not show this post.", 404)
        parents: list[ServerPost | Unread] = []
        while node := value_at(node, "parent"):
            parents.insert(0, _post(node))
        return parents

    def history(self, post: Post) -> list[Version]:
        return []  # Bluesky keeps no edits

    def rules(self) -> list[str]:
        return []  # a report cites a kind of reason, never a rule

    def state(self, account: Account) -> set[str] | None:
        profile = None if account.key.startswith("did:") else self._profile(canonical(account.key))
        if not (did := profile.id if profile else account.key).startswith("did:"):
            return None
        statuses = self._list(self._session.query(_STATUSES, subject=did, includeMuted="true"), "subjectStatuses")
        is_down = any(_subject(each) == did and each.get("takendown") is True for each in statuses)
        # Labels are public, and this needs no session.
        wanted = {"uriPatterns": [did], "sources": [self._session.labeler], "limit": 250}
        labels = self._list(self._client.get("/xrpc/com.atproto.label.queryLabels", **wanted), "labels")
        latest = {words_at(each, "val"): each for each in sorted(labels, key=lambda each: words_at(each, "cts"))}
        return {f"label:{value}" for value, each in latest.items() if _holds(each)} | (
            {"suspend"} if is_down else set()
        )

    def admin_url(self, account: Account) -> str:
        return f"{self.address}/repositories/{quote(account.key, safe=':')}"

    def report_url(self, report: Report) -> str:
        return self._event_url(report.key)

    def _event_url(self, key: str) -> str:
        return f"{self.address}/events/{quote(key, safe='')}"

    def _list(self, reply: Any, key: str) -> list[Any]:
        return self._client.require_list(value_at(reply, key))

    def _pages(self, method: str, key: str, cursor: str = "", **parameters: Any) -> Iterator[tuple[list[Any], str]]:
        """Each with the cursor that follows it."""
        for _ in range(MOST_PAGES):
            reply = self._session.query(method, limit=100, cursor=cursor or None, **parameters)
            page, after = self._list(reply, key), words_at(reply, "cursor")
            yield page, after
            if not page or after in ("", cursor):
                return
            cursor = after
        raise self._client.too_many_pages()

    def _report_events(self, **parameters: Any) -> Iterator[tuple[list[Any], str]]:
        return self._pages(_EVENTS, "events", types=[_REPORT], sortDirection="asc", **parameters)

    def _is_open(self, event: Any) -> bool:
        if value_at(event, "event", "isReporterMuted"):
            return False
        subject = _subject(event)
        return self._open.get(subject, False) if _category(event) == "appeal" else subject in self._open

    def _report(self, event: dict[str, Any]) -> ServerReport:
        key, subject = rows.identifier(event.get("id"), "id", 100), _subject(event)
        did = rows.account(in_address(subject) or subject, "the subject")
        name = bluesky.name({"did": did, "handle": event.get("subjectHandle")}, "the subject")
        posts: tuple[ServerPost | Unread, ...] = ()
        if bluesky.page_of(subject) and isinstance(post := _post(self._thread(subject, 0)), ServerPost):
            posts = (post,)
        elif value_at(event, "subject", "convoId") or (subject != did and "/app.bsky.actor.profile/" not in subject):
            posts = (Unread(self._event_url(key)),)  # a direct message, a deleted post, or a list or a feed
        return ServerReport(
            id=key,
            account=self._profile(did) or Profile(name, did),
            at=moment_at(event, "createdAt"),
            comment=_comment(event, did),
            category=_category(event),
            posts=posts,
        )

    def _profile(self, actor: str) -> Profile | None:
        if actor not in self._profiles and re.fullmatch(r"did:[a-z]+:[\w.:%-]+|([a-z0-9-]+\.)+[a-z][a-z0-9-]*", actor):
            for found in self._list(self._session.query("app.bsky.actor.getProfiles", actors=[actor]), "profiles"):
                with suppress(RowError):
                    name, about = bluesky.name(found, "the profile"), bluesky.about(found)
                    url, since = f"https://bsky.app/profile/{name.key}", moment_at(found, "createdAt")
                    self._profiles[actor] = Profile(name, name.key, url, about.name, about.bio, created_at=since)
        return self._profiles.get(actor)

    def _thread(self, uri: str, parents: int) -> Any:
        try:
            reply = self._session.query("app.bsky.feed.getPostThread", uri=uri, depth=0, parentHeight=parents)
        except ServerError as error:
            if error.code == "NotFound":
                return None
            raise
        return value_at(reply, "thread")


def _subject(entry: Any) -> str:
    """Of an event or a status: a record's URI, or else an account's DID."""
    return words_at(entry, "subject", "uri") or words_at(entry, "subject", "did")


def _category(event: Any) -> str:
    """Such as "harassment hate speech", from tools.ozone.report.defs#reasonHarassmentHateSpeech."""
    reason = words_at(event, "event", "reportType").rpartition("#")[2].removeprefix("reason")
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", reason).lower()


def _comment(event: dict[str, Any], reported: str) -> str:
    """Without the reporter's DID and handle, with which people sign. An appeal is by the reported account itself."""
    comment = words_at(event, "event", "comment")
    if event.get("createdBy") == reported:
        return comment
    return without_names(comment, usernames=(), others=[words_at(event, key) for key in ("createdBy", "creatorHandle")])


def _post(entry: Any) -> ServerPost | Unread:
    """From an entry of a feed, or a node of a thread."""
    with suppress(RowError):
        if isinstance(row := bluesky.post(entry), rows.PostRow):
            return ServerPost(row.key, row)
    return Unread(why=_WHY_UNREAD.get(words_at(entry, "$type"), ""))


def _holds(label: Any) -> bool:
    expiry = moment_at(label, "exp")
    return not value_at(label, "neg") and not (expiry and expiry <= timezone.now())
