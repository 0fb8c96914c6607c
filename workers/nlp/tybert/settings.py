"""The span taggers' settings. None means that training chooses."""

from dataclasses import dataclass
from typing import Any

AUTO, HELD_OUT, PAPER, FROZEN = "auto", "held-out", "paper", "frozen"


@dataclass(frozen=True)
class SpanSettings:
    epochs: int | None
    batch_size: int | None
    learning_rate: float | None
    recipe: str
    noise: float

    @classmethod
    def read(cls, given: dict[str, Any]) -> "SpanSettings":
        """The catalogue of taggers has checked the values."""
        fine_tuning = {name: given.get(name) for name in ("epochs", "batch_size", "learning_rate")}
        return cls(**fine_tuning, recipe=given.get("recipe", AUTO), noise=given.get("lambda", 0.05))
