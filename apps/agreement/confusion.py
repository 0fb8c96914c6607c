"""Which labels are given against which."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations, groupby, pairwise, product
from operator import itemgetter

from apps.agreement.caching import Source
from apps.agreement.measures.patterns import find_patterns
from apps.annotation.models import Annotation
from apps.corpus.answers import kind_of
from apps.projects.models import Project

NOTHING = ""  # the side that gave no label

Units = set[tuple[str, Hashable]]


def confusion(source: Source) -> Counter[frozenset[str]]:
    def compute() -> Counter[frozenset[str]]:
        table, kind = source.table().compared(), kind_of(source.project)
        patterns, _ = find_patterns(table.place, table.answer)
        distinct = [kind.units(answer) for answer in table.answers()]
        units = [distinct[code] for code in patterns.codes.tolist()]
        counted: Counter[frozenset[str]] = Counter()
        extents = pairwise([0, *patterns.sizes.cumsum().tolist()])
        for (start, end), count in zip(extents, patterns.counts.tolist(), strict=True):
            for cell in _cells(units[start:end]):
                counted[cell] += count
        return counted

    return source.cached("confusion", compute)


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
    kind = kind_of(project)
    rows = Annotation.objects.measured().filter(project=project, item__gt=after).order_by("item")
    for item, readings in groupby(rows.values_list("item", "answer").iterator(), key=itemgetter(0)):
        if cell in _cells([kind.units(answer) for _, answer in readings]):
            yield item
