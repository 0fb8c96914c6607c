import io
import random
import tempfile
import zipfile
from contextlib import suppress
from datetime import date, datetime, time
from itertools import product
from pathlib import Path

import openpyxl
import pytest
from python_calamine import CalamineWorkbook

from apps.formats.headers import sheets_of
from apps.formats.records import Annotation, Final, FormatError, Record
from apps.formats.workbooks import writer
from apps.formats.workbooks.convert import UNCHECKED
from apps.formats.workbooks.sheet import previewed_once
from tests.apps.formats.chance import ROUNDS
from tests.apps.formats.workbooks import rewritten, workbook
from tests.apps.formats.zips import zipped

SHEET = "xl/worksheets/sheet1.xml"


def second_sheet(book, _):
    book.add_worksheet("Blank")
    book.add_worksheet("More").write_column(0, 0, ["text", "Other"])


def test_a_title_empty_rows_and_a_margin_change_nothing(files):
    content = workbook(["Comments, May"], [], [None, "ID", " Text ", "Label"], [], [None, "007", " NA ", "None"])
    assert files.detect(content) == "xlsx"
    [item] = files.read(content)
    assert (item, item.line) == (Record(" NA ", "007", final=Final({"label": "None"})), 5)
    assert files.notes == {"lines above the header skipped": 1}


TYPED_CELLS = [
    (3.0, "0.00", "3"),
    (0.1 + 0.2, "General", "0.3"),
    (123456789012345, "0", "123456789012345"),
    (7, "00000", "00007"),
    (123456, "000", "123456"),
    (12345, '"A-"000\\-0000', "A-001-2345"),
    (1234, '#,##0 "days"', "1234"),
    (5, "[Red]0.0", "5"),
    (True, "General", "TRUE"),
    (date(2024, 2, 1), 14, "2024-02-01"),
    (datetime(2024, 2, 1, 9, 30), "[$-407]d. mmmm yy h:mm", "2024-02-01T09:30:00"),
    (time(9, 30), "h:mm AM/PM", "09:30:00"),
    (1.5, "[h]:mm", "36:00:00"),
    ("a\r\nb _x000D_ \x01", "@", "a\r\nb _x000D_ \x01"),
]


@pytest.mark.parametrize("from_1904", [False, True])
def test_a_typed_cell_is_the_text_that_was_meant(files, from_1904):
    def change(book, sheet):
        for line, (value, format, _) in enumerate(TYPED_CELLS, 1):
            sheet.write(line, 0, value, book.add_format({"num_format": format}))

    assert files.texts(workbook(["text"], change=change, date_1904=from_1904)) == [text for *_, text in TYPED_CELLS]


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda sheet, at: sheet.write_number(at, 1234567890123456), "Excel has rounded"),
        (lambda sheet, at: sheet.write_formula(at, "=1+1"), "formula without its result"),
        (lambda sheet, at: sheet.write_formula(at, "=1+1", None, ""), "formula without its result"),
        (lambda sheet, at: sheet.write_formula(at, "=1/0", None, "#DIV/0!"), "an error"),
    ],
)
def test_a_faulty_cell_spoils_its_row_or_as_metadata_is_counted(files, write, cause):
    def change(_, sheet):
        write(sheet, "A2")
        write(sheet, "C3")
        sheet.write_formula("A4", "=1+2", None, 3)

    bad, kept, calculated = files.read(workbook(["id", "text", "x"], [None, "a"], [2, "b"], [None, "c"], change=change))
    assert str(bad).startswith("line 2: cell A2 ") and cause in bad.cause
    assert (kept.id, calculated.id, sum(files.notes.values())) == ("2", "3", 1)


def test_a_cell_merged_downwards_counts_in_each_row(files):
    def change(_, sheet):
        sheet.merge_range("A1:C1", "Round one")
        sheet.merge_range("A3:A4", "Shared")

    rows = [], ["text", "annotator", "label"], [None, "ann", "yes"], [None, "ben", "no"], ["Own", "ann", "no"]
    assert files.texts(workbook(*rows, change=change)) == ["Shared", "Shared", "Own"]


def test_a_header_may_have_two_tiers(files):
    def change(_, sheet):
        sheet.merge_range("A1:A2", "text")
        sheet.merge_range("B1:C1", "Annotators")

    content = workbook([], [None, "ann", "ben"], ["Hi", "yes", "no"], change=change)
    [item] = files.read(content, annotator_columns=("ann", "ben"))
    assert item.annotations == [Annotation("ann", {"label": "yes"}), Annotation("ben", {"label": "no"})]


def test_rich_text_is_joined(files):
    def change(book, sheet):
        sheet.write_rich_string("A2", "New ", book.add_format({"bold": True}), "York")

    assert files.texts(workbook(["text"], change=change)) == ["New York"]


def test_one_of_several_sheets_is_never_taken_in_silence(files):
    content = workbook(["text"], ["First"], change=second_sheet)
    assert 'Read only "More": --sheet More' in files.refusal(content)
    assert files.texts(content, sheet=" more") == files.texts(content, sheet="3") == ["Other"]
    assert 'no sheet "Less"' in files.refusal(content, sheet="Less")
    assert "empty" in files.refusal(content, sheet="Blank")
    assert files.texts(workbook(change=second_sheet)) == ["Other"]
    hidden = workbook(["text"], ["First"], change=lambda *both: (second_sheet(*both), both[0].worksheets()[2].hide()))
    assert (files.texts(hidden), files.notes) == (["First"], {"hidden sheets not read": 1})


def test_a_workbook_past_the_unpacked_limit_is_refused(files, monkeypatch):
    monkeypatch.setenv("DOUBLEREAD_MAX_UNPACKED_MB", "1")
    content = rewritten(workbook(["text"], ["Hi"]), SHEET, lambda xml: xml + b" " * 2_000_000)
    assert "DOUBLEREAD_MAX_UNPACKED_MB" in files.refusal(content)


@pytest.mark.parametrize("last", ["XFD1048576", "Z1048576"])
def test_a_far_away_cell_is_refused_within_the_memory_limit(files, monkeypatch, last):
    monkeypatch.setenv("DOUBLEREAD_MAX_WORKBOOK_MEMORY_MB", "200")
    assert files.texts(workbook(["text"], ["Hi"], ["Ho"])) == ["Hi", "Ho"]
    content = rewritten(
        workbook(["text"], ["Hi"], ["Ho"]), SHEET, lambda xml: xml.replace(b'r="A3"', f'r="{last}"'.encode())
    )
    assert "DOUBLEREAD_MAX_WORKBOOK_MEMORY_MB" in files.refusal(content)


def test_a_long_string_used_in_many_cells_is_refused_within_the_memory_limit(files, monkeypatch):
    monkeypatch.setenv("DOUBLEREAD_MAX_WORKBOOK_MEMORY_MB", "200")
    content = workbook(["text"], ["Hi"] * 500)
    content = rewritten(content, "xl/sharedStrings.xml", lambda xml: xml.replace(b"Hi", b"x" * 1_000_000))
    assert "DOUBLEREAD_MAX_WORKBOOK_MEMORY_MB" in files.refusal(content)


@pytest.mark.parametrize("name", ["items.xls", "items.ods"])
def test_xls_and_ods_are_read_like_xlsx(files, name):
    content = (Path(__file__).parent / "saved" / name).read_bytes()
    assert files.read(content) == [
        Record(" Zoë ", "007", meta={"on": "2024-02-01"}, final=Final({"label": "3"})),
        Record("Hi", "8", final=Final({"label": "TRUE"})),
    ]
    assert files.notes[UNCHECKED] == 2


def test_previews_share_one_conversion_and_leave_no_copy(files, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with previewed_once():
        assert sheets_of(files.save(workbook(["text"], ["Hi"]))) == ["Data"]
        [copy] = tmp_path.iterdir()
        assert sheets_of(files.path, with_column=["text"]) == ["Data"]
        assert list(tmp_path.iterdir()) == [copy]
    assert not copy.exists()


@pytest.mark.parametrize("spelling", [("/", "\\"), ("workbook", "Workbook")])
def test_the_names_within_a_workbook_may_have_backslashes_or_capitals(files, spelling):
    with zipfile.ZipFile(io.BytesIO(workbook(["text"], ["Hi"]))) as saved:
        content = zipped({name.replace(*spelling): saved.read(name) for name in saved.namelist()})
    assert files.texts(content) == ["Hi"]


def test_a_hidden_row_is_read_and_counted(files):
    content = workbook(["text"], ["Hi"], change=lambda _, sheet: sheet.set_row(1, options={"hidden": True}))
    assert (files.texts(content), files.notes) == (["Hi"], {"hidden rows, read like any other": 1})


def test_a_damaged_workbook_gives_items_or_a_clear_error(files):
    content, chance = workbook(["id", "text", "on"], [1, "Hi", date(2024, 2, 1)], [2.5, "Ho", True]), random.Random(0)

    def damage(data):
        at = chance.randrange(len(data))
        return data[:at] + chance.choice([b"", b"9", b"-", b"<", b"Z", b"\xff", b"e999"]) + data[at + 1 :]

    for part in [SHEET, "xl/workbook.xml", "xl/sharedStrings.xml", "xl/styles.xml", None] * (ROUNDS // 25):
        with suppress(FormatError):
            files.read(rewritten(content, part, damage) if part else damage(content))


def test_export_then_import_returns_the_same_items(files):
    pieces = [
        *"a1é😀 \t\r\n'=+@<&>_\x01\x1b\uffff",
        "_x000D_",
        "_x005F",
        "x0041_",
        "<r>",
        "</r>",
        "{=1}",
        "http://a.example",
    ]
    texts = filter(str.strip, map("".join, product(pieces, repeat=2)))
    items = [Record(text, text, {"k": text}, annotations=[Annotation("a", {"label": text})]) for text in texts]
    assert files.read(files.write(items, "xlsx", annotators=("a",), meta_keys=("k",))) == items


def test_other_programs_see_only_strings(files):
    rows = [("007", "=1+1"), ("1234567890123456789", "a\r\nb\x01")]
    content = files.write([Record(text, id) for id, text in rows], "xlsx")
    sheet = openpyxl.load_workbook(io.BytesIO(content)).active
    assert {cell.data_type for row in sheet["A2:B3"] for cell in row} == {"s"}
    assert [(cell.number_format, cell.font.bold) for cell in sheet["A"][:2]] == [("@", True), ("@", False)]
    cells = CalamineWorkbook.from_filelike(io.BytesIO(content)).get_sheet_by_index(0).to_python()
    assert [tuple(row[:2]) for row in cells[1:]] == rows


def test_what_excel_cannot_hold_is_said_in_the_notes_and_in_the_file(files, monkeypatch):
    monkeypatch.setattr(writer, "MAX_ROWS", 3)
    items = [Record("😀" * 16_384, "long"), Record("x" * 32_767, "0"), Record("Hi", "1"), Record("Ho", "2")]
    content = files.write(items, "xlsx")
    assert files.notes == {writer.LEFT_OUT: 1, writer.FURTHER_SHEETS: 1}
    assert files.read(content, sheet="Items") + files.read(content, sheet="Items 2") == items[1:]
    assert files.texts(content, sheet="Left out", text_column="id") == ["long"]


def test_the_sheets_with_data_are_listed(files):
    assert sheets_of(files.save(workbook(["text"], change=second_sheet))) == ["Data", "More"]
    assert sheets_of(files.path, with_column=["name"]) == []
    assert sheets_of(files.save("text\nHi\n")) == []
