from math import log

import numpy as np
import pytest

from workers.nlp.topics.coherence import Coherence
from workers.nlp.topics.corpus import PackedPosts

POSTS = PackedPosts.pack([[0, 0, 1, 2], [0, 1, 4], [3, 2], [3]])


@pytest.mark.parametrize(("words", "npmi"), [([0, 1], 1), ([0, 2], 0), ([0, 3], -1), ([0, 4], log(2) / log(4))])
def test_npmi_counts_posts_and_not_repeats(words, npmi):
    assert Coherence(POSTS, 5).of_words(np.array(words)) == pytest.approx(npmi)


def test_topics_count_by_their_posts():
    counts = np.array([[1, 1, 0], [1, 0, 0], [0, 0, 0], [0, 1, 0], [0, 0, 0]])
    assert Coherence(POSTS, 5).of_topics(counts, np.array([3, 1, 0])) == pytest.approx(0.5)
