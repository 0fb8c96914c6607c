import json
from collections import Counter

import pytest

from apps.formats import gazetteer
from apps.formats.doubts import Doubt
from apps.formats.records import FormatError
from apps.formats.roster import read_roster
from apps.review.readers.follows import read_follows
from apps.review.readers.lists import read_list
from apps.review.readers.posts import read_posts
from tests.apps.formats.zips import zipped
from tests.misread.importer import FILES, Importer

UNCLEAR = "text,label\nKraków,LOC\nGdańsk,LOC\n"


@pytest.fixture
def study(cast, tmp_path):
    return Importer(cast, tmp_path, "classify")


def test_a_short_czech_file_keeps_its_letters(study):
    report = study.load(FILES / "czech.csv")
    assert study.texts == ["Děkuji, přijdu ve středu", "Autobus měl zase zpoždění"]
    assert "lines read as Windows-1250, the likeliest encoding: 2" in report


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Dziękuję, przyjdę w środę", "cp1250"),
        ("Dziękuję, przyjdę w środę", "iso8859-2"),
        ("Köszönöm, hétfőn jövök", "cp1250"),
        ("Hvala, doći ću u četvrtak", "cp1250"),
        ("Łódź", "cp1250"),
        ("Otobüs yine geç kaldı", "cp1254"),
        ("Ačiū, ateisiu trečiadienį", "cp1257"),
        ("Paldies, es nākšu trešdien", "cp1257"),
        ("Ευχαριστώ πολύ", "cp1253"),
        ("การกระทำของฉัน", "cp874"),
        ("José, Søren, Müller", "cp1252"),
        ("Þetta er góður dagur", "cp1252"),
        ("très bien", "cp1252"),
        ("it’s 20°C", "cp1252"),
    ],
)
def test_one_line_is_enough_in_most_languages(tmp_path, text, encoding):
    (path := tmp_path / "entries").write_bytes(f"text;label\r\n{text};LOC\r\n".encode(encoding))
    assert [row.text for row in gazetteer.read(path, encoding=None, notes=Counter())] == [text]


def test_a_close_call_shows_a_word_in_each_encoding(study):
    choices = study.doubt(UNCLEAR.encode("cp1250")).choices
    assert {choice.title: choice.flags for choice in choices} == {
        "It reads “Gdañsk”, in Windows-1252 (Western European)": "--encoding cp1252",
        "It reads “Gdańsk”, in Windows-1250 (Central European)": "--encoding cp1250",
    }
    study.load(UNCLEAR.encode("cp1250"), encoding="cp1250")
    assert study.texts == ["Kraków", "Gdańsk"]


def test_the_answer_spares_the_utf8_files_of_a_zip_and_keeps_doccanos_annotators(study):
    line = json.dumps({"id": 1, "text": "Erdoğan", "label": ["kim"], "Comments": []}, ensure_ascii=False)
    content = zipped({"ada.jsonl": line.encode("cp1254"), "bo.jsonl": line.encode()})
    assert study.doubt(content).question.startswith("In ada.jsonl")
    assert "2 annotations" in study.load(content, encoding="cp1254")[0]
    assert study.texts == ["Erdoğan"]


@pytest.mark.parametrize("read", [read_posts, read_list, read_follows])
def test_review_asks_without_quoting_the_file(tmp_path, read):
    (path := tmp_path / "upload").write_bytes(UNCLEAR.encode("cp1250"))
    with pytest.raises(Doubt, match="--encoding cp1250") as caught:
        list(read(path, notes=Counter()))
    assert "Gda" not in str(caught.value)


def test_a_roster_has_no_option_to_name_and_asks_for_utf8(tmp_path):
    (path := tmp_path / "roster").write_bytes(UNCLEAR.encode("cp1250"))
    with pytest.raises(FormatError, match=r"Gdańsk.*Save it as UTF-8") as caught:
        read_roster(path)
    assert "--encoding" not in str(caught.value)
