import math
from dataclasses import dataclass
from typing import Any

from apps.core.errors import Refused


@dataclass(frozen=True)
class Setting:
    """A tagger's setting: one of `choices`, a column's name, or a number within `bounds`. None means automatic."""

    title: str
    default: Any
    about: str = ""
    choices: tuple[str, ...] = ()
    number: type[int] | type[float] = int
    bounds: tuple[float, float] = (0, math.inf)
    names_column: bool = False  # of the items' metadata

    def parse(self, key: str, given: Any) -> Any:
        """`key` is what a refusal calls the setting: a command's key, or a page's title."""
        if self.names_column:
            return str(given or "").strip()
        if self.default is None and given in (None, "auto"):
            return None
        if self.choices:
            for choice in self.choices:
                if choice.casefold() == str(given).strip().casefold():
                    return choice
            raise Refused(f"{key} cannot be “{given}”. Choose from: {', '.join(self.choices)}.")
        low, high = self.bounds
        try:
            if low <= (value := self.number(given)) <= high:
                return value
        except (ValueError, TypeError, OverflowError):
            pass
        whole = "whole " if self.number is int else ""
        raise Refused(f"{key} must be a {whole}number from {low:,} to {high:,}, not “{given}”.")
