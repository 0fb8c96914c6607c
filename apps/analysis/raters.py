"""A label's rate by a trait of the raters. It counts readings and not finals, since a final has no rater."""

from typing import NamedTuple

import scipy

from apps.agreement.by_trait import Split
from apps.agreement.measures.crossed import TOO_FEW, Crossed, critical_t
from apps.analysis.statistics.results import GroupMean, SignificanceTest, with_holm

_METHOD = "t-test, clustered by rater and item"


class Comparison(NamedTuple):
    means: list[tuple[str, GroupMean]]
    tests: list[tuple[str, SignificanceTest]]


def compare(split: Split, groups: list[Crossed], *, is_share: bool) -> Comparison:
    """Each group against the one with the most raters."""
    raters = [len(split.raters(group)) for group in range(len(groups))]
    base, means = raters.index(max(raters)), []
    for name, group, count in zip(split.names, groups, raters, strict=True):
        mean = group.mean(is_share=is_share)
        means.append((name, GroupMean(len(group.values), count, mean.value, mean.ci, mean.reason or "")))
    others = [at for at in range(len(groups)) if at != base]
    tests = with_holm([_test(groups[at], groups[base], raters[at] + raters[base]) for at in others])
    names = [f"{split.names[at]} minus {split.names[base]}" for at in others]
    return Comparison(means, list(zip(names, tests, strict=True)))


def _test(group: Crossed, base: Crossed, raters: int) -> SignificanceTest:
    n, (difference, error, degrees) = len(group.values) + len(base.values), group.minus(base)
    if degrees < 1 or error < 1e-12:
        reason = TOO_FEW if degrees < 1 else "The answers do not vary within the groups."
        return SignificanceTest(_METHOD, n, raters, reason)
    t, reach = difference / error, critical_t(degrees) * error
    spread = sum(each.values.var() * len(each.values) for each in (group, base)) / (n - 2)
    return SignificanceTest(
        _METHOD,
        n,
        raters,
        p=float(2 * scipy.special.stdtr(degrees, -abs(t))),
        symbol="t",
        statistic=t,
        df=(degrees,),
        difference=difference,
        interval=(difference - reach, difference + reach),
        effect_name="Cohen’s d",
        effect=difference / float(spread) ** 0.5,
    )
