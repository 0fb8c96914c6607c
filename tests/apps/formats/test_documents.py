import json
import tracemalloc
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.formats import documents, json_stream
from apps.formats.records import BadRow, Final, FormatError, Record
from apps.formats.source import Source
from tests.apps.formats.test_properties import json_values, quick, strings

ROWS = [{"text": "café }{ ]", "label": "x"}, {"text": "b", "label": "y"}]
RECORDS = [Record(row["text"], final=Final({"label": row["label"]})) for row in ROWS]


def saved(value, indent=None):
    return json.dumps(value, indent=indent, ensure_ascii=False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize(
    "content",
    [
        saved(ROWS),
        saved(ROWS, 2).replace("\n", "\r"),
        "\r\n".join(saved(row, 2) for row in ROWS),
        " ".join(map(saved, ROWS)),
        saved({"data": ROWS}),
        saved({"version": 2, "items": ROWS, "total": 2}, 2),
        "\n".join(saved({"data": [row]}) for row in ROWS),
    ],
)
def test_plain_json_reads_as_json_lines_does(files, content, encoding):
    assert files.read(content.encode(encoding)) == RECORDS


def test_column_options_name_the_keys_of_an_array(files):
    content = saved([{"Body": "a", "tag": "x"}], 2)
    assert files.read(content, text_column="body", label_column="tag") == [Record("a", final=Final({"label": "x"}))]
    assert '"tga" that --label-column' in files.refusal(content, text_column="body", label_column="tga")


def test_what_a_wrapper_holds_beside_its_list_is_counted(files):
    assert files.read(saved({"data": ROWS, "cursor": "c"})) == RECORDS
    assert files.notes == {"values beside the list of items not kept": 1}


@pytest.mark.parametrize("row", [{"text": "a", "items": ROWS}, {"items": ROWS, "text": "a"}])
def test_an_item_that_holds_a_list_is_no_wrapper(files, row):
    assert files.read(saved(row)) == [Record("a", meta={"items": ROWS})]


def test_a_list_under_an_unknown_key_is_refused_with_that_key(files):
    assert '"train"' in files.read(saved({"train": ROWS}))[0].cause


@pytest.mark.parametrize("remark", ["```json", "// exported"])
@pytest.mark.parametrize("content", [saved(ROWS), saved(ROWS, 2), saved(ROWS[0], 2)])
def test_json_below_a_fence_or_a_comment_is_not_taken_for_text(files, remark, content):
    assert "line 1: JSON has no comments" in files.refusal(f"{remark}\n{content}\n")


def test_a_faulty_entry_has_its_line_and_number_and_reading_goes_on(files):
    _, twice, number, last = files.read('[{"text": "a"},\n{"text": "b", "text": "c"},\n 7, {"text": "d"}]')
    assert str(twice) == 'line 2: entry 2: the key "text" appears twice'
    assert str(number) == "line 3: entry 3: the entry must be a JSON object, not 7"
    assert last.text == "d"


def test_broken_json_is_refused_at_its_place_however_far_in(files):
    content = "[" + '{"text": "a"},\n' * 9000 + '  {"text" "b"}]'
    assert files.refusal(content) == "line 9001: not valid JSON: Expecting ':' delimiter at character 11."
    assert "Expecting ',' or ']'" in files.refusal('[{"text": "a"}')


def test_a_value_that_never_ends_is_refused_at_the_limit(files, monkeypatch):
    monkeypatch.setattr(json_stream, "MAX_LINE", 100_000)
    assert "longer than 100,000" in files.refusal('[{"text": "' + "a" * 400_000)


@quick
@given(st.lists(json_values(strings), max_size=5), st.sampled_from([None, 1]), st.integers(1, 20), st.booleans())
def test_entries_do_not_depend_on_where_the_buffer_ends(files, items, indent, chunk, escaped):
    source = Source(files.save(json.dumps(items, indent=indent, ensure_ascii=escaped)), "utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_stream, "CHUNK", chunk)
        assert [entry.value for entry in documents.entries(source, Counter())] == items


@pytest.mark.parametrize(
    ("start", "gap", "end"), [("[", ",", "]"), ("[\n", ",\n", "\n]"), ('{"data":[', ",", "]}"), ("", "", "")]
)
def test_memory_does_not_grow_with_a_document(files, start, gap, end):
    path = files.save(start + gap.join([saved({"text": "word " * 1000})] * 3000) + end)
    source = Source(path, "utf-8")
    tracemalloc.start()
    assert documents.first_objects(source)
    count = sum(not isinstance(each, BadRow) for each in documents.entries(source, Counter(), items=True))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 3000
    assert peak < path.stat().st_size / 5


def test_the_opening_is_read_once_however_many_formats_ask(files):
    source = Source(files.save(saved(ROWS)))
    assert documents.first_objects(source) == ROWS
    files.path.unlink()
    assert documents.is_json(source) and documents.first_objects(source) == ROWS


@quick
@given(st.lists(st.sampled_from([*'[]{},:"\n 1\\', '"data":', '"text":', '{"text":"a"}', "\0"]), max_size=14))
def test_any_pieces_of_json_give_items_or_a_clear_error(files, pieces):
    for start in ("", "[", '{"data":[{"text":"a"}'):
        try:
            assert files.read(start + "".join(pieces), "jsonl")
        except FormatError as error:
            assert str(error)
