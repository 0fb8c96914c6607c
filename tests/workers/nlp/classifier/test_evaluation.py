import numpy as np
import pytest

from apps.taggers.tables import as_lines
from workers.nlp.classifier.baseline import ngram_probabilities
from workers.nlp.classifier.evaluation import negative_class, tables


@pytest.mark.parametrize(
    ("labels", "negative"),
    [("sport,None,faith", 1), ("non-hateful,hateful", 0), ("yes,no", 1), ("novel,poem", 1), ("a,b,c", None)],
)
def test_which_label_the_others_are_set_against(labels, negative):
    assert negative_class(labels.split(","), multiple=False) == negative
    assert negative_class(labels.split(","), multiple=True) is None


def test_a_worked_table():
    wanted = np.eye(3, dtype=bool)[[0, 0, 1, 1]]
    model = np.array([[0.9, 0.1, 0], [0.4, 0.3, 0.3], [0.1, 0.8, 0.1], [0.45, 0.05, 0.5]])
    column = np.array([0.1, np.nan, 0.5, 0.2])
    both, first, second = tables(["none", "a", "b"], False, wanted, {"M": model}, {"C": column}, np.arange(4))
    assert [[row[key] for key in ("n", "auc", "precision", "recall", "f1")] for row in both["rows"]] == [
        [4, 0.5, 0.5, 0.5, 0.5],
        [3, 1, 1, 0.5, 2 / 3],
        [4, 0.75, 2 / 3, 1, 0.8],
    ]
    assert [row["recall"] for row in first["rows"]] == [1 / 3, 0.5]
    assert [(row["auc"], row["f1"], row["ci"]) for row in second["rows"]] == [(None, None, None)] * 2
    title, random, imported, _ = as_lines([both])
    assert title == "any category against none, 2 of 4 test finals:"
    assert random == "  Random  AUC 0.50  precision 0.50  recall 0.50  F1 0.50"
    assert imported.endswith("on the 3 with a score")


def test_the_baseline_sees_word_order_and_copes_with_a_class_it_never_saw():
    texts, wanted = ["a b", "b a"], np.eye(3, dtype=bool)[[0, 2]]
    for multiple in (False, True):
        probabilities = ngram_probabilities(texts, wanted, texts, multiple)
        assert probabilities.argmax(1).tolist() == [0, 2] and not probabilities[:, 1].any()
