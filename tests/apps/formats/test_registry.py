from contextlib import suppress

import pytest

from apps.formats import native, registry
from apps.formats.records import ANSWER_KEYS, BadRow, FormatError, ReadOptions
from apps.formats.roster import read_roster
from tests.apps.formats.chance import (
    ROUNDS,
    Chance,
    assert_items_or_a_clear_error,
)
from tests.apps.formats.samples import lines
from tests.apps.formats.zips import zipped
from tests.shared_data import shared


@pytest.mark.parametrize(
    ("content", "format"),
    [
        ('{"text": "a"}\n', "jsonl"),
        ('{"text": "a\n{"text": "b"}\n', "jsonl"),
        ('oops\n{"text": "b"}\n', "jsonl"),
        ('[1, 2]\n{"text": "b"}\n', "jsonl"),
        ("{'text': 'a'}\n", "jsonl"),
        ('"id": 1, "text": "a"}\n', "jsonl"),
        ("text\nHello, world\n", "csv"),
        ("sep=,\ntext\nHello\n", "csv"),
        ("id;text\n1;a\n", "csv"),
        ('num, text\n1, "a, b"\n', "csv"),
        ('text\n{"a": 1}\n{"b": 2}\n', "csv"),
        ("Hello, world\nThanks, Bob\nYes, sir\n", "text"),
        ("Call, text, or email me\nAny time\n", "text"),
        ("It cost 1,000 pounds\nAbout 2,000 came\n", "text"),
        ("word\ntext\nbook\n", "text"),
        ("Hi\nwell,ok\nYes, sir\nNo, madam\n", "text"),
        ("[laughs] That is so\n{sighs} Well\n", "text"),
        ('"Come in," she said.\n"No\n', "text"),
    ],
)
def test_the_content_decides_the_format(files, content, format):
    assert files.detect(content) == format


@pytest.mark.parametrize(
    "content",
    [
        "id,body\n1,Hello\n",
        "body;mood\nHello there;good\nBye;bad\n",
        "body\tmood\nHello there\tgood\n",
        "Survey of May\n\nbody,mood\nHello,good\nBye,bad\n",
        "body,mood\nHello, you,good\nBye, you,bad\n",
        "kind,body\ntext,Hello\nimage,Cat\n",
    ],
)
def test_a_table_without_a_text_column_is_refused_with_its_columns(files, content):
    with pytest.raises(FormatError, match=r'The columns are .*"body".*--text-column'):
        files.detect(content)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('["a", "b"]', "JSON array"),
        (zipped({"xl/workbook.xml": "text\nhello\n"}), "workbook"),
        (b"%PDF-1.7\n", "PDF"),
        (bytes(range(256)) * 4, "binary"),
        ("<!DOCTYPE html>\n<p>Not found</p>", "HTML"),
        ("id|text\n1|a\n", "separated by |"),
        ("", "empty"),
        ("\ufeff \r\n\n", "empty"),
        ("id,text\n", "no items"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_a_wrong_file_is_refused_with_what_it_appears_to_be(files, content, cause):
    assert cause in files.refusal(content)


def test_a_missing_file_and_an_unknown_format_are_refused(files, tmp_path):
    with pytest.raises(FormatError, match="No such file"):
        registry.detect(tmp_path / "absent", ReadOptions())
    assert "conll, csv, text" in files.refusal("a", format="docx")
    with pytest.raises(FormatError, match=r"cannot be written.*brat, conll, csv"):
        files.write([], "text")


def test_plain_text_keeps_each_line_as_given_with_its_number(files):
    rows = files.read("  Rome \r\n\r\n \na\u2028b\x85c\x0cd\rlast")
    assert [(row.line, row.text) for row in rows] == [(1, "  Rome "), (4, "a\u2028b\x85c\x0cd"), (5, "last")]


def test_a_named_format_overrules_the_content(files):
    assert files.texts("id,body\n1,a\n", format="text") == ["id,body", "1,a"]
    assert "--text-column" in files.refusal("a\n", format="text", text_column="body")


def test_any_bytes_give_records_or_a_clear_error(files):
    chance, keys = Chance(0), [*native.KEYS, *ANSWER_KEYS, "annotator", "start", "end", "by", "at", "score", "source"]
    pieces = b'text id label name mention start end , ; | " "" { } [ ] : 1 a \xff\xfe \xef\xbb\xbf \xe9 \x00'.split()
    pieces += [b"\n", b"\r", b"\t", b" ", b"text,label\n", b'{"text":']
    for _ in range(2 * ROUNDS):
        soup = b"".join(chance.choices(pieces, k=chance.randrange(25)))
        for content in chance.randbytes(chance.randrange(60)), soup, lines({"text": "ab"} | chance.mapping(keys)):
            format, key = chance.choice([None, "jsonl", "csv", "text"]), chance.choice(ANSWER_KEYS)
            assert_items_or_a_clear_error(files, content, format=format, answer_key=key)
            with suppress(FormatError):
                assert read_roster(files.path)


def test_hatecheck_reads_with_a_column_per_annotator(files):
    rows = files.read(
        shared("hatecheck/all_annotations.csv").read_bytes(),
        text_column="test_case",
        id_column="case_id",
        annotator_columns=tuple(f"label_{number}" for number in range(1, 11)),
    )
    assert len(rows) == 3901
    assert {len(row.annotations) for row in rows} == {5}
    assert [each.annotator for each in rows[0].annotations] == ["label_1", "label_4", "label_7", "label_8", "label_10"]
    assert (rows[0].id, rows[0].final, files.notes) == ("1", None, {})


def test_the_address_corpus_reads_as_it_is(files):
    rows = files.read(shared("address/ewt.jsonl").read_bytes())
    assert len(rows) == 375
    assert not any(isinstance(row, BadRow) for row in rows)
    assert (rows[1].mention, rows[1].final.answer) == ((0, 4), {"label": "reference"})
