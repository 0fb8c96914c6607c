"""Which encoding a file is in, or that it is not text at all."""

import codecs
import re
from dataclasses import dataclass
from pathlib import Path

from apps.formats import code_pages
from apps.formats.records import FormatError

ADVICE = "save the file as UTF-8, or name its encoding with --encoding"
SAMPLE_BYTES = 1 << 16
INVALID_BYTE = re.compile("[\udc80-\udcff]")  # as "surrogateescape" decodes it
SIGNATURES = (
    (rb"PK\x03\x04.*(xl/|opendocument\.spreadsheet)", "a workbook; save the sheet as CSV"),
    (rb"PK(\x03\x04|\x05\x06)|\xd0\xcf\x11\xe0", "an office document; save it as CSV or plain text"),
    (rb".{257}ustar(  )?\x00", "a tar archive; unpack it, or pack its files as a zip"),
    (rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|\x28\xb5\x2f\xfd|Rar!\x1a", "a compressed archive; unpack it, or use zip or gzip"),
    (rb"%PDF-\d", "a PDF document; save its text as plain text"),
    (rb"\{\\rtf", "an RTF document; save it as plain text"),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a", "an image, not text"),
    (rb"SQLite format 3\x00", "an SQLite database; export its rows as CSV"),
)


@dataclass(frozen=True)
class Encoding:
    name: str
    is_guess: bool = False

    def note(self, units: str) -> str:
        """What the import's report calls the lines or entries that depend on the guess."""
        return f"{units} read as {code_pages.title(self.name)}, the likeliest encoding"


def find_encoding(path: Path, named: str | None, *, discreet: bool = False) -> Encoding:
    """Raises Doubt where several code pages are likely. With `discreet`, it quotes nothing from the file."""
    with path.open("rb") as file:
        start = file.read(8192)
    for signature, kind in SIGNATURES:
        if re.match(signature, start, re.DOTALL):
            raise FormatError(f"The file appears to be {kind}.")
    name = named and _codec_name(named)
    if start.startswith(codecs.BOM_UTF8):
        if name and name != "utf-8":
            raise FormatError(f"The file's byte-order mark says utf-8, but --encoding says {named}. Leave it out.")
        return Encoding("utf-8")
    if name and name not in ("utf-16", "utf-32"):  # these two leave the byte order to be detected
        return Encoding(name)
    sample = _sample_unless_utf8(path)
    # NULs suggest UTF-16 or binary data, even where the bytes happen to be valid UTF-8.
    guesses = _guesses(start if b"\x00" in start else sample) if sample or b"\x00" in start else {}
    if (likeliest := next(iter(guesses), "")).startswith(("utf-16", "utf-32")):
        return Encoding(likeliest)
    if name:
        return Encoding(f"{name}-le")
    if not sample:
        return Encoding("utf-8")
    if not guesses:
        raise FormatError(f"The file appears to be binary data, not text. If it is text, {ADVICE}.")
    return Encoding(code_pages.choose(sample, guesses, discreet=discreet), is_guess=True)


def is_clearly_utf8(path: Path) -> bool:
    """It is valid UTF-8, and not only ASCII."""
    try:
        with path.open(encoding="utf-8") as file:
            return sum(not text.isascii() for text in iter(lambda: file.read(SAMPLE_BYTES), "")) > 0
    except UnicodeDecodeError:
        return False


def _codec_name(named: str) -> str:
    try:
        name = codecs.lookup(named).name.removesuffix("-sig")
        b"text".decode(name, "replace")  # refuses codecs such as base64, which do not give text
    except (LookupError, ValueError):
        raise FormatError(f"--encoding {named!r} is not a known encoding. Try utf-8, utf-16 or cp1252.") from None
    return name


def _sample_unless_utf8(path: Path) -> bytes:
    """The lines that are not UTF-8, from anywhere in the file. Empty for UTF-8, even with some damaged lines.

    chardet cannot be given the file itself: it would hold it in memory, rank code pages by its first 16 kB alone,
    and take UTF-8 with one damaged byte for a code page.
    """
    sample, utf8_lines, other_lines = bytearray(), 0, 0
    with path.open(encoding="utf-8", errors="surrogateescape") as file:
        while line := file.readline(SAMPLE_BYTES):
            if line.isascii():
                continue
            invalid = len(INVALID_BYTE.findall(line))
            not_ascii = len(line) - len(line.encode("ascii", "ignore"))
            # In Thai and Korean code pages, many pairs of bytes are valid UTF-8 by chance.
            if invalid and (2 if invalid < 4 else 5) * invalid >= not_ascii:
                other_lines += 1
                if len(sample) < SAMPLE_BYTES:
                    sample += line.encode("utf-8", "surrogateescape")
            else:
                utf8_lines += 1
    # A line in a code page is seldom valid UTF-8 by chance.
    return b"" if 10 * utf8_lines >= other_lines else bytes(sample)


def _guesses(sample: bytes) -> dict[str, float]:
    """chardet's confidence in each encoding, the highest first. Empty for binary data."""
    import chardet  # its models take 30 MB, which a UTF-8 file never needs

    guesses = chardet.detect_all(sample, ignore_threshold=True, prefer_superset=True, compat_names=False)
    return {guess["encoding"]: guess["confidence"] for guess in guesses if guess["encoding"]}
