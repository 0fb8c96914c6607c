"""Sentence embeddings, pooled as the model was trained. A long text is the mean of its windows."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch

from apps.embeddings.vectors import unit
from workers.nlp.bases import TRAINED_WINDOW, Base, Head, load_base
from workers.nlp.batching import pad, run_batched, token_budget
from workers.nlp.contract import ModelError
from workers.nlp.devices import inference, uses_int8
from workers.nlp.fetching import POOLING, SENTENCE_CONFIG
from workers.nlp.hub import model_folder
from workers.nlp.packed import PackedEncoder, self_attention
from workers.nlp.storing import load_json

# In a conversation, the judged turn's share of the embedding. What was said around it has the rest.
JUDGED_SHARE = 0.8
_POOLINGS = {
    "mean": lambda states: states.mean(0),
    "cls": lambda states: states[0],
    "max": lambda states: states.amax(0),
}


class SentenceEncoder:
    def __init__(self, base: Base, folder: Path) -> None:
        self.base, self._pool = base, _POOLINGS[_pooling(base.name, _config(folder / POOLING))]
        config = _config(folder / SENTENCE_CONFIG)
        self.window = min(base.window, (config.get("max_seq_length") or TRAINED_WINDOW) - 2)
        self._lowers = bool(config.get("do_lower_case"))
        self._packed = PackedEncoder(base, int8=uses_int8(base.device)) if base.is_bert_like else None

    def embed(self, passages: Sequence[tuple[str, str]]) -> np.ndarray:
        """A row of length 1 for each (text, context). Most texts have no context."""
        rows = self._embed([text for text, _ in passages])
        if places := [place for place, (_, context) in enumerate(passages) if context]:
            contexts = self._embed([passages[place][1] for place in places])
            rows[places] = unit(JUDGED_SHARE * rows[places] + (1 - JUDGED_SHARE) * contexts)
        return rows

    def _embed(self, texts: Sequence[str]) -> np.ndarray:
        owners, windows = [], []
        for place, text in enumerate(texts):
            ids = self.base.encode(text.lower() if self._lowers else text).ids
            # Of equal length, so that they count equally and none is a stub.
            count = max(1, math.ceil(len(ids) / self.window))
            for start, stop in pairwise(len(ids) * number // count for number in range(count + 1)):
                owners.append(place)
                windows.append(self.base.with_special_tokens(ids[start:stop]))
        budget = token_budget(self.base.device)
        pooled = run_batched(windows, lambda batch: self._run([windows[place] for place in batch]), budget=budget)
        sums = np.zeros((len(texts), self.base.width), np.float32)
        np.add.at(sums, owners, unit(np.stack(pooled)))
        return unit(sums)

    def _run(self, rows: list[list[int]]) -> list[np.ndarray]:
        base, lengths = self.base, [len(row) for row in rows]
        with inference(base.device):
            if self._packed:
                states = self._packed.run(self._packed.embed(rows), self_attention(rows), None).split(lengths)
            else:
                padded = base.model(**pad(rows, base.tokenizer.pad_token_id, base.device)).last_hidden_state
                states = tuple(row[:length] for row, length in zip(padded, lengths, strict=True))
            return list(torch.stack([self._pool(each.float()) for each in states]).cpu().numpy())


def load_encoder(name: str) -> SentenceEncoder:
    return _encoder(load_base(name, Head.NONE), model_folder(name))


_encoder = lru_cache(maxsize=1)(SentenceEncoder)


def _config(path: Path) -> dict[str, Any]:
    """A file that sentence-transformers saves beside a model. A plain encoder has none."""
    return load_json(path) if path.is_file() else {}


def _pooling(name: str, config: dict[str, Any]) -> str:
    """The file has either `"pooling_mode": "cls"` or a flag for each mode, such as `pooling_mode_cls_token`."""
    flags = [key.removeprefix("pooling_mode_") for key, on in config.items() if key.startswith("pooling_mode_") and on]
    mode = str(config.get("pooling_mode") or " and ".join(flag.split("_")[0] for flag in flags) or "mean")
    if mode not in _POOLINGS:
        raise ModelError(
            f'The model "{name}" pools its tokens by {mode}, and only mean, cls and max can be run here. Choose '
            "another, such as sentence-transformers/all-MiniLM-L6-v2."
        )
    return mode
