"""The ways in which one person's answers habitually differ from a reference."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter

from apps.agreement.units import Units

_FEWEST_TIMES, _MOST_SHOWN = 2, 8


@dataclass(frozen=True)
class Confusion:
    """An empty `given` is an omission, and an empty `wanted` an addition. If they are equal, a span's edges differ."""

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
    extra, missed = own - reference, reference - own
    # Among sets of labels, one stands in for another only when they are the sole difference.
    is_swap = len(extra) == len(missed) == 1
    wanted_at = defaultdict[Hashable, list[str]](list)
    for label, place in sorted(missed, key=itemgetter(0), reverse=True):
        wanted_at[place].append(label)
    added, omitted = defaultdict[str, list[Hashable]](list), defaultdict[str, list[Hashable]](list)
    for label, place in sorted(extra, key=itemgetter(0)):
        if wanted_at.get(place) and (is_swap or place is not None):
            yield label, wanted_at[place].pop()
        else:
            added[label].append(place)
    for place, labels in wanted_at.items():
        for label in labels:
            omitted[label].append(place)
    for label in added.keys() | omitted.keys():
        resized = _overlapping_pairs(added[label], omitted[label])
        yield from [(label, label)] * resized
        yield from [(label, "")] * (len(added[label]) - resized)
        yield from [("", label)] * (len(omitted[label]) - resized)


def _overlapping_pairs(own: Sequence[Hashable], reference: Sequence[Hashable]) -> int:
    """How many spans can be paired off with one that they overlap, in one walk along the text."""
    ours, theirs = (
        sorted((each for each in side if isinstance(each, tuple)), reverse=True) for side in (own, reference)
    )
    pairs = 0
    while ours and theirs:
        (start, end), (other_start, other_end) = ours[-1], theirs[-1]
        pairs += start < other_end and other_start < end
        if start < other_end:
            ours.pop()
        if other_start < end:
            theirs.pop()
    return pairs
