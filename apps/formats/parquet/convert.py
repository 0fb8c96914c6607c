"""A program that converts a Parquet file to JSON Lines, or copies its first rows.

A few hundred bytes can ask for gigabytes, with one value repeated or one long list. So pyarrow runs here, under a
memory limit, and the web process never loads it for a preview.
"""
# ruff: noqa: E402

import json
import resource
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

# pyarrow would load both if it could, which takes longer than converting most files.
sys.modules.update(dict.fromkeys(("numpy", "pandas")))  # type: ignore[arg-type]

import pyarrow as pa
from pyarrow import parquet as pq

from apps.formats.parquet import DAMAGED, ENCRYPTED, FAULT, REPEATED_NAME, TOO_LARGE, UNPACKS_TOO_FAR
from apps.formats.parquet.decoding import BadValue, Decoder, decoder, is_binary

_ROWS_PER_BATCH = 128  # few, since nothing tells beforehand how long they are
_MOST_RATIO = 1000
_UNNAMED_INDEX = "__index_level_"
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


class Table:
    def __init__(self, path: str) -> None:
        self._file = pq.ParquetFile(
            path,
            buffer_size=1 << 16,
            pre_buffer=False,
            page_checksum_verification=True,
            coerce_int96_timestamp_unit="us",  # as nanoseconds, Spark's times after 2262 would wrap round
        )
        self.schema, self.size = self._file.schema_arrow, self._file.metadata.num_rows
        self.packed_size = Path(path).stat().st_size
        self.notes = Counter[str]()
        if len(set(self.schema.names)) < len(self.schema):
            sys.exit(REPEATED_NAME)
        self.decoders = dict(self._decoders())
        self.counters = dict(self._counters())
        self.least_per_line = len(_encode(dict.fromkeys(self.decoders, 0)))

    def _said_by(self, program: bytes) -> Any:
        return json.loads((self.schema.metadata or {}).get(program, "{}"))

    def _decoders(self) -> Iterator[tuple[str, Decoder]]:
        features = self._said_by(b"huggingface").get("info", {}).get("features") or {}
        for field in self.schema:
            if field.name.startswith(_UNNAMED_INDEX) and pa.types.is_integer(field.type):
                self.notes["rows whose number in pandas' index was left out"] = self.size
            elif field.name.lower() == "text" and pa.types.is_binary(field.type):  # as Hive and Impala write strings
                yield field.name, Decoder(pa.string())
            elif b"pandas.period" in (field.metadata or {}).values():  # a bare count of months or weeks since 1970
                self.notes[f"rows whose column {_encode(field.name[:60])} of pandas' periods was left out"] = self.size
            elif is_binary(field.type):
                self.notes[f"rows whose binary column {_encode(field.name[:60])} was left out"] = self.size
            else:
                yield field.name, decoder(field, features.get(field.name), self.notes)

    def _counters(self) -> Iterator[tuple[str, range]]:
        """pandas stores an index of evenly spaced numbers, such as the ids 1, 2, 3, as its first and its step."""
        for index in self._said_by(b"pandas").get("index_columns", ()):
            if isinstance(index, dict) and index.get("name") not in (None, *self.schema.names):
                numbers = range(index["start"], index["stop"], index["step"])
                if len(numbers) == self.size:  # else another program has dropped or added rows since
                    yield str(index["name"]), numbers

    def batches(self) -> Iterator[pa.RecordBatch]:
        """Of the columns that are kept, of which the others are not even unpacked."""
        reader, done = self._file.reader, 0
        leaves = [at for at, path in enumerate(reader.column_paths) if path[0] in self.decoders]
        for group in range(reader.num_row_groups):
            for batch in reader.iter_batches(_ROWS_PER_BATCH, [group], column_indices=leaves, use_threads=False):
                for name, numbers in self.counters.items():
                    batch = batch.add_column(0, name, pa.array(numbers[done : done + len(batch)], pa.int64()))
                done += len(batch)
                yield batch
        if done != self.size:
            sys.exit(DAMAGED)

    def lines(self, batch: pa.RecordBatch) -> list[str]:
        names, columns, notes = batch.schema.names, [], self.notes.copy()
        for name, column in zip(names, batch.columns, strict=True):
            decode = self.decoders.get(name, Decoder(column.type))
            try:
                values = (column if column.type == decode.type else column.cast(decode.type, safe=False)).to_pylist()
                columns.append([decode(value) for value in values] if decode.finish else values)
            except (BadValue, UnicodeDecodeError) as error:
                self.notes.subtract(self.notes - notes)
                if len(batch) > 1:
                    return [line for at in range(len(batch)) for line in self.lines(batch.slice(at, 1))]
                cause = error if isinstance(error, BadValue) else "is not valid UTF-8"
                return [FAULT + _encode(f"the column {_encode(name[:60])} {cause}") + "}\n"]
        return [_encode(dict(zip(names, row, strict=True))) + "\n" for row in zip(*columns, strict=True)]


def _fits(table: Table, most_bytes: int) -> bool:
    """Unpacking is far quicker than converting, so a file that is too large or damaged is found out first."""
    least, size, rows = table.size * table.least_per_line, 0, 0
    for batch in table.batches():
        size, rows = size + _size(batch), rows + len(batch)
        # Past any real file's ratio, the rest is taken to be like the start: unpacking it could take minutes.
        is_bomb = size > max(_MOST_RATIO * table.packed_size, most_bytes // 50)
        if least + (size * table.size // rows if is_bomb else size) > most_bytes:
            return False
    return True


def convert(table: Table, target: Path, most_bytes: int) -> dict[str, Any]:
    if not _fits(table, most_bytes):
        sys.exit(UNPACKS_TOO_FAR)
    with target.open("wb") as output:
        for batch in table.batches():
            output.write("".join(table.lines(batch)).encode(errors="backslashreplace"))
            if output.tell() > most_bytes:
                sys.exit(UNPACKS_TOO_FAR)
    is_dataset = b"huggingface" in (table.schema.metadata or {})
    return {"columns": table.schema.names, "notes": +table.notes, "is_dataset": is_dataset}


def _size(batch: pa.RecordBatch) -> int:
    """With each category counted as often as it is used."""
    columns = (each.dictionary_decode() if isinstance(each, pa.DictionaryArray) else each for each in batch.columns)
    return int(sum(each.nbytes for each in columns))


def cut(table: Table, target: Path, most_bytes: int) -> bool:
    """Copy the first rows, unless they are all the rows. Columns that are left out stay, empty, to be reported."""
    batches, size = [], 0
    for batch in table.batches():
        if size > most_bytes:
            break
        batches.append(batch)
        size += _size(batch) + table.least_per_line * len(batch)
    else:
        return False
    head = pa.Table.from_batches(batches).replace_schema_metadata(table.schema.metadata)
    for field in table.schema:
        if field.name not in table.decoders:
            kind = pa.binary() if is_binary(field.type) else field.type
            head = head.append_column(field.with_type(kind), pa.nulls(len(head), kind))
    pq.write_table(head, target)
    return True


def main(action: str, path: str, target: str, most_bytes: str, most_memory: str) -> int:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would leave the texts on disk
    with suppress(ValueError):  # macOS refuses it, and so does a system whose own limit is lower
        resource.setrlimit(resource.RLIMIT_DATA, (int(most_memory), int(most_memory)))
    try:
        json.dump((cut if action == "cut" else convert)(Table(path), Path(target), int(most_bytes)), sys.stdout)
    except Exception as error:  # damaged metadata can raise anything
        if isinstance(error, OSError) and error.errno:
            raise
        if isinstance(error, MemoryError) or "bad_alloc" in str(error):
            return TOO_LARGE
        return ENCRYPTED if "crypt" in str(error).lower() else DAMAGED
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
