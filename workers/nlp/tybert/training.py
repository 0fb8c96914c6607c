"""Training a span network on windows of text, and then its gate on the hints seen meanwhile."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import torch

from workers.nlp.checkpoint import State
from workers.nlp.contract import Training
from workers.nlp.fitting import Schedule, TrainingHooks, fit
from workers.nlp.tybert.gate import hint_features
from workers.nlp.tybert.network import Network
from workers.nlp.tybert.passages import Passage
from workers.nlp.tybert.recipes import TaggedText, TrainingHints
from workers.nlp.tybert.tags import WordRun

# The gate learns from the hints of the last steps, when the network has almost stopped changing.
GATE_SHARE_OF_ROWS, GATE_MOST_ROWS = 0.5, 2_000


@dataclass(frozen=True)
class TrainingWindow:
    passage: Passage  # one window
    targets: torch.Tensor  # for each word a tag, or a probability for every tag
    right: frozenset[WordRun]  # the hints that the gate should follow

    def __len__(self) -> int:
        return len(self.passage)


def training_windows(
    text: TaggedText, drawn: TrainingHints, targets: torch.Tensor, window: int
) -> Iterator[TrainingWindow]:
    passage = replace(text.passage, hints=drawn.hints)
    standing = [span for span in text.spans if not any(span.overlaps(other) for other in drawn.invented)]
    for words, _ in passage.windows(window):
        right = frozenset(span.shifted(-words.start) for span in [*standing, *drawn.invented])
        yield TrainingWindow(passage.cut(words), targets[words.start : words.stop], right)


class _GateExamples(TrainingHooks):
    """The latest hinted rows: each one's features, and which of its hints were right."""

    def __init__(self) -> None:
        self.seen: deque[tuple[torch.Tensor, list[bool]]] = deque(maxlen=GATE_MOST_ROWS)
        self.rows = 0

    def state(self) -> State:
        return {"seen": [(features.numpy(), right) for features, right in self.seen], "rows": self.rows}

    def restore(self, state: State) -> None:
        self.seen.extend((torch.tensor(features), right) for features, right in state["seen"])
        self.rows = state["rows"]


def train_network(
    network: Network, training: Training, schedule: Schedule, epoch: Callable[[], Sequence[TrainingWindow]]
) -> None:
    hinted = _GateExamples()
    seen = hinted.seen

    def loss_of(examples: Sequence[TrainingWindow]) -> torch.Tensor:
        scores, states = network([example.passage for example in examples])
        if network.gate:
            lengths = [len(example.targets) for example in examples]
            read = scores.detach().softmax(-1).cpu().split(lengths), states.detach().float().cpu().split(lengths)
            for example, probabilities, last in zip(examples, *read, strict=True):
                if hints := example.passage.hints:
                    seen.append((hint_features(probabilities, last, hints), [span in example.right for span in hints]))
                    hinted.rows += 1
        targets = torch.cat([example.targets for example in examples]).to(scores.device)
        return torch.nn.functional.cross_entropy(scores, targets)

    fit(
        schedule,
        epoch,
        loss_of,
        hinted,
        seed=training.seed,
        progress=training.progress,
        record_loss=training.record_loss,
        checkpoint=training.checkpoint,
    )
    network.zero_grad()
    if network.gate and seen:
        features, is_right = zip(*list(seen)[-max(1, round(GATE_SHARE_OF_ROWS * hinted.rows)) :], strict=True)
        network.gate.learn(torch.cat(features), torch.tensor([right for row in is_right for right in row]))
    elif network.gate:
        network.gate, network.architecture = None, replace(network.architecture, gate=False)
