"""A chat model behind an OpenAI-compatible address."""

import random
import re
import threading
import time
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from workers.nlp.chat import (
    TOO_LONG,
    Completion,
    Messages,
    Schema,
    Stopped,
    Unanswerable,
    choices_in,
    wire,
    without_system_role,
)
from workers.nlp.chat.wire import Reply, dig
from workers.nlp.contract import ModelError

# What a request can do without, the least missed first, and the words by which a server refuses each.
_OPTIONAL = {
    "logprobs": "logprobs|log.?probabilit",
    "response_format": "response.?format|json.?schema|structured.?output|grammar",
    "temperature": "temperature",
    "max_tokens": "max_tokens",  # max_completion_tokens then takes its place
    "max_completion_tokens": "max_completion_tokens",
    "system": r"system\W+(role|message|instruction|prompt)|role\W+system|support\W+system|roles must alternate",
}
_DROPPED_ON_SUSPICION = ("logprobs", "response_format", "temperature")
_IS_TOO_LONG = re.compile(
    r"context.(length|size|window)|maximum.model.length|too.long|too many tokens|takes at most", re.I
)
_IS_FILTERED = re.compile(r"content.(filter|policy|management)|invalid_prompt", re.I)
_HAS_NO_CREDIT = re.compile(r"insufficient.(quota|credit|balance|funds)|billing.hard.limit|credit balance", re.I)
_DECLINED = "The model declined to answer."
_SMALLEST_WINDOW = 2000  # tokens


@dataclass(frozen=True)
class Patience:
    """Times are in seconds."""

    for_a_reply: float = 300
    attempts: int = 5  # at one item, where the server fails
    doubts_after: int = 3  # items that failed in a row; the next get one attempt each, until one is answered
    gives_up_after: int = 50  # likewise; the fault is then not with the items
    refusals: int = 12  # of one item with a 429, while no other item is answered either
    first_wait: float = 0.5  # it doubles with each attempt
    longest_wait: float = 60
    longest_retry_after: float = 900


class RemoteModel:
    def __init__(self, url: str, key: str, model: str, *, parallel: int = 4, patience: Patience | None = None) -> None:
        self.model, self.parallel = model, parallel
        self._url, self._server = _endpoint(url)
        self._key, self._patience = key.strip(), patience or Patience()
        if not re.fullmatch(r"[ -~]*", self._key):
            raise ModelError(
                "DOUBLEREAD_LLM_KEY holds a line break or another character that no key has. Set it again."
            )
        self._stopping, self._lock = threading.Event(), threading.Lock()
        # Shared by all threads.
        self._not_before = 0.0
        self._refused: frozenset[str] = frozenset()  # of `_OPTIONAL`
        self._answered = self._failed_in_a_row = 0

    def stop(self) -> None:
        self._stopping.set()

    def complete(self, messages: Messages, schema: Schema, max_tokens: int) -> Completion:
        patience, without = self._patience, set[str]()
        failures = refusals = 0
        at_start = at_last_refusal = self._answered
        attempts = patience.attempts if self._failed_in_a_row < patience.doubts_after else 1
        own_turn = 0.0
        while True:
            self._wait_until(own_turn)
            without |= self._refused
            body = self._body(messages, schema, max_tokens, without)
            reply = wire.post(self._url, self._key, body, patience.for_a_reply, self._stopping)
            if reply.status == 200 and isinstance(dig(content := reply.json(), "choices", 0, "message"), dict):
                with self._lock:
                    self._refused |= without
                    self._answered, self._failed_in_a_row = self._answered + 1, 0
                return self._completion(content, messages, schema)
            self._raise_if_hopeless(reply, messages)
            if reply.status == 429:
                refusals = refusals + 1 if at_last_refusal == self._answered else 1
                at_last_refusal = self._answered
                if refusals >= patience.refusals:
                    raise ModelError(
                        f"{self._server} refused {refusals} calls in a row for its rate limit (429). Check the "
                        "account's limits and credit, then run it again."
                    )
                self._hold_all(reply.retry_after or self._backoff(refusals))
            elif option := self._refused_option(reply, body, without):
                without.add(option)
            elif (failures := failures + 1) < attempts and not _is_bad_request(reply):
                self._hold_all(reply.retry_after or 0)
                own_turn = time.monotonic() + self._backoff(failures)
            else:
                raise self._giving_up(reply, messages, others_went_on=self._answered > at_start)

    # Waiting

    def _backoff(self, attempt: int) -> float:
        seconds = min(self._patience.first_wait * 2 ** (attempt - 1), self._patience.longest_wait)
        return seconds * random.uniform(1, 1.25)

    def _hold_all(self, seconds: float) -> None:
        if seconds > self._patience.longest_retry_after:
            raise ModelError(f"{self._server} asks for a wait of {seconds / 60:,.0f} minutes. Run it again after that.")
        with self._lock:
            self._not_before = max(self._not_before, time.monotonic() + seconds)

    def _wait_until(self, own_turn: float) -> None:
        # Another thread may lengthen the wait meanwhile.
        while not self._stopping.is_set():
            if (seconds := max(own_turn, self._not_before) - time.monotonic()) <= 0:
                return
            self._stopping.wait(seconds)
        raise Stopped

    # The request

    def _body(self, messages: Messages, schema: Schema, max_tokens: int, without: set[str]) -> dict[str, Any]:
        options = {
            "temperature": 0,
            "max_completion_tokens" if "max_tokens" in without else "max_tokens": max_tokens,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "reply", "strict": True, "schema": schema},
            },
            **({"logprobs": True} if choices_in(schema) else {}),
        }
        sent = without_system_role(messages) if "system" in without else messages
        return {"model": self.model, "messages": sent} | {k: v for k, v in options.items() if k not in without}

    def _refused_option(self, reply: Reply, body: dict[str, Any], without: set[str]) -> str | None:
        """What to try without. It stays out of later requests only if that gets an answer."""
        if not (_is_bad_request(reply) or reply.status in (500, 501)):
            return None
        sent = [name for name in _OPTIONAL if name in body or (name == "system" and name not in without)]
        said = reply.complaint or reply.body.decode(errors="replace")
        suspects = [name for name in sent if re.search(_OPTIONAL[name], said, re.I)]
        if _is_bad_request(reply) and not self._answered:
            suspects += [name for name in sent if name in _DROPPED_ON_SUSPICION]
        # Another thread may have found the cause meanwhile.
        return next(iter([*(self._refused - without), *suspects]), None)

    # Failures

    def _raise_if_hopeless(self, reply: Reply, messages: Messages) -> None:
        server, status = self._server, reply.status
        said = f"{reply.complaint} {dig(reply.json(), 'error', 'code')} {dig(reply.json(), 'error', 'type')}"
        if 300 <= status < 400:
            raise ModelError(
                f"{server} redirects ({status}), which is never followed. Set DOUBLEREAD_LLM_URL to the final address."
            )
        if status == 402 or (status >= 400 and _HAS_NO_CREDIT.search(said)):
            raise ModelError(
                f"{server} says that the account's quota or credit is used up ({status}). Add to it first."
            )
        # These two quote nothing, since servers repeat a part of the key that they refuse.
        if status == 401:
            cause = "refused the key" if self._key else "needs a key"
            raise ModelError(f"{server} {cause} (401). An administrator sets it in DOUBLEREAD_LLM_KEY.")
        if status == 403:
            raise ModelError(
                f'{server} does not allow this key the model "{self.model}" (403). Check DOUBLEREAD_LLM_KEY.'
            )
        if status in (404, 405):
            raise ModelError(
                f'{server} has no model "{self.model}", or no such address ({status}{self._quoted(reply, messages)}). '
                "Check the model's name, and that DOUBLEREAD_LLM_URL ends in /v1."
            )
        if status == 413 or (status in (400, 422, 500) and _IS_TOO_LONG.search(said) and "schema" not in said):
            raise Unanswerable(TOO_LONG)
        if _is_bad_request(reply) and _IS_FILTERED.search(said):
            raise Unanswerable(_DECLINED)

    def _giving_up(self, reply: Reply, messages: Messages, *, others_went_on: bool) -> Exception:
        """A few items that break the server must not end the run: every later run would begin with them."""
        verb = "refused the request" if _is_bad_request(reply) else "kept failing"
        verb = "sent no chat completion" if reply.status == 200 else verb
        cause = reply.failure or f"{verb} ({reply.status}{self._quoted(reply, messages)})"
        hangs = reply.failure == wire.TIMED_OUT and not others_went_on  # too slow to find out from more items
        with self._lock:
            self._failed_in_a_row += 1
            if self._failed_in_a_row < self._patience.gives_up_after and not hangs:
                return Unanswerable(f"{self._server} {cause}.", may_pass=True)
        return ModelError(f"{self._server} {cause}. Check the server and DOUBLEREAD_LLM_URL, then run it again.")

    def _quoted(self, reply: Reply, messages: Messages) -> str:
        """The server's own words, unless they repeat a message: its text may be one that pages cover."""
        said = " ".join(self._without_key(reply.complaint).split())[:200]
        sent = " ".join(" ".join(each["content"] for each in messages).split())
        is_echo = any(said[at : at + 20] in sent for at in range(len(said) - 19))
        return f": {''.join(filter(str.isprintable, said))}" if said and not is_echo else ""

    def _without_key(self, text: str) -> str:
        """Also where JSON's escapes spell it. A short key, such as "x", is hidden only as a word of its own."""
        spelt = "".join(rf"(?:\\?{re.escape(letter)}|(?i:\\u{ord(letter):04x}))" for letter in self._key)
        return re.sub(spelt if len(self._key) >= 8 else rf"(?<!\w){spelt}(?!\w)", "[key]", text) if spelt else text

    # The reply

    def _completion(self, content: Any, messages: Messages, schema: Schema) -> Completion:
        choice, usage = (
            content["choices"][0],
            (dig(content, "usage", f"{side}_tokens") for side in ("prompt", "completion")),
        )
        tokens_in, tokens_out = (count if type(count) is int and 0 < count < 10**8 else 0 for count in usage)
        if choice["message"].get("refusal") or choice.get("finish_reason") == "content_filter":
            raise Unanswerable(_DECLINED, tokens_in=tokens_in, tokens_out=tokens_out)
        sent = " ".join(each["content"] for each in messages)
        # Some servers cut a prompt to their window without a word, but no tokenizer needs fewer tokens than words.
        if _SMALLEST_WINDOW <= tokens_in < len(sent.split()):
            raise Unanswerable(TOO_LONG, tokens_in=tokens_in, tokens_out=tokens_out)
        text = choice["message"].get("content")
        if isinstance(text, list):
            text = "".join(str(dig(part, "text")) for part in text if dig(part, "type") == "text")
        # The database takes neither a NUL nor half of a surrogate pair.
        text = re.sub("[\x00\ud800-\udfff]", "\ufffd", text) if isinstance(text, str) else ""
        # A placeholder such as "none" may be a label too.
        is_a_word = len(self._key) < 16 and self._key.casefold() in sent.casefold()
        choices = choices_in(schema)
        return Completion(
            text if is_a_word else self._without_key(text),
            tokens_in,
            tokens_out,
            score=wire.probability_of_answer(dig(choice, "logprobs", "content"), choices[0]) if choices else None,
            is_cut_short=choice.get("finish_reason") == "length",
        )


def _is_bad_request(reply: Reply) -> bool:
    return 400 <= reply.status < 500 and reply.status not in (408, 409, 425, 429)


def _endpoint(url: str) -> tuple[str, str]:
    """The address to post to, and its name in messages, which leaves out any password or query."""
    try:
        parts = urlsplit(url.strip())
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise ModelError("DOUBLEREAD_LLM_URL is not an address such as https://api.example.org/v1. Set it again.")
    path = parts.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    return parts._replace(path=path).geturl(), f"The language model’s server at {parts.netloc.rpartition('@')[2]}"
