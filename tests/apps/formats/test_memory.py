"""Memory does not grow with the file. Rows are few and long, since tracing makes each allocation dear."""

import gzip
import json
import random
import tracemalloc
from collections import Counter

import pytest

from apps.formats import registry
from apps.formats.records import Final, Layout, ReadOptions, Record
from tests.apps.formats.samples import lines, spans
from tests.apps.formats.test_webanno import tsv
from tests.apps.formats.workbooks import workbook
from tests.apps.formats.zips import zipped

COUNT, WORD = 500, "w" * 25_000
ROW = json.dumps({"text": WORD})
FILES = {
    "text": lambda: f"{WORD}\n" * COUNT,
    "csv": lambda: "id,text\n" + f'1,"{WORD}"\n' * COUNT,
    "jsonl": lambda: f"{ROW}\n" * COUNT,
    "array": lambda: f"[{','.join([ROW] * COUNT)}]",
    "indented array": lambda: "[\n" + ",\n".join([ROW] * COUNT) + "\n]",
    "wrapped": lambda: '{"data":[' + ",".join([ROW] * COUNT) + "]}",
    "run together": lambda: ROW * COUNT,
    "gzip": lambda: gzip.compress(f"{ROW}\n".encode() * COUNT, 1),
    "zip": lambda: zipped({"a": f"{ROW}\n" * COUNT}),
    "huggingface": lambda: lines({"tokens": ["a"], "ner_tags": ["O"], "url": WORD}) * COUNT,
    "prodigy": lambda: lines(
        *({"text": str(n), "url": WORD, "_task_hash": 1, "answer": "accept"} for n in range(COUNT))
    ),
    "webanno": lambda: tsv(*[f"#Text={WORD[::2]}", f"1-1 0-{len(WORD) // 2} {WORD[::2]} X"] * COUNT),
    "xlsx": lambda: workbook(["text"], *([f"{n}{WORD}"] for n in range(COUNT))),
}


def count_and_peak(parts):
    tracemalloc.start()
    try:
        return sum(map(bool, parts)), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("kind", FILES)
def test_in_reading(files, kind):
    rows = registry.read(files.save(FILES[kind]()), format=None, options=ReadOptions("spans"), notes=Counter())
    count, peak = count_and_peak(isinstance(row, Record) for row in rows)
    assert count == COUNT
    assert peak < COUNT * len(WORD) / 2


def test_in_writing_a_workbook():
    chance = random.Random(0)
    items = (Record(chance.randbytes(15_000).hex(), str(n)) for n in range(100))
    assert count_and_peak(registry.write(items, format="xlsx", layout=Layout(), notes=Counter()))[1] < 1_000_000


def test_in_writing_a_zip_of_many_files():
    chance = random.Random(0)
    items = (Record(chance.randbytes(15_000).hex(), str(n), final=Final(spans((0, 4, "LOC")))) for n in range(100))
    written = registry.write(items, format="brat", layout=Layout(answer_key="spans"), notes=Counter())
    assert count_and_peak(written)[1] < 1_000_000
