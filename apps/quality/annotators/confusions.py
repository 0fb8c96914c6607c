"""The ways in which one person's answers habitually differ from a reference."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass

from apps.quality.annotators.readings import Units

_FEWEST_TIMES, _MOST_SHOWN = 2, 8
Unit = tuple[str, Hashable]


@dataclass(frozen=True)
class Confusion:
    """An empty `given` is an omission, an empty `wanted` an addition, and the same on both sides another extent."""

    given: str
    wanted: str
    times: int
    out_of: int  # the reference's uses of `wanted`; for an addition, the person's uses of `given`
    reverse: int  # times the other way round, which tells a habit from two labels that are just hard to tell apart

    @property
    def share(self) -> float:
        return self.times / self.out_of


def habitual(pairs: Mapping[tuple[Units, Units], int]) -> list[Confusion]:
    """From how often each (own answer, reference) came up."""
    times, given, wanted = Counter[tuple[str, str]](), Counter[str](), Counter[str]()
    for (own, reference), count in pairs.items():
        for label, _ in own:
            given[label] += count
        for label, _ in reference:
            wanted[label] += count
        for difference in _differences(own, reference) if own != reference else ():
            times[difference] += count
    return [
        Confusion(mine, theirs, count, wanted[theirs] if theirs else given[mine], times[theirs, mine])
        for (mine, theirs), count in sorted(times.items(), key=lambda each: (-each[1], each[0]))[:_MOST_SHOWN]
        if count >= _FEWEST_TIMES
    ]


def _differences(own: Units, reference: Units) -> Iterator[tuple[str, str]]:
    extra, missed = sorted(own - reference, key=repr), sorted(reference - own, key=repr)
    # Among sets of labels, one stands in for another only when they are the sole difference.
    is_swap = len(extra) == len(missed) == 1
    for unit in extra:
        same_place = (other for other in missed if other[1] == unit[1] and (is_swap or unit[1] is not None))
        if match := next(same_place, None) or next((other for other in missed if _is_recut(unit, other)), None):
            missed.remove(match)
        yield unit[0], match[0] if match else ""
    for label, _ in missed:
        yield "", label


def _is_recut(unit: Unit, other: Unit) -> bool:
    (label, here), (other_label, there) = unit, other
    if label != other_label or not isinstance(here, tuple) or not isinstance(there, tuple):
        return False
    return here[0] < there[1] and there[0] < here[1]
