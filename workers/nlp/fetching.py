"""Downloading a model's files, in a subprocess, since that is the only way to stop the hub's client halfway.

It takes the model's name and prints its folder, or else the class of its error. It stops when its input is closed, so
it never outlives a worker.
"""

import json
import os
import signal
import sys
import threading
from fnmatch import fnmatchcase
from pathlib import Path

from huggingface_hub import constants, errors, get_hf_file_metadata, hf_hub_download, hf_hub_url

CONFIG = "config.json"
WEIGHTS = "model.safetensors"
SHARD_INDEX = "model.safetensors.index.json"
VOCABULARIES = ["tokenizer.json", "vocab.txt", "vocab.json", "spiece.model", "spm.model", "sentencepiece.bpe.model"]
TOKENIZER_EXTRAS = ["tokenizer_config.json", "special_tokens_map.json", "added_tokens.json", "merges.txt"]
CHAT_TEMPLATE = "chat_template.jinja"  # the library fills it in a sandbox
# How sentence-transformers makes one embedding of a text's tokens.
POOLING, SENTENCE_CONFIG = "1_Pooling/config.json", "sentence_bert_config.json"
# Neither pickled weights nor Python files are ever fetched: both can run code.
SHARDS = "model-*.safetensors"
# The weights come last, so that a folder which has them is whole.
FILES = [
    CONFIG,
    *VOCABULARIES,
    *TOKENIZER_EXTRAS,
    CHAT_TEMPLATE,
    POOLING,
    SENTENCE_CONFIG,
    SHARD_INDEX,
    WEIGHTS,
    SHARDS,
]


def shards(folder: Path) -> set[str]:
    index = folder / SHARD_INDEX
    return set(json.loads(index.read_bytes())["weight_map"].values() if index.is_file() else [])


def _has_file(name: str, file: str, commit: str) -> bool:
    """By the status, since a mirror leaves out the header by which the client knows a missing file."""
    try:
        get_hf_file_metadata(hf_hub_url(name, file, revision=commit), timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT)
    except errors.HfHubHTTPError as error:
        if error.response.status_code != 404:
            raise
        return False
    return True


def _fetch_files(name: str) -> Path:
    """Each by its name, since not every mirror of the hub can list a model's files."""
    folder = Path(hf_hub_download(name, CONFIG)).parent
    commit = folder.name
    for file in FILES:
        if file not in (CONFIG, SHARDS) and _has_file(name, file, commit):
            hf_hub_download(name, file, revision=commit)
    for shard in sorted(shards(folder)):
        if fnmatchcase(shard, SHARDS):
            hf_hub_download(name, shard, revision=commit)
    return folder


def _interrupt_at_end_of_input(thread: int) -> None:
    os.read(sys.stdin.fileno(), 1)
    # As Ctrl-C would, so that the client deletes its half-written file.
    signal.pthread_kill(thread, signal.SIGINT)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_interrupt_at_end_of_input, args=[threading.get_ident()], daemon=True).start()
    try:
        sys.stdout.buffer.write(os.fsencode(_fetch_files(sys.argv[1])))
    except Exception as error:
        sys.stdout.write(type(error).__name__)  # its words may hold a signed address
        sys.exit(1)
