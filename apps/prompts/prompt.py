"""A prompt: all that a chat model is told besides the item, as it stood when the prompt was written."""

import hashlib
import json
from dataclasses import asdict, dataclass
from typing import Any

from apps.core.parts import Parts
from apps.formats.records import Answer


def digest_of(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class OfferedLabel:
    id: int  # by which it is found again after a rename
    name: str
    description: str


@dataclass(frozen=True)
class Example:
    """A copy of an item, with its final for the prompt's question."""

    key: str
    text: str
    answer: Answer
    parts: Parts
    mention: tuple[int, int] | None
    meta: dict[str, Any]  # only what annotators are shown


@dataclass(frozen=True)
class Prompt:
    instructions: str  # the guidelines, until someone edits them
    question: str  # its wording, its help and its premise
    labels: tuple[OfferedLabel, ...] = ()
    scale: str = ""  # a sentence on the labels' order, if they have one
    examples: tuple[Example, ...] = ()
    quoted: tuple[str, ...] = ()  # the keys of the items that the wording quotes
    shown_meta: tuple[str, ...] = ()

    @property
    def item_keys(self) -> list[str]:
        """Every item that it shows. None of them may count in its score."""
        return sorted({*self.quoted, *(example.key for example in self.examples)})

    @property
    def digest(self) -> str:
        """Of what the model is told."""
        return digest_of(self.as_json() | {"quoted": None})

    def as_json(self) -> dict[str, Any]:
        return json.loads(json.dumps(asdict(self)))

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Prompt":
        examples = (each | {"mention": each["mention"] and tuple(each["mention"])} for each in stored["examples"])
        return cls(
            instructions=stored["instructions"],
            question=stored["question"],
            labels=tuple(OfferedLabel(**each) for each in stored["labels"]),
            scale=stored["scale"],
            examples=tuple(Example(**each) for each in examples),
            quoted=tuple(stored["quoted"]),
            shown_meta=tuple(stored["shown_meta"]),
        )
