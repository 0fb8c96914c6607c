"""Choosing the number of topics and the run, by coherence (section 4.1 of the paper)."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from workers.nlp.checkpoint import NO_CHECKPOINT, Checkpoint, State
from workers.nlp.contract import ModelError, Progress
from workers.nlp.topics.assignments import Assignments
from workers.nlp.topics.coherence import Coherence
from workers.nlp.topics.corpus import PackedPosts, prepare
from workers.nlp.topics.gibbs import UNASSIGNED, Chain
from workers.nlp.topics.model import Model

SWEEP = range(5, 81, 5)
RUNS = 3
ITERATIONS = 50
POSTS_PER_TOPIC = 10
SWEEP_SAMPLE = 20_000


@dataclass(frozen=True)
class TopicFit:
    model: Model
    coherence: list[tuple[int, float]]  # (topics tried, the best run's NPMI)
    posts: int  # fitted on
    sizes: list[int]  # posts per topic, largest first


@dataclass
class _Sampler:
    """Runs chains on one stream of random numbers, reporting their iterations as one job."""

    vocabulary_size: int
    rng: np.random.Generator
    total: int  # iterations
    keep_topics: bool
    progress: Progress
    checkpoint: Checkpoint
    done: int = 0

    def run(self, posts: PackedPosts, labels: np.ndarray, topics: int, message: str) -> Chain:
        end = self.done + ITERATIONS
        part = self.checkpoint.part(f"chain {end // ITERATIONS}")
        if saved := part.restore():
            labels, self.done, self.rng.bit_generator.state = saved["labels"], saved["done"], saved["chance"]
        chain = Chain(posts, labels, topics=topics, vocabulary_size=self.vocabulary_size)

        def state() -> State:
            return {"labels": chain.labels, "done": self.done, "chance": self.rng.bit_generator.state}

        while self.done < end:
            chain.step(self.rng, keep_topics=self.keep_topics)
            self.done += 1
            if self.done % 5 == 0:
                self.progress(self.done, self.total, message)
                part.save_if_due(state)
        part.finish(state())
        return chain

    def best(self, posts: PackedPosts, candidates: list[int]) -> tuple[Chain, list[tuple[int, float]]]:
        """The most coherent chain, the first of equals, and the best score at each number of topics."""
        coherence = Coherence(posts, self.vocabulary_size)
        best, curve = None, dict.fromkeys(candidates, -np.inf)
        for topics in candidates:
            for run in range(1, RUNS + 1):
                labels = self.rng.permutation(len(posts)) % topics
                chain = self.run(posts, labels, topics, f"Trying {topics} topics, run {run} of {RUNS}")
                score = coherence.of_topics(chain.counts, chain.sizes)
                if score > max(curve.values()):
                    best = chain
                curve[topics] = max(curve[topics], score)
        assert best is not None
        return best, list(curve.items())


def fit(
    texts: Iterable[str], *, topics: int | None, seed: int, progress: Progress, checkpoint: Checkpoint = NO_CHECKPOINT
) -> TopicFit:
    """Exactly `topics` topics, or with None the most coherent run of a sweep, without its empty topics."""
    if topics is not None and topics < 2:
        raise ModelError("Ask for at least 2 topics, or give no number to have one chosen.")
    posts, vocabulary = prepare(texts, needed=POSTS_PER_TOPIC * (topics or SWEEP[0]), progress=progress)
    candidates = [topics] if topics else [number for number in SWEEP if POSTS_PER_TOPIC * number <= len(posts)]
    sampling = topics is None and len(posts) > SWEEP_SAMPLE
    sampler = _Sampler(
        vocabulary_size=len(vocabulary),
        rng=np.random.default_rng(seed),
        total=ITERATIONS * (RUNS * len(candidates) + sampling),
        keep_topics=topics is not None,
        progress=progress,
        checkpoint=checkpoint.part(_fingerprint(posts)),
    )
    if sampling:
        sample = sampler.rng.permutation(len(posts)) < SWEEP_SAMPLE
        chain, curve = sampler.best(posts.select(sample), candidates)
        # Starting from the winner keeps the topics that were scored; a fresh chain would find others.
        labels = np.full(len(posts), UNASSIGNED)
        labels[sample] = chain.labels
        chain = sampler.run(posts, labels, len(chain.sizes), f"Sorting all posts into {len(chain.sizes)} topics")
    else:
        chain, curve = sampler.best(posts, candidates)
    order = np.argsort(-chain.sizes, kind="stable")
    assignments = Assignments.of(posts, np.argsort(order).astype(np.int32)[chain.labels])
    order = order[: np.count_nonzero(chain.sizes)]
    sizes = chain.sizes[order]
    return TopicFit(Model(vocabulary, chain.counts[:, order], sizes, assignments), curve, len(posts), sizes.tolist())


def _fingerprint(posts: PackedPosts) -> str:
    """The texts come as a stream, so only here is it known whether a checkpoint is of the same ones."""
    return hashlib.sha256(posts.starts.tobytes() + posts.words.tobytes()).hexdigest()
