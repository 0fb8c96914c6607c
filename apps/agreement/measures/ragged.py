"""Rows of unequal length, stored end to end."""

import numpy as np


def ranges(starts: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Counts `sizes[i]` numbers up from `starts[i]`, for each i in turn. Gives every number's i, and the numbers."""
    owner = np.repeat(np.arange(len(sizes)), sizes)
    return owner, (starts - (sizes.cumsum() - sizes))[owner] + np.arange(len(owner))


def entries(sizes: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For every entry of the chosen `rows`: its row's index in `rows`, and where it is stored."""
    return ranges((sizes.cumsum() - sizes)[rows], sizes[rows])


def pairs_within(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the earlier and the later of every two entries of one row are stored."""
    following = np.arange(1, sizes.sum() + 1)
    return ranges(following, np.repeat(sizes.cumsum(), sizes) - following)


def equal_keys(ours: np.ndarray, theirs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An inner join: the indices of every two equal keys, one from each side. `theirs` is sorted."""
    first = np.searchsorted(theirs, ours)
    return ranges(first, np.searchsorted(theirs, ours, side="right") - first)


def run_starts(*columns: np.ndarray) -> np.ndarray:
    """Whether each entry differs from the one before it in any column."""
    is_new = np.ones(len(columns[0]), dtype=bool)
    is_new[1:] = np.logical_or.reduce([column[1:] != column[:-1] for column in columns])
    return is_new
