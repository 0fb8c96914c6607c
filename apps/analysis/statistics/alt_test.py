"""The alternative annotator test (Calderon, Reichart and Dror 2025): may a model stand in for a person?

Each person is left out in turn. On each of their items, they and the model are scored against the remaining people.
A side wins the item if its score is at least the other's, so a tie is a win for both.
"""

from dataclasses import dataclass

import numpy as np
import scipy

FEWEST_ITEMS = 30  # of one person, for the t-test
FALSE_DISCOVERY_RATE = 0.05
PASS_MARK = 0.5
_GROWTH = 1.05 ** np.arange(1, 95)  # up to about a hundred times the items


@dataclass(frozen=True)
class Wins:
    """Counts of items, with an entry per person. Those that neither side won alone are ties."""

    items: np.ndarray
    person_alone: np.ndarray
    model_alone: np.ndarray

    @property
    def lead(self) -> np.ndarray:
        """The person's share of wins less the model's."""
        return (self.person_alone - self.model_alone) / self.items

    @property
    def advantage(self) -> np.ndarray:
        """The model's share of wins."""
        return 1 - self.person_alone / self.items

    def of(self, people: np.ndarray) -> "Wins":
        return Wins(self.items[people], self.person_alone[people], self.model_alone[people])


@dataclass(frozen=True)
class AltTest:
    """The arrays have an entry for each person who was tested."""

    people: np.ndarray  # indices into the counts that were given
    wins: Wins
    p: np.ndarray
    adjusted_p: np.ndarray

    @property
    def is_rejected(self) -> np.ndarray:
        return self.adjusted_p <= FALSE_DISCOVERY_RATE

    @property
    def rejected(self) -> int:
        return int(self.is_rejected.sum())

    @property
    def winning_rate(self) -> float:
        return self.rejected / len(self.people)

    @property
    def advantage_probability(self) -> float:
        return float(self.wins.advantage.mean())

    @property
    def passed(self) -> bool:
        return self.winning_rate >= PASS_MARK

    def passes_as_best_of(self, tries: int) -> bool:
        """With the level divided among the tries, as Bonferroni would."""
        return bool(np.mean(self.adjusted_p <= FALSE_DISCOVERY_RATE / tries) >= PASS_MARK)


def alt_test(wins: Wins, epsilon: float) -> AltTest | None:
    """None if nobody has enough items. `epsilon` is the lead that a person may have, for costing more than a model."""
    people = np.flatnonzero(wins.items >= FEWEST_ITEMS)
    if not len(people):
        return None
    p = _p_values(tested := wins.of(people), epsilon)
    return AltTest(people, tested, p, benjamini_yekutieli(p))


def growth_needed(test: AltTest, epsilon: float) -> float | None:
    """How many times the items it would take to pass, if further ones went the same way. None if no number would."""
    for growth in _GROWTH:
        adjusted = benjamini_yekutieli(_p_values(test.wins, epsilon, growth))
        if np.mean(adjusted <= FALSE_DISCOVERY_RATE) >= PASS_MARK:
            return float(growth)
    return None


def _p_values(wins: Wins, epsilon: float, growth: float = 1.0) -> np.ndarray:
    """Of one-sided t-tests that each person's lead is below `epsilon`. An item's difference is 1, 0 or -1."""
    n = wins.items * growth
    variance = (wins.person_alone + wins.model_alone) / wins.items - wins.lead**2
    error = np.sqrt(np.maximum(variance, 0) / (n - 1))
    # Where every item went the same way t is infinite, as in the authors' code: the lead alone decides.
    t = np.divide(wins.lead - epsilon, error, out=np.where(wins.lead < epsilon, -np.inf, np.inf), where=error > 0)
    return np.asarray(scipy.special.stdtr(n - 1, t))


def benjamini_yekutieli(p: np.ndarray) -> np.ndarray:
    """Adjusted p-values. `scipy.stats` has this too, and takes longer to load than the whole command runs."""
    order, ranks = np.argsort(p), np.arange(1, len(p) + 1)
    scaled = p[order] * len(p) * np.sum(1 / ranks) / ranks
    adjusted = np.empty(len(p))
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return np.minimum(adjusted, 1)
