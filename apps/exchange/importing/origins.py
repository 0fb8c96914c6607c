"""Which import brought an item, or one of its metadata values."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from apps.exchange.models import ImportedChunk
from apps.projects.models import Project


class _Stretch(NamedTuple):
    first: int  # of its items' ids
    last: int
    job: int
    annotations: range  # an annotation on one of the items came with it if its id is among these


def _holding(stretches: list[_Stretch], item: int) -> _Stretch | None:
    at = bisect_right(stretches, item, key=lambda each: each.first)
    return stretches[at - 1] if at and stretches[at - 1].last >= item else None


def _in_order(stretches: Iterable[_Stretch]) -> list[_Stretch]:
    return sorted(stretches, key=lambda each: each.first)


class Origins:
    """Read from the undo log, on first use."""

    def __init__(self, project: Project) -> None:
        self._chunks = ImportedChunk.objects.filter(project=project, is_undone=False)

    @cached_property
    def _items(self) -> list[_Stretch]:
        rows = self._chunks.filter(items__gt=0).values_list("job", "new_items", "marks")
        return _in_order(
            _Stretch(first, last, job, range(marks["annotation"][1] + 1))
            for job, ranges, marks in rows.iterator()
            for first, last in ranges
        )

    @cached_property
    def _values(self) -> dict[str, list[_Stretch]]:
        by_key = defaultdict[str, list[_Stretch]](list)
        for job, given, marks in self._chunks.exclude(given_meta={}).values_list("job", "given_meta", "marks"):
            before, after = marks["annotation"]
            annotations = range(before + 1, after + 1)
            for key, ranges in given.items():
                by_key[key] += (_Stretch(first, last, job, annotations) for first, last in ranges)
        return {key: _in_order(stretches) for key, stretches in by_key.items()}

    def job_of(self, item: int) -> int:
        """0 if no import job made it."""
        stretch = _holding(self._items, item)
        return stretch.job if stretch else 0

    def sizes(self) -> Counter[int]:
        """How many items each import made, by its job."""
        sizes = Counter[int]()
        for stretch in self._items:
            sizes[stretch.job] += stretch.last - stretch.first + 1
        return sizes

    def annotations_with(self, item: int, key: str) -> range | None:
        """The ids that an annotation has if it came in the same file as the item's value. None if that is not known."""
        stretch = _holding(self._values.get(key, []), item) or _holding(self._items, item)
        return stretch.annotations if stretch else None
