import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings
from django.core.files.storage import FileSystemStorage, default_storage
from django.template.defaultfilters import filesizeformat

from apps.core.wording import counted
from apps.releases.models import Release
from doubleread import home
from doubleread.ops.doctor import database
from doubleread.ops.doctor.findings import Finding, cause, fault, note, ok

_NEARLY_FULL, _LOW = 100 << 20, 2 << 30  # a base model takes up to 500 MB


def check() -> Iterator[Finding]:
    yield _room(settings.HOME)
    if exposed := home.readable_by_others(settings.HOME):
        remedy = (
            "Give it to the user who runs Doubleread, with `chown -R`, or move the home to a disk with permissions."
        )
        yield fault(f"{exposed[0]} is open to other users of this machine.", remedy)
    if isinstance(default_storage, FileSystemStorage):
        yield from _folder(Path(default_storage.location))
    else:
        try:
            default_storage.listdir("")
        except Exception as error:  # each store has error classes of its own
            remedy = "Start the store, and check DOUBLEREAD_STORAGE_URL, AWS_ENDPOINT_URL and the keys."
            yield fault(f"The bucket cannot be listed: {cause(error)}.", remedy)
            return
        yield ok(f"The bucket {getattr(default_storage, 'bucket_name', '')} can be listed. Writing was not tried.")
    if database.can_be_read():
        names = Release.objects.exclude(file="").values_list("file", flat=True)
        if lost := [name for name in names if not default_storage.exists(name)]:
            yield fault(
                f"The storage lacks the file of {counted(len(lost), 'release')}, such as {lost[0]}.",
                "Give this host the same storage as the others, or copy the files from a backup.",
            )


def _room(folder: Path) -> Finding:
    free = shutil.disk_usage(folder).free
    text = f"{folder} has {filesizeformat(free)} free.".replace("\xa0", " ")
    if free >= _LOW:
        return ok(text)
    return (fault if free < _NEARLY_FULL else note)(text, "Make room on that disk, or move DOUBLEREAD_HOME.")


def _folder(root: Path) -> Iterator[Finding]:
    if not os.path.lexists(root):
        return  # the first upload makes it
    if not root.is_dir():
        yield fault(f"{root} is not a folder.", "Mount the disk that belongs there, or move it away.")
        return
    for folder in [root, *(root.iterdir() if os.access(root, os.R_OK | os.X_OK) else [])]:
        if folder.is_dir() and not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
            yield fault(f"{folder} cannot be written.", "Give it to the user who runs Doubleread, with `chown -R`.")
    if root.stat().st_dev != settings.HOME.stat().st_dev:
        yield _room(root)
