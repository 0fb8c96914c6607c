"""Teaching a network: the rows of one pass, their loss, and then the gate."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import torch

from workers.nlp.checkpoint import State
from workers.nlp.contract import Training
from workers.nlp.fitting import Companion, Schedule, fit
from workers.nlp.tybert.gate import gather_evidence
from workers.nlp.tybert.network import Network
from workers.nlp.tybert.passages import Passage
from workers.nlp.tybert.recipes import Hinting, Tagged
from workers.nlp.tybert.tags import Span

# The gate learns from the hints of the last steps, when the network has all but stopped changing.
GATE_SHARE_OF_ROWS, GATE_MOST_ROWS = 0.5, 2_000


@dataclass(frozen=True)
class Lesson:
    passage: Passage  # one window
    targets: torch.Tensor  # for each word a tag, or a probability for every tag
    right: frozenset[Span]  # what the gate should let through

    def __len__(self) -> int:
        return len(self.passage)


def lessons_of(text: Tagged, hinting: Hinting, targets: torch.Tensor, window: int) -> Iterator[Lesson]:
    passage = replace(text.passage, hints=hinting.hints)
    standing = [span for span in text.spans if not any(span.overlaps(other) for other in hinting.invented)]
    for words, _ in passage.windows(window):
        right = frozenset(span.moved(-words.start) for span in [*standing, *hinting.invented])
        yield Lesson(passage.cut(words), targets[words.start : words.stop], right)


class _Hints(Companion):
    """The latest hinted rows: each one's evidence, and which of its hints were right."""

    def __init__(self) -> None:
        self.seen: deque[tuple[torch.Tensor, list[bool]]] = deque(maxlen=GATE_MOST_ROWS)
        self.rows = 0

    def state(self) -> State:
        return {"seen": [(evidence.numpy(), right) for evidence, right in self.seen], "rows": self.rows}

    def restore(self, state: State) -> None:
        self.seen.extend((torch.tensor(evidence), right) for evidence, right in state["seen"])
        self.rows = state["rows"]


def teach(network: Network, training: Training, schedule: Schedule, epoch: Callable[[], Sequence[Lesson]]) -> None:
    hinted = _Hints()
    seen = hinted.seen

    def loss_of(lessons: Sequence[Lesson]) -> torch.Tensor:
        scores, states = network([lesson.passage for lesson in lessons])
        if network.gate:
            lengths = [len(lesson.targets) for lesson in lessons]
            read = scores.detach().softmax(-1).cpu().split(lengths), states.detach().float().cpu().split(lengths)
            for lesson, probabilities, last in zip(lessons, *read, strict=True):
                if hints := lesson.passage.hints:
                    seen.append((gather_evidence(probabilities, last, hints), [span in lesson.right for span in hints]))
                    hinted.rows += 1
        targets = torch.cat([lesson.targets for lesson in lessons]).to(scores.device)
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
        evidence, is_right = zip(*list(seen)[-max(1, round(GATE_SHARE_OF_ROWS * hinted.rows)) :], strict=True)
        network.gate.learn(torch.cat(evidence), torch.tensor([right for row in is_right for right in row]))
    elif network.gate:
        network.gate, network.design = None, replace(network.design, gate=False)
