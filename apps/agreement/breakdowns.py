"""Agreement within parts of a project: by a metadata column, by period and by guidelines revision."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from apps.agreement.caching import Source
from apps.agreement.measures.estimate import Estimate
from apps.agreement.measures.patterns import numbered
from apps.agreement.table import UNRECORDED, as_text, decoded, fetch_columns
from apps.core.numbers import column_numbers
from apps.corpus.models import Item

MOST_GROUPS, MOST_PERIODS = 20, 36
PERIODS = ("day", "week", "month", "year")
NO_VALUE = "(no value)"
_RANGES = 5
_EMPTY = "No item was read twice."
_ONE_ITEM = "One item is too few to measure."


@dataclass(frozen=True)
class Subset:
    name: str
    items: int
    measures: dict[str, Estimate]


@dataclass(frozen=True)
class Timeline:
    period: str
    parts: list[Subset]
    undated: int  # items, as are those before the first part
    earlier: int


def _measured(source: Source, names: Sequence[str], part_of_item: np.ndarray) -> list[Subset]:
    parts, wanted, found = source.subsets(), source.scoring.subset_measures, []
    for number, name in enumerate(names):
        items = np.flatnonzero(part_of_item == number)
        measures = dict.fromkeys(wanted, Estimate.undefined(_ONE_ITEM if len(items) else _EMPTY, len(items)))
        if len(items) > 1:
            measures = {measure: draws.estimate() for measure, draws in parts.draws(items, wanted).items()}
        found.append(Subset(name, len(items), measures))
    return found


def by_group(source: Source, column: str) -> list[Subset]:
    def compute() -> list[Subset]:
        items = source.table().compared().items
        if not len(items):
            return []
        keys, texts = fetch_columns(Item.objects.filter(project=source.project), "pk", as_text("meta"))
        order = np.argsort(stored := np.array(keys))
        wanted = [texts[at] for at in order[np.searchsorted(stored[order], items)].tolist()]
        return _measured(source, *_grouped(*numbered([_as_name(each.get(column)) for each in decoded(wanted)])))

    return source.cached("groups", compute, column, source.last_write())


def _as_name(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    return (
        "" if value is None else repr(value) if type(value) in (int, float) else json.dumps(value, ensure_ascii=False)
    )


def _grouped(values: list[str], value: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The largest groups, or ranges where the column holds many numbers. Items without a value come last."""
    given = [at for at, name in enumerate(values) if name]
    counts = np.bincount(value)
    numbers = _numbers([values[at] for at in given])
    group = np.full(len(values), -1)
    if numbers is not None and len(given) > MOST_GROUPS:
        every = np.repeat(numbers, counts[given])
        tops = np.unique(np.quantile(every, np.arange(1, _RANGES + 1) / _RANGES, method="inverted_cdf"))
        group[given] = np.searchsorted(tops, numbers)
        lows = [numbers[group[given] == at].min() for at in range(len(tops))]
        names = [f"{top:.6g}" if low == top else f"{low:.6g} to {top:.6g}" for low, top in zip(lows, tops, strict=True)]
    else:
        sizes = counts.tolist()
        ranked = sorted(given, key=lambda at: (-sizes[at], values[at]))
        shown = ranked if len(ranked) <= MOST_GROUPS else ranked[: MOST_GROUPS - 1]
        if numbers is not None:
            shown.sort(key=dict(zip(given, numbers, strict=True)).__getitem__)
        names = [values[at] for at in shown]
        group[given] = len(shown)
        group[shown] = np.arange(len(shown))
        if len(shown) < len(given):
            names.append(f"({len(given) - len(shown):,} other values)")
    if len(given) < len(values):
        group[group < 0] = len(names)
        names.append(NO_VALUE)
    return names, group[value]


def _numbers(values: list[str]) -> np.ndarray | None:
    numbers = column_numbers(values)
    return None if None in numbers else np.array(numbers)


def over_time(source: Source, period: str | None = None) -> Timeline:
    """An item belongs to the period of its last reading. With none chosen, the finest period that shows them all."""

    def compute() -> Timeline:
        table = source.table().compared()
        day = np.fmax.reduceat(table.day, table.starts)
        dated = ~np.isnat(day)
        undated = int((~dated).sum())
        if not dated.any():
            return Timeline(period or PERIODS[0], [], undated, 0)
        for chosen in [period] if period else PERIODS:
            number = _period_numbers(day[dated], chosen)
            if np.ptp(number) < MOST_PERIODS:
                break
        last = int(number.max())
        first = int(number[number > last - MOST_PERIODS].min())
        part = np.full(len(day), -1)
        part[dated] = number - first
        names = [_period_name(each, chosen) for each in range(first, last + 1)]
        return Timeline(chosen, _measured(source, names, part), undated, int((number < first).sum()))

    return source.cached("time", compute, period)


def _period_numbers(days: np.ndarray, period: str) -> np.ndarray:
    if period == "week":
        # Day 0 is a Thursday, and a week begins on Monday.
        return (days.astype(np.int64) + 3) // 7
    return days.astype(f"datetime64[{period[0].upper()}]").astype(np.int64)


def _period_name(number: int, period: str) -> str:
    if period == "week":
        return _period_name(7 * number - 3, "day")
    return str(np.array(number).astype(f"datetime64[{period[0].upper()}]"))


def by_revision(source: Source) -> list[Subset]:
    """Empty if no reading records its revision."""

    def compute() -> list[Subset]:
        table = source.table().compared()
        if (table.guidelines == UNRECORDED).all():
            return []
        oldest, newest = (extreme.reduceat(table.guidelines, table.starts) for extreme in (np.minimum, np.maximum))
        mixed = int(newest.max()) + 1
        revision = np.where(oldest == UNRECORDED, mixed + 1, np.where(oldest == newest, oldest, mixed))
        numbers, part = np.unique(revision, return_inverse=True)
        special = {0: "No guidelines", mixed: "Across revisions", mixed + 1: "Not recorded"}
        return _measured(source, [special.get(number, f"Revision {number}") for number in numbers.tolist()], part)

    return source.cached("revisions", compute)
