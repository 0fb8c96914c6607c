"""Asking a chat model: `remote.RemoteModel` at an OpenAI-compatible address, or `local.LocalModel` on this machine.

Both raise `Unanswerable` where one item has no reply, and `ModelError` where the run cannot go on.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

Messages = Sequence[dict[str, str]]
Schema = dict[str, Any]

TOO_LONG = "The prompt and the item together are too long for the model."


@dataclass(frozen=True)
class Completion:
    text: str
    tokens_in: int  # 0 if the server does not say
    tokens_out: int
    score: float | None = None  # where the answer is one label: the model's probability of it, after its rationale
    is_cut_short: bool = False
    probabilities: dict[str, float] | None = None  # likewise of every label, which only a local model gives


class Unanswerable(Exception):
    """This item has no reply, though others may. The message never quotes the item.

    Unless it `may_pass`, it is one of a few fixed sentences, by which abstentions are counted.
    """

    def __init__(self, reason: str, *, tokens_in: int = 0, tokens_out: int = 0, may_pass: bool = False) -> None:
        super().__init__(reason)
        self.tokens_in, self.tokens_out = tokens_in, tokens_out
        self.may_pass = may_pass  # the fault was the server's, so a later run should ask again


class Stopped(Exception):
    """`stop` was called."""


class ChatModel(Protocol):
    parallel: int  # how many threads may call `complete` at once

    def complete(self, messages: Messages, schema: Schema, max_tokens: int) -> Completion: ...

    def stop(self) -> None:
        """From any thread. Calls that are waiting, and all later ones, raise `Stopped`."""


def choices_in(schema: Schema) -> tuple[str, list[str]] | None:
    """The name of the reply's last field and its choices, if the answer is one of a list."""
    name, field = list(schema["properties"].items())[-1]
    return (name, field["enum"]) if field.get("type") == "string" and "enum" in field else None


def without_system_role(messages: Messages) -> Messages:
    """For the chat templates that have none."""
    if len(messages) < 2 or messages[0]["role"] != "system":
        return messages
    system, first, *rest = messages
    return [{"role": "user", "content": f"{system['content']}\n\n{first['content']}"}, *rest]
