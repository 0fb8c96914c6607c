"""The XML within a workbook: a stream of its events, and Excel's escapes for what XML cannot hold."""

import re
from collections.abc import Iterable, Iterator
from typing import Any
from xml.parsers import expat

from apps.formats.records import FormatError

OPEN, TEXT, CLOSE = range(3)
Event = tuple[int, str, Any]  # its kind, then the tag and its attributes, or the text
DAMAGED = "The workbook is damaged. Open it in a spreadsheet and save it again, or save the sheet as CSV."
_DEEPEST = 100
_LONGEST_TAG = 5_000_000
_ESCAPED = re.compile(r"(?:_x[0-9A-Fa-f]{4}_)+")
# A carriage return too, which an XML parser would turn into a line feed.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def events(chunks: Iterable[bytes]) -> Iterator[Event]:
    """Tags lose their prefixes, which differ from writer to writer."""
    found: list[Event] = []
    depth = fed = 0

    def opened(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        found.append((OPEN, tag.rpartition(":")[2], attributes))

    def closed(tag: str) -> None:
        nonlocal depth
        depth -= 1
        found.append((CLOSE, tag.rpartition(":")[2], None))

    def refuse(*_: object) -> None:
        raise FormatError(DAMAGED)

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = opened, closed
    parser.CharacterDataHandler = lambda text: found.append((TEXT, "", text))
    parser.StartDoctypeDeclHandler = refuse  # no spreadsheet writes one, and its entities can grow without bound
    try:
        for chunk in chunks:
            parser.Parse(chunk, False)
            fed += len(chunk)
            if depth > _DEEPEST or fed - parser.CurrentByteIndex > _LONGEST_TAG:
                refuse()
            yield from found
            found.clear()
        parser.Parse(b"", True)
    except (expat.ExpatError, LookupError, ValueError):
        raise FormatError(DAMAGED) from None
    yield from found


def escape(text: str) -> str:
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _UNSAFE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def unescape(text: str) -> str:
    return _ESCAPED.sub(_characters, text) if "_x" in text else text


def _characters(found: re.Match[str]) -> str:
    units = bytes.fromhex(found[0].replace("_x", "").replace("_", ""))
    return units.decode("utf-16-be", "surrogatepass")
