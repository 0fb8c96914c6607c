"""Whether a record that has a stored item's text is that item, or a further one whose text merely recurs.

A file that repeats an earlier import, or a part of one, stands for its items. Any other is a further batch, where only
a long text or equal metadata shows an item to be the same. What neither settles is left to a person.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from apps.exchange.importing.pairing import FINAL, Facts

_LONG_TEXT = 40  # bytes of UTF-8. A shorter text, such as “Thanks!”, often recurs by chance
_MOST = 0.8  # of a file or an import
_FEWEST_FOR_A_TWIN = 3  # items; fewer could have just the same texts as an earlier import by chance


class Verdict(IntEnum):
    SAME = 0
    OTHER = 1
    UNSURE = 2


def is_long(text: str) -> bool:
    return len(text) >= _LONG_TEXT or len(text.encode()) >= _LONG_TEXT


class Pair(NamedTuple):
    given: Facts
    stored: Facts
    job: int  # that imported the item

    @property
    def shared(self) -> dict[str, tuple[str, str]]:
        """The stored and the given value, by column."""
        stored = self.stored.meta
        return {key: (stored[key], value) for key, value in self.given.meta.items() if key in stored}

    @property
    def answers_differ(self) -> bool:
        return any(self.stored.answers.get(name, answer) != answer for name, answer in self.given.answers.items())

    @property
    def is_new_reading(self) -> bool:
        """The record is another person's or question's, whose file may have columns of its own under the same names."""
        people = {each for each in self.given.answers if each[0] != FINAL}
        return bool(people) and people.isdisjoint(self.stored.answers)


@dataclass
class _Overlap:
    """Of the file with one earlier import."""

    pairs: int = 0
    long: int = 0
    other_columns: int = 0  # pairs in which no value differs, but one has columns that the other lacks
    support: float = 0  # how many texts speak for the file's repeating it
    texts: float = 0
    equal_values: int = 0
    # By column, its one change, such as from wave 1 to wave 2, or None if it has several or stays as it was.
    changes: dict[str, tuple[str, str] | None] = field(default_factory=dict)
    changed: Counter[str] = field(default_factory=Counter)

    def is_beyond_chance(self, size: int) -> bool:
        """Of a file or an import of this size, so many texts hardly recur by chance."""
        return self.pairs >= max(2, size / 2) or self.other_columns >= max(2, size / 10)

    @property
    def has_another_constant(self) -> bool:
        """Each text under another condition, or a correction of the whole column?"""
        return self.pairs > 1 and any(
            change and self.changed[key] == self.pairs for key, change in self.changes.items()
        )


class Evidence:
    """`weigh` every text's pairs, and then ask for the `verdicts`."""

    def __init__(self) -> None:
        self._overlaps = defaultdict[int, _Overlap](_Overlap)
        self._long_and_same = 0
        self.has_differences = False

    def weigh(self, pairs: Sequence[Pair], *, is_long: bool, is_unique: bool) -> list[Verdict]:
        """For the pairs of one text. Returns what each would be in a further batch."""
        verdicts, has_conflict = [], False
        for pair in pairs:
            overlap, shared = self._overlaps[pair.job], pair.shared
            conflicts = {key: values for key, values in shared.items() if values[0] != values[1]}
            has_conflict |= bool(conflicts)
            self.has_differences |= bool(conflicts) or pair.answers_differ
            overlap.pairs += 1
            overlap.long += is_long
            overlap.other_columns += not conflicts and pair.given.meta != pair.stored.meta
            overlap.equal_values += len(shared) - len(conflicts)
            for key, change in conflicts.items() if not pair.is_new_reading else ():
                overlap.changes[key] = change if overlap.changes.get(key, change) == change else None
                overlap.changed[key] += 1
            verdicts.append(_in_a_further_batch(pair, len(conflicts), len(shared) - len(conflicts), is_long=is_long))
            self._long_and_same += is_long and verdicts[-1] == Verdict.SAME
        for pair in pairs:
            overlap = self._overlaps[pair.job]
            overlap.texts += 1 / len(pairs)
            overlap.support += (not has_conflict or (is_unique and (is_long or pair.is_new_reading))) / len(pairs)
        return verdicts

    @property
    def pairs(self) -> int:
        return sum(each.pairs for each in self._overlaps.values())

    def repeated(self, records: int, sizes: Mapping[int, int]) -> set[int]:
        """The imports that a file of so many records has most of, or is mostly a part of."""
        return {
            job
            for job, each in self._overlaps.items()
            if each.pairs >= _MOST * min(records, sizes[job]) or 2 * each.long >= records
        }

    def verdicts(self, records: int, sizes: Mapping[int, int]) -> dict[tuple[int, Verdict], Verdict]:
        """By an item's import and what `weigh` returned for it. `sizes` are the imports' numbers of items."""
        repeated = self.repeated(records, sizes)
        overlaps = [self._overlaps[job] for job in repeated]
        is_twin = sum(each.pairs for each in overlaps) == records == sum(sizes[job] for job in repeated)
        is_twin &= records >= _FEWEST_FOR_A_TWIN or any(each.equal_values for each in overlaps)
        is_sure = is_twin or 2 * sum(each.support for each in overlaps) >= sum(each.texts for each in overlaps)
        is_sure &= not any(each.has_another_constant for each in overlaps)
        # Beside so much that is stored, a short text with other metadata may be a correction after all.
        is_partly_stored = 2 * self._long_and_same >= self.pairs or self.pairs >= _MOST * records

        def verdict(job: int, alone: Verdict) -> Verdict:
            if job in repeated:
                return Verdict.SAME if is_sure else Verdict.UNSURE
            is_doubtful = is_partly_stored or self._overlaps[job].is_beyond_chance(min(records, sizes[job]))
            return Verdict.UNSURE if alone == Verdict.OTHER and is_doubtful else alone

        return {(job, alone): verdict(job, alone) for job in self._overlaps for alone in Verdict}


def _in_a_further_batch(pair: Pair, differing: int, equal: int, *, is_long: bool) -> Verdict:
    if is_long:
        if not differing or pair.is_new_reading:
            return Verdict.SAME
        return Verdict.OTHER if differing > max(1, equal) else Verdict.UNSURE
    if pair.given.meta == pair.stored.meta:
        return Verdict.OTHER if pair.answers_differ else Verdict.SAME
    return Verdict.OTHER if differing >= equal else Verdict.UNSURE
