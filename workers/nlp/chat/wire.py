"""One HTTP exchange with a chat server, bounded in size and time, and the reading of what it sent."""

import json
import math
import re
import threading
import time
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

import requests
import urllib3

from workers.nlp.chat import Stopped

MOST_BYTES = 4 * 2**20
TIMED_OUT = "did not answer in time"
_SECONDS_TO_CONNECT = 10
_SECONDS_TO_FINISH = 5  # once stopped; a reply that is on its way has been paid for
_GLANCE = 0.1  # seconds


@dataclass(frozen=True)
class Reply:
    status: int = 0  # 0: none came, and `failure` says why
    body: bytes = b""
    retry_after: float | None = None  # seconds
    failure: str = ""

    def json(self) -> Any:
        try:
            return json.loads(self.body)
        except (ValueError, RecursionError):
            return None

    @property
    def complaint(self) -> str:
        """The message of an error, wherever this server keeps it."""
        content = self.json()
        paths = (("error", "message"), ("error",), ("message",), ("detail",), (0, "error", "message"))
        return next((found for path in paths if isinstance(found := dig(content, *path), str)), "")


def dig(content: Any, *path: str | int) -> Any:
    """None where the content has another shape."""
    with suppress(LookupError, TypeError):
        for step in path:
            content = content[step]
        return content
    return None


def post(url: str, key: str, body: dict[str, Any], seconds: float, stopping: threading.Event) -> Reply:
    """In a thread, since a socket's timeout bounds neither a reply that trickles nor the wait for a stop."""
    result, abandoned, deadline = Future[Reply](), threading.Event(), time.monotonic() + seconds

    def send() -> None:
        try:
            result.set_result(_exchange(url, key, body, seconds, abandoned))
        except Exception as error:  # never passed on, since it may hold the request's headers
            result.set_result(Reply(failure=_failure(error)))

    threading.Thread(target=send, daemon=True).start()
    while not wait([result], _GLANCE).done:
        if stopping.is_set():
            deadline = min(deadline, time.monotonic() + _SECONDS_TO_FINISH)
        if time.monotonic() > deadline:
            abandoned.set()
            if stopping.is_set():
                raise Stopped
            return Reply(failure=TIMED_OUT)
    return result.result()


def _exchange(url: str, key: str, body: dict[str, Any], seconds: float, abandoned: threading.Event) -> Reply:
    def authorise(request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {key}"
        return request

    # As `auth`, since a plain header gives way to a ~/.netrc.
    options: dict[str, Any] = {"auth": authorise if key else None, "timeout": (_SECONDS_TO_CONNECT, seconds)}
    with requests.post(url, json=body, stream=True, allow_redirects=False, **options) as response:
        content = bytearray()
        while not abandoned.is_set() and (piece := response.raw.read1(2**16, decode_content=True)):
            content += piece
            if len(content) > MOST_BYTES:
                return Reply(failure=f"sent a reply of more than {MOST_BYTES // 2**20} MB")
        return Reply(response.status_code, bytes(content), _seconds(response.headers.get("Retry-After", "")))


def _failure(error: Exception) -> str:
    if isinstance(error, requests.exceptions.SSLError):
        return "has no valid certificate, or does not speak HTTPS"
    if isinstance(error, requests.ReadTimeout | urllib3.exceptions.ReadTimeoutError):
        return TIMED_OUT
    return "could not be reached, or dropped the connection"


def _seconds(retry_after: str) -> float | None:
    if re.fullmatch(r"\d{1,9}(\.\d+)?", retry_after.strip()):
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return None


def probability_of_answer(tokens: Any, field: str) -> float | None:
    """From a reply's log-probabilities, that of the string which ends its object under `field`."""
    try:
        pieces = [(str(each["token"]), float(each["logprob"])) for each in tokens]
    except (LookupError, TypeError, ValueError, OverflowError):
        return None
    written = "".join(token for token, _ in pieces)
    if not (found := re.search(rf'"{re.escape(field)}"\s*:\s*"((?:[^"\\]|\\.)+)"\s*\}}[^"]*$', written)):
        return None
    total, start = 0.0, 0
    for token, logprob in pieces:
        if start < found.end(1) and start + len(token) > found.start(1):
            total += logprob
        start += len(token)
    return math.exp(total) if total <= 0 else None
