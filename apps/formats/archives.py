"""Zip and gzip files, unpacked a member at a time into temporary files whose names are our own."""

import gzip
import re
import struct
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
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
_OFFICE = {"[Content_Types].xml", "xl/workbook.xml", "META-INF/manifest.xml"}
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, OSError, ValueError, OverflowError)
_ENCRYPTED, _NAMED_IN_UTF8 = 0x1, 0x800
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_ROOMY_ENTRY = 300  # bytes of the directory for one file
_CHUNK = 1 << 18


class Member(NamedTuple):
    name: str  # its path within the archive: shown and compared, never opened
    info: zipfile.ZipInfo


class Archive:
    def __init__(self, path: Path) -> None:
        with _sound("The zip file"):
            _check_directory(path)
            self._zip = zipfile.ZipFile(path)
        self._unpacked = 0
        self._counted: set[int] = set()
        self.members: list[Member] = []
        self.junk: list[Member] = []
        for member in sorted((Member(_name(info), info) for info in self._zip.infolist()), key=_natural):
            if not member.name.endswith("/"):
                (self.junk if JUNK.search(member.name) else self.members).append(member)

    def close(self) -> None:
        self._zip.close()

    @property
    def is_office_document(self) -> bool:
        return any(member.name in _OFFICE for member in self.members)

    def check(self) -> None:
        """Refuse at once what the directory admits to. Sizes are counted again as they are unpacked."""
        if not self.members:
            but = f" but {self.junk[0].name} and its like, which are passed over" if self.junk else ""
            raise FormatError(f"The zip file is empty: it holds no files{but}.")
        if locked := next((member for member in self.members if member.info.flag_bits & _ENCRYPTED), None):
            raise FormatError(f"{locked.name} in the zip file is encrypted. Zip the files again without a password.")
        # zipfile unpacks the other methods without a bound on memory, or not at all.
        if odd := next((member for member in self.members if member.info.compress_type not in _METHODS), None):
            raise FormatError(f"{odd.name} in the zip file is packed by an unusual method. Zip it again with Deflate.")
        if sum(member.info.file_size for member in self.members) > limits.UNPACKED.bytes:
            raise _too_large()

    def start_of(self, member: Member, size: int) -> bytes:
        with _sound(f"{member.name} in the zip file"), self._zip.open(member.info) as content:
            return content.read(size)

    def unpack(self, member: Member, target: Path) -> None:
        # A member that is read twice is counted once.
        again = id(member.info) in self._counted
        what = f"{member.name} in the zip file"
        with _sound(what):
            content = self._zip.open(member.info)
        with content:
            size = _copy(content, target, what, room=limits.UNPACKED.bytes - (0 if again else self._unpacked))
        self._unpacked += 0 if again else size
        self._counted.add(id(member.info))

    @contextmanager
    def unpacked(self, member: Member) -> Iterator[Path]:
        path = scratch_file()
        try:
            self.unpack(member, path)
            yield path
        finally:
            path.unlink(missing_ok=True)


def _check_directory(path: Path) -> None:
    """zipfile loads the whole directory, so its size is looked up first."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - (1 << 16) - 100))
        tail = file.read()
    if (end := tail.rfind(b"PK\x05\x06")) < 0:
        return
    count, size = struct.unpack_from("<HL", tail, end + 10)
    if end >= 76 and tail.startswith(b"PK\x06\x06", end - 76):  # Zip64
        count, size = struct.unpack_from("<2Q", tail, end - 44)
    if size <= path.stat().st_size and max(count, size // _ROOMY_ENTRY) > limits.ZIP_FILES.value:
        raise FormatError(f"The zip file holds more than {limits.ZIP_FILES}. Split it, or raise the limit.")


def scratch_file() -> Path:
    with tempfile.NamedTemporaryFile(prefix="doubleread-", delete=False) as file:
        return Path(file.name)


def gunzip(path: Path, target: Path) -> None:
    with gzip.open(path) as content:
        _copy(content, target, "The gzip file", room=limits.UNPACKED.bytes)


def _copy(content: IO[bytes] | BufferedIOBase, target: Path, what: str, *, room: int) -> int:
    size, start = 0, b""
    try:
        with target.open("wb") as copy:
            while True:
                with _sound(what):
                    chunk = content.read(_CHUNK)
                if not chunk:
                    break
                start = start or chunk[:4]
                if start.startswith(GZIP):
                    raise _nested(what)
                if (size := size + len(chunk)) > room:
                    raise _too_large()
                copy.write(chunk)
    except OSError as error:
        raise FormatError(f"{what} cannot be unpacked into the temporary folder: {error.strerror}.") from error
    if start in ZIP and not _is_office_document(target):
        raise _nested(what)
    return size


def _is_office_document(path: Path) -> bool:
    try:
        _check_directory(path)
        with zipfile.ZipFile(path) as inner:
            return not _OFFICE.isdisjoint(inner.namelist())
    except (*_DAMAGE, NotImplementedError):
        return False


def _nested(what: str) -> FormatError:
    return FormatError(f"{what} is an archive within an archive. Unpack the outer one first.")


def _too_large() -> FormatError:
    return FormatError(f"The archive unpacks to more than {limits.UNPACKED}. Split it, or raise the limit.")


@contextmanager
def _sound(what: str) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:  # how zipfile refuses a password, and a method that it lacks
        raise FormatError(
            f"{what} is encrypted or packed in a way that cannot be read. Zip it again, with Deflate and no password."
        ) from error
    except _DAMAGE as error:
        raise FormatError(f"{what} is damaged or cut short. Make or download the archive again.") from error


def _name(info: zipfile.ZipInfo) -> str:
    name = info.filename
    if not info.flag_bits & _NAMED_IN_UTF8 and not name.isascii():
        # macOS and Linux write UTF-8 without saying so.
        try:
            name = name.encode("cp437").decode()
        except UnicodeError:
            name = info.filename
    return _UNPRINTABLE.sub("\ufffd", name).replace("\\", "/").removeprefix("./").lstrip("/") or "/"


def _natural(member: Member) -> str:
    """So that 2.txt comes before 10.txt."""
    return re.sub(r"[0-9]+", lambda number: number[0].zfill(20), member.name)
