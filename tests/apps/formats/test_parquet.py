import gzip
import io
import json
import math
import random
import subprocess
import sys
from collections import Counter
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet as pq

from apps.formats import registry
from apps.formats.records import Annotation, BadRow, Final, FormatError, Layout, Record
from tests.apps.formats.samples import spans
from tests.apps.formats.zips import zipped


def class_label(*names):
    return {"names": list(names), "_type": "ClassLabel"}


def parquet(columns, features=None, **options):
    """With `features`, as the datasets library writes it."""
    table, content = pa.table(columns), io.BytesIO()
    if features is not None:
        table = table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})})
    pq.write_table(table, content, **options)
    return content.getvalue()


def finals(rows):
    return [row.final and row.final.answer if isinstance(row, Record) else str(row) for row in rows]


def test_class_labels_get_their_names_and_minus_one_is_no_answer(files):
    content = parquet({"text": list("abcd"), "label": [1, 0, -1, 2]}, {"label": class_label("neg", "pos")})
    unnamed = 'row 4: the column "label" has the number 2, but the file names only 0 to 1'
    assert finals(files.read(content)) == [{"label": "pos"}, {"label": "neg"}, None, unnamed]
    assert files.notes == {"labels of -1, read as no answer": 1}
    assert files.detect(gzip.compress(content)) == "parquet"


@pytest.mark.parametrize("kind", ["Sequence", "List"])
def test_numbered_tags_need_no_names(files, kind):
    columns = {"tokens": [["To", "New", "York"], ["Hi"], ["A", "b"]], "ner_tags": [[0, 1, 2], [-1], [-1, 0]]}
    tags = {"feature": class_label("O", "B-LOC", "I-LOC"), "_type": kind}
    partly = 'row 3: the column "ner_tags" has -1, which is no answer, among its answers'
    assert finals(files.read(parquet(columns, {"ner_tags": tags}), answer_key="spans")) == [
        spans((3, 11, "LOC")),
        None,
        partly,
    ]


def test_numbers_without_names_are_asked_about_by_row(files):
    content = parquet({"tokens": [["York"]], "ner_tags": [[1]]})
    assert files.refusal(content, answer_key="spans").startswith("row 1: ")
    assert finals(files.read(content, answer_key="spans", tag_names=("O", "B-LOC"))) == [spans((0, 4, "LOC"))]


@pytest.mark.parametrize("name", ["label", "labels"])
def test_a_list_of_class_labels_may_be_empty(files, name):
    content = parquet({"text": ["a", "b"], name: [[0, 1], []]}, {name: [class_label("joy", "fear")]})
    assert finals(files.read(content, answer_key="labels")) == [{"labels": ["joy", "fear"]}, {"labels": []}]


def test_every_type_of_column_becomes_plain_metadata(files):
    noon = datetime(2024, 5, 17, 12, 0, 0, 250_000)
    given = {
        "nanoseconds": (pa.array([noon], pa.timestamp("ns")), "2024-05-17T12:00:00.250000"),
        "zoned": (pa.array([noon.replace(tzinfo=UTC)], pa.timestamp("ms", "Asia/Tokyo")), f"{noon.isoformat()}+00:00"),
        "day": ([date(2024, 5, 17)], "2024-05-17"),
        "hour": (pa.array([time(9, 30)], pa.time32("ms")), "09:30:00.000"),
        "took": ([timedelta(seconds=90.5)], 90.5),
        "price": ([Decimal("12.50")], 12.5),
        "exact": ([Decimal("0.12345678901234567890123")], "0.12345678901234567890123"),
        "single": (pa.array([0.1], pa.float32()), 0.1),
        "large": (pa.array([2**64 - 1], pa.uint64()), 2**64 - 1),
        "category": (pa.array(["x"]).dictionary_encode(), "x"),
        "uuid": (pa.array([UUID(int=1).bytes], pa.uuid()), str(UUID(int=1))),
        "json": (pa.array(['{"a": [1]}'], pa.json_()), {"a": [1]}),
        "map": (pa.array([[(1, noon)]], pa.map_(pa.int8(), pa.timestamp("us"))), {"1": noon.isoformat()}),
        "vector": (pa.array([[0.1, math.nan]], pa.list_(pa.float32(), 2)), [0.1, None]),
        "nested": ([{"on": [date(2024, 5, 17)], "is": True}], {"on": ["2024-05-17"], "is": True}),
        "votes": ([{"of": [0, 1]}], {"of": ["no", "yes"]}),
    }
    columns = {"text": [b"Hi"], "gap": [None], "nan": [math.nan], "image": [{"bytes": b"\x89PNG", "path": "a.png"}]}
    features = {"votes": {"feature": {"of": class_label("no", "yes")}, "_type": "Sequence"}}
    [row] = files.read(parquet(columns | {name: column for name, (column, _) in given.items()}, features))
    assert (row.text, row.meta) == ("Hi", {name: value for name, (_, value) in given.items()})
    assert files.notes == {
        'rows whose binary column "image" was left out': 1,
        "numbers that are NaN or infinite, read as empty": 2,
    }


def test_sparks_far_times_do_not_wrap_round(files):
    content = parquet({"text": ["a"], "until": [datetime(9999, 12, 31)]}, flavor="spark", store_schema=False)
    assert files.read(content)[0].meta == {"until": "9999-12-31T00:00:00"}


def test_pandas_index_is_kept_only_if_it_has_a_name(files):
    frame = pd.DataFrame({"id": [1, 2, 3, 4], "text": list("abcd"), "label": [1, None, 2, 2]})
    rows = files.read(frame.assign(month=pd.Period("2024-05")).iloc[[3, 0, 1]].to_parquet())
    assert [(row.id, row.meta) for row in rows] == [("4", {}), ("1", {}), ("2", {})]
    assert finals(rows) == [{"label": "2"}, {"label": "1"}, None]
    assert files.notes["rows whose number in pandas' index was left out"] == 3
    counted = frame.drop(columns="id").set_index(pd.RangeIndex(1, 5, name="id"))
    assert [row.id for row in files.read(counted.to_parquet())] == list("1234")


def test_a_coder_whose_column_begins_with_gaps_is_read(files):
    content = parquet({"text": ["a"] * 300, "ann": ["x"] * 300, "ben": [None] * 299 + ["y"]}, row_group_size=100)
    rows = files.read(content, annotator_columns=("ann", "ben"))
    assert Counter(each.annotator for row in rows for each in row.annotations) == {"ann": 300, "ben": 1}


def test_a_doubt_names_the_row(files):
    content = parquet({"text": ["a", "b"], "ann": ["x", "NA"], "ben": ["x", "y"]})
    assert files.refusal(content, annotator_columns=("ann", "ben")).startswith('row 2: the answer "NA"')


def test_a_bad_value_spoils_only_its_row(files):
    columns = {"text": [b"a", b"\xff", None, b"\0", b"e"], "at": pa.array([0, 0, 0, 0, 2**60], pa.timestamp("ms"))}
    good, *bad = files.read(parquet(columns))
    assert good.text == "a" and [str(row)[:7] for row in bad] == [f"row {number}: " for number in (2, 3, 4, 5)]
    assert all(word in row.cause for row, word in zip(bad, ("UTF-8", "text", "NUL", "years"), strict=True))


def test_splits_and_shards_are_one_dataset_whose_ids_may_start_again(files):
    def shard(*texts):
        return parquet({"id": pa.array(range(len(texts)), pa.int8()), "text": pa.array(texts, pa.string())}, {})

    members = {"README.md": "x", "dataset_infos.json": "{}", "data/test-00000-of-00001.parquet": shard("a")}
    members |= {"data/train-00000-of-00002.parquet": shard("b", "c"), "data/train-00001-of-00002.parquet": shard()}
    rows = files.read(zipped(members))
    assert [(row.text, row.meta["split"]) for row in rows] == [("a", "test"), ("b", "train"), ("c", "train")]
    assert len({row.id for row in rows}) == 3


def test_the_column_that_a_folder_is_partitioned_by_comes_back(files):
    members = {f"label={name}/part-0.parquet": parquet({"text": ["a"]}) for name in ("not%20ok", "ok")}
    assert finals(files.read(zipped(members | {"_SUCCESS": ""}))) == [{"label": "not ok"}, {"label": "ok"}]


def test_what_is_not_a_whole_parquet_file_is_refused_by_name(files):
    content = parquet({"text": ["Hello there"] * 9}, write_page_checksum=True, compression="none")
    for damaged in (content[:-30], content.replace(b"Hello", b"Jello", 1)):
        assert "damaged or cut short" in files.refusal(damaged)
    assert "same name" in files.refusal(parquet(pa.table([["a"], ["b"]], names=["text", "text"])))
    assert "git lfs pull" in files.refusal("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n")
    assert "not a Parquet file" in files.refusal("text\na\n", format="parquet")
    assert files.detect("PAR1,text\n1,a\n") == "csv"


def test_random_damage_gives_rows_or_a_clear_error(files):
    chance, whole = random.Random(0), parquet({"text": ["a", "b"], "label": [0, 1]}, {"label": class_label("x", "y")})
    for _ in range(4):
        content = bytearray(whole)
        content[chance.randrange(5, len(whole))] ^= 0xFF
        try:
            assert all(isinstance(row, Record | BadRow) for row in files.read(bytes(content)))
        except FormatError as error:
            assert "Parquet" in str(error)


def test_a_tiny_file_that_unpacks_hugely_is_refused_at_the_limits(files, monkeypatch):
    def repeated(size, times):
        column = pa.DictionaryArray.from_arrays(pa.array([0] * times, pa.int32()), ["a" * size])
        content = parquet({"text": column}, compression="zstd", store_schema=False, dictionary_pagesize_limit=2**30)
        assert len(content) < 10_000
        return content

    monkeypatch.setenv("DOUBLEREAD_MAX_UNPACKED_MB", "5")
    monkeypatch.setenv("DOUBLEREAD_MAX_PARQUET_MEMORY_MB", "200")
    assert "DOUBLEREAD_MAX_UNPACKED_MB" in files.refusal(repeated(10_000, 100_000))
    assert "DOUBLEREAD_MAX_PARQUET_MEMORY_MB" in files.refusal(repeated(5_000_000, 200))


def test_reading_loads_pyarrow_only_in_another_process(files):
    code = "import sys, pathlib, collections; from apps.formats import registry, records\n"
    code += "path, notes = pathlib.Path(sys.argv[1]), collections.Counter()\n"
    code += "[row] = registry.read(path, format=None, options=records.ReadOptions(), notes=notes)\n"
    code += "assert 'pyarrow' not in sys.modules"
    subprocess.run([sys.executable, "-c", code, files.save(parquet({"text": ["a"]}))], check=True)


def test_an_export_has_typed_columns_and_may_be_edited_in_pandas(files):
    at = "2024-05-17T09:30:00+00:00"
    meta = [{"n": 1, "share": 1, "tags": ["a"], "mixed": "x", "ok": True}, {"n": 2, "share": 0.5, "mixed": {"a": 1}}]
    items = [
        Record("Hi", "007", meta[0], annotations=[Annotation("ann", {"label": "yes"}, at)]),
        Record("Ho", "008", meta[1], final=Final({"label": "no"}, "adjudicated")),
    ]
    content = files.write(items, "parquet", all_meta=meta)
    assert files.notes == {"whole numbers in metadata written as decimals, like the rest of their column": 1}
    types = {field.name: str(field.type) for field in pq.read_schema(io.BytesIO(content))}
    wanted = {"id": "string", "label": "string", "meta:n": "int64", "meta:share": "double", "meta:ok": "bool"}
    assert wanted.items() <= types.items() and files.read(content) == items
    frame = pd.read_parquet(io.BytesIO(content))
    assert frame["annotations"][0][0]["at"] == datetime.fromisoformat(at)
    first, second = files.read(frame.assign(label=["yes", "no"], length=[2, 2]).to_parquet())
    assert (first.final, first.annotations, first.meta["length"]) == (Final({"label": "yes"}), items[0].annotations, 2)
    assert second.final == items[1].final
    assert "Leave out --label-column" in files.refusal(content, label_column="meta:n")


def test_an_export_is_sent_a_row_group_at_a_time():
    items = iter([Record("a" * 1_000_000, str(number)) for number in range(30)])
    parts = registry.write(items, format="parquet", layout=Layout(), notes=Counter())
    first = next(parts)
    assert len(first) > 100 and next(items).id == "8"
    file = pq.ParquetFile(io.BytesIO(b"".join([first, *parts])))
    assert file.num_row_groups == 4 and len(file.read()) == 29
