"""Checks of the device, and of the files and base model of each model in use. Nothing is downloaded."""

import json
import os
import struct
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from django.core.files.storage import default_storage

from apps.prompts.models import FrozenPrompt
from apps.review.models import AccountModel, TopicModel
from apps.taggers import catalogue
from apps.taggers.models import Version
from doubleread.ops.backups.files import stored
from doubleread.ops.doctor import database
from doubleread.ops.doctor.findings import Finding, cause, fault, note, ok

# The kinds of file that a version cannot work without. Some taggers learn nothing, and so keep none.
_NEEDED = {
    "address": {".npz"},
    "learner": {".npz"},
    "tybert": {".json"},
    "ner": {".json"},
    "classifier": {".json", ".safetensors"},
}


def check_device() -> Iterator[Finding]:
    try:
        import torch

        from workers.nlp.contract import ModelError
        from workers.nlp.devices import choose_device
    except (ImportError, OSError) as error:
        yield fault(f"PyTorch cannot be loaded: {cause(error)}.", "Install Doubleread's requirements again.")
        return
    try:
        device = choose_device()
        torch.ones(2, device=device).sum().item()
    except ModelError as error:
        problem, _, remedy = str(error).partition(". ")
        yield fault(f"{problem}.", remedy)
        return
    except RuntimeError as error:
        remedy = "Close other programs that use it, update its driver, or set DOUBLEREAD_DEVICE=cpu."
        yield fault(f"The device cannot compute: {cause(error)}.", remedy)
        return
    name = f"{device} ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else device
    yield ok(f"Models run on {name}, with PyTorch {torch.__version__}.")
    if not torch.cuda.is_available() and Path("/dev/nvidiactl").exists():
        remedy = "Update the NVIDIA driver." if torch.version.cuda else "Install a CUDA build of PyTorch."
        yield note("This machine has an NVIDIA card that PyTorch cannot use.", remedy)


def check_models() -> Iterator[Finding]:
    if not database.can_be_read():
        yield note("Not checked: the database, which names the models in use, is not ready.")
        return
    versions = list(Version.objects.filter(is_active=True).select_related("project").order_by("project__slug"))
    fitted = [
        (model, needed)
        for kind, needed in ((TopicModel, {".json", ".npz"}), (AccountModel, {".json", ".safetensors"}))
        for model in {each.project_id: each for each in kind.objects.order_by("number")}.values()
    ]
    if not versions and not fitted:
        yield ok("No project has a model in use.")
    remote = set(FrozenPrompt.objects.exclude(address="").values_list("version", flat=True))
    bases = {version.base for version in versions if version.pk not in remote}
    bases |= {each.base for each, _ in fitted if isinstance(each, AccountModel)}
    for base in sorted(bases - {""}):
        yield _base(base)
    for version in (each for each in versions if not each.is_prompted):
        title = f"{version} of {version.project.slug}"
        if gone := catalogue.named(version.tagger).fault:
            yield note(f"{title} cannot pre-label.", gone)
        yield _files(title, f"{version.stored_as}/", _NEEDED.get(version.tagger, set()))
    for model, needed in fitted:
        yield _files(f"The {model} of {model.project.slug}", f"{model.stored_as}/", needed)


def _base(base: str) -> Finding:
    from huggingface_hub import constants

    from workers.nlp import hub

    folder = os.path.expanduser(base)  # noqa: PTH111 (Path.expanduser raises on an unknown user)
    copy = "Copy the model's folder to that path on each machine that runs models, or train with another base."
    if os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir raises on a forbidden path)
        lack = hub.lacking(Path(folder))
        return fault(f"The base model {base} has no {lack}.", copy) if lack else ok(f"The base model {base} is here.")
    if not hub.HUB_NAME.fullmatch(base):
        return fault(f"There is no base model at {base}.", copy)
    if hub.cached_folder(base):
        return ok(f"The base model {base} is in the cache.")
    absent = f"The base model {base} is not in {constants.HF_HUB_CACHE}"
    if constants.HF_HUB_OFFLINE:
        return fault(f"{absent}, and downloads are off.", "Unset HF_HUB_OFFLINE, or copy it from another cache.")
    return note(f"{absent}.", "A worker downloads it on first use.")


def _files(title: str, folder: str, needed: set[str]) -> Finding:
    remedy = "Give this host the same storage as the others, copy the files from a backup, or train it again."
    try:
        names = list(stored(folder))
        if needed - {PurePosixPath(name).suffix for name in names}:
            return fault(f"{title} lacks files in {folder}.", remedy)
        if broken := next((name for name in names if not _is_whole(name)), None):
            return fault(f"{title} has a damaged file, {broken}.", remedy)
    except Exception as error:  # each store has error classes of its own
        return fault(f"{title} has files that cannot be read: {cause(error)}.", "Mend the storage first.")
    return ok(f"{title} has its files.")


def _is_whole(name: str) -> bool:
    size = default_storage.size(name)
    with default_storage.open(name) as content:
        try:
            if name.endswith(".json"):
                json.load(content)
            elif name.endswith(".npz"):
                return zipfile.is_zipfile(content)
            elif name.endswith(".safetensors"):
                [length] = struct.unpack("<Q", content.read(8))
                header = json.loads(content.read(min(length, size)))
                ends = [entry["data_offsets"][1] for key, entry in header.items() if key != "__metadata__"]
                return size == 8 + length + max(ends, default=0)
        except (ValueError, KeyError, struct.error):
            return False
    return True
