"""Getting a reply for each item: the stored one, or else by a call. Only the job's own thread uses the database."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from queue import Empty, SimpleQueue
from typing import Any

from django.db import Error as DatabaseError

from apps.corpus.models import Item
from apps.jobs import recovery
from apps.jobs.running import Run
from apps.prompts import costs, endpoint, ledger
from apps.prompts.messages import Request
from apps.prompts.models import Reply, Setup
from apps.prompts.options import Options
from apps.prompts.replies import Abstained, Reading
from apps.questions.models import Question
from workers.nlp import chat
from workers.nlp.contract import ModelError

TURN_SECONDS = 5.0
_TURN_TO_PREPARATION = 4  # or a large project would spend its turns listing its items
_GLANCE = 0.05  # seconds
_BYTES_PER_TOKEN = 3


class Halt(Enum):
    """Why no further call is made."""

    CAP = auto()
    TURN = auto()
    FRUITLESS = auto()
    ERROR = auto()


@dataclass
class _Call:
    request: Request
    claim: Reply
    most: int  # tokens
    items: list[Item]  # that make this same request


@dataclass
class Turn:
    """One stretch of a job's time on its worker."""

    run: Run
    options: Options
    failed: set[str] = field(default_factory=set)  # requests that the server failed on, which wait for the next run
    last_failure: str = ""
    began: float = field(default_factory=time.monotonic)
    ends: float | None = None

    def is_over(self) -> bool:
        """It is timed from the first call, so that every turn gets something done."""
        return self.ends is not None and time.monotonic() > self.ends and self.run.holds_up_another()

    def note_call(self) -> None:
        if self.ends is None:
            now = time.monotonic()
            self.ends = now + max(TURN_SECONDS, _TURN_TO_PREPARATION * (now - self.began))


def _open(setup: Setup, parallel: int) -> chat.ChatModel:
    if setup.address:
        from workers.nlp.chat.remote import RemoteModel

        return RemoteModel(*endpoint.url_and_key(), setup.base, parallel=parallel)
    from workers.nlp.chat.local import LocalModel

    return LocalModel(setup.base)


Take = Callable[[Item, Reply, Reading | Abstained], None]


class Caller:
    """Asks one question of one model. `take` gets each item's reply, and `pause` is called every little while."""

    def __init__(self, turn: Turn, question: Question, setup: Setup, take: Take, pause: Callable[[], None]) -> None:
        endpoint.require_may_call(question.project, setup)
        self._turn, self._run, self._question, self._setup = turn, turn.run, question, setup
        self._take, self._pause = take, pause
        self._model: chat.ChatModel | None = None
        self._calls: dict[str, _Call] = {}
        self._arrived = SimpleQueue[tuple[str, chat.Completion | BaseException]]()
        self._next = deque[Item]()
        self._later: list[Item] = []  # another job is asking these, or the cap has no room until a call returns
        self._is_full = False
        self._paused_at = self._vouched_at = 0.0
        self.halt: Halt | None = None
        self.error: BaseException | None = None
        self.needed = 0  # the tokens that the cap had no room for

    def ask(self, items: Iterable[Item]) -> None:
        ledger.usage_of(self._run.job)
        try:
            self._ask(iter(items))
        finally:
            self._wind_up()

    def _ask(self, items: Iterator[Item]) -> None:
        while True:
            self._look_up()
            has_room = not (self.halt or self._is_full) and len(self._calls) < (
                self._model.parallel if self._model else 1
            )
            item = (self._next.popleft() if self._next else next(items, None)) if has_room else None
            if item:
                self._offer(item)
            elif not self._calls and (self.halt or not self._later):
                return
            with suppress(Empty):
                self._receive(*self._arrived.get(block=not item, timeout=_GLANCE))

    def _look_up(self) -> None:
        if time.monotonic() - self._paused_at < 4 * _GLANCE:
            return
        self._pause()
        self._vouch()
        if self._later:
            recovery.close_abandoned()  # the other job may be a command that was killed
            self._next.extend(self._later)
            self._later.clear()
        if not self.halt and self._turn.is_over():
            self.halt = Halt.TURN
        self._paused_at = time.monotonic()

    def _vouch(self) -> None:
        if self._calls and time.monotonic() - self._vouched_at > 1:
            self._vouched_at = time.monotonic()
            ledger.keep_awaiting(self._run.job)

    def _offer(self, item: Item) -> None:
        request, digest = ledger.request_of(self._setup, self._question, item)
        if digest in self._calls:
            self._calls[digest].items.append(item)
            return
        if digest in self._turn.failed:
            return
        stored = ledger.find(self._question, digest)
        if stored and stored.awaited_at is None:
            said = ledger.read(stored, self._setup, self._question, item)
            is_renewed = self._turn.options.asks_again and stored.job_id != self._run.job.pk
            if not (is_renewed and isinstance(said, Abstained)):
                self._take(item, stored, said)
                return
        if stored and ledger.is_awaited(stored):
            self._later.append(item)
        elif (most := self._set_aside(request)) is None:
            self._next.appendleft(item)
        else:
            self._call(item, request, digest, most, stored)

    def _set_aside(self, request: Request) -> int | None:
        """The most that the call can cost, if the cap has room for it."""
        most, cap = costs.most_tokens(request), self._turn.options.cap
        if cap is None:
            return most
        usage = ledger.usage_of(self._run.job)
        # A server may charge for more than it was sent, so the first call goes alone and shows by how much.
        most = max(most, usage.tokens // max(1, usage.calls))
        if usage.tokens + usage.reserved + most <= cap and (usage.calls or not self._calls):
            return most
        if self._calls:
            self._is_full = True
        else:
            self.halt, self.needed = Halt.CAP, most
        return None

    def _call(self, item: Item, request: Request, digest: str, most: int, replaces: Reply | None) -> None:
        if self._model is None:
            if not self._setup.address:
                self._run.progress(0, 0, f"Loading {self._setup.base}, which is downloaded on first use")
            self._model = _open(self._setup, self._turn.options.parallel)
        if not (claim := ledger.claim(self._run, self._question, item, digest, most=most, replaces=replaces)):
            self._later.append(item)
            return
        self._turn.note_call()
        self._calls[digest] = _Call(request, claim, most, [item])
        threading.Thread(target=self._complete, args=[self._model, request, digest], daemon=True).start()

    def _complete(self, model: chat.ChatModel, request: Request, digest: str) -> None:
        try:
            self._arrived.put((digest, model.complete(request.messages, request.schema, request.max_tokens)))
        except BaseException as error:
            self._arrived.put((digest, error))

    def _receive(self, digest: str, result: chat.Completion | BaseException) -> None:
        call, self._is_full = self._calls.pop(digest), False
        if _store(call, result):
            for item in call.items:
                self._take(item, call.claim, ledger.read(call.claim, self._setup, self._question, item))
        elif isinstance(result, chat.Unanswerable):
            self._turn.failed.add(digest)
            self._turn.last_failure = str(result)
        elif self._model and isinstance(result, BaseException) and not self.error:
            self.halt, self.error = Halt.ERROR, result
            self._model.stop()

    def _wind_up(self) -> None:
        """The job has been stopped, but the replies on their way are paid for. The next try finds them stored."""
        if not (self._calls and self._model):
            return
        self._model.stop()
        with suppress(DatabaseError):
            while self._calls:
                self._vouch()
                with suppress(Empty):
                    digest, result = self._arrived.get(timeout=_GLANCE)
                    _store(self._calls.pop(digest), result, is_cut_off=isinstance(result, chat.Stopped))

    def model_error(self) -> str:
        """Any other error is raised."""
        if self.error and not isinstance(self.error, ModelError):
            raise self.error
        return str(self.error or "")


def _store(call: _Call, result: chat.Completion | BaseException, *, is_cut_off: bool = False) -> bool:
    """Returns whether there is a reply. A failure on the way is none, so the item is asked again."""
    fields: dict[str, Any] | None = None
    cost = None
    if isinstance(result, chat.Completion):
        fields = {name: getattr(result, name) for name in ("text", "score", "probabilities", "is_cut_short")}
        cost = ledger.Cost(result.tokens_in, result.tokens_out)
        if not result.tokens_in:
            cost = ledger.Cost(call.request.estimated_tokens, len(result.text.encode()) // _BYTES_PER_TOKEN, True)
    elif isinstance(result, chat.Unanswerable) and not result.may_pass:
        fields, cost = {"refusal": str(result)[:200]}, ledger.Cost(result.tokens_in, result.tokens_out)
    ledger.settle(call.claim, released=0 if is_cut_off else call.most, cost=cost, fields=fields)
    return fields is not None
