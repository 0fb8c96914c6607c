import json
from collections import Counter
from types import SimpleNamespace

from doubleread.plugins import ScoredAnswer, Trained


def train(training):
    [(answer, count)] = Counter(json.dumps(final.answer) for final in training.finals).most_common(1)
    (training.version.folder / "model.json").write_text(f"[{answer}, {count / len(training.finals)}]")
    return Trained("Nothing is held out.", learned_from=len(training.finals))


def load(version):
    scored = ScoredAnswer(*json.loads((version.folder / "model.json").read_text()))
    return SimpleNamespace(predict=lambda examples: [scored] * len(examples))
