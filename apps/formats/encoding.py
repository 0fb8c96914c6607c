"""Which encoding a file is in, or that it is not text at all."""

import codecs
import re
from dataclasses import dataclass
from pathlib import Path

from apps.formats.records import FormatError

WINDOWS = "cp1252"
ADVICE = "save the file as UTF-8, or name its encoding with --encoding"
CHUNK = 1 << 20

# UTF-32 first: its little-endian mark begins with that of UTF-16.
MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
SIGNATURES = (
    (rb"PK\x03\x04.*(xl/|opendocument\.spreadsheet)", "a spreadsheet workbook (xlsx or ods); save the sheet as CSV"),
    (rb"PK\x03\x04.*word/", "a Word document; save it as plain text"),
    (rb"PK(\x03\x04|\x05\x06)", "an office document; save it as CSV or plain text"),
    (rb".{257}ustar(  )?\x00", "a tar archive; unpack it, or pack its files as a zip"),
    (rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|\x28\xb5\x2f\xfd|Rar!\x1a", "a compressed archive; unpack it, or use zip or gzip"),
    (rb"\xd0\xcf\x11\xe0", "an old Excel or Word file (xls or doc); save it as CSV or plain text"),
    (rb"%PDF-\d", "a PDF document; save its text as plain text"),
    (rb"\{\\rtf", "an RTF document; save it as plain text"),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a", "an image, not text"),
    (rb"SQLite format 3\x00", "an SQLite database; export its rows as CSV"),
    (rb"PAR1\x15", "a Parquet file; save it as CSV or JSON Lines"),
)
CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")

UNDECODED = re.compile("[\udc80-\udcff]")
DECODED = re.compile("[^\x00-\x7f\udc80-\udcff]")
# Windows-1252 is valid UTF-8 by chance where a letter meets closing punctuation, as in „Spaß“ or « café ».
CHANCE = re.compile(rb"[\xc7-\xdf][\x85\x92-\x94\xa0\xab\xbb]|[\xe0\xe1\xe7-\xed][\x85\x92-\x94\xa0\xab\xbb]{2}")
# What Western text does not hold, but other code pages and cut UTF-8 give when read as Windows-1252.
NOT_WESTERN = re.compile(
    rb"[\x81\x8d\x8f\x90\x9d]"  # unassigned
    rb"|[\xc0-\xff]{4}"  # a word in another alphabet
    rb"|[a-z][\x8a\x8c\x8e\x9f\xc0-\xd6\xd8-\xde]"  # a capital within a word
    rb"|[A-Za-z][\x83\x86-\x89\xa3-\xa6\xaf\xb1\xb3\xb9\xbc-\xbf][a-z\xe0-\xff]"  # a symbol within a word
    rb"|\xe2[\x80-\x84]|\xf0\x9f|[\xc2\xc3](?![A-Z])(?<![A-Z].)"  # the start of a UTF-8 sequence
    rb"|(?<![eu'\x92])\xff|(?<![A-Za-z])\xfe(?![a-z\xe0-\xfd])"  # bytes that UTF-8 never uses, outside a word
)


@dataclass(frozen=True)
class Encoding:
    name: str
    is_guess: bool = False

    def note(self, units: str) -> str:
        """What the import's report calls the lines or entries that depend on the guess."""
        return f"{units} read as {self.name.upper().replace('CP125', 'Windows-125')}, the likeliest encoding"


def find_encoding(path: Path, named: str | None) -> Encoding:
    with path.open("rb") as file:
        start = file.read(8192)
    for signature, kind in SIGNATURES:
        if re.match(signature, start, re.DOTALL):
            raise FormatError(f"The file appears to be {kind}.")
    marked = next((name for mark, name in MARKS if start.startswith(mark)), None)
    name = marked or _unmarked_utf16(start)
    if named:
        name = _check_named(named, marked, name)
    wide = name if name and name.startswith(("utf-16", "utf-32")) else None
    sample = start.decode(wide or "latin-1", "replace")
    # Sound UTF-8 with no NUL is text, however many control characters it quotes.
    if len(CONTROL.findall(sample)) > max(3, len(sample) // 25) and ("\x00" in sample or not _is_utf8(path)):
        raise FormatError(f"The file appears to be binary data, not text. If it is text, {ADVICE}.")
    return Encoding(name) if name else _utf8_or_windows(path)


def _check_named(named: str, marked: str | None, seen: str | None) -> str:
    try:
        name = codecs.lookup(named).name.removesuffix("-sig")
        b"text".decode(name, "replace")  # refuses codecs such as base64, which do not give text
    except (LookupError, ValueError):
        raise FormatError(f"--encoding {named!r} is not a known encoding. Try utf-8, utf-16 or cp1252.") from None
    if marked and not marked.startswith(name):
        raise FormatError(f"The file's byte-order mark says {marked}, but --encoding says {named}. Leave it out.")
    if seen and seen.startswith(name):
        return seen
    return f"{name}-le" if name in ("utf-16", "utf-32") else name


def _unmarked_utf16(start: bytes) -> str | None:
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) < max(2, len(start) // 16) or min(even, odd) * 8 > max(even, odd):
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _utf8_or_windows(path: Path) -> Encoding:
    """Weigh the whole file, since its first accent may be on the last line."""
    if _is_utf8(path):
        return Encoding("utf-8")
    valid = invalid = damaged_lines = first_damaged = 0
    western = True
    # Latin-1 maps bytes one to one, and text mode knows every kind of line end.
    with path.open(encoding="latin-1") as file:
        number = 1
        while line := file.readline(CHUNK):
            if not line.isascii():
                raw = line.encode("latin-1")
                western = western and not NOT_WESTERN.search(raw)
                text = raw.decode("utf-8", "surrogateescape")
                if undecoded := len(UNDECODED.findall(text)):
                    invalid += undecoded
                    damaged_lines += 1
                    first_damaged = first_damaged or number
                valid += len(DECODED.findall(CHANCE.sub(b" ", raw).decode("utf-8", "surrogateescape")))
            number += line.endswith("\n")
    if western and not valid:
        return Encoding(WINDOWS, is_guess=True)
    if damaged_lines == 1 or valid >= invalid:
        return Encoding("utf-8")  # each damaged line is reported as it is read
    raise FormatError(
        f"line {first_damaged}: the file is not UTF-8 and does not read as Windows-1252 either; {ADVICE} "
        "(such as cp1250, cp1251, cp1252, mac-roman or shift-jis)."
    )


def _is_utf8(path: Path) -> bool:
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        with path.open("rb") as file:
            while chunk := file.read(CHUNK):
                decoder.decode(chunk)
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        return False
    return True
