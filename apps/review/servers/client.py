"""GET requests to one host, bounded in size and time. The token is sent nowhere else, and no error holds it.

The only other request is `sign_in`, which changes nothing on the platform.
"""

import json
import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any
from urllib.parse import urlencode, urljoin, urlsplit

from apps.core.errors import Refused
from apps.review.servers.server import ServerError, Wait

TRIES = 5
LONGEST_WAIT = 60  # seconds
MOST_BYTES = 64 * 2**20
MOST_PAGES = 300
_MOST_REDIRECTS = 3
_SECONDS_TO_CONNECT, _SECONDS_TO_READ = 10, 60
_REDIRECTS = (301, 302, 303, 307, 308)
_CAUSES = {
    401: "refused the token (401). It may be mistyped or revoked.",
    403: "does not let the token read this (403). Check its scopes, and the role of its account.",
    404: "has no such page or record (404).",
    410: "has deleted this record (410).",
}


def address_in(variable: str) -> str:
    """The setting, checked, or "" if it is not set. The refusal does not quote it, since it may hold a password."""
    if not (given := os.environ.get(variable, "").strip().rstrip("/")):
        return ""
    with suppress(ValueError):
        if re.fullmatch(r"https?://[^\s/?#@\\]+(/[^\s?#]*)?", given, re.IGNORECASE) and _origin(given)[1]:
            return given
    raise Refused(f"{variable} must be an address such as https://social.example.org, with no name or password in it.")


def token_in(variable: str) -> str:
    if not (token := os.environ.get(variable, "").strip()):
        raise Refused(f"{variable} is not set.")
    if not re.fullmatch(r"[!-~]+", token):
        raise Refused(f"{variable} holds a space, or a character that no token has.")
    return token


@dataclass(frozen=True)
class _Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes
    next_page: str


class Client:
    def __init__(self, address: str, headers: Mapping[str, str], wait: Wait = time.sleep) -> None:
        self.address, self.host = address, urlsplit(address).netloc.lower()
        self._headers, self._wait = headers, wait

    def get(self, path: str, **query: Any) -> Any:
        """The reply's JSON. A list in `query` repeats its key, and None leaves it out."""
        return self._json(self._answered(self._url(path, _encoded(query))))

    def pages(self, path: str, **query: Any) -> Iterator[list[Any]]:
        """Behind a proxy a server's `Link` names another host, which must get no token: only its query is used."""
        asked, wanted = set[str](), self._url(path, _encoded(query))
        while wanted not in asked:
            if len(asked) == MOST_PAGES:
                raise self.too_many_pages()
            asked.add(wanted)
            reply = self._answered(wanted)
            page = self.require_list(self._json(reply))
            yield page
            if not (page and reply.next_page):
                return
            onward = reply.next_page.partition("#")[0]
            # Under a path of its own, the address is a proxy's, and the server's links may lack that path.
            is_direct = not urlsplit(self.address).path
            wanted = (is_direct and self._on_this_host(wanted, onward)) or self._url(path, onward.partition("?")[2])

    def sign_in(self, path: str, credentials: Mapping[str, str]) -> Any:
        """Sent once and never redirected, since a server locks out an account that keeps trying."""
        if (reply := self._exchange(f"{self.address}{path}", credentials)) is None:
            raise self.error("could not be reached, or dropped the connection.")
        if reply.status in (400, 401):
            raise self.error("refused the handle or the app password. It may be mistyped or revoked.", 401)
        if reply.status != 200:
            raise self.error(f"did not let the account sign in ({reply.status}).")
        return self._json(reply)

    def error(self, words: str, status: int = 0, code: str = "") -> ServerError:
        return ServerError(f"The server at {self.host} {words}", status, code)

    def too_many_pages(self) -> ServerError:
        return self.error(f"has more than {MOST_PAGES} pages of this, and the rest were not read.")

    def require_list(self, found: Any) -> list[Any]:
        if not isinstance(found, list):
            raise self.error("sent something else where a list was expected.")
        return found

    def _json(self, reply: _Reply) -> Any:
        try:
            return _storable(json.loads(reply.body))
        except (ValueError, RecursionError):
            raise self.error("did not answer in JSON. Check that the address is that of the server itself.") from None

    def _url(self, path: str, query: str) -> str:
        return f"{self.address}{path}{'?' if query else ''}{query}"

    def _answered(self, url: str) -> _Reply:
        for tried in range(1, TRIES + 1):
            pause = 2.0 ** (tried - 2)
            if (reply := self._redirected(url)) is None:
                failure = self.error("could not be reached, or dropped the connection.")
            elif reply.status == 200:
                return reply
            elif reply.status == 429:
                pause = max(pause, _seconds_until_reset(reply.headers))
                minutes = max(1, round(pause / 60))
                failure = self.error(f"is limiting requests (429). Try again in {minutes:,} min.", 429)
            elif reply.status >= 500:
                failure = self.error(f"keeps failing ({reply.status}).", reply.status)
            else:
                cause = _CAUSES.get(reply.status, f"refused the request ({reply.status}).")
                raise self.error(cause, reply.status, _error_code(reply.body))
            if tried == TRIES or pause > LONGEST_WAIT:
                break
            try:
                self._wait(pause)
            except TimeoutError:
                break
        raise failure

    def _redirected(self, url: str) -> _Reply | None:
        for _ in range(_MOST_REDIRECTS + 1):
            reply = self._exchange(url)
            if reply is None or reply.status not in _REDIRECTS:
                return reply
            if not (url := self._on_this_host(url, reply.headers.get("Location", ""))):
                raise self.error("redirects to another address, which was not followed. Set the final address.")
        raise self.error("keeps redirecting.")

    def _on_this_host(self, url: str, location: str) -> str:
        with suppress(ValueError):
            if _origin(target := urljoin(url, location)) == _origin(self.address):
                # Put together again, so that no other parser can find another host in it.
                own, parts = urlsplit(self.address), urlsplit(target)
                return f"{own.scheme}://{own.netloc}/{parts.path.lstrip('/')}?{parts.query}"
        return ""

    def _exchange(self, url: str, credentials: Mapping[str, str] | None = None) -> _Reply | None:
        """None if the connection failed. The library's errors are not passed on, since they hold the request."""
        import requests
        import urllib3

        def authorise(request: requests.PreparedRequest) -> requests.PreparedRequest:
            request.headers.update({"Accept": "application/json", **self._headers})
            return request

        timeout, deadline = (_SECONDS_TO_CONNECT, _SECONDS_TO_READ), time.monotonic() + _SECONDS_TO_READ
        send = partial(requests.post, json=credentials) if credentials else requests.get
        try:
            # As `auth`, since a plain header gives way to a ~/.netrc.
            with send(url, auth=authorise, timeout=timeout, stream=True, allow_redirects=False) as response:
                body = bytearray()
                while piece := response.raw.read1(2**16, decode_content=True):
                    body += piece
                    if len(body) > MOST_BYTES:
                        raise self.error(f"sent a reply of more than {MOST_BYTES // 2**20} MB.")
                    if time.monotonic() > deadline:
                        raise requests.ReadTimeout
                next_page = response.links.get("next", {}).get("url", "")
                return _Reply(response.status_code, response.headers, bytes(body), next_page)
        except requests.exceptions.SSLError:
            raise self.error("has no valid certificate, or does not speak HTTPS.") from None
        except (requests.Timeout, urllib3.exceptions.ReadTimeoutError):
            raise self.error("did not answer in time.") from None
        except (OSError, ValueError, urllib3.exceptions.HTTPError):
            return None


def _error_code(body: bytes) -> str:
    with suppress(ValueError, RecursionError, TypeError, KeyError):
        return str(json.loads(body)["error"])
    return ""


def _storable(value: Any) -> Any:
    """JSON can spell a null character or half of a surrogate pair, and a database stores neither."""
    if isinstance(value, str):
        return value.replace("\0", "\ufffd").encode(errors="replace").decode()
    if isinstance(value, dict):
        return {name: _storable(each) for name, each in value.items()}
    return [_storable(each) for each in value] if isinstance(value, list) else value


def _encoded(query: Mapping[str, Any]) -> str:
    return urlencode({name: value for name, value in query.items() if value is not None}, doseq=True)


def _origin(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


def _seconds_until_reset(headers: Mapping[str, str]) -> float:
    """Mastodon gives a time in ISO 8601, and atproto one in seconds since 1970."""
    with suppress(KeyError, ValueError, OverflowError):
        return datetime.fromisoformat(headers["X-RateLimit-Reset"]).timestamp() - time.time()
    with suppress(KeyError, ValueError, OverflowError):
        return int(headers["RateLimit-Reset"]) - time.time()
    with suppress(KeyError, ValueError, OverflowError):
        return float(int(headers["Retry-After"]))
    return 0
