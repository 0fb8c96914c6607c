"""Training a span network on windows of text, then its gate on the hints seen meanwhile, and scoring the result."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import torch

from apps.gazetteer.matching import Matcher, Pattern
from workers.nlp.checkpoint import State
from workers.nlp.contract import Answer, Context, Example, Training
from workers.nlp.fitting import Objective, Rates, Schedule, fit
from workers.nlp.tybert.gate import hint_features
from workers.nlp.tybert.network import Network
from workers.nlp.tybert.passages import Passage
from workers.nlp.tybert.recipes import TaggedText, TrainingHints
from workers.nlp.tybert.tagging import SpanTagger
from workers.nlp.tybert.tags import WordRun

# The gate learns from the hints of the last steps, when the network has almost stopped changing.
GATE_SHARE_OF_ROWS, GATE_MOST_ROWS = 0.5, 2_000
TEXTS_PER_REPORT = 32


@dataclass(frozen=True)
class TrainingWindow:
    passage: Passage  # one window
    targets: torch.Tensor  # for each word a tag, or a probability for every tag
    right: frozenset[WordRun]  # the hints that the gate should follow

    def __len__(self) -> int:
        return len(self.passage)


def training_windows(
    corpus: Sequence[TaggedText], all_drawn: Sequence[TrainingHints], all_targets: Iterable[torch.Tensor], size: int
) -> list[TrainingWindow]:
    """One epoch's rows, from each text's hints and targets."""
    rows = []
    for text, drawn, targets in zip(corpus, all_drawn, all_targets, strict=True):
        passage = replace(text.passage, hints=drawn.hints)
        standing = [span for span in text.spans if not any(span.overlaps(other) for other in drawn.invented)]
        for words, _ in passage.windows(size):
            right = frozenset(span.shifted(-words.start) for span in [*standing, *drawn.invented])
            rows.append(TrainingWindow(passage.cut(words), targets[words.start : words.stop], right))
    return rows


class _Objective(Objective):
    """Also collects the latest hinted rows, for the gate: each one's features, and which of its hints were right."""

    def __init__(self, network: Network) -> None:
        self.network, self.hinted_rows = network, 0
        self.seen: deque[tuple[torch.Tensor, list[bool]]] = deque(maxlen=GATE_MOST_ROWS)

    def loss_of(self, rows: Sequence[TrainingWindow]) -> torch.Tensor:
        scores, states = self.network([row.passage for row in rows])
        if self.network.gate:
            lengths = [len(row.targets) for row in rows]
            read = scores.detach().softmax(-1).cpu().split(lengths), states.detach().float().cpu().split(lengths)
            for row, probabilities, last in zip(rows, *read, strict=True):
                if hints := row.passage.hints:
                    self.seen.append((hint_features(probabilities, last, hints), [span in row.right for span in hints]))
                    self.hinted_rows += 1
        return torch.nn.functional.cross_entropy(scores, torch.cat([row.targets for row in rows]).to(scores.device))

    def state(self) -> State:
        return {"seen": list(self.seen), "rows": self.hinted_rows}

    def restore(self, state: State) -> None:
        self.seen.extend((torch.tensor(features), right) for features, right in state["seen"])
        self.hinted_rows = state["rows"]


def train_network(
    network: Network, epoch: Callable[[], Sequence[TrainingWindow]], schedule: Schedule, rates: Rates, context: Context
) -> None:
    objective = _Objective(network)
    fit(objective, epoch, schedule, rates, context)
    if network.gate and objective.seen:
        latest = list(objective.seen)[-max(1, round(GATE_SHARE_OF_ROWS * objective.hinted_rows)) :]
        features, is_right = zip(*latest, strict=True)
        network.gate.learn(torch.cat(features), torch.tensor([right for row in is_right for right in row]))
    elif network.gate:
        network.gate, network.architecture = None, replace(network.architecture, gate=False)


def save_and_score(
    network: Network, training: Training, finals: Sequence[Example], gazetteer: Iterable[Pattern] = ()
) -> list[tuple[Answer, Answer]]:
    """(final, predicted). Matches that came with a final are not used: they may have been harvested from it."""
    network.save(training.version.folder)
    if finals:
        network.quantize()
    tagger, matcher = SpanTagger(network), Matcher(gazetteer)
    finals = sorted(finals, key=lambda final: len(final.text))
    pairs = []
    for start in range(0, len(finals), TEXTS_PER_REPORT):
        training.progress(start, len(finals), "Scoring on held-out finals")
        part = finals[start : start + TEXTS_PER_REPORT]
        answers = tagger.predict([Example(final.text, matches=matcher.find(final.text)) for final in part])
        pairs += [(final.answer or {"spans": []}, scored.answer) for final, scored in zip(part, answers, strict=True)]
    return pairs
