"""A stand-in on loopback for Ozone and the triage account's PDS, each on its own port. All accounts are invented."""

import json
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import Any, Self
from urllib.parse import parse_qs, urlsplit

LABELER, PASSWORD = "did:plc:labeler", "abcd-efgh-ijkl-mnop"
DEFS, FEED = "tools.ozone.moderation.defs#", "app.bsky.feed.defs#"
_CID = "bafyreidfayvfuwqa7qlnopdjiqrxzs6blmoeu4rujcjtnci5beludirz2a"
Entity = dict[str, Any]


def did(user: str) -> str:
    return f"did:plc:{user}"


def _profile(user: str) -> Entity:
    return {"did": did(user), "handle": f"{user}.example.org", "displayName": user.title()}


class OzoneServer:
    def __init__(self) -> None:
        self.posts: dict[str, Entity] = {}  # by URI
        self.blocked: set[str] = set()  # URIs
        self.events: list[Entity] = []
        self.statuses: dict[str, Entity] = {}  # by URI or DID
        self.labels: list[Entity] = []
        self.log: list[Entity] = []  # each request, with its reply
        self.token, self.is_member, self.page_size = "first-token", True, 100
        self._numbers = count(1)
        self._start = datetime.now(UTC) - timedelta(hours=1)
        self._servers = {name: ThreadingHTTPServer(("127.0.0.1", 0), _handler(self, name)) for name in ("ozone", "pds")}
        self.url, self.pds = (f"http://127.0.0.1:{each.server_port}" for each in self._servers.values())

    def __enter__(self) -> Self:
        for each in self._servers.values():
            threading.Thread(target=each.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        for each in self._servers.values():
            each.shutdown()
            each.server_close()

    def set_environment(self, monkeypatch: Any) -> None:
        settings = {"URL": self.url, "PDS": self.pds, "HANDLE": "triage.example.org", "APP_PASSWORD": PASSWORD}
        for name, value in settings.items():
            monkeypatch.setenv(f"DOUBLEREAD_OZONE_{name}", value)

    def _now(self) -> str:
        at = self._start + timedelta(seconds=next(self._numbers))
        return at.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def post(self, user: str, text: str, reply_to: Entity | None = None) -> Entity:
        """Returns a reference to it."""
        uri, at = f"at://{did(user)}/app.bsky.feed.post/p{next(self._numbers)}", self._now()
        record: Entity = {"$type": "app.bsky.feed.post", "text": text, "createdAt": at, "langs": ["en"]}
        record |= {"reply": {"root": reply_to, "parent": reply_to}} if reply_to else {}
        self.posts[uri] = {"uri": uri, "cid": _CID, "author": _profile(user), "record": record, "indexedAt": at}
        return {"$type": "com.atproto.repo.strongRef", "uri": uri, "cid": _CID}

    def report(self, subject: Entity | str, comment: str = "", *, reason: str = "Rude", by: str = "wren") -> Entity:
        """On a post's reference, or on the account of this name. Returns the subject's status."""
        about = (
            subject if isinstance(subject, dict) else {"$type": "com.atproto.admin.defs#repoRef", "did": did(subject)}
        )
        kind, at = f"com.atproto.moderation.defs#reason{reason}", self._now()
        self.events.append(
            {
                **{"id": len(self.events) + 1, "subject": about, "subjectBlobCids": [], "createdAt": at},
                **{"createdBy": did(by), "creatorHandle": f"{by}.example.org"},
                "event": {"$type": f"{DEFS}modEventReport", "reportType": kind, "comment": comment},
            }
        )
        first = {"id": len(self.statuses) + 1, "subject": about, "createdAt": at, "updatedAt": at}
        status = self.statuses.setdefault(about.get("uri") or about["did"], first)
        is_appeal = reason == "Appeal" or status.get("appealed", False)
        status.update(reviewState=DEFS + ("reviewEscalated" if is_appeal else "reviewOpen"), appealed=is_appeal)
        return status

    def label(self, user: str, value: str, **fields: Any) -> None:
        self.labels.append({"src": LABELER, "uri": did(user), "val": value, "cts": self._now(), **fields})

    def reply(self, service: str, method: str, query: dict[str, list[str]], headers: Any, body: Any) -> tuple[int, Any]:
        if service == "ozone" and method == "ozone-metadata.json":
            return 200, {"did": LABELER, "url": self.url}
        if service == "ozone" and method == "com.atproto.label.queryLabels":
            return 200, {"labels": [each for each in self.labels if each["uri"] in query["uriPatterns"]]}
        if service == "pds" and method == "com.atproto.server.createSession" and body["password"] == PASSWORD:
            session = {"accessJwt": self.token, "refreshJwt": "unused"}
            return 200, {"did": did("triage"), "handle": body["identifier"], **session}
        if service == "ozone" or body or not self.is_member or headers["atproto-proxy"] != f"{LABELER}#atproto_labeler":
            return 401, {"error": "AuthenticationRequired"}
        if headers["Authorization"] != f"Bearer {self.token}":
            return 400, {"error": "ExpiredToken"}
        return self._proxied(method, {name: values[0] for name, values in query.items()})

    def _proxied(self, method: str, query: dict[str, str]) -> tuple[int, Any]:
        match method:
            case "tools.ozone.moderation.queryEvents":
                earliest, latest = query.get("createdAfter", ""), query.get("createdBefore", "9")
                events = [each for each in self.events if earliest <= each["createdAt"] <= latest]
                return self._page("events", events if query.get("sortDirection") == "asc" else events[::-1], query)
            case "tools.ozone.moderation.queryStatuses":
                statuses = [each for key, each in self.statuses.items() if query.get("subject", key) == key]
                wanted = [each for each in statuses if query.get("reviewState") in (None, each["reviewState"])]
                return self._page("subjectStatuses", wanted, query)
            case "app.bsky.actor.getProfiles":
                known = {each["author"]["did"]: each["author"] for each in self.posts.values()}.values()
                found = [each for each in known if query["actors"] in (each["did"], each["handle"])]
                return 200, {"profiles": [each | {"description": "I take the ferry."} for each in found]}
            case "app.bsky.feed.getAuthorFeed":
                own = [{"post": each} for each in self.posts.values() if each["author"]["did"] == query["actor"]]
                return self._page("feed", own[::-1], query)
            case "app.bsky.feed.getPostThread" if query["uri"] in self.posts:
                return 200, {"thread": self._node(query["uri"], int(query["parentHeight"]))}
        return 400, {"error": "NotFound"}

    def _node(self, uri: str, height: int) -> Entity:
        if not (post := self.posts.get(uri)):
            return {"$type": f"{FEED}notFoundPost", "uri": uri, "notFound": True}
        if uri in self.blocked:
            return {
                "$type": f"{FEED}blockedPost",
                "uri": uri,
                "blocked": True,
                "author": {"did": post["author"]["did"]},
            }
        reply = height and post["record"].get("reply")
        above = {"parent": self._node(reply["parent"]["uri"], height - 1)} if reply else {}
        return {"$type": f"{FEED}threadViewPost", "post": post, **above}

    def _page(self, key: str, entries: list[Entity], query: dict[str, str]) -> tuple[int, Any]:
        """As in Ozone, only an empty page has no cursor."""
        start = int(query.get("cursor", 0))
        page = entries[start : start + min(self.page_size, int(query.get("limit", 50)))]
        return 200, {key: page} | ({"cursor": str(start + len(page))} if page else {})


def _handler(server: OzoneServer, service: str) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            url = urlsplit(self.path)
            method, query = url.path.rpartition("/")[2], parse_qs(url.query)
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
            status, reply = server.reply(service, method, query, self.headers, body)
            request = {"service": service, "verb": self.command, "method": method, "query": query, "body": body}
            server.log.append(request | {"token": self.headers["Authorization"], "status": status, "reply": reply})
            content = json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        do_POST = do_GET

        def log_message(self, *args: Any) -> None:
            pass

    return Handler
