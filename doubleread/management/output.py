import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from apps.core.errors import Refused


def refuse_terminal(path: Path | None, what: str) -> None:
    """For binary content, which would garble a terminal."""
    if path is None and sys.stdout.isatty():
        raise Refused(f"{what} is a binary file, which a terminal cannot show. Give -o FILE, or redirect the output.")


def write(path: Path | None, content: Iterable[bytes]) -> None:
    """To standard output, or to a file that is replaced only once the content is whole."""
    if path is None:
        sys.stdout.buffer.writelines(content)
        sys.stdout.buffer.flush()
        return
    # A pipe or a device cannot be replaced, and a missing folder should be reported under the name that was given.
    in_place = path.is_symlink() or (path.exists() and not path.is_file()) or not path.parent.is_dir()
    partial = path if in_place else path.with_name(f"{path.name}.partial")
    try:
        with partial.open("wb") as file:
            if not in_place and path.exists():
                shutil.copymode(path, partial)  # what was private stays so
            file.writelines(content)
        if not in_place:
            partial.replace(path)
    finally:
        if not in_place:
            partial.unlink(missing_ok=True)
