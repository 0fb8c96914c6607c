"""A Hugging Face chat model on this machine. It decodes greedily, and can write only what the schema allows."""

import copy
import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations, takewhile
from typing import Any

import numpy as np
import torch
from llguidance import LLMatcher

from workers.nlp.chat import TOO_LONG, Completion, Messages, Schema, Stopped, Unanswerable, choices_in
from workers.nlp.chat.loading import load_chat_base
from workers.nlp.contract import ModelError

_LONGEST_RATIONALE = 240  # characters; a small model would go on until it was cut short
_MOST_SCORED = 50  # labels, each of which takes a pass through the model
_MOST_PERMUTED = 6  # candidates
_FEWEST_FOR_A_REPLY = 100  # tokens
_TOKENS_PER_PASS = 256  # bounds the memory, and the wait for a stop


@dataclass(frozen=True)
class _State:
    """The model, having read some tokens."""

    cache: Any = None  # reading on changes it, so `fork` first to keep this state
    logits: torch.Tensor | None = None  # of the next token

    def fork(self) -> "_State":
        return _State(copy.deepcopy(self.cache), self.logits)


class LocalModel:
    parallel = 1

    def __init__(self, base: str) -> None:
        self._base, self._stopping = load_chat_base(base), threading.Event()
        self._shared: tuple[list[int], _State] = ([], _State())

    def stop(self) -> None:
        self._stopping.set()

    @torch.inference_mode()
    def complete(self, messages: Messages, schema: Schema, max_tokens: int) -> Completion:
        ids = self._base.encode(messages)
        if (room := self._base.window - len(ids)) < min(max_tokens, _FEWEST_FOR_A_REPLY):
            raise Unanswerable(TOO_LONG)
        asked = self._read_prompt(messages, ids)
        choices = choices_in(schema)
        is_scored = choices and len(choices[1]) <= _MOST_SCORED
        written, is_whole = self._write(asked.fork() if is_scored else asked, schema, min(max_tokens, room))
        text = self._base.vocabulary.decode_str(written)
        if not (choices and is_scored and is_whole):
            return Completion(text, len(ids), len(written), is_cut_short=not is_whole)
        # The likeliest first token need not begin the likeliest label, so each whole label is scored.
        field, labels = choices
        replies = [json.dumps(json.loads(text) | {field: label}, ensure_ascii=False) for label in labels]
        shares = self._shares(asked, replies, room)
        best = shares.index(max(shares))
        probabilities = dict(zip(labels, shares, strict=True))
        return Completion(replies[best], len(ids), len(written), shares[best], probabilities=probabilities)

    def _read(self, state: _State, ids: Sequence[int]) -> _State:
        for start in range(0, len(ids), _TOKENS_PER_PASS):
            output = self._forward(state, ids[start : start + _TOKENS_PER_PASS], logits_to_keep=1)
            state = _State(output.cache, output.logits[0, -1].float().cpu())
        return state

    def _forward(self, state: _State, ids: Sequence[int], **options: int) -> Any:
        if self._stopping.is_set():
            raise Stopped
        model = self._base.model
        return model(torch.tensor([ids], device=model.device), cache=state.cache, use_cache=True, **options)

    def _read_prompt(self, messages: Messages, ids: list[int]) -> _State:
        """What comes before the last message is the same for every item, and is read once."""
        without_item = self._base.encode([*messages[:-1], messages[-1] | {"content": ""}])
        shared = _common_start([ids[:-1], without_item])
        if shared != self._shared[0]:
            self._shared = shared, self._read(_State(), shared)
        return self._read(self._shared[1].fork(), ids[len(shared) :])

    def _write(self, state: _State, schema: Schema, most: int) -> tuple[list[int], bool]:
        """The reply's tokens, and whether it came to its end."""
        # Spaced as `json.dumps` does it, and so as in the prompt's examples.
        spacing: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
        grammar = LLMatcher.grammar_from_json_schema(_tightened(schema), overrides=spacing)
        matcher, written, unread = LLMatcher(self._base.vocabulary, grammar, log_level=0), list[int](), 0
        while len(written) < most and not (matcher.is_stopped() or matcher.is_accepting()):
            if not (tokens := matcher.compute_ff_tokens()):  # where the schema leaves no choice, the model is not asked
                state, unread = self._read(state, written[unread:]), len(written)
                assert state.logits is not None
                bits = np.unpackbits(np.frombuffer(matcher.compute_bitmask(), np.uint8), bitorder="little")
                tokens = [int(np.where(bits[: len(state.logits)], state.logits.numpy(), -np.inf).argmax())]
            written += tokens
            matcher.consume_tokens(tokens)
        if matcher.is_error():
            raise ModelError(f'The model "{self._base.name}" cannot be held to this question’s form of reply.')
        return written[:most], matcher.is_accepting() and len(written) <= most

    def _shares(self, asked: _State, replies: Sequence[str], room: int) -> list[float]:
        """The probability of each reply, given that it is one of them."""
        rows = [self._base.vocabulary.tokenize_str(reply) for reply in replies]
        if max(map(len, rows)) > room:
            raise Unanswerable(TOO_LONG)
        shared = len(_common_start([row[:-1] for row in rows])) - 1
        branching, totals = self._read(asked, rows[0][:shared]), []
        for row in rows:
            logits = self._forward(branching.fork(), row[shared:-1]).logits[0].float().cpu()
            totals.append(logits.log_softmax(-1).gather(1, torch.tensor(row[shared + 1 :])[:, None]).sum())
        return torch.stack(totals).double().softmax(0).tolist()


def _common_start(rows: Sequence[Sequence[int]]) -> list[int]:
    return [column[0] for column in takewhile(lambda column: len(set(column)) == 1, zip(*rows, strict=False))]


def _tightened(schema: Schema) -> Schema:
    """With the limits that strict mode cannot state, and without which a small model repeats itself."""
    fields = {}
    for name, field in schema["properties"].items():
        choices = field.get("items", {}).get("enum")
        if name == "rationale":
            field = field | {"maxLength": _LONGEST_RATIONALE}
        elif choices and field.get("minItems") == len(choices) <= _MOST_PERMUTED:
            field = {"enum": [list(order) for order in permutations(choices)]}
        elif choices:
            field = {"maxItems": len(choices)} | field
        fields[name] = field
    return schema | {"properties": fields}
