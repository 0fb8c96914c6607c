"""What a tagger module offers: `train(Training) -> Trained` and `load(Version) -> Tagger`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from apps.gazetteer.matching import Match
from workers.nlp.checkpoint import Checkpoint

Answer = dict[str, Any]
Table = dict[str, Any]  # one question's figures, with a row for the tagger and for each baseline


class ModelError(Exception):
    """A failure whose message is fit to show to a user: the cause, and what to do about it."""


class Progress(Protocol):
    def __call__(self, done: int, total: int, message: str) -> None:
        """Report a step; a total of 0 means unknown. Raises when the job has been cancelled."""


@dataclass(frozen=True)
class Example:
    text: str
    mention: tuple[int, int] | None = None
    answer: Answer | None = None
    matches: Sequence[Match] = ()  # of the gazetteer; a training harvests its own from the finals that it learns from
    meta: Mapping[str, Any] = field(default_factory=dict)  # a final's imported columns, never a model's input
    is_dev: bool = False  # in the project's dev split


@dataclass(frozen=True)
class Guess:
    answer: Answer
    score: float


@dataclass(frozen=True)
class Version:
    """Everything that identifies a tagger version. `train` fills the folder and `load` reads it."""

    base: str
    settings: dict[str, Any]
    folder: Path


@dataclass(frozen=True)
class Training:
    version: Version
    seed: int
    labels: Sequence[str]
    finals: Sequence[Example]
    cache: Path  # shared between versions and projects; anything in it can be made again
    progress: Progress
    texts: Sequence[str] = ()  # a sample of the project's texts that have no final, for span taggers
    record_loss: Callable[[float], None] = lambda loss: None  # once per step
    subject: str = ""  # the project's own word for any label but "none"
    checkpoint: Checkpoint = field(default_factory=Checkpoint.never)
    # The project's test finals, which are not among `finals`: only to be scored on. With none, a tagger may hold out
    # some of `finals` for a score.
    test: Sequence[Example] = ()


@dataclass(frozen=True)
class Trained:
    method: str  # one sentence on how `held_out` was kept apart from training
    learned_from: int  # finals that shaped the weights
    held_out: list[tuple[Answer, Answer]] = field(default_factory=list)  # (a final's own answer object, predicted)
    types: Sequence[str] = ()  # the span labels that it can give by itself, spelt as the project's where they match
    tables: Sequence[Table] = ()  # on the finals of `held_out`


class Tagger(Protocol):
    def predict(self, examples: Sequence[Example]) -> list[Guess]:
        """One guess per example, in order."""
