import gzip
import io
import json
import tarfile
import tempfile
import zipfile
from collections import Counter

import pytest

from apps.formats import gazetteer
from apps.formats.members import PASSED_OVER
from apps.formats.packing import zipped as streamed
from apps.formats.records import FormatError
from apps.formats.roster import read_roster
from apps.review.readers.posts import read_posts
from tests.apps.formats.zips import zipped

TABLE = "id,text,label\n007,Café,good\n".encode("utf-16")
PACKINGS = pytest.mark.parametrize(
    "pack", [gzip.compress, lambda content: zipped({"a/b": content, "__MACOSX/a/._b": "\0"})], ids=["gzip", "zip"]
)


def patched(content, at, new):
    """With bytes of the first entry of the zip's directory replaced."""
    at += content.index(b"PK\x01\x02")
    return content[:at] + new + content[at + len(new) :]


def tar():
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.csv"))
    return buffer.getvalue()


@PACKINGS
def test_a_packed_file_reads_as_that_file(files, pack):
    assert files.read(pack(TABLE)) == files.read(TABLE)
    assert files.detect(pack(TABLE)) == "csv"
    assert files.texts(pack(b"one\ntwo\n")) == ["one", "two"]


@PACKINGS
@pytest.mark.parametrize(
    ("read", "content"),
    [
        (read_roster, "name\nAda Lovelace\n"),
        (gazetteer.read, "text,label\nOslo,LOC\n"),
        (read_posts, '{"id": "1", "text": "hi", "author_id": "2", "created_at": "2024-01-01T00:00:00Z"}'),
    ],
)
def test_the_other_importers_unpack_too(files, pack, read, content):
    plain = list(read(files.save(content), encoding=None, notes=Counter()))
    assert plain
    assert list(read(files.save(pack(content.encode())), encoding=None, notes=Counter())) == plain


def test_an_importer_of_one_file_refuses_a_zip_of_several(files):
    with pytest.raises(FormatError, match=r"2 files, such as a\.csv and b\.csv"):
        read_roster(files.save(zipped({"a.csv": "name\nAda\n", "b.csv": "name\nBo\n"})))


def test_each_member_is_read_by_its_own_content_and_junk_is_counted(files):
    junk = {".DS_Store": "\0", "README.md": "Hello", "tools.conf": "[options]", "empty.jsonl": "", "d/": ""}
    rows = files.read(zipped({"d/10": '{"text": "c"}\n{"text": 1}\n', "d/2": "text\na\nb\n", **junk}))
    assert [(row.file, row.text) for row in rows[:3]] == [("d/2", "a"), ("d/2", "b"), ("d/10", "c")]
    assert str(rows[3]).startswith("line 2: in d/10: the text must be a string")
    assert files.notes[PASSED_OVER] == 4


def test_a_member_that_cannot_be_read_is_named(files):
    assert files.refusal(zipped({"a.csv": TABLE, "b.pdf": "%PDF-1.7"})).startswith("In b.pdf: The file appears")


def test_text_files_are_an_item_each_unless_lines_are_asked_for(files):
    content = zipped({"a.txt": "Dear Bo,\r\n\r\nHello\r\n", "b/c.txt": "Bye"})
    assert [(row.id, row.text) for row in files.read(content)] == [("a", "Dear Bo,\r\n\r\nHello"), ("b/c", "Bye")]
    assert files.texts(content, format="text") == ["Dear Bo,", "Hello", "Bye"]


def test_token_files_that_each_count_from_one_keep_their_sentences_apart(files):
    sentence = "# sent_id = 1\n{}\tB-LOC\nis\tO\n\n"
    content = zipped({"dev.txt": sentence.format("Oslo"), "train.txt": sentence.format("Rome")})
    first, second = files.read(content, answer_key="spans")
    assert (first.text, second.text) == ("Oslo is", "Rome is")
    assert first.id != second.id


def test_a_release_gives_its_splits_and_not_its_cards(files):
    manifest = json.dumps({"splits": [{"name": name} for name in ("train", "dev", "test")]})
    splits = {"train.jsonl": '{"text": "a"}', "dev.jsonl": "", "test.jsonl": '{"text": "b"}'}
    content = zipped({**splits, "manifest.json": manifest, "methods.md": "We", "models/crf.md": "A model"})
    assert [(row.text, row.meta["split"]) for row in files.read(content)] == [("a", "train"), ("b", "test")]


def test_names_never_become_paths_and_nothing_is_left_behind(files, tmp_path, monkeypatch):
    scratch = tmp_path / "a" / "scratch"
    scratch.mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    assert files.texts(zipped({"../up.txt": "a", f"{tmp_path}/root.txt": "b"})) == ["a", "b"]
    assert files.texts(gzip.compress(b"c")) == ["c"]
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (patched(zipped({"a.csv": TABLE}), 8, b"\x01"), "a.csv in the zip file is encrypted"),
        (patched(zipped({"a.csv": TABLE}), 16, b"oops"), "a.csv in the zip file is damaged"),
        (zipped({"a.csv": TABLE})[:-30], "damaged or cut short"),
        (gzip.compress(TABLE)[:-9], "damaged or cut short"),
        (zipped({"a.csv": TABLE}, zipfile.ZIP_BZIP2), "Deflate"),
        (zipped({"a.csv": TABLE, "b.zip": zipped({"c": "d"})}), "b.zip in the zip file is an archive within"),
        (gzip.compress(gzip.compress(TABLE)), "an archive within an archive"),
        (gzip.compress(zipped({"c": "d"})), "an archive within an archive"),
        (tar(), "a tar archive"),
        (zipped({}), "holds no files"),
        (zipped({"a": "", "b": "\n"}), "holds no items"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_archive_is_refused_with_its_cause(files, content, cause):
    assert cause in files.refusal(content)


def test_the_unpacked_size_is_counted_and_not_believed(files, monkeypatch):
    monkeypatch.setenv("DOUBLEREAD_MAX_UNPACKED_MB", "1")
    half = b"word " * 120_000
    assert files.read(gzip.compress(half))
    for content in gzip.compress(half) + gzip.compress(half), zipped({"a": half, "b": half}):
        assert "1 MB, which DOUBLEREAD_MAX_UNPACKED_MB sets" in files.refusal(content)
    assert "damaged" in files.refusal(patched(zipped({"a": half * 3}), 24, b"\x10\0\0\0"))


def test_a_streamed_zip_is_sent_file_by_file_and_has_no_time_in_it():
    first, *rest = streamed([("é/a.txt", b"one"), ("b.txt", b"two")])
    assert "é/a.txt".encode() in first and b"b.txt" not in first
    with zipfile.ZipFile(io.BytesIO(b"".join([first, *rest]))) as archive:
        found = [(each.filename, archive.read(each), each.date_time[0]) for each in archive.infolist()]
    assert found == [("é/a.txt", b"one", 1980), ("b.txt", b"two", 1980)]


def test_too_many_files_are_refused_before_the_directory_is_read(files, monkeypatch):
    content = zipped({"a.txt": "a", "b.txt": "b", "c.txt": "c"})
    monkeypatch.setenv("DOUBLEREAD_MAX_FILES_IN_ZIP", "3")
    assert files.texts(content) == ["a", "b", "c"]
    monkeypatch.setenv("DOUBLEREAD_MAX_FILES_IN_ZIP", "2")
    assert "2 files, which DOUBLEREAD_MAX_FILES_IN_ZIP sets" in files.refusal(patched(content, 0, b"oops"))
