"""The span taggers' settings. None means that training chooses."""

import math
from dataclasses import dataclass
from typing import Any

from workers.nlp.contract import ModelError

AUTO, HELD_OUT, PAPER, FROZEN = RECIPES = ("auto", "held-out", "paper", "frozen")


@dataclass(frozen=True)
class Settings:
    epochs: int | None
    batch_size: int | None
    learning_rate: float | None
    recipe: str
    noise: float

    @classmethod
    def read(cls, given: dict[str, Any]) -> "Settings":
        recipe, noise = given.get("recipe") or AUTO, given.get("lambda")
        if recipe not in RECIPES:
            raise ModelError(f'There is no recipe "{recipe}". Choose one of: {", ".join(RECIPES)}.')
        _check(given, "epochs", int, 0, math.inf, "a whole number, 0 or more")
        _check(given, "batch_size", int, 1, math.inf, "a whole number, 1 or more")
        _check(given, "learning_rate", float | int, 1e-12, 1, "a number above 0 and at most 1, such as 0.0001")
        _check(given, "lambda", float | int, 0, 1, "a number from 0 to 1")
        return cls(
            given.get("epochs"),
            given.get("batch_size"),
            given.get("learning_rate"),
            recipe,
            0.05 if noise is None else noise,
        )


def _check(given: dict[str, Any], name: str, kind: Any, least: float, most: float, wanted: str) -> None:
    value = given.get(name)
    if value is not None and not (isinstance(value, kind) and least <= value <= most):
        raise ModelError(f'The setting "{name}" must be {wanted}, not "{value}".')
