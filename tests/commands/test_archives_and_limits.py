import io
import os
import subprocess
import sys
from pathlib import Path

import pytest

from apps.core import limits
from apps.core.errors import Refused
from apps.jobs import uploads
from tests.commands import test_commands

run = test_commands.run
OSLO = {"start": 0, "end": 4, "label": "LOC"}


def save(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content)


@pytest.mark.parametrize("given", ["c/a.ann", "c/a.txt", "c", "c/a.txt --format brat", "c --format brat"])
def test_either_of_brats_files_or_their_folder_imports(run, given):
    save({"c/a.txt": "Oslo\nis", "c/a.ann": "T1\tLOC 0 4\tOslo\n"})
    run("project create p --task spans")
    run(f"import p {given}")
    [row] = run("export p").rows()
    assert (row["id"], row["text"], row["final"]["spans"]) == ("a", "Oslo\nis", [OSLO])


def test_spans_without_their_text_are_refused(run):
    save({"a.ann": "T1\tLOC 0 4\tOslo\n"})
    run("project create p --task spans")
    assert "a.txt, is not beside it" in run("import p a.ann", fails=True).err


def test_a_folder_per_annotator_gives_agreement_and_survives_an_export(run):
    for who in ("ada", "bo"):
        save({f"c/{who}/a.txt": "Oslo is", f"c/{who}/a.ann": "T1\tLOC 0 4\tOslo\n"})
    for slug in "pq":
        run(f"project create {slug} --task spans")
    run("import p c")
    run("export p --format brat -o out.zip")
    run("import q out.zip")
    assert run("agreement q --json").rows()[0]["span_f1"]["value"] == 1


def test_a_real_release_imports(run):
    save({"items": "text,label\n" + "".join(f"Text {number},{'ab'[number % 2]}\n" for number in range(20))})
    for slug in "pq":
        run(f"project create {slug} --task classify")
    run("import p items")
    run("release create p v1")
    run("release export p v1 -o out.zip")
    assert "Added 20 items, 20 finals" in run("import q out.zip").out


@pytest.mark.parametrize(
    ("variable", "content"),
    [
        ("DOUBLEREAD_MAX_FILE_MB", "word\n" * 300_000),
        ("DOUBLEREAD_MAX_TEXT_CHARACTERS", "a\nab\n"),
        ("DOUBLEREAD_MAX_LABELS", "text,label\na,x\nb,y\n"),
    ],
    ids=["file", "text", "labels"],
)
def test_a_refusal_names_the_variable_that_sets_the_limit(run, monkeypatch, variable, content):
    save({"items": content})
    run("project create p --task classify")
    monkeypatch.setenv(variable, "1")
    assert variable in run("import p items", fails=True).err


def test_a_pipe_is_measured_as_it_is_read(monkeypatch):
    class Pipe(io.BytesIO):
        def seekable(self):
            return False

    monkeypatch.setenv(limits.FILE.variable, "1")
    with uploads.on_disk(Pipe(b"a" * 1_000_000)) as path:
        assert path.stat().st_size == 1_000_000
    with pytest.raises(Refused, match="1 MB"):
        uploads.keep(Pipe(b"a" * 1_000_001))


def python(code, **variables):
    return subprocess.run([sys.executable, "-c", code], env=os.environ | variables, capture_output=True, text=True)


def test_nesting_follows_its_variable():
    code = "from apps.formats.values import parse_json; parse_json('[[1]]'); print('fits'); parse_json('[[[1]]]')"
    done = python(code, DOUBLEREAD_MAX_NESTING="2")
    assert done.stdout == "fits\n"
    assert "more than 2 levels deep, the limit that DOUBLEREAD_MAX_NESTING sets" in done.stderr


def test_a_bad_limit_stops_the_start_with_a_plain_message(tmp_path):
    done = python("from doubleread.cli import main; main()", DOUBLEREAD_HOME=str(tmp_path), DOUBLEREAD_MAX_FILE_MB="2G")
    assert done.stderr == (
        "Error: DOUBLEREAD_MAX_FILE_MB must be a whole number of MB from 1 to 1,000,000,000, not “2G”.\n"
    )
