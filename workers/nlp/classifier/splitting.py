"""The paper's 80:10:10 split, for finals that come with none. It depends on the finals alone, not on a seed."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from workers.nlp.holdout import hash_fraction

SHARE = 0.1
FEWEST_DEV = 10  # fewer would pick an epoch by luck, and are better spent on learning


class Split(NamedTuple):
    """Indices into the finals."""

    train: list[int]
    dev: list[int]
    test: list[int]
    clusters: list[list[int]]  # finals with the same text or group, which stay in one part


def split(texts: Sequence[str], targets: Sequence[Sequence[int]], groups: Sequence[str | None]) -> Split:
    """Stratified by each cluster's rarest class, so that a small class reaches every part."""
    sizes = Counter(label for target in targets for label in target)
    clusters = find_clusters(texts, groups)
    strata = defaultdict(list)
    for cluster in sorted(clusters, key=lambda cluster: min(hash_fraction(groups[n] or texts[n]) for n in cluster)):
        labels = {label for n in cluster for label in targets[n]}
        strata[min(labels, key=lambda label: (sizes[label], label), default=None)].append(cluster)
    train, dev, test = [], [], []
    for stratum in strata.values():
        held = int(SHARE * len(stratum) + 0.5)
        test += [n for cluster in stratum[:held] for n in cluster]
        dev += [n for cluster in stratum[held : 2 * held] for n in cluster]
        train += [n for cluster in stratum[2 * held :] for n in cluster]
    if len(dev) < FEWEST_DEV:
        train, dev = train + dev, []
    return Split(sorted(train), sorted(dev), sorted(test), clusters)


def as_given(texts: Sequence[str], groups: Sequence[str | None], dev: Collection[int], first_test: int) -> Split | None:
    """The project's own split, whose test finals start at `first_test`. None if that divides a cluster."""
    clusters = find_clusters(texts, groups)
    if any(min(cluster) < first_test <= max(cluster) for cluster in clusters):
        return None
    whole = {n for cluster in clusters if all(n in dev for n in cluster) for n in cluster}
    if not FEWEST_DEV <= len(whole) < first_test:
        whole = set()
    train = [n for n in range(first_test) if n not in whole]
    return Split(train, sorted(whole), list(range(first_test, len(texts))), clusters)


def find_clusters(texts: Sequence[str], groups: Sequence[str | None]) -> list[list[int]]:
    """Finals linked by their text or their group. A text that is in two groups joins them."""
    from scipy.cluster.hierarchy import DisjointSet  # slow to import, and every job loads this module

    clusters = DisjointSet(range(len(texts)))
    # An uncased model cannot tell texts apart by their case or spacing.
    for keys in ([" ".join(text.casefold().split()) for text in texts], groups):
        firsts: dict[str, int] = {}
        for place, key in enumerate(keys):
            if key is not None:
                clusters.merge(place, firsts.setdefault(key, place))
    return [sorted(cluster) for cluster in clusters.subsets()]
