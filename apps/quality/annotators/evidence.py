"""How much the shared items can tell of each reader. The arrays have one entry per answer, as in `dawid_skene`."""

import numpy as np
import scipy

# The other readers' skill is itself an estimate. With this discount the intervals hold in the tests' simulations.
_UNCHECKED_SHARE = 0.3


def cross_checked(items: np.ndarray, readers: np.ndarray) -> np.ndarray:
    """For each reader, the items that can show who errs: those not shared with the usual partner alone."""
    count, sizes = int(readers.max()) + 1, np.bincount(items)[items]
    in_pair, in_crowd = sizes == 2, readers[sizes > 2]
    partners = (np.bincount(items, readers).astype(int)[items] - readers)[in_pair]
    pairs, times = np.unique(readers[in_pair] * count + partners, return_counts=True)
    first, second = np.divmod(pairs, count)
    with_usual = np.zeros(count, dtype=int)
    np.maximum.at(with_usual, first, times)
    # Where people form two camps that only read across, as when one reads everyone's items, one camp's errors pass for
    # the other's. A ring of an odd number of people rules that out, and joins a reader's two copies in this graph.
    here, there = np.append(first, in_crowd), np.append(second, in_crowd) + count
    graph = scipy.sparse.coo_array((np.ones(len(here)), (here, there)), shape=(2 * count, 2 * count))
    _, component = scipy.sparse.csgraph.connected_components(graph, directed=False)
    on_a_ring = component[:count] == component[count:]
    return (np.bincount(readers[sizes > 1], minlength=count) - with_usual) * on_a_ring


def worth(
    items: np.ndarray, readers: np.ndarray, is_anchored: np.ndarray, skill: np.ndarray, cross_checked: np.ndarray
) -> np.ndarray:
    """For each reader, about how many items with a known label would say as much. A `skill` of 0 is chance."""
    # A reference that is right with a skill of s carries s² of a known label's information.
    doubt = np.log(np.maximum(1 - np.square(skill), 1e-9))[readers]
    by_others = (1 - np.exp(np.bincount(items, doubt)[items] - doubt)) * ~is_anchored
    usable = np.minimum(1, 2 * cross_checked / np.bincount(readers))
    return np.bincount(readers, is_anchored) + _UNCHECKED_SHARE * usable * np.bincount(readers, by_others)
