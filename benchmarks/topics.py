"""The topic model beside tweetopic's DMM, and alone on a large corpus.

python -m benchmarks.topics compare [--posts POSTS.jsonl] [--seeds N]
python -m benchmarks.topics scale [--count N] [--topics N]

tweetopic pins an older NumPy, so keep it out of the environment:
pip install --no-deps --target FOLDER tweetopic deprecated wrapt tqdm, then run with PYTHONPATH=FOLDER.
"""

import argparse
import contextlib
import io
import json
import resource
import sys
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.metrics import normalized_mutual_info_score

from apps.core.tokens import tokenize
from workers.nlp.topics import fit, gibbs
from workers.nlp.topics.coherence import Coherence
from workers.nlp.topics.corpus import PackedPosts, prepare
from workers.nlp.topics.selection import ITERATIONS

PLANTED_TOPICS = 20
WORDS_PER_TOPIC = 1_000
SHARED_WORDS = 50_000
BATCH = 10_000

Result = tuple[float, np.ndarray, np.ndarray, np.ndarray]  # CPU seconds, labels, counts (words by topics), sizes


def quiet(done: int, total: int, message: str) -> None:
    pass


def zipf(size: int) -> np.ndarray:
    weights = 1 / np.arange(1, size + 1)
    return weights / weights.sum()


def planted(count: int) -> Iterator[tuple[str, int]]:
    """Posts of 8 to 20 words from topics of unequal size. Six words in ten are noise that all topics share."""
    chance = np.random.default_rng(0)
    for start in range(0, count, BATCH):
        shape = (min(BATCH, count - start), 20)
        topics = chance.choice(PLANTED_TOPICS, shape[0], p=zipf(PLANTED_TOPICS))
        own = chance.choice(WORDS_PER_TOPIC, shape, p=zipf(WORDS_PER_TOPIC)) + WORDS_PER_TOPIC * topics[:, None]
        shared = chance.choice(SHARED_WORDS, shape, p=zipf(SHARED_WORDS))
        rows = np.where(chance.random(shape) < 0.6, shared, SHARED_WORDS + own)
        for row, length, topic in zip(rows.tolist(), chance.integers(8, 21, shape[0]), topics.tolist(), strict=True):
            yield " ".join([f"word{word}" for word in row[:length]]), topic


def ours(posts: PackedPosts, vocabulary_size: int, topics: int, seed: int) -> Result:
    started = time.process_time()
    chance = np.random.default_rng(seed)
    chain = gibbs.Chain(posts, chance.permutation(len(posts)) % topics, topics=topics, vocabulary_size=vocabulary_size)
    for _ in range(ITERATIONS):
        chain.step(chance, keep_topics=True)
    seconds = time.process_time() - started
    labels = gibbs.posteriors(posts, chain.counts, chain.totals, chain.sizes).argmax(axis=1)
    return seconds, labels, chain.counts, chain.sizes


def theirs(posts: PackedPosts, vocabulary_size: int, topics: int, seed: int) -> Result:
    from tweetopic import DMM

    shape = (len(posts), vocabulary_size)
    matrix = csr_matrix((np.ones(len(posts.words), int), posts.words, posts.starts), shape, copy=True)
    matrix.sum_duplicates()
    np.random.seed(seed)  # its starting labels come from NumPy's global generator
    model = DMM(topics, n_iterations=ITERATIONS, alpha=gibbs.ALPHA, beta=gibbs.BETA, random_state=seed)
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        started = time.process_time()
        model.fit(matrix)
        seconds = time.process_time() - started
    return seconds, model.predict(matrix), model.components_.T, model.cluster_doc_count


def compare(name: str, rows: list[tuple[str, Any]], topics: int, seeds: int) -> None:
    """One chain against one chain, on the same tokens, priors and iterations; then the whole of our `fit`."""
    texts = [text for text, _ in rows]
    posts, vocabulary = prepare(texts, needed=topics, progress=quiet)
    known = set(vocabulary)
    rows = [row for row in rows if sum(token in known for token in tokenize(row[0])) >= 4]
    truth = [label for _, label in rows]
    coherence = Coherence(posts, len(vocabulary))
    runners = {"ours": ours, "tweetopic": theirs}
    try:
        import tweetopic  # noqa: F401
    except ImportError:
        print("tweetopic is not importable, so it is skipped; see --help.")
        del runners["tweetopic"]

    print(f"{name}: {len(posts):,} posts, {len(vocabulary):,} words, {topics} topics; mean (SD) of {seeds} seeds")
    for runner, run in runners.items():
        run(posts.select(np.arange(len(posts)) < 100), len(vocabulary), topics, 0)  # compiles, outside the timing
        figures = []
        for seed in range(seeds):
            seconds, labels, counts, sizes = run(posts, len(vocabulary), topics, seed)
            figures.append((normalized_mutual_info_score(truth, labels), coherence.of_topics(counts, sizes), seconds))
        report(f"{runner}, one chain", figures)
    figures = []
    for seed in range(seeds):
        started = time.process_time()
        fitted = fit(texts, topics=topics, seed=seed, progress=quiet)
        seconds = time.process_time() - started
        labels = fitted.model.posteriors([text for text, _ in rows]).argmax(axis=1)
        figures.append((normalized_mutual_info_score(truth, labels), fitted.coherence[0][1], seconds))
    report("ours, whole fit", figures)


def report(name: str, figures: list[tuple[float, float, float]]) -> None:
    columns = zip(("NMI", "NPMI", "CPU s"), np.mean(figures, axis=0), np.std(figures, axis=0), strict=True)
    print(f"  {name:22}", *(f"{title} {mean:.3f} ({spread:.3f}) " for title, mean, spread in columns), flush=True)


def scale(count: int, topics: int | None) -> None:
    started = time.process_time()
    fitted = fit((text for text, _ in planted(count)), topics=topics, seed=0, progress=quiet)
    seconds = time.process_time() - started
    texts, truth = zip(*islice(planted(count), BATCH), strict=True)
    nmi = normalized_mutual_info_score(truth, fitted.model.posteriors(texts).argmax(axis=1))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"{fitted.posts:,} posts fitted, {len(fitted.sizes)} topics, NMI {nmi:.3f} on the first {len(texts):,}")
    print(f"{seconds:.0f} CPU s with generating the posts, peak RSS {peak / 1e6:.0f} MB")
    print("coherence:", *(f"{number}={score:.3f}" for number, score in fitted.coherence))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    beside = commands.add_parser("compare")
    beside.add_argument("--posts", type=Path, help="JSON lines with `text`, and an `id` that starts with `SITE/`")
    beside.add_argument("--seeds", type=int, default=5)
    large = commands.add_parser("scale")
    large.add_argument("--count", type=int, default=1_000_000)
    large.add_argument("--topics", type=int, help="default: sweep")
    options = parser.parse_args()
    if options.command == "scale":
        scale(options.count, options.topics)
        return
    compare("planted", list(planted(10_000)), PLANTED_TOPICS, options.seeds)
    if options.posts:
        with options.posts.open(encoding="utf-8") as lines:
            rows = [(post["text"], post["id"].partition("/")[0]) for post in map(json.loads, lines)]
        compare(options.posts.name, rows, 10, options.seeds)


if __name__ == "__main__":
    main()
