"""A text classifier on a BERT-like encoder: fine-tuning it, running it and storing it."""

import copy
from collections.abc import Sequence, Sized
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import nn

from workers.nlp import storing
from workers.nlp.bases import TRAINED_WINDOW, Base, Head, load_base
from workers.nlp.batching import BatchProgress, pad, run_batched, token_budget
from workers.nlp.checkpoint import State
from workers.nlp.classifier import pooling
from workers.nlp.contract import Context
from workers.nlp.devices import inference
from workers.nlp.fitting import Objective, Schedule, as_tensors, fit
from workers.nlp.windows import covering

DESIGN_FILE, WEIGHTS_FILE = "classifier.json", "classifier.safetensors"
_STORED = ("classes", "multiple", "window", "background")
HEAD_RATE = 3e-3  # the output layer starts from nothing, and would barely move at an encoder's rate
WINDOWS_WITH_GRADIENT = 8  # per text, since they must be in memory together; a longer text gives its best

Targets = Sequence[Sequence[int]]  # for each text, the classes that apply
Labelled = tuple[Sequence[str], Targets]


class Classifier(nn.Module):
    """Scores a text by each class's best window. The embeddings and the first layer stay the base's own."""

    def __init__(self, base: Base, classes: int, multiple: bool, window: int | None, background: int | None) -> None:
        super().__init__()
        self.base, self.classes, self.multiple = base, classes, multiple
        self.background = None if multiple else background  # see `pooling`
        self.window = min(base.window, window or TRAINED_WINDOW)
        self.best_epoch: int | None = None  # counted from 1, after a training with development texts
        layers = base.layers()
        self.embeddings, self.first = base.model.base_model.requires_grad_(False).embeddings, layers[0]
        self.later = copy.deepcopy(layers[1:]).requires_grad_(True)
        self.head = nn.Linear(base.width, classes, device=base.device)
        nn.init.normal_(self.head.weight, std=0.02)
        nn.init.zeros_(self.head.bias)
        # Stays in eval mode while it trains too, since dropout is slow on a CPU.
        self.eval()

    def windows(self, text: str) -> list[list[int]]:
        """Rows of input: at least one, even for a text with no tokens."""
        ids = self.base.encode(text).ids
        parts = [ids[read.start : read.stop] for read, _ in covering(len(ids), self.window)]
        return [self.base.with_special_tokens(part) for part in parts or [[]]]

    def forward(self, rows: Sequence[Sequence[int]]) -> torch.Tensor:
        inputs = pad(rows, self.base.tokenizer.pad_token_id, self.base.device)
        real = inputs["attention_mask"]
        states = self.embeddings(input_ids=inputs["input_ids"])
        for layer in [self.first, *self.later]:
            states = layer(states, real.bool()[:, None, None, :])
        # The mean token says more than the first one before fine-tuning, so few examples go further.
        return self.head((states.float() * real[..., None]).sum(1) / real.sum(1, keepdim=True)).float()

    def scores(self, texts: Sequence[str], report: BatchProgress | None = None) -> torch.Tensor:
        windows = [self.windows(text) for text in texts]
        if not windows:
            return torch.empty(0, self.classes)
        return self.by_text(self.window_scores([row for each in windows for row in each], report), windows)

    def window_scores(self, rows: Sequence[Sequence[int]], report: BatchProgress | None) -> torch.Tensor:
        """Windows by classes, with no gradient."""

        def run(batch: list[int]) -> list[torch.Tensor]:
            with inference(self.base.device):
                return list(self([rows[index] for index in batch]).cpu())

        return torch.stack(run_batched(rows, run, budget=token_budget(self.base.device), report=report))

    def by_text(self, scores: torch.Tensor, windows: Sequence[Sized]) -> torch.Tensor:
        parts = scores.split([len(each) for each in windows])
        return torch.stack([pooling.pooled(part, self.multiple, self.background) for part in parts])

    def probabilities(self, texts: Sequence[str], report: BatchProgress | None = None) -> np.ndarray:
        """Texts by classes. A row sums to 1 unless several classes can apply."""
        scores = self.scores(texts, report).double()
        return (scores.sigmoid() if self.multiple else scores.softmax(-1)).numpy()

    def losses(self, scores: torch.Tensor, targets: Targets) -> torch.Tensor:
        wanted = torch.tensor(multi_hot(targets, self.classes), dtype=scores.dtype, device=scores.device)
        if self.multiple:
            return nn.functional.binary_cross_entropy_with_logits(scores, wanted, reduction="none").mean(-1)
        losses = nn.functional.cross_entropy(scores, wanted, reduction="none")
        if (is_open := wanted.sum(-1) > 1).any():  # a text that is of one of several classes, not known which
            among = scores[is_open].masked_fill(wanted[is_open] == 0, -torch.inf)
            losses = losses.index_put((is_open,), scores[is_open].logsumexp(-1) - among.logsumexp(-1))
        return losses

    def save(self, folder: Path) -> None:
        storing.save_weights(self, folder / WEIGHTS_FILE)
        storing.save_json({name: getattr(self, name) for name in _STORED}, folder / DESIGN_FILE)

    @classmethod
    def load(cls, base: str, folder: Path, labels: Sequence[str] = ()) -> "Classifier":
        """`labels` tell the background class, where the stored files do not record it."""
        with storing.reading_files():
            design = storing.load_json(folder / DESIGN_FILE)
            classes, multiple, window = design["classes"], design["multiple"], design["window"]
            background = design.get("background", pooling.background_by_name(labels))
            saved = load_file(folder / WEIGHTS_FILE)
        classifier = cls(load_base(base, Head.NONE), classes, multiple, window, background)
        storing.restore_weights(classifier, saved)
        return classifier


def multi_hot(targets: Targets, classes: int) -> np.ndarray:
    """Texts by classes: whether the class applies."""
    table = np.zeros((len(targets), classes), dtype=bool)
    for row, target in zip(table, targets, strict=True):
        row[list(target)] = True
    return table


def chosen(probabilities: np.ndarray, multiple: bool) -> np.ndarray:
    """Texts by classes: whether the class is predicted."""
    if multiple:
        return probabilities >= 0.5
    return np.eye(probabilities.shape[1], dtype=bool)[probabilities.argmax(1)]


@dataclass(frozen=True)
class _TrainingText:
    windows: list[list[int]]
    target: Sequence[int]

    def __len__(self) -> int:
        return sum(map(len, self.windows[:WINDOWS_WITH_GRADIENT]))


class _Objective(Objective):
    """One training's loss function, and the best weights so far."""

    def __init__(self, classifier: Classifier, examples: list[_TrainingText], dev: Labelled | None) -> None:
        self.classifier, self.dev = classifier, dev
        self.usual_length = sum(map(len, examples)) / len(examples)
        self.step_losses: list[float] = []
        self.best: tuple[tuple[float, float], dict[str, torch.Tensor]] | None = None

    def loss_of(self, examples: Sequence[_TrainingText]) -> torch.Tensor:
        windows = [self._windows_to_train_on(example) for example in examples]
        scores = self.classifier.by_text(self.classifier([row for each in windows for row in each]), windows)
        losses = self.classifier.losses(scores, [example.target for example in examples])
        self.step_losses += losses.tolist()
        # The loop weighs a loss by its tokens. Here a short text counts as much as a long one.
        return losses.sum() * self.usual_length / sum(map(len, examples))

    def _windows_to_train_on(self, example: _TrainingText) -> list[list[int]]:
        """Every window is read, and those that decide the text's score are then read again with a gradient."""
        if len(example.windows) <= WINDOWS_WITH_GRADIENT:
            return example.windows
        classifier = self.classifier
        scores = classifier.window_scores(example.windows, self.stay_cancellable)
        each = pooling.margins(scores, classifier.multiple, classifier.background)
        torch.clear_autocast_cache()  # or mixed precision would reuse the copies of the weights that have no gradient
        places = pooling.deciding_windows(each, example.target, classifier.background, WINDOWS_WITH_GRADIENT)
        return [example.windows[place] for place in places]

    def shown_loss(self, loss: float) -> float:
        losses, self.step_losses = self.step_losses, []
        return sum(losses) / len(losses)

    def end_epoch(self, number: int) -> None:
        """Keep the best, by the mean F1 of the classes on the development texts, and then by their loss."""
        if not self.dev:
            return
        (texts, targets), classifier = self.dev, self.classifier
        scores = classifier.scores(texts, self.stay_cancellable)
        got = chosen(scores.double().sigmoid().numpy(), classifier.multiple)
        wanted = multi_hot(targets, classifier.classes)
        f1 = 2 * (got & wanted).sum(0) / np.maximum(1, got.sum(0) + wanted.sum(0))
        merit = (float(f1.mean()), -classifier.losses(scores, targets).mean().item())
        if self.best is None or merit > self.best[0]:
            self.best, classifier.best_epoch = (merit, storing.copied_weights(classifier)), number

    def state(self) -> State:
        if self.best is None:
            return {}
        return {"merit": self.best[0], "weights": self.best[1], "epoch": self.classifier.best_epoch}

    def restore(self, state: State) -> None:
        if state:
            self.best = (tuple(state["merit"]), as_tensors(state["weights"]))
            self.classifier.best_epoch = state["epoch"]


def fine_tune(
    base: Base,
    texts: Sequence[str],
    targets: Targets,
    *,
    labels: Sequence[str],
    schedule: Schedule,
    context: Context,
    multiple: bool = False,
    dev: Labelled | None = None,
    window: int | None = None,
) -> Classifier:
    """With `dev`, the epoch that does best on it is kept. `window` is the most tokens read at once."""
    if (background := pooling.background_by_name(labels)) is None:
        background = pooling.background_by_share(targets)
    torch.manual_seed(context.seed)
    classifier = Classifier(base, len(labels), multiple, window, background)
    examples = [_TrainingText(classifier.windows(text), target) for text, target in zip(texts, targets, strict=True)]
    objective = _Objective(classifier, examples, dev)
    rates = [([*classifier.later.parameters()], schedule.learning_rate), ([*classifier.head.parameters()], HEAD_RATE)]
    fit(objective, lambda: examples, schedule, rates, context)
    if objective.best:
        storing.restore_weights(classifier, objective.best[1])
    return classifier
