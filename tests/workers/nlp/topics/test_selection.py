import numpy as np
import pytest

from tests.workers.nlp.topics.planted import planted, quiet
from workers.nlp.contract import ModelError
from workers.nlp.topics import fit, selection

SIZES = [130, 110, 90, 70, 50]  # 45 accounts with ten posts each


@pytest.mark.parametrize("topics", [5, None])
def test_planted_topics_are_recovered_largest_first(topics):
    texts, _ = planted(SIZES)
    fitted = fit(iter(texts), topics=topics, seed=0, progress=quiet)
    assert (fitted.posts, fitted.sizes) == (450, SIZES)
    for topic in range(5):
        assert set(fitted.model.words(topic)) == {f"topic{topic}word{word}" for word in range(12)}
    unseen, truth = planted(SIZES, seed=1)
    assert fitted.model.posteriors(unseen).argmax(axis=1).tolist() == truth


@pytest.mark.parametrize(("posts", "last"), [(50, 5), (149, 10), (150, 15), (900, 80)])
def test_the_sweep_stops_at_ten_posts_a_topic_or_at_eighty(posts, last, monkeypatch):
    monkeypatch.setattr(selection, "ITERATIONS", 1)
    monkeypatch.setattr(selection, "RUNS", 1)
    fitted = fit(planted([300] * 3)[0][:posts], topics=None, seed=0, progress=quiet)
    assert [topics for topics, _ in fitted.coherence] == list(range(5, last + 1, 5))


def test_a_number_of_topics_is_kept_even_when_the_posts_hold_fewer():
    fitted = fit(planted(SIZES)[0], topics=20, seed=0, progress=quiet)
    assert [topics for topics, _ in fitted.coherence] == [20]
    assert len(fitted.sizes) == 20
    assert all(fitted.model.words(topic) for topic in range(20))


def test_a_large_corpus_is_swept_on_a_sample_and_then_fitted_whole(monkeypatch):
    monkeypatch.setattr(selection, "SWEEP_SAMPLE", 200)
    monkeypatch.setattr(selection, "SWEEP", range(5, 11, 5))
    reports = []
    fitted = fit(planted(SIZES)[0], topics=None, seed=0, progress=lambda *report: reports.append(report))
    assert fitted.sizes == SIZES
    done, total, message = reports[-1]
    assert done == total
    assert "all posts" in message


def test_the_seed_decides_the_result():
    texts, _ = planted(SIZES)
    first, again, other = (fit(texts, topics=20, seed=seed, progress=quiet) for seed in (1, 1, 2))
    assert first.coherence == again.coherence
    assert np.array_equal(first.model.posteriors(texts), again.model.posteriors(texts))
    assert not np.array_equal(first.model.posteriors(texts), other.model.posteriors(texts))


@pytest.mark.parametrize(("topics", "message"), [(None, "least 50 usable"), (8, "least 80 usable"), (0, "2 topics")])
def test_a_refusal_says_how_much_is_needed(topics, message):
    with pytest.raises(ModelError, match=message):
        fit(planted(SIZES)[0][:49], topics=topics, seed=0, progress=quiet)


def test_a_cancelled_job_stops_the_sampling():
    def cancel(done, total, message):
        if total:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        fit(planted(SIZES)[0], topics=5, seed=0, progress=cancel)
