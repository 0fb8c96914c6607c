"""Which labels are given against which."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import combinations, groupby, product
from operator import itemgetter

import numpy as np

from apps.agreement.caching import Source
from apps.agreement.measures.patterns import Patterns, find_patterns
from apps.agreement.measures.ragged import entries, joined, pairs_within
from apps.annotation.models import Annotation
from apps.projects.models import Project

NOTHING = ""  # the side that gave no label

Units = set[tuple[str, Hashable]]


def confusion(source: Source) -> Counter[frozenset[str]]:
    def compute() -> Counter[frozenset[str]]:
        table, kind = source.table().compared(), source.project.question.kind
        patterns, _ = find_patterns(table.place, table.answer)
        return _counted(patterns, map(kind.units, table.answers()))

    return source.cached("confusion", compute)


def _counted(patterns: Patterns, answers: Iterable[Units]) -> Counter[frozenset[str]]:
    """What `_cells` gives, for all the patterns at once."""
    labels, places, lengths, flat = {NOTHING: 0}, dict[Hashable, int](), [], list[int]()
    for units in answers:
        lengths.append(len(units))
        for name, where in units:
            flat += (places.setdefault(where, len(places)), labels.setdefault(name, len(labels)))
    sizes, (place, label) = np.array(lengths, dtype=np.int64), np.array(flat, dtype=np.int64).reshape(-1, 2).T
    first, second = pairs_within(patterns.sizes)
    answer_pairs, width, seats = (patterns.codes[first], patterns.codes[second]), len(labels), max(1, len(places))
    # A seat is one place in one pair of readings.
    ours, theirs = (
        np.sort((pair * seats + place[at]) * width + label[at])
        for pair, at in (entries(sizes, side) for side in answer_pairs)
    )
    own, other = joined(ours, theirs)
    both, ours, theirs = ours[own], np.delete(ours, own), np.delete(theirs, other)
    own, other = joined(ours // width, theirs // width)
    alone = np.append(np.delete(ours, own), np.delete(theirs, other))
    empty = np.flatnonzero(sizes[answer_pairs[0]] + sizes[answer_pairs[1]] == 0) * seats * width
    given = np.concatenate([both, ours[own], alone, empty])
    against = np.concatenate([both, theirs[other], np.zeros_like(alone), empty])
    cells, cell = np.unique(given % width * width + against % width, return_inverse=True)
    counts = np.bincount(cell, patterns.counts[patterns.pattern[first]][given // (seats * width)])
    names, counted = list(labels), Counter[frozenset[str]]()
    for code, count in zip(cells.tolist(), counts.tolist(), strict=True):
        counted[frozenset(names[at] for at in divmod(code, width))] += int(count)
    return counted


def _cells(readings: Sequence[Units]) -> Iterator[frozenset[str]]:
    """For each pair of readings: the labels that both gave, then what one gave against what the other gave instead."""
    for first, second in combinations(readings, 2):
        if not first and not second:
            yield frozenset([NOTHING])
        for label, _ in first & second:
            yield frozenset([label])
        if first == second:
            continue
        differences: dict[Hashable, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for side, units in enumerate((first - second, second - first)):
            for label, place in units:
                differences[place][side].append(label)
        for ours, theirs in differences.values():
            yield from map(frozenset, product(ours or [NOTHING], theirs or [NOTHING]))


def items_in_cell(project: Project, cell: frozenset[str], after: int = 0) -> Iterator[int]:
    """The cell may come from a bookmark, and so have a label's former name."""
    kind, cell = project.question.kind, frozenset(project.question.current_names.get(name, name) for name in cell)
    rows = Annotation.objects.measured().filter(project=project, item__gt=after).order_by("item")
    for item, readings in groupby(rows.values_list("item", "answer").iterator(), key=itemgetter(0)):
        times = Counter(frozenset(kind.units(answer)) for _, answer in readings)
        # A third equal answer makes no cell that two have not made.
        if cell in _cells([set(units) for units, count in times.items() for _ in range(min(count, 2))]):
            yield item
