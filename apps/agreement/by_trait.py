"""Agreement and label rates by a trait of the raters, for managers alone. `traits.groups` keeps each group large."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from apps.agreement.measures.crossed import Crossed
from apps.agreement.measures.estimate import Estimate
from apps.agreement.report import figures_as_json
from apps.agreement.snapshot import Snapshot, cached
from apps.agreement.subtraction import joined_against
from apps.annotation import traits
from apps.core.numbers import as_number
from apps.questions.label_set import scale_order
from apps.questions.models import Scale

PREFIX = "trait:"  # tells a trait from a metadata column of the same name
MOST_GROUPS = 20
WITHHELD = (
    f"Withheld: those who answered make no two groups of {traits.SMALLEST_GROUP} raters or more, or none that "
    "differ by as many from another trait’s groups. A smaller group could name someone."
)
POOLING = (
    f"Values that fewer than {traits.SMALLEST_GROUP} raters have are pooled, and so are raters without one. A pool "
    "that is still too small takes in the smallest group. Groups are joined by “or” where taking another trait’s table "
    f"from this one would leave fewer than {traits.SMALLEST_GROUP} raters."
)
_FEW_SHARE = f"Withheld: fewer than {traits.SMALLEST_GROUP} of these raters share items."
_FEW_ITEMS = "Fewer than two items were read twice in this group."


@dataclass(frozen=True)
class RaterGroup:
    name: str
    raters: int
    readings: int
    items: int  # read twice or more within the group
    measures: dict[str, Estimate]  # within it
    across: Estimate | None  # with all the other raters; None where the kind has no such measure
    shares: dict[str, Estimate]  # of its readings, by label
    mean: Estimate | None  # on a scale of numbers

    @property
    def by_label(self) -> list[tuple[str, Estimate]]:
        """For templates, where a label called "items" would hide the dict's method."""
        return list(self.shares.items())

    def as_json(self) -> dict[str, Any]:
        optional = {"alpha_across": self.across, "mean": self.mean}
        return {
            **{name: getattr(self, name) for name in ("name", "raters", "readings", "items")},
            **figures_as_json(self.measures | {name: each for name, each in optional.items() if each}),
            "shares": figures_as_json(self.shares),
        }


class Split:
    """A question's readings, with each one's group."""

    def __init__(self, snapshot: Snapshot, trait: str) -> None:
        self.table, self.question = snapshot.table, snapshot.question
        # Of any two traits, the later by name gives way.
        earlier = [name for name in traits.names(snapshot.project) if name < trait]
        others = traits.groups(snapshot.project, self.table.annotator_ids, [*earlier, trait])
        found = others.pop(trait, {})
        ranked = sorted(Counter(found.values()).items(), key=lambda each: (-each[1], each[0]))
        if len(ranked) > MOST_GROUPS:
            largest = {name for name, _ in ranked[: MOST_GROUPS - 1]}
            found = {person: name if name in largest else traits.OTHERS for person, name in found.items()}
        found = joined_against(found, others.values())
        self.names = sorted(set(found.values()), key=_in_order)
        numbers = [self.names.index(found[person]) if found else -1 for person in self.table.annotator_ids]
        self.group_of_rater = np.array(numbers, dtype=np.int64)
        self.group, self._item = self.group_of_rater[self.table.annotator], self.table.item_index
        self._labels = [self.question.kind.labels_in(answer) for answer in self.table.answers()]

    def raters(self, group: int) -> np.ndarray:
        return np.flatnonzero(self.group_of_rater == group)

    @property
    def labels(self) -> list[str]:
        """Those in use."""
        used = {name for each in self._labels for name in each}
        return [name for name in scale_order(self.question) or self.question.label_names if name in used]

    def has_label(self, label: str) -> list[Crossed]:
        return self._by_group([label in each for each in self._labels])

    def ratings(self) -> list[Crossed]:
        """Empty unless the answers are numbers on a scale."""
        if self.question.scale == Scale.NOMINAL or any(len(each) != 1 for each in self._labels):
            return []
        numbers = [as_number(name) for [name] in self._labels]
        scale = [number for name in self.question.label_names if (number := as_number(name)) is not None]
        if None in numbers or not scale:
            return []
        return [replace(each, limits=(min(scale), max(scale))) for each in self._by_group(numbers)]

    def _by_group(self, of_answer: list[Any]) -> list[Crossed]:
        values = np.array(of_answer, dtype=float)[self.table.answer]
        members = (self.group == group for group in range(len(self.names)))
        return [Crossed(values[rows], self.table.annotator[rows], self._item[rows]) for rows in members]


def _in_order(name: str) -> tuple[bool, bool, float, str]:
    """Ranges by their first number, and the pool last."""
    number = re.search(r"-?\d+(\.\d+)?", name)
    is_lowest = name.startswith(("up to ", "<"))
    return name == traits.OTHERS, not is_lowest, float(number[0]) if number else np.inf, name.casefold()


@cached(traits.version)
def by_trait(snapshot: Snapshot, trait: str) -> list[RaterGroup]:
    """Empty where it is WITHHELD."""
    split = Split(snapshot, trait)
    shares = {label: [each.mean(is_share=True) for each in split.has_label(label)] for label in split.labels}
    ratings = split.ratings()
    return [
        RaterGroup(
            name,
            len(split.raters(group)),
            int((split.group == group).sum()),
            *_within(snapshot, split.raters(group)),
            _across(snapshot, split.group == group),
            {label: each[group] for label, each in shares.items()},
            ratings[group].mean(is_share=False) if ratings else None,
        )
        for group, name in enumerate(split.names)
    ]


def _within(snapshot: Snapshot, raters: np.ndarray) -> tuple[int, dict[str, Estimate]]:
    table, wanted = snapshot.table.by(raters).compared(), snapshot.scoring.subset_measures
    items = len(table.items)
    if items < 2 or len(np.unique(table.annotator)) < traits.SMALLEST_GROUP:
        return items, dict.fromkeys(wanted, Estimate.undefined(_FEW_ITEMS if items < 2 else _FEW_SHARE, items))
    draws = snapshot.scoring.subsets(table).draws(np.arange(items), wanted)
    return items, {name: each.estimate() for name, each in draws.items()}


def _across(snapshot: Snapshot, is_inside: np.ndarray) -> Estimate | None:
    table = snapshot.table
    found = snapshot.scoring.across(table, is_inside)
    if not found or found.value is None:
        return found
    inside, outside = (np.logical_or.reduceat(side, table.starts) for side in (is_inside, ~is_inside))
    is_shared = (inside & outside)[table.item_index]
    fewest = min(len(np.unique(table.annotator[is_shared & side])) for side in (is_inside, ~is_inside))
    return found if fewest >= traits.SMALLEST_GROUP else Estimate.undefined(_FEW_SHARE, found.n)
