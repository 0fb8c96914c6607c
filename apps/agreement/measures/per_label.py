"""Agreement on each label alone: whether it was given or not."""

import numpy as np

from .bootstrap import estimates, ratio
from .grouped_sum import GroupedSum
from .pool import PooledAnswers
from .ragged import entries
from .summary import LabelFigures

ALWAYS_GIVEN = "Everyone gave this label on every item, so agreement on it cannot be told from chance."


def label_figures(pool: PooledAnswers) -> list[LabelFigures]:
    """Most used first."""
    members = [answer if isinstance(answer, frozenset) else {answer} for answer in pool.answers]
    labels = sorted({label for each in members for label in each}, key=str)
    if not labels:
        return []
    number = {label: at for at, label in enumerate(labels)}
    flat = np.array([number[label] for each in members for label in each])
    lengths = np.array([len(each) for each in members])
    # Each entry of the pool becomes one for every label in its answer.
    entry, stored_at = entries(lengths, pool.answer)
    cells, cell = np.unique(pool.pattern[entry] * len(labels) + flat[stored_at], return_inverse=True)
    pattern, label = np.divmod(cells, len(labels))
    votes, size = np.bincount(cell, pool.votes[entry]), pool.sizes[pattern]

    def total(amounts: np.ndarray) -> np.ndarray:
        return GroupedSum(pattern, label, amounts=amounts, shape=(len(pool.sizes), len(labels))).sums(pool.weights)

    uses, readings = total(votes), pool.total(pool.sizes.astype(float))[:, np.newaxis]
    differing = votes * (size - votes) / (size - 1)
    share = total(votes / size) / pool.items
    figures = {
        "alpha": 1 - ratio((readings - 1) * total(differing), uses * (readings - uses)),
        "gwet_ac1": 1 - (2 * total(differing / size) / pool.items) / (1 - 2 * share * (1 - share)),
        "specific": ratio(total(votes * (votes - 1)), total(votes * (size - 1))),
    }
    found = {name: estimates(each, n=[pool.items] * len(labels), reason=ALWAYS_GIVEN) for name, each in figures.items()}
    rows = [
        LabelFigures(str(name), int(uses[0, at]), {measure: each[at] for measure, each in found.items()})
        for at, name in enumerate(labels)
    ]
    return sorted(rows, key=lambda row: -row.uses)
