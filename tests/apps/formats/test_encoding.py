import pytest

from apps.formats import source
from apps.formats.records import BadRow

TEXTS = ["José’s café", "„Spaß“ für 5 €"]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_every_encoding_and_line_end_gives_the_same_items(files, encoding, end):
    assert files.texts(end.join(["text", *TEXTS]).encode(encoding)) == TEXTS
    assert files.notes == ({"lines read as Windows-1252, the likeliest encoding": 2} if encoding == "cp1252" else {})


@pytest.mark.parametrize("damaged", [b"caf\xe9", b"it\xe2\x80s", b"caf\xc3", b"bad \xff byte"])
def test_one_damaged_byte_in_utf8_is_reported_at_its_line(files, damaged):
    first = "café"
    good, bad, last = files.read(first.encode() + b"\n" + damaged + b"\nlast\n")
    assert (good.text, bad.line, last.text) == (first, 2, "last")
    assert "not valid UTF-8" in bad.cause
    assert "--encoding" in bad.cause


def test_damage_within_a_quoted_cell_is_reported_at_its_own_line(files):
    bad, good = files.read('id,text\n1,"é\n'.encode() + b'\xff"\n2,ok\n')
    assert (bad.line, good.text) == (3, "ok")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Привет, мир", "cp1251"),
        ("Wałęsa mówi, że ciężko się pracuje w święta", "cp1250"),
        ("Les élèves français ont déjà été reçus à l’hôtel, même très tôt", "mac-roman"),
        ("今日はとても良い天気ですね", "shift-jis"),
        ("zoë;1234567", "cp1252"),
        ("It costs £5, which is naïve", "cp1252"),
    ],
)
def test_a_code_page_is_detected_from_the_last_line_and_reported(files, text, encoding):
    assert files.texts(("Plain English\n" * 3000 + text).encode(encoding))[-1] == text
    [(note, lines)] = files.notes.items()
    assert lines == 1 and "likeliest encoding" in note


def test_a_named_encoding_overrules_detection(files):
    assert files.texts("Привет, мир".encode("cp1251"), encoding="cp1252") == ["Ïðèâåò, ìèð"]
    assert files.notes == {}


@pytest.mark.parametrize("text", ["Hi +AGkAbgBnAGU- there", "~{<:Ky2;S{#,NpJ)l6HK!#~}", "a\x01\x02\x03\x04\x05"])
def test_valid_utf8_is_never_taken_for_something_else(files, text):
    assert (files.texts(text), files.notes) == ([text], {})


@pytest.mark.parametrize("encoding", ["klingon", "base64", "idna", "\x00"])
def test_an_unknown_encoding_is_refused(files, encoding):
    assert "--encoding" in files.refusal("a", encoding=encoding)


def test_a_named_encoding_may_not_contradict_the_byte_order_mark(files):
    assert files.texts("é".encode("utf-16"), encoding="UTF-16") == ["é"]
    assert "byte-order mark" in files.refusal("é".encode("utf-8-sig"), encoding="cp1252")


def test_a_nul_spoils_only_its_line(files):
    assert files.read("one\ntw\x00o\n")[1] == BadRow(2, "character 3 is a NUL, which cannot be stored")


def test_a_line_past_the_limit_is_skipped_whole(files, monkeypatch):
    monkeypatch.setattr(source, "MAX_LINE", 100)
    bad, good = files.read("x" * 350 + "\nnext\n")
    assert (bad, good.line, good.text) == (BadRow(1, "the line is longer than 100 characters"), 2, "next")
