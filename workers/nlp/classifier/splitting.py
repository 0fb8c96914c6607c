"""The paper's 80:10:10 split, for finals that come with none. It rests on them alone and not on a seed."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from scipy.cluster.hierarchy import DisjointSet

SHARE = 0.1
FEWEST_DEV = 10  # fewer would pick an epoch by luck, and are better spent on learning


class Split(NamedTuple):
    """Places among the finals."""

    train: list[int]
    dev: list[int]
    test: list[int]
    clusters: list[list[int]]  # those that had to stay together


def split(texts: Sequence[str], targets: Sequence[Sequence[int]], groups: Sequence[str | None]) -> Split:
    """A cluster is drawn among those that share its rarest class, so that a small class reaches every part."""
    sizes = Counter(label for target in targets for label in target)
    clusters = _clusters(texts, groups)
    strata = defaultdict(list)
    for cluster in sorted(clusters, key=lambda cluster: min(_lot(groups[n] or texts[n]) for n in cluster)):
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
    """The finals from `first_test` on are the test. None if that divides a cluster."""
    clusters = _clusters(texts, groups)
    if any(min(cluster) < first_test <= max(cluster) for cluster in clusters):
        return None
    whole = {n for cluster in clusters if all(n in dev for n in cluster) for n in cluster}
    if not FEWEST_DEV <= len(whole) < first_test:
        whole = set()
    train = [n for n in range(first_test) if n not in whole]
    return Split(train, sorted(whole), list(range(first_test, len(texts))), clusters)


def _clusters(texts: Sequence[str], groups: Sequence[str | None]) -> list[list[int]]:
    """Finals linked by their text or their group. A text that is in two groups joins them."""
    clusters = DisjointSet(range(len(texts)))
    # An uncased model cannot tell texts apart by their case or spacing.
    for keys in ([" ".join(text.casefold().split()) for text in texts], groups):
        firsts: dict[str, int] = {}
        for place, key in enumerate(keys):
            if key is not None:
                clusters.merge(place, firsts.setdefault(key, place))
    return [sorted(cluster) for cluster in clusters.subsets()]


def _lot(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="surrogatepass")).digest()
