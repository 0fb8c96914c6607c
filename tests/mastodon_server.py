"""A stand-in for Mastodon on loopback, with the shapes of Mastodon 4.6's replies. Every account is invented.

with MastodonServer() as server:
    server.set_environment(monkeypatch)
    server.report("kit", [server.post("kit", "Some words")], comment="Please look")
"""

import json
import re
import threading
from datetime import UTC, datetime, timedelta
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import Any, Self
from urllib.parse import parse_qsl, urlencode, urlsplit

TOKEN = "stand-in-token-3f9a1c77"
DOMAIN = "social.example.org"  # of its own accounts
REPORTER = {"username": "wrenreporter", "email": "wren.private@mail.example.org", "ip": "203.0.113.77"}
_FLAGS = {"sensitive": "sensitized", "freeze": "disabled", "limit": "silenced", "suspend": "suspended"}
Entity = dict[str, Any]
Answer = tuple[int, dict[str, str], Any]
_MISSING: Answer = (404, {}, {"error": "Record not found"})


def _time(at: datetime | None = None) -> str:
    return (at or datetime.now(UTC)).isoformat().replace("+00:00", "Z")


class MastodonServer:
    def __init__(self) -> None:
        self.accounts: dict[str, Entity] = {}  # by acct
        self.statuses: dict[str, Entity] = {}  # by id
        self.reports: list[Any] = []
        self.rules: list[Entity] = []
        self.requests: list[tuple[str, str, str]] = []  # method, path with query, Authorization
        self.page_size = 200
        self.link_address = ""  # what its Link headers name, if not itself
        self.reads_accounts_as_admin = False  # the documented token lacks that scope
        self._states: dict[str, set[str]] = {}
        self._edits: dict[str, list[Entity]] = {}
        self._planned: list[Answer | None] = []
        self._ids = count(117_000_000_000_000_001)
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _handler(self))
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self._http.shutdown()
        self._http.server_close()

    @property
    def environment(self) -> dict[str, str]:
        return {"DOUBLEREAD_MASTODON_URL": self.url, "DOUBLEREAD_MASTODON_TOKEN": TOKEN}

    def set_environment(self, monkeypatch: Any) -> None:
        for name, value in self.environment.items():
            monkeypatch.setenv(name, value)

    @property
    def paths(self) -> list[str]:
        return [urlsplit(path).path for _, path, _ in self.requests]

    def account(self, acct: str, **fields: Any) -> Entity:
        """`acct` is "kit" for one of its own, or "kit@elsewhere.example.org". Made on first use."""
        if acct not in self.accounts:
            user, _, domain = acct.partition("@")
            own_id, home = str(next(self._ids)), f"https://{domain or DOMAIN}"
            self.accounts[acct] = {
                **{"id": own_id, "username": user, "acct": acct, "display_name": "", "note": "", "fields": []},
                **{"url": f"{home}/@{user}", "uri": f"{home}/ap/users/{own_id}", "locked": False, "bot": False},
                "created_at": "2025-01-01T00:00:00.000Z",
            }
        self.accounts[acct].update(fields)
        return self.accounts[acct]

    def post(
        self, acct: str, text: str, *, reply_to: Entity | None = None, at: datetime | None = None, **fields: Any
    ) -> Entity:
        """`fields` are a status's own, such as visibility="direct" or media_attachments=[{"description": …}]."""
        author, own_id = self.account(acct), str(next(self._ids))
        self.statuses[own_id] = {
            **{"id": own_id, "created_at": _time(at), "edited_at": None, "visibility": "public", "language": "en"},
            **{"uri": f"{author['uri']}/statuses/{own_id}", "url": f"{author['url']}/{own_id}", "account": author},
            **{"content": f"<p>{escape(text)}</p>", "spoiler_text": "", "sensitive": False, "reblog": None},
            **{"media_attachments": [], "mentions": [], "tags": [], "quote": None, "card": None, "poll": None},
            "in_reply_to_id": reply_to and reply_to["id"],
            "in_reply_to_account_id": reply_to and reply_to["account"]["id"],
            **fields,
        }
        return self.statuses[own_id]

    def edit(self, status: Entity, text: str) -> None:
        def version(at: str) -> Entity:
            return {"content": status["content"], "spoiler_text": status["spoiler_text"], "created_at": at}

        edits = self._edits.setdefault(status["id"], [version(status["created_at"])])
        status.update(content=f"<p>{escape(text)}</p>", edited_at=_time())
        edits.append(version(status["edited_at"]))

    def rule(self, text: str) -> Entity:
        if not any(each["text"] == text for each in self.rules):
            self.rules.append({"id": str(len(self.rules) + 1), "text": text, "hint": ""})
        return next(each for each in self.rules if each["text"] == text)

    def report(
        self, acct: str, posts: Any = (), *, comment: str = "", rules: Any = (), at: datetime | None = None
    ) -> Entity:
        """`rules` are texts. To resolve it, set its "action_taken"."""
        self.reports.append(
            {
                **{"id": str(len(self.reports) + 1), "action_taken": False, "action_taken_at": None},
                **{"category": "violation" if rules else "other", "comment": comment, "forwarded": False},
                **{"created_at": _time(at), "updated_at": _time(at)},
                "account": self._as_admin(REPORTER["username"]) | REPORTER | {"ips": [{"ip": REPORTER["ip"]}]},
                "target_account": self._as_admin(acct),
                **{"assigned_account": None, "action_taken_by_account": None},
                **{"statuses": list(posts), "rules": [self.rule(text) for text in rules]},
            }
        )
        return self.reports[-1]

    def set_state(self, acct: str, *actions: str) -> None:
        """The actions in force from here on, of sensitive, freeze, limit and suspend."""
        self._states[acct] = set(actions)
        for report in self.reports:
            if report["target_account"]["account"]["acct"] == acct:
                report["target_account"] = self._as_admin(acct)

    def answer(self, status: int, headers: dict[str, str] | None = None, body: Any = None, *, after: int = 0) -> None:
        """Give this in place of one reply, `after` ordinary ones. Status 0 drops the connection."""
        self._planned += [*[None] * after, (status, headers or {}, {"error": "Planned"} if body is None else body)]

    def throttle(self, seconds: float = 1, *, after: int = 0) -> None:
        self.answer(429, {"X-RateLimit-Reset": _time(datetime.now(UTC) + timedelta(seconds=seconds))}, after=after)

    def fail(self, status: int = 503, *, times: int = 1, after: int = 0) -> None:
        for number in range(times):
            self.answer(status, after=0 if number else after)

    def redirect(self, location: str, *, after: int = 0) -> None:
        self.answer(302, {"Location": location}, after=after)

    def _as_admin(self, acct: str) -> Entity:
        account, state = self.account(acct), self._states.get(acct, set())
        return {
            **{"id": account["id"], "username": account["username"], "domain": acct.partition("@")[2] or None},
            **{"email": f"{account['username']}.own@mail.example.org", "ip": "198.51.100.9", "ips": []},
            **{flag: action in state for action, flag in _FLAGS.items()},
            "account": account,
        }

    def _reply(self, method: str, target: str, authorization: str) -> Answer:
        self.requests.append((method, target, authorization))
        if self._planned and (planned := self._planned.pop(0)):
            return planned
        if method != "GET":
            return _MISSING
        if authorization != f"Bearer {TOKEN}":
            return 401, {}, {"error": "The access token is invalid"}
        path, query = urlsplit(target).path, dict(parse_qsl(urlsplit(target).query))
        route = path.removeprefix("/api/v1/")
        own_id = found[0] if (found := re.search(r"\d+", route)) else ""
        acct = next((name for name, each in self.accounts.items() if each["id"] == own_id), "")
        body: Any = None
        match route.replace(own_id, ":id") if own_id else route:
            case "admin/reports":
                wanted = [each for each in self.reports if bool(each["action_taken"]) == ("resolved" in query)]
                return self._page(path, query, wanted)
            case "admin/reports/:id":
                body = next((each for each in self.reports if each["id"] == own_id), None)
            case "admin/accounts/:id" if not self.reads_accounts_as_admin:
                return 403, {}, {"error": "This action is outside the authorized scopes"}
            case "admin/accounts/:id" if acct:
                body = self._as_admin(acct)
            case "accounts/lookup":
                body = self.accounts.get(query.get("acct", "").removesuffix(f"@{DOMAIN}"))
            case "accounts/:id":
                body = self.accounts.get(acct)
            case "accounts/:id/statuses" if acct:
                own = [each for each in self.statuses.values() if each["account"]["id"] == own_id]
                return self._page(path, query, [] if "suspend" in self._states.get(acct, ()) else own)
            case "statuses/:id/context" if own_id in self.statuses:
                body, status = {"ancestors": [], "descendants": []}, self.statuses[own_id]
                while parent := self.statuses.get(status["in_reply_to_id"]):
                    body["ancestors"].insert(0, status := parent)
            case "statuses/:id/history" if own_id in self.statuses:
                body = self._edits.get(own_id, [self.statuses[own_id]])
            case "instance/rules":
                body = self.rules
        return _MISSING if body is None else (200, {}, body)

    def _page(self, path: str, query: dict[str, str], oldest_first: list[Entity]) -> Answer:
        older = [each for each in reversed(oldest_first) if int(each["id"]) < int(query.get("max_id", 10**30))]
        size = min(self.page_size, int(query.get("limit", 20)))
        page, links = older[:size], []
        for relation, name, at in (("next", "max_id", -1), ("prev", "min_id", 0)):
            if page and (relation == "prev" or len(page) == size):
                kept = {key: value for key, value in query.items() if key != "max_id"} | {name: page[at]["id"]}
                links.append(f'<{self.link_address or self.url}{path}?{urlencode(kept)}>; rel="{relation}"')
        return 200, {"Link": ", ".join(links)} if links else {}, page


def _handler(server: MastodonServer) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            status, headers, body = server._reply(self.command, self.path, self.headers.get("Authorization", ""))
            if not status:
                return
            content = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", "Content-Length": len(content), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

        do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

        def log_message(self, *args: Any) -> None:
            pass

    return Handler
