"""Reading zip and gzip files. Members are unpacked into temporary files, never under the names that they give."""

import gzip
import re
import struct
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedIOBase
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple

from apps.core import limits
from apps.formats.records import FormatError

GZIP = b"\x1f\x8b"
ZIP = (b"PK\x03\x04", b"PK\x05\x06")
JUNK = re.compile(
    r"(^|/)(__MACOSX/|\.(?!\.?/)|~\$|(Thumbs\.db|desktop\.ini|(README|LICEN[CS]E)(\.(md|txt|rst))?)$)|\.conf$",
    re.IGNORECASE,
)
_OFFICE_FILES = {"[Content_Types].xml", "xl/workbook.xml", "META-INF/manifest.xml"}
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, OSError, ValueError, OverflowError)
_ENCRYPTED, _NAMED_IN_UTF8 = 0x1, 0x800
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_BYTES_PER_ENTRY = 300  # generous, for a zip's directory
_CHUNK = 1 << 18


class ZipMember(NamedTuple):
    name: str  # its path within the archive: shown and compared, never opened
    info: zipfile.ZipInfo


class Archive:
    def __init__(self, path: Path) -> None:
        with _translate_zip_errors("The zip file"):
            self._zip = _open_zip(path)
        self.members: list[ZipMember] = []
        self.junk: list[ZipMember] = []
        listed = (ZipMember(_decoded_name(info), info) for info in self._zip.infolist())
        for member in sorted(listed, key=_natural_order):
            if not member.name.endswith("/"):
                (self.junk if JUNK.search(member.name) else self.members).append(member)

    def close(self) -> None:
        self._zip.close()

    @property
    def is_office_document(self) -> bool:
        return any(member.name in _OFFICE_FILES for member in self.members)

    def check(self) -> None:
        """Refuse what the directory shows cannot be read. zipfile unpacks no more than the sizes given there."""
        if not self.members:
            but = f" but {self.junk[0].name} and its like, which are passed over" if self.junk else ""
            raise FormatError(f"The zip file is empty: it holds no files{but}.")
        if locked := next((member for member in self.members if member.info.flag_bits & _ENCRYPTED), None):
            raise FormatError(f"{locked.name} in the zip file is encrypted. Zip the files again without a password.")
        # zipfile unpacks bzip2 and LZMA with no bound on memory, and other methods not at all.
        if odd := next((member for member in self.members if member.info.compress_type not in _METHODS), None):
            raise FormatError(f"{odd.name} in the zip file is packed by an unusual method. Zip it again with Deflate.")
        if sum(member.info.file_size for member in (*self.members, *self.junk)) > limits.UNPACKED.bytes:
            raise _too_large()

    def start_of(self, member: ZipMember, size: int) -> bytes:
        with _translate_zip_errors(f"{member.name} in the zip file"), self._zip.open(member.info) as content:
            return content.read(size)

    def unpack(self, member: ZipMember, target: Path) -> None:
        what = f"{member.name} in the zip file"
        with _translate_zip_errors(what):
            content = self._zip.open(member.info)
        with content:
            _copy(content, target, what)

    @contextmanager
    def unpacked(self, member: ZipMember) -> Iterator[Path]:
        path = scratch_file()
        try:
            self.unpack(member, path)
            yield path
        finally:
            path.unlink(missing_ok=True)


def _open_zip(path: Path) -> zipfile.ZipFile:
    """ZipFile loads the whole directory, so the number of files is first checked in the record that ends the zip."""
    with path.open("rb") as file:
        end = zipfile._EndRecData(file)  # type: ignore[attr-defined]
    count, size = end[4:6] if end else (0, 0)
    if size <= path.stat().st_size and max(count, size // _BYTES_PER_ENTRY) > limits.ZIP_FILES.value:
        raise FormatError(f"The zip file holds more than {limits.ZIP_FILES}. Split it, or raise the limit.")
    return zipfile.ZipFile(path)


def scratch_file() -> Path:
    with tempfile.NamedTemporaryFile(prefix="doubleread-", delete=False) as file:
        return Path(file.name)


def gunzip(path: Path, target: Path) -> None:
    with gzip.open(path) as content:
        _copy(content, target, "The gzip file")


def _copy(content: IO[bytes] | BufferedIOBase, target: Path, what: str) -> None:
    def next_chunk() -> bytes:
        with _translate_zip_errors(what):
            return content.read(_CHUNK)

    start = next_chunk()
    try:
        with target.open("wb") as copy:
            for chunk in chain([start], iter(next_chunk, b"")):
                if copy.tell() + len(chunk) > limits.UNPACKED.bytes:
                    raise _too_large()
                copy.write(chunk)
    except OSError as error:
        raise FormatError(f"{what} cannot be unpacked into the temporary folder: {error.strerror}.") from error
    if start.startswith(GZIP) or (start.startswith(ZIP) and not _is_office_document(target)):
        raise FormatError(f"{what} is an archive within an archive. Unpack the outer one first.")


def _is_office_document(path: Path) -> bool:
    try:
        with _open_zip(path) as inner:
            return not _OFFICE_FILES.isdisjoint(inner.namelist())
    except (*_ZIP_ERRORS, NotImplementedError):
        return False


def _too_large() -> FormatError:
    return FormatError(f"The archive unpacks to more than {limits.UNPACKED}. Split it, or raise the limit.")


@contextmanager
def _translate_zip_errors(what: str) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:  # how zipfile refuses a password, and a method that it lacks
        raise FormatError(
            f"{what} is encrypted or packed in a way that cannot be read. Zip it again, with Deflate and no password."
        ) from error
    except _ZIP_ERRORS as error:
        raise FormatError(f"{what} is damaged or cut short. Make or download the archive again.") from error


def _decoded_name(info: zipfile.ZipInfo) -> str:
    name = info.filename
    if not info.flag_bits & _NAMED_IN_UTF8 and not name.isascii():
        # macOS and Linux write UTF-8 without saying so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return _UNPRINTABLE.sub("\ufffd", name).replace("\\", "/").removeprefix("./").lstrip("/") or "/"


def _natural_order(member: ZipMember) -> str:
    """So that 2.txt comes before 10.txt."""
    return re.sub(r"[0-9]+", lambda number: number[0].zfill(20), member.name)
