import random
from collections import Counter

import numpy as np
import pytest

from workers.nlp import topics
from workers.nlp.accounts import evaluation, features, occlusion, signal
from workers.nlp.accounts.evidence import ScoredAccount, other_topics
from workers.nlp.accounts.features import PostTopics, Seed
from workers.nlp.accounts.regression import Regression, Scorer, fit_with_follows
from workers.nlp.contract import ModelError


def post_topics(*posteriors):
    posterior = np.array(posteriors)
    return PostTopics((posterior < 0.5).astype(int), posterior >= 0.5, posterior)


def test_the_six_features_cover_only_the_posts_that_were_read():
    found = features.text_features(post_topics(0.9, 0.7, 0.2, 0.2, 1.0), np.array([0.8, 0.6, 0.1, 0.3]))
    assert found == pytest.approx([0.5, 0.9, 0.5, 0.7, 0.2, 0.8])


def test_several_topics_count_as_one():
    found = PostTopics.of(np.array([[0.5, 0.3, 0.2], [0.1, 0.6, 0.3], [0.1, 0.2, 0.7], [0, 0, 0]]), [0, 2])
    assert found.inside.tolist() == [True, False, True, False]
    assert found.posterior == pytest.approx([0.7, 0.4, 0.8, 0])


def test_a_topic_that_only_one_listed_account_has_does_not_hold_its_posts():
    texts = ["ferns moss lichen spores"] * 3
    counts = np.array([[3, 0]] * 4 + [[0, 9]])
    model = topics.Model(["ferns", "moss", "lichen", "spores", "train"], counts, np.array([3, 9]))
    assert features.place(model, [0], texts).inside.all()
    assert not features.place_held_out(model, [0], Seed("listed", texts, None)).inside.any()
    assert features.place_held_out(model, [0], Seed("control", texts, None)).inside.all()


@pytest.mark.parametrize("length", [0, 1, 9, 64, 65, 700])
def test_the_words_that_weigh_most_are_found_at_their_code_points_in_few_trials(length):
    def log_odds(texts):
        assert len(texts) <= occlusion.MOST_TRIALS + 1
        return np.array([4 * ("we\u0301eds" in text) + 2 * ("草" in text) - 9 * ("not" in text) for text in texts])

    chance = random.Random(length)
    words = [*chance.choices(["🌱", "a,", "𝒷e", "so\n", "“to”"], k=length), "we\u0301eds!", "草"]
    chance.shuffle(words)
    text = " ".join(words)
    found = {weight: text[start:end] for start, end, weight in occlusion.weightiest(text, log_odds)}
    assert found == {1: "we\u0301eds", 0.5: "草"} if length < 65 else "we\u0301eds" in found[1]
    assert occlusion.weightiest("not so", log_odds) == occlusion.weightiest("…", log_odds) == []


def test_followed_accounts_are_the_top_overall_and_the_top_among_listed(monkeypatch):
    monkeypatch.setattr(features, "MOST_FOLLOWED", 1)
    seeds = [Seed("listed", [], {"column"})] * 2 + [Seed("control", [], {"news", "sport"})] * 3
    assert features.most_followed([*seeds, Seed("control", [], {"news"})]) == ["column", "news"]


def test_follows_collected_for_one_list_only_are_not_used():
    seeds = [Seed("listed", [], {"column"})] * 9 + [Seed("control", [], None)] * 9
    assert fit_with_follows(np.zeros((18, 6)), seeds) is None


def test_follows_cannot_lift_text_that_does_not_speak_for_itself():
    text = Regression(-1.0, [0.0] * 6, [0.0] * 6, [])
    combined = Regression(-1.0, [0.0] * 6 + [9.0], [0.0] * 7, ["column"])
    reading = ScoredAccount(Scorer(text, combined), post_topics(1, 1), np.array([0.9, 0.9]), {"column"})
    assert reading.score > 0.99
    assert len(reading.telling) == 2
    assert reading.rests_on_follows


def test_a_reason_says_in_words_which_side_of_usual_an_account_is_on():
    text = Regression(0.0, [0, 0, 2.0, 0, 0, 1.0], [0.5, 0.5, 0.25, 0.5, 0.5, 0.95], [])
    reading = ScoredAccount(Scorer(text, None), post_topics(1, 1), np.array([0.9, 0.9]), None)
    strongest, *_, weakest = reading.explanation()["contributions"]
    assert (strongest["words"], strongest["weight"]) == ("It posts on the topic more often than usual", 1.5)
    assert strongest["feature"] == "Share of posts in the topic: 1.00, against a mean of 0.25"
    assert weakest["words"] == "Its most telling post reads less like the rhetoric than usual"


def test_the_cap_on_training_posts_spares_the_scarcest_kind():
    seeds = [Seed("listed", ["a"] * 90, None)] * 2 + [Seed("comparison", ["b"] * 6, None)]
    seeds.append(Seed("control", ["c"] * 500, None))
    where = [post_topics(*[float(seed.group != "control")] * len(seed.texts)) for seed in seeds]
    posts = signal.weak_labels(seeds, where, signal.Settings(max_posts=60))
    assert Counter(post.text for post in posts) == {"a": 27, "b": 6, "c": 27}
    with pytest.raises(ModelError, match="two or more listed"):
        signal.weak_labels(seeds[1:], where[1:], signal.Settings())


def test_bert_on_a_large_corpus_has_the_papers_schedule_and_a_small_corpus_gets_more_steps():
    assert signal.schedule(signal.Settings(), posts=20_000, width=768) == (4, 32, 2e-5)
    assert signal.schedule(signal.Settings(), posts=80, width=384) == (8, 8, 1e-4)
    assert signal.schedule(signal.Settings(1, 2, 0.5), posts=80, width=384) == (1, 2, 0.5)


def test_the_table_and_the_curve_match_a_worked_example():
    groups = ["listed"] * 4 + ["comparison"] * 2 + ["control"] * 2
    scores = np.array([0.97, 0.8, 0.6, 0.3, 0.7, 0.1, 0.2, 0.1])
    found = evaluation.evaluate(dict.fromkeys(evaluation.ROWS, scores), groups)
    row, curve = found["rows"][-1], {point.pop("threshold"): point for point in found["curve"]}
    assert [row[key] for key in ("auc", "precision", "recall", "f1")] == [14 / 16, 0.75, 0.75, 0.75]
    assert curve[0.5] == {"found": 4, "precision": 0.75, "recall": 0.75, "comparison": [1, 2], "control": [0, 2]}
    assert (len(curve), curve[0.99]["precision"]) == (20, None)
    timid = evaluation.evaluate(dict.fromkeys(evaluation.ROWS, scores / 2), groups)["rows"][-1]
    assert (timid["precision"], timid["recall"]) == (None, 0)


def test_mcnemar_is_exact_and_five_hits_are_not_certainty():
    first = np.array([True] * 9 + [False] + [True] * 5)
    second = np.array([False] * 9 + [True] + [True] * 5)
    assert evaluation.mcnemar(first, second) == pytest.approx(22 / 1024)
    assert evaluation.mcnemar(first, first) == 1
    assert evaluation.f1_interval(5, 0) == pytest.approx([0.722, 1], abs=0.001)


def test_common_ground_is_never_the_rhetorics_subject_under_another_number():
    vocabulary = ["trans", "gender", "sport", "lobby", "garden", "seeds"]
    counts = np.array([[9, 9, 0, 0], [9, 0, 0, 0], [0, 9, 0, 0], [0, 0, 9, 0], [0, 0, 0, 9], [0, 0, 0, 8]])
    likeliest = np.array([0, 1, 1, 2, 2, 3])
    reading = ScoredAccount(
        None, PostTopics(likeliest, likeliest == 0, np.zeros(6)), np.array([1, 0, 0, 1, 1, 0]), None
    )
    found = other_topics(topics.Model(vocabulary, counts, np.ones(4)), [0], reading)
    assert found == [{"words": ["garden", "seeds"], "posts": 1}]
