"""A zip of many small files, streamed. zipfile would keep an entry in memory for each of them."""

import struct
import tempfile
import zlib
from collections.abc import Iterable, Iterator

_VERSION, _UNIX, _UTF8, _DEFLATE = 45, 3 << 8, 0x800, 8
_FIRST_DATE = (1 << 5) | 1  # 1 January 1980, which tells no time
_PLAIN_FILE = 0o100644 << 16
_MOST_16, _MOST_32 = 0xFFFF, 0xFFFFFFFF


def zipped(files: Iterable[tuple[str, bytes]]) -> Iterator[bytes]:
    """The records are those of PKWARE's APPNOTE, section 4.3."""
    offset = count = 0
    with tempfile.TemporaryFile() as directory:
        for path, content in files:
            name, packed = path.encode(), zlib.compress(content, wbits=-15)
            sizes = (zlib.crc32(content), len(packed), len(content), len(name))
            shared = struct.pack("<5H3LH", 20, _UTF8, _DEFLATE, 0, _FIRST_DATE, *sizes)
            far = struct.pack("<2HQ", 1, 8, offset) if offset >= _MOST_32 else b""
            place = struct.pack("<4H2L", len(far), 0, 0, 0, _PLAIN_FILE, min(offset, _MOST_32))
            directory.write(b"PK\x01\x02" + struct.pack("<H", _UNIX | _VERSION) + shared + place + name + far)
            entry = b"PK\x03\x04" + shared + b"\0\0" + name + packed
            offset, count = offset + len(entry), count + 1
            yield entry
        size = directory.tell()
        directory.seek(0)
        yield from iter(lambda: directory.read(1 << 16), b"")
    if count >= _MOST_16 or offset + size >= _MOST_32:
        yield b"PK\x06\x06" + struct.pack("<Q2H2L4Q", 44, _VERSION, _VERSION, 0, 0, count, count, size, offset)
        yield b"PK\x06\x07" + struct.pack("<LQL", 0, offset + size, 1)
    few = min(count, _MOST_16)
    yield b"PK\x05\x06" + struct.pack("<4H2LH", 0, 0, few, few, min(size, _MOST_32), min(offset, _MOST_32), 0)
