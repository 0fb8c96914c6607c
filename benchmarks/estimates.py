"""How often 95% intervals of corrected estimates hold the truth, over seeded draws of the people's sample.

Give it CEBaB as Calderon, Reichart and Dror published it (github.com/nitaytech/AltTest), in the native format, to
draw from real people's and models' labels in place of synthetic populations.
"""

import argparse
import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from apps.analysis.statistics.powered import Paired, mean
from apps.analysis.statistics.powered_differences import difference
from apps.analysis.statistics.powered_regression import label_as_outcome, label_as_regressor
from apps.analysis.statistics.regression import indicators
from apps.analysis.statistics.results import Interval

# The truth, the corrected interval and the people's alone. An interval is None where a reason was given instead.
Draw = tuple[float, Interval | None, Interval | None]
Generator = np.random.Generator
_ITEMS = 5000


def published(path: Path) -> Iterator[tuple[str, str, np.ndarray, np.ndarray]]:
    """For each model and label: the share of each item's readers who gave it, and whether the model did."""
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    given = [[each["label"] for each in row["annotations"]] for row in rows]
    guessed = [{each["tagger"]: each["label"] for each in row["predictions"]} for row in rows]
    for model in sorted({name for each in guessed for name in each}):
        for label in sorted({name for each in given for name in each}):
            people = np.array([each.count(label) / len(each) for each in given])
            yield model, label, people, np.array([each.get(model) == label for each in guessed], float)


def from_corpus(people: np.ndarray, predicted: np.ndarray, n: int, chance: Generator) -> Draw:
    seen, drawn = np.full(len(people), np.nan), chance.choice(len(people), n, replace=False)
    seen[drawn] = people[drawn]
    return _of_mean(float(people.mean()), Paired.of(seen, predicted))


def coverage(draw: Callable[[Generator], Draw], draws: int) -> tuple[float, float, float, float]:
    """The corrected interval's coverage and the people's, the ratio of their widths, and the share with no figure."""
    chance = np.random.default_rng(0)
    rows = np.array([(truth, *a, *b) for truth, a, b in (draw(chance) for _ in range(draws)) if a and b])
    truth, low, high, own_low, own_high = rows.T
    covered, own = ((low <= truth) & (truth <= high)).mean(), ((own_low <= truth) & (truth <= own_high)).mean()
    return covered, own, (high - low).mean() / (own_high - own_low).mean(), 1 - len(rows) / draws


def _of_mean(truth: float, data: Paired) -> Draw:
    found = mean(data)
    return truth, found.interval, found.people_only.interval if found.people_only else None


def _labelled(
    rates: np.ndarray, missed: float | np.ndarray, invented: float, n: int, chance: Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The true labels, the same with NaN outside the sample, and the model's."""
    truth = chance.random(_ITEMS) < rates
    predicted = truth ^ (chance.random(_ITEMS) < np.where(truth, missed, invented))
    return truth, np.where(np.arange(_ITEMS) < n, truth, np.nan), predicted


def rate(true: float, missed: float, invented: float, n: int, chance: Generator) -> Draw:
    return _of_mean(true, Paired.of(*_labelled(np.array(true), missed, invented, n, chance)[1:]))


def clustered_rate(count: int, n: int, chance: Generator) -> Draw:
    clusters = chance.integers(count, size=_ITEMS)
    rates, missed = chance.beta(2, 3, count)[clusters], chance.beta(1, 5, count)[clusters]
    return _of_mean(0.4, Paired.of(*_labelled(rates, missed, 0.05, n, chance)[1:], clusters))


def by_group(base: float, error: float, n: int, chance: Generator, *, control: bool = False, count: int = 0) -> Draw:
    """The second group's rate is half as high again, and the model misses the label twice as often there."""
    clusters = chance.integers(count or _ITEMS, size=_ITEMS) if count else np.arange(_ITEMS)
    strata = chance.integers(3, size=_ITEMS)
    groups = (chance.random(_ITEMS) < 0.3 + 0.15 * strata * control).astype(int)[clusters]
    rates = base * (1 + groups / 2 + control * (strata - 1) / 4)
    rates = rates + bool(count) * base * chance.uniform(-0.6, 0.6, _ITEMS)[clusters]
    data = Paired.of(*_labelled(rates, error * (1 + groups), error * base, n, chance)[1:], clusters if count else None)
    if control:
        test = label_as_outcome(data, groups, indicators(strata)).overall
    else:
        test = difference(mean(data.where(groups == 1)), mean(data.where(groups == 0)))
    return base / 2, test.interval, test.people_only.interval if test.people_only else None


def by_label(true: float, error: float, n: int, chance: Generator, *, control: bool = False, count: int = 0) -> Draw:
    """A skewed number is higher by 1 under the label, and the model misses the label more often where it is low."""
    strata, clusters = chance.integers(3, size=_ITEMS), chance.integers(count or 1, size=_ITEMS)
    noise = chance.gamma(2, 0.7, _ITEMS) + bool(count) * chance.normal(0, 0.5, _ITEMS)[clusters]
    rates = true * (1 + control * (strata - 1) / 2)
    truth, seen, predicted = _labelled(rates, error * np.where(noise < 1.2, 1.5, 0.5), error * true, n, chance)
    numbers, is_sampled = truth + noise + control * strata, ~np.isnan(seen)
    rest, having = (
        Paired(
            *(is_sampled, numbers, 1.0 * (seen == side), numbers, 1.0 * (predicted == side), np.arange(_ITEMS)),
            clusters=clusters if count else None,
            is_rate=False,
        )
        for side in (0, 1)
    )
    if control:
        test = label_as_regressor([rest, having], indicators(strata)).overall
    else:
        test = difference(mean(having), mean(rest), is_rate=False)
    return 1.0, test.interval, test.people_only.interval if test.people_only else None


SYNTHETIC: dict[str, Callable[..., Draw]] = {
    "Rate 40%, biased model": partial(rate, 0.4, 0.3, 0.05),
    "Rate 40%, 3% errors": partial(rate, 0.4, 0.07, 0.003),
    "Rate 40%, 0.5% errors": partial(rate, 0.4, 0.012, 0.0),
    "Rate 40%, useless model": partial(rate, 0.4, 0.5, 0.5),
    "Rate 5%": partial(rate, 0.05, 0.3, 0.02),
    "Rate 1%": partial(rate, 0.01, 0.3, 0.005),
    "Rate, 100 clusters": partial(clustered_rate, 100),
    "Rate, 20 clusters": partial(clustered_rate, 20),
    "Difference": partial(by_group, 0.3, 0.15),
    "Difference, rare label": partial(by_group, 0.03, 0.15),
    "Difference, 1% errors": partial(by_group, 0.3, 0.01),
    "Difference, 60 clusters": partial(by_group, 0.3, 0.15, count=60),
    "Regression": partial(by_group, 0.3, 0.15, control=True),
    "Regression, rare label": partial(by_group, 0.03, 0.15, control=True),
    "Regression, 1% errors": partial(by_group, 0.3, 0.01, control=True),
    "Regression, 60 clusters": partial(by_group, 0.3, 0.15, control=True, count=60),
    "Number by label": partial(by_label, 0.3, 0.15),
    "Number by label, rare label": partial(by_label, 0.08, 0.15),
    "Number by label, 1% errors": partial(by_label, 0.3, 0.01),
    "Number by label, control": partial(by_label, 0.3, 0.15, control=True),
    "Number by label, control, 1% errors": partial(by_label, 0.3, 0.01, control=True),
    "Number by label, control, 60 clusters": partial(by_label, 0.3, 0.15, control=True, count=60),
}


def _print(title: str, draw: Callable[..., Draw], sizes: list[int], draws: int) -> None:
    cells = [coverage(partial(draw, n), draws) for n in sizes]
    print(
        f"{title:<38}" + "".join(f"{a:11.1%}{b:7.1%}{width:6.2f}{none:5.0%}" for a, b, width, none in cells), flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.estimates", description=__doc__)
    parser.add_argument("corpus", type=Path, nargs="?", help="such as cebab.jsonl; default: synthetic populations")
    parser.add_argument("--draws", type=int, default=1000)
    parser.add_argument("--sizes", type=int, nargs="+", default=[50, 100, 200], help="of the people's sample")
    parser.add_argument("--only", default="", metavar="WORD", help="the synthetic populations with this in their title")
    options = parser.parse_args()
    print("Coverage, the people's alone, width as a share of theirs, and draws with no figure")
    print(" " * 38 + "".join(f"{f'n = {n}':>29}" for n in options.sizes))
    if options.corpus:
        for model, label, people, predicted in published(options.corpus):
            _print(f"{model}, {label}", partial(from_corpus, people, predicted), options.sizes, options.draws)
    for title, draw in {} if options.corpus else SYNTHETIC.items():
        if options.only in title:
            _print(title, draw, options.sizes, options.draws)


if __name__ == "__main__":
    main()
