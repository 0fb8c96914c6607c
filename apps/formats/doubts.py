"""A question about a file that only a person can answer, with the options that each answer stands for."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from apps.formats.records import FormatError

_REPEATED_FLAGS = {
    "columns": "--column",
    "keep_labels": "--keep-label",
    "void": "--void",
    "read_as": "--read-as",
    "name_as": "--name-as",
    "models": "--model",
    "people": "--person",
    "order_of": "--order-of",
}


@dataclass(frozen=True)
class Choice:
    title: str  # a statement without a full stop, such as “It marks a missing answer”
    options: dict[str, Any]  # fields of the import's options, as JSON

    @property
    def flags(self) -> str:
        return as_flags(self.options)

    def added_to(self, given: dict[str, Any]) -> dict[str, Any]:
        """Lists and dicts gain the choice's entries. Any other option is replaced."""
        result = dict(given)
        for name, value in self.options.items():
            if isinstance(value, dict):
                value = (given.get(name) or {}) | value
            elif isinstance(value, list) and value:
                value = list(dict.fromkeys([*(given.get(name) or ()), *value]))
            result[name] = value
        return result


class Doubt(FormatError):
    """The content puts the reading in doubt, so the import stops and asks. Each choice must lead to a right result."""

    def __init__(self, question: str, choices: Sequence[Choice], hint: str = "") -> None:
        """The `hint` says how to type an answer that no choice gives."""
        self.question, self.choices, self.hint = question, list(choices), hint
        super().__init__(" ".join([question, *self.advice]))

    @property
    def advice(self) -> list[str]:
        return [f"{choice.title}: {choice.flags}" for choice in self.choices] + [self.hint] * bool(self.hint)

    def within(self, file: str) -> "Doubt":
        return Doubt(f"In {file}: {self.question}", self.choices, self.hint)


def flag_of(option: str) -> str:
    return _REPEATED_FLAGS.get(option, f"--{option.replace('_', '-')}")


def as_flags(options: dict[str, Any]) -> str:
    """Options as they are typed on the command line."""
    words: list[str] = []
    for name, value in options.items():
        flag = flag_of(name)
        if isinstance(value, dict):
            value = [f"{key}={each}" for key, each in value.items()]
        if value is True:
            words.append(flag)
        elif isinstance(value, list | tuple):
            words += [_flag(flag, each) for each in (value if name in _REPEATED_FLAGS and value else [",".join(value)])]
        else:
            words.append(_flag(flag, str(value)))
    return " ".join(words)


def _flag(flag: str, value: str) -> str:
    # After a space, a value such as -99 would be taken for another flag.
    return f"{flag}{'=' if value.startswith('-') else ' '}{shlex.quote(value)}"
