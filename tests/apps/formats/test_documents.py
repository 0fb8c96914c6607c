import json
from collections import Counter

import pytest

from apps.formats import documents, json_stream
from apps.formats.records import Final, Record
from apps.formats.source import Source
from tests.apps.formats.chance import ROUNDS, TAKEN_KEYS, Chance, assert_items_or_a_clear_error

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
    assert '"train"' in files.refusal(saved({"train": ROWS}))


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


def test_half_an_emoji_or_a_nan_in_an_array_is_one_bad_row_and_long_numbers_stay_whole(files):
    half, nan, last = files.read('[{"text": "\\ud83d x"},\n{"text": NaN},\n{"text": "a", "n": 1' + "0" * 30 + "}]")
    assert (half.line, nan.line, last.meta) == (1, 2, {"n": 10**30})
    assert "lone surrogate" in half.cause and "not a finite number" in nan.cause


def test_a_value_that_never_ends_is_refused_at_the_limit(files, monkeypatch):
    monkeypatch.setattr(json_stream, "MAX_LINE", 100_000)
    assert "longer than 100,000" in files.refusal('[{"text": "' + "a" * 400_000)


def test_entries_do_not_depend_on_where_the_buffer_ends(files, monkeypatch):
    chance = Chance(0)
    for _ in range(2 * ROUNDS):
        items = chance.some(lambda: chance.value(TAKEN_KEYS), 5)
        content = json.dumps(items, indent=chance.choice([None, 1]), ensure_ascii=chance.random() < 0.5)
        monkeypatch.setattr(json_stream, "CHUNK", chance.randint(1, 20))
        assert [entry.value for entry in documents.entries(Source(files.save(content), "utf-8"), Counter())] == items


def test_the_opening_is_read_once_however_many_formats_ask(files):
    source = Source(files.save(saved(ROWS)))
    assert documents.first_objects(source) == ROWS
    files.path.unlink()
    assert documents.is_json(source) and documents.first_objects(source) == ROWS


def test_any_pieces_of_json_give_items_or_a_clear_error(files):
    chance, pieces = Chance(0), [*'[]{},:"\n 1\\', '"data":', '"text":', '{"text":"a"}', "\0"]
    for start in ("", "[", '{"data":[{"text":"a"}') * ROUNDS:
        content = start + "".join(chance.choices(pieces, k=chance.randint(0, 14)))
        assert_items_or_a_clear_error(files, content, format="jsonl")
