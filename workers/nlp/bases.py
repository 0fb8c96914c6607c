"""Loading a base model and its tokenizer, once per process."""

import hashlib
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import Encoding, Tokenizer

from workers.nlp.contract import ModelError
from workers.nlp.devices import choose_device
from workers.nlp.hub import model_folder
from workers.nlp.memory import out_of_memory_message

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()

KEPT_IN_MEMORY = 3
# Attention costs the square of the length, so longer texts are cut up even for a model that could take them.
LONGEST_WINDOW = 512
TRAINED_WINDOW = 256  # cheaper than the longest, and a long text makes more steps
BERT_LIKE = {"bert", "distilbert", "roberta", "xlm-roberta", "camembert"}
SURROGATE = re.compile("[\ud800-\udfff]")
SAFELY = {"local_files_only": True, "trust_remote_code": False}  # for every `from_pretrained`


class Head(Enum):
    """The output layer that a base model needs: its loader and, for messages, its purpose and a model that has it."""

    MASKED_LM = ("AutoModelForMaskedLM", "fill in a masked word", "google-bert/bert-base-uncased")
    TOKENS = ("AutoModelForTokenClassification", "find names in a text", "dslim/bert-base-NER")
    NONE = ("AutoModel", "read text as BERT does", "sentence-transformers/all-MiniLM-L6-v2")


@dataclass(frozen=True, eq=False)
class Base:
    name: str
    fingerprint: str  # changes when the model's files do
    model: Any
    tokenizer: Any
    raw_tokenizer: Tokenizer  # see `_raw_tokenizer`
    device: torch.device
    window: int  # tokens of text that fit between the start and end tokens
    lock: threading.Lock = field(default_factory=threading.Lock)  # held by whoever hooks into the shared model

    @property
    def width(self) -> int:
        return self.model.config.hidden_size

    @property
    def is_bert_like(self) -> bool:
        """Whether it can be run and trained layer by layer."""
        return self.model.config.model_type in BERT_LIKE

    def layers(self) -> torch.nn.ModuleList:
        body, family = self.model.base_model, self.model.config.model_type
        if not self.is_bert_like:
            raise ModelError(
                f'The model "{self.name}" is of the {family} family, which cannot be trained here. Choose a BERT, '
                "DistilBERT or RoBERTa model, such as sentence-transformers/all-MiniLM-L6-v2."
            )
        return (body.transformer if family == "distilbert" else body.encoder).layer

    def encode(self, text: str) -> Encoding:
        """All of a user's text as tokens with code-point offsets. A literal "[MASK]" or "[SEP]" stays text."""
        # The tokenizer refuses lone surrogates; a replacement of the same length keeps the offsets.
        return self.raw_tokenizer.encode(SURROGATE.sub("\ufffd", text), add_special_tokens=False)

    def with_special_tokens(self, ids: Sequence[int]) -> list[int]:
        """One row of input: the ids between the start and end tokens."""
        return [self.tokenizer.cls_token_id, *ids, self.tokenizer.sep_token_id]


def load_base(base: str, head: Head) -> Base:
    """The model with this Hugging Face name or in this folder. It is shared, so do not change its weights."""
    device = choose_device()
    folder = model_folder(base)
    return _load(base, folder, fingerprint_of(folder), head, device)


def fingerprint_of(folder: Path) -> str:
    files = sorted(
        (file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in folder.iterdir() if file.is_file()
    )
    return hashlib.sha256(repr((folder, files)).encode()).hexdigest()


@contextmanager
def explaining_failures(name: str, folder: Path, example: str) -> Iterator[None]:
    """Around the reading of a model's files. `example` is a model to suggest in its place."""
    try:
        yield
    except ModelError:
        raise
    except Exception as error:  # each library underneath has its own error classes for a damaged file
        if message := out_of_memory_message(error):
            raise ModelError(f'The model "{name}" could not be loaded. {message}') from error
        raise ModelError(
            f'The model "{name}" could not be read: its files are damaged, or it needs code of its own, which is '
            f"never run. Fetch its files in {folder} again, or choose another base model, such as {example}."
        ) from error


@lru_cache(maxsize=KEPT_IN_MEMORY)
def _load(name: str, folder: Path, fingerprint: str, head: Head, device: torch.device) -> Base:
    loader, purpose, example = head.value
    unfit = ModelError(f'The model "{name}" was not trained to {purpose}. Choose one that was, such as {example}.')
    with explaining_failures(name, folder, example):
        config = transformers.AutoConfig.from_pretrained(folder, **SAFELY)
        auto_model = getattr(transformers, loader)
        if type(config) not in auto_model._model_mapping:
            raise unfit
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **SAFELY)
        raw_tokenizer = _raw_tokenizer(tokenizer)
        model, loading = auto_model.from_pretrained(
            folder, config=config, use_safetensors=True, dtype=torch.float32, output_loading_info=True, **SAFELY
        )
    # The library would fill a missing head with random numbers and carry on. Nothing here uses a pooler.
    missing = [key for key in loading["missing_keys"] if not key.startswith("pooler.")]
    if missing or None in (tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.pad_token_id):
        raise unfit
    try:
        model.to(device).eval()
    except RuntimeError as error:
        raise ModelError(
            f'The model "{name}" could not be moved to the {device} device, which may be out of memory. '
            "Close other programs that use it, or ask your administrator to run the models on the CPU."
        ) from error
    return Base(name, fingerprint, model, tokenizer, raw_tokenizer, device, _positions(model, tokenizer) - 2)


def _raw_tokenizer(tokenizer: Any) -> Tokenizer:
    """A copy of the tokenizer's backend, without the truncation that some models' tokenizer files switch on."""
    raw_tokenizer = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    raw_tokenizer.no_truncation()
    raw_tokenizer.no_padding()
    raw_tokenizer.encode_special_tokens = True
    return raw_tokenizer


def _positions(model: Any, tokenizer: Any) -> int:
    positions = getattr(model.config, "max_position_embeddings", LONGEST_WINDOW)
    # RoBERTa and its kin number their positions from after the padding index.
    padding = getattr(getattr(model.base_model, "embeddings", None), "padding_idx", None)
    return min(positions - (0 if padding is None else padding + 1), tokenizer.model_max_length, LONGEST_WINDOW)
