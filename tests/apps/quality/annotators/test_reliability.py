import numpy as np
import pytest

from apps.quality.annotators import queries, reliability
from tests.apps.agreement.measures.test_dawid_skene import simulate

pytestmark = pytest.mark.once
LABELS = [frozenset({(name, None)}) for name in "abc"]


@pytest.mark.parametrize(
    ("accuracies", "items", "read_by", "gold"),
    [((0.93, 0.55), 300, 2, 30), ((0.9, 0.7, 0.55), 300, 2, 0), ((0.9, 0.7, 0.55), 200, 3, 0)],
)
def test_the_interval_holds_the_planted_accuracy(cast, monkeypatch, accuracies, items, read_by, gold):
    project, held = cast.project(labels=("a", "b", "c")), []
    matrices = np.array([np.where(np.eye(3), right, (1 - right) / 2) for right in accuracies])
    for seed in range(20):
        truth, answers = simulate(items, read_by, matrices, seed=seed)
        finals = {item: (LABELS[truth[item]], "imported") for item in range(gold)}
        monkeypatch.setattr(queries, "finals", lambda *given, finals=finals: finals)
        rows = [
            queries.BlindAnswer(i, who, "reading", LABELS[a], False) for i, who, a in np.transpose(answers).tolist()
        ]
        fit = reliability.fit(project.question, rows)
        for person, right in enumerate(accuracies):
            low, high = fit.reliability(person).interval
            held.append(low <= right <= high)
            assert high - low < 0.6
    assert np.mean(held) >= 0.9
