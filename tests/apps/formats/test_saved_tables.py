"""Every importer gives the same result for a table, however it was saved."""

import csv
import io
from collections import Counter
from datetime import UTC, datetime

import pytest

from apps.formats import gazetteer
from apps.formats.records import Annotation, FormatError
from apps.formats.roster import RosterRow, read_roster
from apps.review.readers.follows import read_follows
from apps.review.readers.lists import read_list
from apps.review.readers.posts import read_posts
from apps.review.readers.rows import AccountName, FollowRow, PostRow
from tests.apps.formats.workbooks import workbook

LONG = "1234567890123456789"


def written(rows, delimiter=",", end="\r\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=end).writerows(rows)
    return text.getvalue()


def untidy(rows):
    blank = [""] * len(rows[0])
    return [["Export", *blank[1:]], blank, [f" {name.upper()} " for name in rows[0]], rows[1], blank, *rows[2:]]


SAVINGS = {
    "plain": lambda rows: written(rows).encode(),
    "windows": lambda rows: written(untidy(rows), ";").encode("cp1252"),
    "unicode text": lambda rows: written(untidy(rows), "\t").encode("utf-16"),
    "mac": lambda rows: written(rows, end="\r").encode("utf-8-sig"),
    "xlsx": lambda rows: workbook(*rows),
    "untidy xlsx": lambda rows: workbook(*(["", *row] for row in untidy(rows))),
}
TABLES = {
    "roster": (
        read_roster,
        [["name", "party"], ["José, Jr.", "None"], ["NA", "Red"]],
        [RosterRow("José, Jr.", (), {"party": "None"}), RosterRow("NA", (), {"party": "Red"})],
    ),
    "gazetteer": (
        gazetteer.read,
        [["text", "label"], ["São Paulo", "LOC"], ["null", "NA"]],
        [gazetteer.EntryRow("São Paulo", "LOC"), gazetteer.EntryRow("null", "NA")],
    ),
    "list": (
        lambda *path, **options: [row.account for row in read_list(*path, **options)],
        [["account", "note"], ["zoë", "x"], [LONG, "y"]],
        [AccountName("zoë"), AccountName(LONG)],
    ),
    "follows": (
        read_follows,
        [["account", "follows"], ["zoë", LONG], ["None", "007"]],
        [FollowRow(AccountName("zoë"), AccountName(LONG)), FollowRow(AccountName("None"), AccountName("007"))],
    ),
    "posts": (
        read_posts,
        [["id", "account", "text", "created at"], [LONG, "zoë", "NA", "01/02/2024"], ["2", "bo", "{a;}", "17/05/2024"]],
        [
            PostRow(LONG, AccountName("zoë"), "NA", datetime(2024, 2, 1, tzinfo=UTC)),
            PostRow("2", AccountName("bo"), "{a;}", datetime(2024, 5, 17, tzinfo=UTC)),
        ],
    ),
}


@pytest.fixture
def read(files):
    return lambda reader, content, **options: list(
        reader(files.save(content), encoding=None, notes=Counter(), **options)
    )


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("table", TABLES)
def test_the_saving_makes_no_difference(read, table, saving):
    reader, rows, expected = TABLES[table]
    assert read(reader, SAVINGS[saving](rows)) == expected


@pytest.mark.parametrize(
    "content", ['"King, Jr.";;\n;;\nAnn Lee;;\n', workbook(["King, Jr."], [], ["Ann Lee"])], ids=[1, 2]
)
def test_a_bare_roster_loses_a_spreadsheets_quotes_and_padding(read, content):
    assert read(read_roster, content) == [RosterRow("King, Jr."), RosterRow("Ann Lee")]


def test_an_account_that_excel_rounded_is_refused(read):
    _, from_list = read(read_list, workbook([12], [int(LONG)]))
    [from_follows] = read(read_follows, workbook(["account", "follows"], ["a", int(LONG)]))
    assert "rounded" in from_list.cause and "rounded" in from_follows.cause


@pytest.mark.parametrize("reader", [read_posts, read_follows, read_list])
def test_the_sheets_of_a_review_file_are_offered_by_number_only(read, reader):
    content = workbook(["a"], change=lambda book, _: book.add_worksheet("secret").write(0, 0, "b"))
    with pytest.raises(FormatError, match=r"hold data: number 1, 2\. Choose one with --sheet"):
        read(reader, content)


def test_a_table_of_posts_keeps_only_an_accounts_own_public_words(read):
    content = "account,text,is_repost,visibility,date,time,lang\na,Own,FALSE,public,2024-05-17,9:30,NA\n"
    [post] = read(read_posts, content + "a,Theirs,TRUE,public,,,\na,Closed,FALSE,direct,,,\n")
    assert (post.text, post.created_at, post.languages) == ("Own", datetime(2024, 5, 17, 9, 30, tzinfo=UTC), ())


def test_a_judgments_time_may_be_spelled_another_way(files):
    content = "text;annotator;label;Annotated at\nHi;ann;yes;01.02.2024 09:30\n"
    assert "--date-order" in files.read(content)[0].cause
    expected = [Annotation("ann", {"label": "yes"}, at="2024-02-01T09:30:00+00:00")]
    assert files.read(content, date_order="dmy")[0].annotations == expected
    assert files.read(content + "Ho;ann;no;17.05.2024\n")[0].annotations == expected


@pytest.mark.parametrize("id", ["1E+18", "1,23457E+18", "1.2345678901234568e+18"])
def test_a_rounded_id_is_refused_in_each_spelling(files, id):
    assert "rounded" in files.read(f"id;text\n{id};Hi\n")[0].cause


def test_whole_numbers_saved_with_a_point_are_the_same_ids(files, read):
    assert [item.id for item in files.read("id,text\n1.0,a\n12.0,b\n")] == ["1", "12"]
    assert [item.id for item in files.read("id,text\n1.0,a\n1.1,b\n")] == ["1.0", "1.1"]
    whole, rounded = read(read_follows, "account,follows\n12.0,7\n1234567890123456768.0,7\n")
    assert whole.account == AccountName("12") and "rounded" in rounded.cause


def test_a_titled_table_is_not_taken_for_bare_tokens(files):
    assert "--text-column" in files.refusal("Title\n\nid;body;verdict\n1;Hi;yes\n2;Ho;no\n", answer_key="spans")


def test_a_space_after_each_delimiter_is_no_part_of_a_text(files):
    assert files.texts('id, text\n1,"a, b"\n2, c\n') == ["a, b", "c"]


def test_an_annotator_is_one_person_however_the_accent_is_encoded(files):
    rows = files.read("text,annotator,label\na,Zoe\u0308,x\nb,Zo\xeb,x\n")
    assert {row.annotations[0].annotator for row in rows} == {"Zo\xeb"}
