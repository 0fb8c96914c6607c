"""An entailment model's inner states, as it weighs whether a text's author agrees with a prejudice.

Its own answer takes many a rebuttal for the claim. A linear probe on the states below it does far better.
"""

import hashlib
import math
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
import torch

from apps.core.language import is_foreign
from workers.nlp.bases import Base, Head, load_base
from workers.nlp.batching import run_batched, token_budget
from workers.nlp.contract import ModelError, Progress
from workers.nlp.devices import inference, uses_int8
from workers.nlp.stance import DEFAULT_MODEL, VARIABLE
from workers.nlp.stance.deberta import PackedDeberta
from workers.nlp.stance.probe import Probe, matched_pairs

# Stored probes hold only for this hypothesis and these layers.
HYPOTHESIS = "The author agrees with a prejudiced view."
DEPTH, LAYERS_AVERAGED = 11, 2


def can_read(text: str) -> bool:
    return bool(text.strip()) and not is_foreign(text, (), "en")


class Reader:
    def __init__(self, base: Base) -> None:
        config = base.model.config
        if config.model_type != "deberta-v2" or not getattr(config, "share_att_key", False) or base.model.encoder.conv:
            raise ModelError(f'{VARIABLE} names "{base.name}", which is no DeBERTa-v3 model like {DEFAULT_MODEL}.')
        self.base, self._encoder = base, PackedDeberta(base, DEPTH, int8=uses_int8(base.device))
        self._hypothesis = [*base.encode(HYPOTHESIS).ids, base.tokenizer.sep_token_id]
        self._window = self._encoder.longest - len(self._hypothesis) - 2
        self._pairs: tuple[np.ndarray, np.ndarray] | None = None

    @cached_property
    def digest(self) -> str:
        """Tells one model's weights from another's, wherever its files are."""
        weight = self.base.model.encoder.layer[0].attention.self.query_proj.weight
        return hashlib.sha256(weight.detach().cpu().numpy().tobytes()).hexdigest()

    def passages(self, text: str) -> list[str]:
        """The text, or overlapping parts of it that each fill the window, so that none is a stub."""
        offsets = self.base.encode(text).offsets
        if (spare := len(offsets) - self._window) <= 0:
            return [text]
        steps = math.ceil(spare / (0.75 * self._window))
        starts = [spare * step // steps for step in range(steps + 1)]
        return [text[offsets[start][0] : offsets[start + self._window - 1][1]] for start in starts]

    def features(self, passages: Sequence[str], progress: Progress | None = None) -> np.ndarray:
        """For each, the mean state of its own tokens, beside that of the hypothesis's."""
        base, own = self.base, -len(self._hypothesis)
        rows = [base.with_special_tokens(base.encode(each).ids[: self._window]) + self._hypothesis for each in passages]

        def run(batch: list[int]) -> list[np.ndarray]:
            given = [rows[index] for index in batch]
            with inference(base.device):
                states = torch.stack([*self._encoder.states(given)][-LAYERS_AVERAGED:]).float().mean(0).cpu()
                parts = states.split([len(row) for row in given])
                return [torch.cat([part[:own].mean(0), part[own:].mean(0)]).numpy() for part in parts]

        def report(done: int, total: int) -> None:
            if progress:
                progress(done, total, "Reading the stance of texts")

        found = run_batched(rows, run, budget=token_budget(base.device), report=report)
        return np.array(found, dtype=float).reshape(len(rows), 2 * base.width)

    def pairs(self, progress: Progress | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The matched pairs' features, and whether each is hostile. They are read once in a process."""
        if self._pairs is None:
            texts, is_hostile = matched_pairs()
            self._pairs = self.features(texts, progress), is_hostile
        return self._pairs

    @cached_property
    def probe(self) -> Probe:
        """The log-odds of hostility, learned from the matched pairs alone."""
        return Probe.fit(*self.pairs())

    def defends(self, texts: Sequence[str], progress: Progress | None = None) -> np.ndarray:
        """A long text is as hostile as its worst passage. Nothing is said in favour of one that cannot be read."""
        found = [(place, each) for place, text in enumerate(texts) if can_read(text) for each in self.passages(text)]
        if not found:
            return np.zeros(len(texts))
        owners, passages = map(list, zip(*found, strict=True))
        self.pairs(progress)
        lowest = np.full(len(texts), np.inf)
        np.minimum.at(lowest, owners, 1 - self.probe.probabilities(self.features(passages, progress)))
        return np.where(np.isinf(lowest), 0, lowest)


def load_reader(name: str) -> Reader:
    try:
        base = load_base(name, Head.NONE)
    except ModelError as error:
        raise ModelError(
            f"The stance model, which tells counter-speech from what it answers, could not be loaded. {error} "
            f"For the stance model, an administrator gives the name or path in {VARIABLE}."
        ) from error
    return _reader(base)


_reader = lru_cache(maxsize=1)(Reader)
