import pytest

from apps.formats import source
from apps.formats.records import BadRow

TEXTS = ["José’s café", "„Spaß“ für 5 €"]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_every_encoding_and_line_end_gives_the_same_items(files, encoding, end):
    assert files.texts(end.join(["text", *TEXTS]).encode(encoding)) == TEXTS
    assert files.notes == ({"lines read as Windows-1252, the likeliest encoding": 2} if encoding == "cp1252" else {})


@pytest.mark.parametrize(
    ("first", "damaged"),
    [("café", b"caf\xe9"), ("plain", b"it\xe2\x80s"), ("plain", b"caf\xc3"), ("plain", b"bad \xff byte")],
)
def test_one_damaged_byte_in_utf8_is_reported_at_its_line(files, first, damaged):
    good, bad, last = files.read(first.encode() + b"\n" + damaged + b"\nlast\n")
    assert (good.text, bad.line, last.text) == (first, 2, "last")
    assert "not valid UTF-8" in bad.cause
    assert "--encoding" in bad.cause


def test_damage_within_a_quoted_cell_is_reported_at_its_own_line(files):
    bad, good = files.read('id,text\n1,"é\n'.encode() + b'\xff"\n2,ok\n')
    assert (bad.line, good.text) == (3, "ok")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Привет, мир", "cp1251"), ("Wałęsa mówi", "cp1250"), ("It’s a café", "mac-roman"), ("こんにちは", "shift-jis")],
)
def test_another_code_page_is_refused_until_it_is_named(files, text, encoding):
    content = f"{text}\n{text}\n".encode(encoding)
    assert "--encoding" in files.refusal(content)
    assert files.texts(content, encoding=encoding) == [text, text]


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
