"""From the name of a base model to a folder on this machine, downloading only when there is none."""

import json
import os
import re
from fnmatch import fnmatchcase
from pathlib import Path

from huggingface_hub import (
    constants,
    errors,
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)

from workers.nlp.contract import ModelError

CONFIG = "config.json"
WEIGHTS = "model.safetensors"
SHARD_INDEX = "model.safetensors.index.json"
VOCABULARIES = ["tokenizer.json", "vocab.txt", "vocab.json", "spiece.model", "spm.model", "sentencepiece.bpe.model"]
TOKENIZER_EXTRAS = ["tokenizer_config.json", "special_tokens_map.json", "added_tokens.json", "merges.txt"]
# Neither pickled weights nor Python files are ever fetched: both can run code.
SHARDS = "model-*.safetensors"
# The weights come last, so that a folder which has them is whole.
FILES = [CONFIG, *VOCABULARIES, *TOKENIZER_EXTRAS, SHARD_INDEX, WEIGHTS, SHARDS]
HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
ANSWER_SECONDS = 10


def model_folder(base: str) -> Path:
    """A folder with the model's configuration, tokenizer and safetensors weights."""
    if not base.strip():
        raise ModelError("No base model was given. Give a Hugging Face name or the path of a model's folder.")
    folder = Path(os.path.expanduser(base))  # noqa: PTH111 (Path.expanduser raises on an unknown user)
    if not os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir raises on an overlong or forbidden path)
        if not HUB_NAME.fullmatch(base):
            raise ModelError(
                f'There is no model folder at "{base}". Check the path on the machine that runs the worker, '
                "or give a Hugging Face name such as google-bert/bert-base-uncased."
            )
        folder = cached_folder(base) or _download(base)
    if lack := lacking(folder):
        raise ModelError(f'The model "{base}" cannot be used: it has no {lack}. Choose another base model.')
    return folder.resolve()


def lacking(folder: Path) -> str | None:
    """What a model's folder should have and does not."""
    if not (folder / CONFIG).is_file():
        return f"{CONFIG} file"
    if not any((folder / name).is_file() for name in (WEIGHTS, SHARD_INDEX)):
        return f"{WEIGHTS} file (weights in older formats can run code, so they are not opened)"
    if not any((folder / name).is_file() for name in VOCABULARIES):
        return "tokenizer files"
    return None


def cached_folder(name: str) -> Path | None:
    try:
        config = try_to_load_from_cache(name, CONFIG)
    except (errors.HFValidationError, OSError):
        return None
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    # An interrupted download leaves some of the files.
    return None if lacking(folder) or _lacks_a_shard(folder) else folder


def _shards(folder: Path) -> set[str]:
    index = folder / SHARD_INDEX
    return set(json.loads(index.read_bytes())["weight_map"].values() if index.is_file() else [])


def _lacks_a_shard(folder: Path) -> bool:
    return not all((folder / shard).is_file() for shard in _shards(folder))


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
    for shard in sorted(_shards(folder)):
        if fnmatchcase(shard, SHARDS):
            hf_hub_download(name, shard, revision=commit)
    return folder


def _download(name: str) -> Path:
    try:
        # One short request first: the download itself retries for a long time before it admits to having no network.
        get_hf_file_metadata(hf_hub_url(name, CONFIG), timeout=ANSWER_SECONDS)
    except Exception as error:
        raise ModelError(_why_unavailable(name, error)) from error
    try:
        return _fetch_files(name)
    except Exception as error:
        raise ModelError(
            f'The download of the model "{name}" did not finish. Check the internet connection and the free disk '
            f"space in {constants.HF_HUB_CACHE}, then try again."
        ) from error


def _why_unavailable(name: str, error: Exception) -> str:
    if isinstance(error, errors.GatedRepoError):
        return (
            f'The model "{name}" is restricted. Accept its terms on Hugging Face and set HF_TOKEN, '
            "or choose another base model."
        )
    refused = isinstance(error, errors.HfHubHTTPError) and error.response.status_code in (401, 403, 404)
    if refused or isinstance(error, errors.HFValidationError):
        return f'"{name}" is neither a public model on Hugging Face nor a folder on this machine. Check the spelling.'
    cause = "downloads are turned off (HF_HUB_OFFLINE)" if constants.HF_HUB_OFFLINE else "Hugging Face did not answer"
    return (
        f'The model "{name}" is not on this machine yet, and {cause}. Try again with an internet connection, '
        "or copy the model's folder to this machine and give its path as the base model."
    )
