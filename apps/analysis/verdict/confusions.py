"""Where a tagger differs from the people: the items in each cell of a matrix, and two lists that fit any answer."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from apps.agreement.measures.patterns import find_patterns
from apps.analysis.verdict.pairing import ABSTAINED, Pairing
from apps.questions.kinds.kind import Kind, Unit

# Sides of a cell that are no label. A label's name never begins with a space.
NOTHING, SPLIT, NO_ANSWER = " nothing", " split", " abstained"
TITLES = {NOTHING: "(nothing)", SPLIT: "(people split)", NO_ANSWER: "(abstained)"}
_SHADES, _LARGEST_MATRIX = 4, 12

Cell = tuple[str, str]  # what most people gave, and what the tagger gave


@dataclass(frozen=True)
class Confusions:
    """Item ids."""

    cells: dict[Cell, np.ndarray]  # empty for a kind without labels
    unmatched: np.ndarray  # the tagger's answer is one that no person gave
    abstained: np.ndarray


def confusions(pairing: Pairing, kind: Kind) -> Confusions:
    readings, tagger = pairing.readings, pairing.tagger
    items, index = readings.items, readings.item_index
    is_matched = np.bincount(index, readings.answer == tagger[index]) > 0
    cells = _items_by_cell(pairing, kind) if kind.has_labels and len(items) else {}
    return Confusions(cells, items[~is_matched & (tagger != ABSTAINED)], items[tagger == ABSTAINED])


def _items_by_cell(pairing: Pairing, kind: Kind) -> dict[Cell, np.ndarray]:
    readings, items = pairing.readings, pairing.readings.items
    units = [kind.units(answer) for answer in readings.answers]
    # The tagger's code is raised above the people's, so that it comes last in its pattern.
    raised = len(units) - ABSTAINED
    rows = np.append(readings.item_index, np.arange(len(items)))
    patterns, pattern_of_item = find_patterns(rows, np.append(readings.answer, pairing.tagger + raised))
    codes, found, start = patterns.codes.tolist(), defaultdict[Cell, list[int]](list), 0
    for pattern, end in enumerate(patterns.sizes.cumsum().tolist()):
        people, own = [units[code] for code in codes[start : end - 1]], codes[end - 1] - raised
        for cell in set(_cells(people, None if own == ABSTAINED else units[own], is_single=kind.is_single)):
            found[cell].append(pattern)
        start = end
    order = np.argsort(pattern_of_item, kind="stable")
    by_pattern = np.split(items[order], patterns.counts.cumsum()[:-1])
    return {cell: np.sort(np.concatenate([by_pattern[each] for each in own])) for cell, own in found.items()}


def _cells(people: Sequence[set[Unit]], tagger: set[Unit] | None, *, is_single: bool) -> Iterator[Cell]:
    """Of one item. A unit is the people's if most of them gave it, or for a single label, more than gave any other."""
    votes = Counter(unit for given in people for unit in given)
    if is_single:
        most = max(votes.values())
        first, *tied = [label for (label, _), count in votes.items() if count == most]
        yield SPLIT if tied else first, NO_ANSWER if tagger is None else min(tagger)[0]
        return
    theirs = {unit for unit, count in votes.items() if 2 * count > len(people)}
    if tagger is None:
        yield from ((label, NO_ANSWER) for label in [label for label, _ in theirs] or [NOTHING])
        return
    split = {unit for unit in tagger if 2 * votes[unit] == len(people)}
    yield from ((label, label) for label, _ in theirs & tagger)
    yield from ((SPLIT, label) for label, _ in split)
    places = defaultdict[Hashable, tuple[list[str], list[str]]](lambda: ([], []))
    for side, differing in enumerate((theirs - tagger, tagger - theirs - split)):
        for label, place in differing:
            places[place][side].append(label)
    for missed, added in places.values():
        yield from ((one, other) for one in missed or [NOTHING] for other in added or [NOTHING])
    if not theirs and not tagger:
        yield NOTHING, NOTHING


def laid_out(cells: dict[Cell, np.ndarray], labels: Sequence[str]) -> dict[str, Any]:
    """A matrix or, where too many labels are in use for anyone to read one, the differences, the largest first."""
    counts = Counter({cell: len(items) for cell, items in cells.items()})
    used = {name for cell in counts for name in cell}
    most = Counter[str]()
    for cell, count in counts.items():
        most[_tone(cell)] = max(most[_tone(cell)], count)

    def shown(cell: Cell) -> dict[str, Any]:
        shade = -(-_SHADES * counts[cell] // (most[_tone(cell)] or 1))
        sides = {"people": cell[0], "tagger": cell[1], "row": title(cell[0]), "column": title(cell[1])}
        return sides | {"count": counts[cell], "shade": shade, "tone": _tone(cell)}

    if len(used - TITLES.keys()) > _LARGEST_MATRIX:
        return {"differences": [shown(cell) for cell, _ in counts.most_common() if _tone(cell) == "differs"]}
    names = [name for name in [*labels, NOTHING] if name in used]
    rows, columns = (names + [extra] * (extra in used) for extra in (SPLIT, NO_ANSWER))
    matrix = [(title(row), [shown((row, column)) for column in columns]) for row in rows]
    return {"columns": list(map(title, columns)), "matrix": matrix}


def _tone(cell: Cell) -> str:
    return "hue-none" if cell[0] == SPLIT else "agrees" if cell[0] == cell[1] else "differs"


def title(side: str) -> str:
    return TITLES.get(side, side)
