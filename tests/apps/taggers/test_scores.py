import random

import pytest
from scipy.stats import binomtest
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

from apps.questions.models import Question
from apps.taggers.scores import score

KIND = Question(key="label", kind_name="label").kind


@pytest.mark.parametrize("seed", range(3))
def test_scores_match_scikit_learn(seed):
    chance, labels = random.Random(seed), ["a", "b", "c"]
    gold, said = chance.choices(labels, [5, 2, 1], k=80), chance.choices(labels, k=80)
    scores = score(KIND, labels, (({"label": g}, {"label": s}) for g, s in zip(gold, said, strict=True)))
    expected = precision_recall_fscore_support(gold, said, labels=labels)
    for name, figures in zip(("precision", "recall", "f1", "finals"), expected, strict=True):
        assert [row[name] for row in scores["labels"]] == pytest.approx(list(figures))
    assert scores["value"] == pytest.approx(accuracy_score(gold, said))
    interval = binomtest(round(scores["value"] * 80), 80).proportion_ci(method="wilson")
    assert scores["ci"] == pytest.approx(tuple(interval))
    assert scores["random"] == pytest.approx(1 / 3)


def test_a_figure_that_rests_on_nothing_is_undefined():
    assert score(KIND, ["a", "b"], []) is None
    assert score(KIND, ["a", "b"], [({"label": "b"}, {"label": "a"})])["labels"][1]["precision"] is None
