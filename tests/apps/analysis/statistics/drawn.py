import numpy as np

from apps.analysis.statistics.observations import Observations

SEEDS = range(3)


def drawn(seed, *, groups=2, is_rate=False, clusters=None, n=None):
    """Groups of unequal size and spread, and clusters whose items are alike."""
    chance = np.random.default_rng(seed)
    n = n or int(chance.integers(150, 400))
    group = chance.choice(groups, n, p=np.arange(2, groups + 2) / np.arange(2, groups + 2).sum())
    cluster = chance.integers(clusters or 1, size=n)
    values = chance.normal(0.1 * group, 1 + 0.2 * group) + chance.normal(size=clusters or 1)[cluster] / 2
    return Observations((values > 0) * 1.0 if is_rate else values, group, cluster if clusters else None, is_rate)


def observed(*groups, clusters=None, is_rate=False):
    codes = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    return Observations(np.concatenate(groups).astype(float), codes, clusters and np.array(clusters), is_rate)


def split(data):
    return [data.of(group).values for group in data.present]
