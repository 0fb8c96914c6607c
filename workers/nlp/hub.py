"""From the name of a base model to a folder on this machine, downloading only when there is none."""

import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from huggingface_hub import constants, errors, get_hf_file_metadata, hf_hub_url, try_to_load_from_cache

from workers.nlp import fetching
from workers.nlp.contract import ModelError
from workers.nlp.download_progress import report
from workers.nlp.fetching import CONFIG, SHARD_INDEX, VOCABULARIES, WEIGHTS

HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
ANSWER_SECONDS = 10
_SECONDS_BETWEEN_REPORTS, _SECONDS_TO_STOP = 0.3, 3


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
    if missing := lacking(folder):
        raise ModelError(f'The model "{base}" cannot be used: it has no {missing}. Choose another base model.')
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
    has_shards = all((folder / shard).is_file() for shard in fetching.shards(folder))
    return None if lacking(folder) or not has_shards else folder


def _megabytes_in(repository: Path) -> int:
    size = 0
    for file in repository.glob("blobs/*"):
        with suppress(OSError):  # a file is renamed once it is whole
            size += file.stat().st_size
    return size // 10**6


def _download(name: str) -> Path:
    """Reports while it waits, so that a cancelled job stops even on a connection that has stalled."""
    try:
        # One short request first: the download itself retries for a long time before it admits to having no network.
        get_hf_file_metadata(hf_hub_url(name, CONFIG), timeout=ANSWER_SECONDS)
    except Exception as error:
        raise ModelError(_why_unavailable(name, error)) from error
    repository = Path(constants.HF_HUB_CACHE) / "--".join(["models", *name.split("/")])
    command = [sys.executable, "-P", fetching.__file__, name]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        assert child.stdin and child.stdout
        try:
            while not _ends_within(child, _SECONDS_BETWEEN_REPORTS):
                report(_megabytes_in(repository), 0, f"Downloading {name}, in megabytes")
        finally:
            child.stdin.close()
            if not _ends_within(child, _SECONDS_TO_STOP):
                child.kill()
        printed = os.fsdecode(child.stdout.read())
        if child.returncode:
            raise ModelError(
                f'The download of the model "{name}" did not finish ({printed or "it was killed"}). Check the internet '
                f"connection and the free disk space in {constants.HF_HUB_CACHE}, then try again."
            )
    report(0, 0, f"Loading {name}")
    return Path(printed)


def _ends_within(child: subprocess.Popen[bytes], seconds: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        child.wait(seconds)
    return child.returncode is not None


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
