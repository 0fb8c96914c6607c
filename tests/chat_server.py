"""A stand-in for an OpenAI-compatible server, on loopback. It records its calls, and misbehaves on request."""

import json
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Call:
    path: str
    headers: dict
    body: dict
    at: float  # time.monotonic()

    @property
    def item(self):
        """The last message, which holds the item and no example."""
        return self.body["messages"][-1]["content"]

    @property
    def text(self):
        return "\n".join(message["content"] for message in self.body["messages"])

    @property
    def schema(self):
        return self.body["response_format"]["json_schema"]["schema"]


@dataclass(frozen=True)
class Raw:
    """A reply as it goes over the wire."""

    status: int = 200
    body: object = b""  # bytes, or what to send as JSON
    headers: dict = field(default_factory=dict)
    manner: str = ""  # "drop" before the headers, "break" halfway, "hang" or "trickle" until the server is closed


DROP, HANG, TRICKLE = Raw(manner="drop"), Raw(manner="hang"), Raw(manner="trickle")


def error(status, message="It went wrong.", *, code=None, **headers):
    """As in error(429, retry_after=1)."""
    headers = {name.replace("_", "-"): str(value) for name, value in headers.items()}
    return Raw(status, {"error": {"message": message, "code": code}}, headers)


def completion(content, *, finish="stop", tokens=(100, 10), logprobs=None, **message):
    """`logprobs` is a list of (token, log-probability)."""
    choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": content, **message}}
    if logprobs:
        choice["logprobs"] = {"content": [{"token": token, "logprob": value} for token, value in logprobs]}
    usage = {"prompt_tokens": tokens[0], "completion_tokens": tokens[1], "total_tokens": sum(tokens)}
    return Raw(200, {"object": "chat.completion", "choices": [choice], "usage": usage})


def first_choice(call):
    """A valid reply to any kind of question: the first label, no spans, or the candidates in the order shown."""
    name, wanted = list(call.schema["properties"].items())[-1]
    if wanted["type"] == "array":
        value = wanted["items"].get("enum", [])[: wanted.get("minItems", 1)]
    else:
        value = wanted.get("enum", ["Some words."])[0]
    return {"rationale": "It comes first.", name: value}


class ChatServer:
    """`answer(call)` returns a `Raw`, the reply's text, or a dict to be its JSON. Use it in a `with`."""

    def __init__(self, answer=first_choice, *, key=None, refuses=()):
        self.answer, self.key, self.refuses = answer, key, refuses  # `refuses`: fields of a request
        self.calls = []
        self._script, self._closed = deque(), threading.Event()

    def script(self, *replies):
        """The next calls get these, one each, in place of `answer`."""
        self._script.extend(replies)

    def __enter__(self):
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                stand_in.calls.append(call := Call(self.path, dict(self.headers), body, time.monotonic()))
                with suppress(ConnectionError):
                    stand_in._send(self, stand_in._reply_to(call))

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=[0.005], daemon=True).start()
        return self

    def __exit__(self, *raised):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    def _reply_to(self, call):
        if call.path != "/v1/chat/completions":
            return error(404, "No such route.")
        if self.key and call.headers.get("Authorization") != f"Bearer {self.key}":
            return error(401, f"Incorrect API key provided: {call.headers.get('Authorization')}")
        if refused := [name for name in self.refuses if name in call.body]:
            return error(400, f"Unsupported parameter: '{refused[0]}' is not supported with this model.")
        try:
            reply = self._script.popleft()
        except IndexError:
            reply = self.answer(call)
        return reply if isinstance(reply, Raw) else completion(json.dumps(reply) if isinstance(reply, dict) else reply)

    def _send(self, handler, reply):
        if reply.manner == "hang":
            self._closed.wait()
        if reply.manner in ("drop", "hang"):
            return
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        handler.send_response(reply.status)
        length = 10**6 if reply.manner == "trickle" else len(body)
        for name, value in {"Content-Type": "application/json", "Content-Length": length, **reply.headers}.items():
            handler.send_header(name, value)
        handler.end_headers()
        handler.wfile.write(body[: len(body) // 2] if reply.manner == "break" else body)
        while reply.manner == "trickle" and not self._closed.wait(0.01):
            handler.wfile.write(b" ")
