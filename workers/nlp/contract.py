"""What a tagger module offers: `train(Training) -> Trained` and `load(VersionSpec) -> Predictor`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from apps.gazetteer.matching import Match
from workers.nlp.checkpoint import NO_CHECKPOINT, Checkpoint

Answer = dict[str, Any]
# Reports a step: done, total (0 if unknown) and a message. It raises if the job has been cancelled.
Progress = Callable[[int, int, str], None]
BaselineTable = dict[str, Any]  # one label against the rest: a row of figures for the tagger and each baseline


class ModelError(Exception):
    """A failure whose message is fit to show to a user: the cause, and what to do about it."""


@dataclass(frozen=True)
class Example:
    """A text to tag or, with its answer, a final to learn from."""

    text: str
    mention: tuple[int, int] | None = None
    answer: Answer | None = None
    matches: Sequence[Match] = ()  # of the gazetteer; a training harvests its own from the finals that it learns from
    meta: Mapping[str, Any] = field(default_factory=dict)  # a final's imported columns, never a model's input
    is_dev: bool = False  # in the project's dev split
    embedding: bytes = b""  # of the text, for a tagger that `embeds`


@dataclass(frozen=True)
class ScoredAnswer:
    """A tagger's answer on one text, with its value under the name of the question's kind, as in {"label": "yes"}."""

    answer: Answer
    score: float | None = None  # from 0 to 1: how sure the tagger is
    probabilities: dict[str, float] | None = None  # by label
    rationale: str | None = None


@dataclass(frozen=True)
class VersionSpec:
    """Everything that identifies a tagger version. `train` fills the folder and `load` reads it."""

    base: str
    settings: dict[str, Any]
    folder: Path


@dataclass(frozen=True)
class Context:
    """What the training loop needs of its job."""

    seed: int
    progress: Progress
    record_loss: Callable[[float], None] = lambda loss: None  # once per step
    checkpoint: Checkpoint = NO_CHECKPOINT


@dataclass(frozen=True)
class Training:
    """All that a tagger is given to train with."""

    version: VersionSpec
    seed: int
    labels: Sequence[str]
    finals: Sequence[Example]
    cache: Path  # shared between versions and projects; anything in it can be made again
    progress: Progress
    texts: Sequence[str] = ()  # a sample of the project's texts that have no final, for span taggers
    record_loss: Callable[[float], None] = lambda loss: None
    subject: str = ""  # for tables' titles: what to call all the labels but "none" together
    multi_label: bool = False  # whether a text can have any number of labels
    checkpoint: Checkpoint = NO_CHECKPOINT
    # The project's test finals, which are not among `finals`: only to be scored on. With none, a tagger may hold out
    # some of `finals` for a score.
    test: Sequence[Example] = ()
    # More to learn from, never to score on: a text, and whether it has some label other than "none".
    lessons: Sequence[tuple[str, bool]] = ()

    @property
    def context(self) -> Context:
        return Context(self.seed, self.progress, self.record_loss, self.checkpoint)


@dataclass(frozen=True)
class Trained:
    """What a training reports back. The weights are in the version's folder."""

    method: str  # one sentence on how `held_out` was kept apart from training
    learned_from: int  # finals that shaped the weights
    held_out: list[tuple[Answer, Answer]] = field(default_factory=list)  # (a final's own answer object, predicted)
    types: Sequence[str] = ()  # the span labels that it can give by itself, spelt as the project's where they match
    tables: Sequence[BaselineTable] = ()  # on the finals of `held_out`


class Predictor(Protocol):
    """What `load` returns. A worker keeps it between jobs, and gives it the texts in batches."""

    def predict(self, examples: Sequence[Example]) -> list[ScoredAnswer]:
        """One answer per example, in order."""
