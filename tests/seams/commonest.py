"""A tagger that always gives the commonest final."""

import json
from collections import Counter
from types import SimpleNamespace

from workers.nlp.contract import ScoredAnswer, Trained


def train(training):
    [(answer, _)] = Counter(json.dumps(final.answer) for final in training.finals).most_common(1)
    (training.version.folder / "answer.json").write_text(answer)
    return Trained("Nothing is held out.", learned_from=len(training.finals))


def load(version):
    answer = json.loads((version.folder / "answer.json").read_text())
    return SimpleNamespace(predict=lambda examples: [ScoredAnswer(answer, 0.5) for _ in examples])
