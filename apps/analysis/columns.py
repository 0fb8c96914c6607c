"""A metadata column as groups or as numbers. A table's cells arrive as strings, and JSON's as anything."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from apps.core.numbers import column_numbers

MOST_GROUPS = 12
MISSING = -1
_IDENTIFIER = re.compile(r"(^|[\W_])id$", re.IGNORECASE)


@dataclass(frozen=True)
class Grouping:
    names: Sequence[str]
    codes: np.ndarray  # each item's index in `names`, or MISSING


def _as_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell.strip()
    if type(cell) in (int, float):
        return repr(cell).removesuffix(".0")
    return "" if cell in (None, [], {}) else json.dumps(cell, ensure_ascii=False)


class Column:
    def __init__(self, name: str, cells: Sequence[Any]) -> None:
        self.name = name
        index = {"": MISSING}
        self.codes = np.array([index.setdefault(_as_text(cell), len(index) - 1) for cell in cells], dtype=int)
        self.values = list(index)[1:]  # the distinct ones

    @property
    def is_filled(self) -> np.ndarray:
        return self.codes != MISSING

    @cached_property
    def _value_numbers(self) -> np.ndarray:
        return np.array(column_numbers(self.values), dtype=float)

    @cached_property
    def numbers(self) -> np.ndarray:
        """NaN where the cell is empty or no number."""
        return np.append(self._value_numbers, np.nan)[self.codes]

    @property
    def is_numeric(self) -> bool:
        """Most filled cells are numbers, and the rest "n/a" or the like. The digits of an id are no quantity."""
        return not _IDENTIFIER.search(self.name) and bool(2 * np.isfinite(self.numbers).sum() > self.is_filled.sum())

    @property
    def is_continuous(self) -> bool:
        return len(self.values) > MOST_GROUPS and self.is_numeric

    @property
    def first_non_number(self) -> str:
        return next((self.values[place] for place in np.flatnonzero(np.isnan(self._value_numbers))), "")

    def grouping(self) -> Grouping:
        """Its values in order, or where it is continuous, its quartiles."""
        if self.is_continuous:
            return self._quartiles()
        numbers = np.nan_to_num(self._value_numbers, nan=np.inf)
        order = sorted(range(len(self.values)), key=lambda n: (numbers[n], self.values[n].casefold(), self.values[n]))
        index = np.append(np.argsort(order), MISSING).astype(int)
        return Grouping([self.values[n] for n in order], index[self.codes])

    def _quartiles(self) -> Grouping:
        known = np.isfinite(self.numbers)
        numbers = self.numbers[known]
        cuts = np.unique(np.quantile(numbers, [0.25, 0.5, 0.75], method="lower"))
        cuts = cuts[cuts < numbers.max()]
        # Where three quarters of the items share the highest value, the others are one band.
        if not len(cuts) and np.ptp(numbers):
            cuts = numbers[numbers < numbers.max()].max(keepdims=True)
        codes = np.where(known, np.searchsorted(cuts, self.numbers), MISSING)
        bands = [numbers[(low < numbers) & (numbers <= high)] for low, high in pairwise([-np.inf, *cuts, np.inf])]
        ends = [dict.fromkeys([f"{band.min():.10g}", f"{band.max():.10g}"]) for band in bands]
        return Grouping([" to ".join(each) for each in ends], codes)
