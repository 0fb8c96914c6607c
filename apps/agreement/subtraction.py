"""Keeps the tables of two traits from showing a few raters when one is taken from the other.

If ten raters live in France and those ten and one more speak French, the two rows differ by that one person's answers.
Draw each group of either trait as a node, and each rater as an edge between their two groups. Sums of rows then differ
by a few raters exactly where cutting that few edges splits the graph, so groups across such a cut are joined.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import pairwise

import numpy as np
import scipy

from apps.agreement.measures.patterns import numbered
from apps.annotation.traits import OTHERS, SMALLEST_GROUP


def joined_against(groups: dict[int, str], others: Iterable[Mapping[int, str]]) -> dict[int, str]:
    """`groups` and each of `others` have the same people. Empty if no two groups are left."""
    for other in others:
        while groups and (pair := _barely_apart(groups, other)):
            name = " or ".join(sorted(pair, key=lambda each: (each == OTHERS, each)))
            groups = {person: name if group in pair else group for person, group in groups.items()}
    return groups if len(set(groups.values())) > 1 else {}


def _barely_apart(groups: dict[int, str], other: Mapping[int, str]) -> tuple[str, str] | None:
    """Two groups, as small as may be, that a cut of too few raters separates."""
    (names, own), (their_names, theirs) = numbered(list(groups.values())), numbered([other[each] for each in groups])
    nodes, sizes = len(names) + len(their_names), Counter(groups.values())
    edges = scipy.sparse.csr_array((np.ones(len(own), np.int32), (own, len(names) + theirs)), shape=(nodes, nodes))
    graph, graphs = edges + edges.T, scipy.sparse.csgraph
    _, piece = graphs.connected_components(graph)
    order = sorted(range(len(names)), key=lambda at: (piece[at], sizes[names[at]], names[at]))
    # A cut through a piece separates some two neighbours in any order, so only neighbours need trying.
    for first, second in pairwise(order):
        if 0 < graphs.maximum_flow(graph, first, second).flow_value < SMALLEST_GROUP:
            return names[first], names[second]
    return None
