"""Agreement within subsets of a project: by a metadata column, by period and by guidelines revision."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from apps.agreement.measures.estimate import Estimate
from apps.agreement.measures.patterns import numbered
from apps.agreement.snapshot import Snapshot, cached, last_event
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
class ByPeriod:
    period: str
    subsets: list[Subset]
    undated: int  # items without a time
    earlier: int  # items before the first period that is shown


def _measured(snapshot: Snapshot, names: Sequence[str], subset_of_item: np.ndarray) -> list[Subset]:
    subsets, wanted, found = snapshot.subsets(), snapshot.scoring.subset_measures, []
    for number, name in enumerate(names):
        items = np.flatnonzero(subset_of_item == number)
        measures = dict.fromkeys(wanted, Estimate.undefined(_ONE_ITEM if len(items) else _EMPTY, len(items)))
        if len(items) > 1:
            measures = {measure: draws.estimate() for measure, draws in subsets.draws(items, wanted).items()}
        found.append(Subset(name, len(items), measures))
    return found


@cached(last_event)
def by_group(snapshot: Snapshot, column: str) -> list[Subset]:
    items = snapshot.table.compared().items
    if not len(items):
        return []
    keys, texts = fetch_columns(Item.objects.filter(project=snapshot.project), "pk", as_text("meta"))
    order = np.argsort(stored := np.array(keys))
    wanted = [texts[at] for at in order[np.searchsorted(stored[order], items)].tolist()]
    return _measured(snapshot, *_grouped(*numbered([_as_name(each.get(column)) for each in decoded(wanted)])))


def _as_name(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    if type(value) in (int, float):
        return repr(value)
    return "" if value is None else json.dumps(value, ensure_ascii=False)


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


@cached()
def over_time(snapshot: Snapshot, period: str | None) -> ByPeriod:
    """An item belongs to the period of its last reading. With none chosen, the finest period that shows them all."""
    table = snapshot.table.compared()
    day = np.fmax.reduceat(table.day, table.starts)
    dated = ~np.isnat(day)
    undated = int((~dated).sum())
    if not dated.any():
        return ByPeriod(period or PERIODS[0], [], undated, 0)
    for chosen in [period] if period else PERIODS:
        number = _period_numbers(day[dated], chosen)
        if np.ptp(number) < MOST_PERIODS:
            break
    last = int(number.max())
    first = int(number[number > last - MOST_PERIODS].min())
    subset = np.full(len(day), -1)
    subset[dated] = number - first
    names = [_period_name(each, chosen) for each in range(first, last + 1)]
    return ByPeriod(chosen, _measured(snapshot, names, subset), undated, int((number < first).sum()))


def _period_numbers(days: np.ndarray, period: str) -> np.ndarray:
    if period == "week":
        # Day 0 is a Thursday, and a week begins on Monday.
        return (days.astype(np.int64) + 3) // 7
    return days.astype(f"datetime64[{period[0].upper()}]").astype(np.int64)


def _period_name(number: int, period: str) -> str:
    if period == "week":
        return _period_name(7 * number - 3, "day")
    return str(np.array(number).astype(f"datetime64[{period[0].upper()}]"))


@cached()
def by_revision(snapshot: Snapshot) -> list[Subset]:
    """Empty if no reading records its revision."""
    table = snapshot.table.compared()
    if (table.guidelines == UNRECORDED).all():
        return []
    oldest, newest = (extreme.reduceat(table.guidelines, table.starts) for extreme in (np.minimum, np.maximum))
    mixed = int(newest.max()) + 1
    revision = np.where(oldest == UNRECORDED, mixed + 1, np.where(oldest == newest, oldest, mixed))
    numbers, subset = np.unique(revision, return_inverse=True)
    special = {0: "No guidelines", mixed: "Across revisions", mixed + 1: "Not recorded"}
    return _measured(snapshot, [special.get(number, f"Revision {number}") for number in numbers.tolist()], subset)
