"""How much evidence there is about each annotator's reliability, which sets the width of its interval.

The arguments have one entry per answer, as in `dawid_skene`, and the results one per annotator.
"""

import numpy as np

# Other annotators' skill is itself an estimate, so agreeing with them counts for only this share of what it seems to
# show. With this discount the intervals cover the truth in the tests' simulations.
_DISCOUNT = 0.3


def cross_checked_items(items: np.ndarray, annotators: np.ndarray) -> np.ndarray:
    """How many of each annotator's shared items can show who is wrong.

    Two people who differ cannot be told apart without a third, so the items shared only with one's most frequent
    partner do not count.
    """
    from scipy.sparse import coo_array, csgraph  # slow to load, and every command imports this module

    count, times_read = int(annotators.max()) + 1, np.bincount(items)[items]
    in_pair, in_crowd = times_read == 2, annotators[times_read > 2]
    partners = (np.bincount(items, annotators).astype(int)[items] - annotators)[in_pair]
    pairs, times = np.unique(annotators[in_pair] * count + partners, return_counts=True)
    first, second = np.divmod(pairs, count)
    with_usual_partner = np.zeros(count, dtype=int)
    np.maximum.at(with_usual_partner, first, times)
    # Nothing counts where the graph of who shares items with whom is bipartite, as when one person checks all the
    # others: one side's errors could as well be the other's. To find out, each annotator gets two nodes, and each edge
    # joins a first node to a second. An annotator's two nodes are then connected only if an odd cycle is in reach.
    here, there = np.append(first, in_crowd), np.append(second, in_crowd) + count
    graph = coo_array((np.ones(len(here)), (here, there)), shape=(2 * count, 2 * count))
    _, component = csgraph.connected_components(graph, directed=False)
    reaches_odd_cycle = component[:count] == component[count:]
    return (np.bincount(annotators[times_read > 1], minlength=count) - with_usual_partner) * reaches_odd_cycle


def effective_sample_size(
    items: np.ndarray, annotators: np.ndarray, is_trusted: np.ndarray, skill: np.ndarray, cross_checked: np.ndarray
) -> np.ndarray:
    """About how many items with a known true label would tell as much about each annotator.

    `is_trusted` marks the answers on such items. `skill` is by annotator, from 0 for chance to 1 for always right.
    """
    # Another annotator with skill s gives s² of a known label's information, and several give 1 - Π(1 - s²).
    log_missing = np.log(np.maximum(1 - np.square(skill), 1e-9))[annotators]
    from_others = (1 - np.exp(np.bincount(items, log_missing)[items] - log_missing)) * ~is_trusted
    usable = np.minimum(1, 2 * cross_checked / np.bincount(annotators))
    return np.bincount(annotators, is_trusted) + _DISCOUNT * usable * np.bincount(annotators, from_others)
