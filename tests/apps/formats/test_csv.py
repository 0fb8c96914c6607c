import csv
import io

import pytest

from apps.formats import cells
from apps.formats.records import Adjudication, Annotation, BadRow, Comment, Final, Prediction, Record
from tests.apps.formats.chance import (
    ROUNDS,
    Chance,
)


@pytest.mark.parametrize(
    "content",
    [
        'id,text,label\n007,"Hi, Bob",no\n',
        "id;text;label\n007;Hi, Bob;no\n",
        "id\ttext\tlabel\n007\tHi, Bob\tno",
        ' ID ,Text,FINAL \n 007 ,"Hi, Bob", no \n',
        'id, text, label\n007, "Hi, Bob", no\n',
        'Survey, May 2024\n\nid,text,label\n,,\n007,"Hi, Bob",no\n\n',
        'Item,,Answer\nid,text,label\n007,"Hi, Bob",no\n',
        'id,text,label\n007,"Hi, Bob" ,"no" \n',
        "sep=;\nid;text;label;;\n007;Hi, Bob;no;;\n",
        '```csv\nid,text,label\n007,"Hi, Bob",no\n```\n',
        'id,text,label\n007,"Hi, Bob",no\n\ufeffid,text,label\n',
    ],
)
def test_tables_as_people_save_them_give_the_same_item(files, content):
    assert files.read(content) == [Record("Hi, Bob", "007", final=Final({"label": "no"}))]


def test_skipped_titles_and_short_rows_are_counted(files):
    assert files.read("Survey\n\ntext,label\nHello\n") == [Record("Hello")]
    assert files.notes == {"lines above the header skipped": 1, "rows with fewer cells than the header": 1}


def test_text_is_kept_as_given_and_rows_know_their_first_line(files):
    rows = files.read('text,site\n"  a\r\n\r\n""b"" ",None\nnull,\n\'=1+1,\n')
    assert rows == [Record('  a\r\n\r\n"b" ', meta={"site": "None"}), Record("null"), Record("'=1+1")]
    assert [row.line for row in rows] == [2, 5, 6]


def test_one_column_is_not_split_at_commas(files):
    assert files.texts('text\nHi, Bob\n"a ""b"""\n"No," he said\n') == ["Hi, Bob", 'a "b"', '"No," he said']


def test_a_cell_may_be_very_long(files):
    assert files.texts(f'id,text\n1,"{"x" * 500_000}"\n') == ["x" * 500_000]


def test_a_column_per_annotator_leaves_empty_cells_unanswered(files):
    (record,) = files.read("text,Ann,Bob,gold\na,x, ,y\n", annotator_columns=("ann", "bob"), label_column="gold")
    assert (record.annotations, record.final) == ([Annotation("Ann", {"label": "x"})], Final({"label": "y"}))


def test_a_row_per_judgment_gives_a_record_per_row(files):
    answered, unanswered, nameless = files.read("text,who,label\na,ann,x\na,bob,\na,,x\n", annotator_column="who")
    assert (answered, unanswered) == (Record("a", annotations=[Annotation("ann", {"label": "x"})]), Record("a"))
    assert nameless == BadRow(4, "the row has an answer, but its annotator is blank")
    assert files.notes == {"rows with an annotator and no answer": 1}


def test_an_empty_set_of_labels_differs_from_no_answer(files):
    rows = files.read('text,label\na,x | y\nb,"[""x|y""]"\nc,[]\nd,\n', answer_key="labels")
    assert [row.final and row.final.answer["labels"] for row in rows] == [["x", "y"], ["x|y"], [], None]


@pytest.mark.parametrize(
    ("content", "mention"),
    [
        ("text,mention_start,mention_end\nHi Ann,3,6", (3, 6)),
        ("text,Start,End\nHi Ann,3.0,6.0", (3, 6)),
        ("text,mention\nAnnual Ann,Ann", (7, 10)),
        ("text,mention\nHi Ann,", None),
        ("text,start,end\nHi Ann,00:01,00:04", None),
    ],
)
def test_a_mention_comes_from_offsets_or_from_its_name(files, content, mention):
    assert files.read(content, has_mentions=True)[0].mention == mention


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,Hi, Ann,,,", "has 6 cells and the header 5"),
        ('1,"Hi Ann,,,', "quote that opens cell 2"),
        ('1,"Hi" Ann,,,', "after its closing quote"),
        ("1, ,,,", "the text is blank"),
        ("1.23457E+18,Hi,,,", "rounded by a spreadsheet"),
        ("1,Ann or Ann,Ann,,", "occurs 2 times"),
        ("1,Hi,Ann,,", "occurs nowhere"),
        ("1,Hi Ann,Ann,2,5", 'is " An"'),
        ("1,Hi Ann,,3,", "the end of the mention is missing"),
        ("1,Hi Ann,,3,7", "outside the text"),
    ],
)
@pytest.mark.parametrize("last", ["c", '"c"'])
def test_a_faulty_row_swallows_no_other(files, row, cause, last):
    bad, *rest = files.read(f"id,text,mention,mention_start,mention_end\n{row}\n2,b,,,\n3,{last},,,\n")
    assert (bad.line, rest) == (2, [Record("b", "2"), Record("c", "3")])
    assert cause in bad.cause


def test_what_the_standard_library_writes_is_read_cell_for_cell(files):
    chance = Chance(0)
    for delimiter in ",;\t" * (ROUNDS // 2):
        rows, buffer = [(chance.name(), chance.name()) for _ in range(chance.randint(1, 4))], io.StringIO()
        csv.writer(buffer, delimiter=delimiter).writerows([("text", "site"), *rows])
        assert [(row.text, row.meta["site"]) for row in files.read(buffer.getvalue())] == rows


def test_two_stray_quotes_that_pair_up_are_counted(files):
    files.read('id,text\n1,"Hello\n2,He is 6 foot 2"\n')
    assert files.notes == {"quoted cells spanning lines that look like rows": 1}


def test_quotes_left_open_on_every_row_are_refused_in_bounded_time(files, monkeypatch):
    monkeypatch.setattr(cells, "MAX_LINE", 1_000_000)
    assert "too many quotes" in files.refusal("id,text\n" + 'a","b\n' * 500)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (
            "id,text\n1,a",
            {"label_column": "tag"},
            'no column "tag". The columns are "id", "text". Check --label-column',
        ),
        ("text,a\nx,y", {"annotator_columns": ("a", "b")}, "--annotator-columns"),
        ("text,a\nx,y", {"annotator_columns": ("a", "A")}, "named twice"),
        ("text,a\nx,y", {"annotator_columns": ("a",), "annotator_column": "a"}, "not both"),
        ("text,Text\na,b", {}, '"text" twice'),
        ('id,"text\n1,a\n2,b', {"format": "csv"}, "line 1: the quote"),
        ("text,label,final\na,b,c", {}, "--label-column"),
        ("text,annotator,choice\na,b,c", {}, "--label-column"),
        ("text,mention_start\na,0", {}, '"mention_end"'),
    ],
)
def test_a_header_that_leaves_doubt_is_refused(files, content, options, message):
    assert message in files.refusal(content, **options)


def test_the_export_has_a_row_per_item_and_counts_what_it_cannot_hold(files):
    record = Record(
        "@Ann hi",
        id="007",
        meta={"=k": "=1+1", "n": -5},
        mention=(1, 4),
        annotations=[Annotation("a", {"label": "x"}, at="2024-05-17"), Annotation("b", {"label": "y"}, late=True)],
        final=Final({"label": "x"}, "adjudicated", set_apart=True),
        prediction=Prediction("address", {"label": "y"}, 0.5, 2),
        adjudication=Adjudication("c", "settled"),
        comments=[Comment("a", "Unsure")],
    )
    content = files.write([record], "csv", has_mentions=True, annotators=("a", "b"), meta_keys=("=k", "n"))
    assert list(csv.DictReader(io.StringIO(content.decode()))) == [
        {
            "id": "007",
            "text": "'@Ann hi",
            "mention": "Ann",
            "mention_start": "1",
            "mention_end": "4",
            "final": "x",
            "final_source": "adjudicated",
            "set_apart": "true",
            "adjudication": "settled",
            "annotator:a": "x",
            "annotator:b": "",
            "prediction": "y",
            "prediction_tagger": "address",
            "prediction_score": "0.5",
            "prediction_version": "2",
            "meta:=k": "'=1+1",
            "meta:n": "-5",
        }
    ]
    assert files.notes == {
        "adjudicators' names, reasons and notes not written": 1,
        "annotation times not written": 1,
        "late annotations not written": 1,
        "comments not written": 1,
        "metadata values written as text": 1,
    }
