"""Loading a chat model, once per process, and turning messages into its tokens."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import jinja2
import llguidance
import llguidance.hf
import torch
import transformers

from workers.nlp.bases import SAFELY, SURROGATE, explaining_failures, fingerprint_of
from workers.nlp.chat import Messages, without_system_role
from workers.nlp.contract import ModelError
from workers.nlp.devices import choose_device
from workers.nlp.hub import model_folder

_EXAMPLE = "Qwen/Qwen2.5-1.5B-Instruct"
_JOINER = "\u2060"  # invisible, and ignored when quotations are aligned


@dataclass(frozen=True, eq=False)
class ChatBase:
    name: str
    model: Any
    tokenizer: Any
    vocabulary: llguidance.LLTokenizer
    opens_token: re.Pattern[
        str
    ]  # the first character of any token that was added to the vocabulary, such as <|im_end|>
    window: int  # tokens of the prompt and the reply together

    def encode(self, messages: Messages) -> list[int]:
        """Only the template writes special tokens. In a message they are broken, and so stay text."""
        plain = [
            each | {"content": self.opens_token.sub(rf"\g<0>{_JOINER}", SURROGATE.sub("\ufffd", each["content"]))}
            for each in messages
        ]
        # The reply is JSON from its first token, so a model that can think first is told not to.
        options = {"tokenize": False, "add_generation_prompt": True, "enable_thinking": False}
        for attempt in (plain, without_system_role(plain)):
            try:
                written = self.tokenizer.apply_chat_template(list(attempt), **options)
            except jinja2.TemplateError:
                continue
            # A template without a system role may raise, or may leave that message out in silence.
            if all(each["content"].strip() in written for each in plain):
                return self.tokenizer(written, add_special_tokens=False)["input_ids"]
        raise ModelError(
            f'The chat template of "{self.name}" cannot take a prompt. Choose another, such as {_EXAMPLE}.'
        )


def load_chat_base(base: str) -> ChatBase:
    folder = model_folder(base)
    return _load(base, folder, fingerprint_of(folder), choose_device())


@lru_cache(maxsize=1)  # each takes gigabytes
def _load(name: str, folder: Path, fingerprint: str, device: torch.device) -> ChatBase:
    unfit = ModelError(f'The model "{name}" was not trained to chat. Choose one that was, such as {_EXAMPLE}.')
    with explaining_failures(name, folder, _EXAMPLE):
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **SAFELY)
        if not tokenizer.chat_template:
            raise unfit
        # Most processors are slow at 16 bits.
        dtype = torch.float32 if device.type == "cpu" else "auto"
        model, loading = transformers.AutoModelForCausalLM.from_pretrained(
            folder, use_safetensors=True, dtype=dtype, output_loading_info=True, **SAFELY
        )
        if loading["missing_keys"]:
            raise unfit
        model.to(device).eval()
        config = model.config.get_text_config()
        vocabulary = llguidance.hf.from_tokenizer(tokenizer, n_vocab=max(config.vocab_size, len(tokenizer)))
    added = [token for token in tokenizer.get_added_vocab() if len(token.strip()) > 1]
    opens_token = re.compile(f"(?={'|'.join(map(re.escape, added)) or '(?!)'}).", re.S)
    window = getattr(config, "max_position_embeddings", None) or tokenizer.model_max_length
    return ChatBase(name, model, tokenizer, vocabulary, opens_token, window)
