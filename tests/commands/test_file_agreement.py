"""`agreement --file`, in a process of its own, since it chooses its database before Django starts."""

import json
import os
import random
import subprocess
from collections import Counter
from pathlib import Path

import krippendorff
import numpy as np
import openpyxl
import pytest
from django.core.management import CommandError, call_command
from sklearn.metrics import cohen_kappa_score

from apps.formats.records import ReadOptions
from doubleread.management.file_agreement.task import task_of
from tests.apps.formats.samples import lines
from tests.site import COMMAND

FILES = Path(__file__).parents[1] / "misread" / "files"
CHANCE = random.Random(0)
TRUTH = [CHANCE.randint(1, 5) for _ in range(40)]
CODES = {
    name: [None if CHANCE.random() < 0.1 else CHANCE.choice([code, code, CHANCE.randint(1, 5)]) for code in TRUTH]
    for name in ("ana", "bo")
}
ROWS = [
    (f"t{n}", f"This is what was said in turn {n}", *codes) for n, codes in enumerate(zip(*CODES.values(), strict=True))
]
ANSWERED = [(key, name, codes[at]) for at, name in enumerate(CODES) for key, _, *codes in ROWS if codes[at]]


def table(header, rows):
    return "".join(",".join(str(cell or "") for cell in row) + "\n" for row in (header.split(), *rows))


def alpha(scale):
    return krippendorff.alpha(np.array(list(CODES.values()), dtype=float), level_of_measurement=scale)


@pytest.fixture
def run(tmp_path):
    """With settings that would fail if they were used. Nothing may be left in the home or the temporary folder."""
    (temporary := tmp_path / "tmp").mkdir()
    settings = {"DOUBLEREAD_HOME": str(tmp_path / "home"), "TMPDIR": str(temporary)}
    settings |= dict.fromkeys(("DATABASE_URL", "CELERY_BROKER_URL", "DOUBLEREAD_STORAGE_URL"), "not an address")

    def run(*arguments, fails=False):
        command = [*COMMAND, "agreement", "--file", *map(str, arguments)]
        done = subprocess.run(command, env=os.environ | settings, capture_output=True, encoding="utf-8")
        assert done.returncode == fails, done.stderr
        assert not (tmp_path / "home").exists() and not list(temporary.iterdir())
        return done

    return run


def saved(folder, name, content):
    (path := folder / name).write_text(content)
    return path


def test_a_wide_sheet_gives_the_reference_figures_and_says_how_it_was_read(run, tmp_path):
    done = run(saved(tmp_path, "wide.csv", table("id text ana bo", ROWS)), "--json")
    figures, both = json.loads(done.stdout), [row[2:] for row in ROWS if all(row)]
    assert (figures["items"], figures["annotators"]) == (len(both), 2)
    assert figures["alpha"]["value"] == pytest.approx(alpha("nominal"))
    assert figures["cohen_kappa"]["value"] == pytest.approx(cohen_kappa_score(*zip(*both, strict=True)))
    said, by = " ".join(done.stderr.split()), Counter(name for _, name, _ in ANSWERED)
    ones = sum(code == 1 for *_, code in ANSWERED)
    assert f'a column each: "ana" ({by["ana"]} answers), "bo" ({by["bo"]})' in said
    assert f'Labels "1" ({ones} uses), "2"' in said and f"{80 - len(ANSWERED)} of the 80 answers" in said
    assert f"fewer than two answers: {40 - len(both)} items" in said and "give --scale ordinal" in said


def test_codes_without_texts_on_a_row_each_give_what_an_import_gives(run, tmp_path, cast, capsys):
    content = table("item coder rating site", [(*row, len(row[0])) for row in ANSWERED])
    done = run(saved(tmp_path, "long.csv", content), "--scale", "ordinal", "--by", "site", "--json")
    assert json.loads(done.stdout)["alpha"]["value"] == pytest.approx(alpha("ordinal"))
    columns = {"id_column": "item", "annotator_column": "coder", "label_column": "rating"}
    cast.load(cast.project(labels=(), scale="ordinal"), content, **columns)
    call_command("agreement", "study", "--by", "site", "--json")
    assert capsys.readouterr().out == done.stdout


def test_a_sheet_or_a_file_for_each_coder(run, tmp_path):
    book, files = openpyxl.Workbook(write_only=True), []
    for at, name in enumerate(CODES, 2):
        rows, sheet = [(*row[:2], row[at]) for row in ROWS], book.create_sheet(name)
        for row in [("id", "text", "code"), *rows]:
            sheet.append(row)
        files.append(saved(tmp_path, f"{name}.csv", table("id text code", rows)))
    book.save(tmp_path / "book.xlsx")
    for given in ([tmp_path / "book.xlsx"], files):
        done = run(*given, "--scale", "interval")
        assert f"{alpha('interval'):.4f}" in done.stdout and "a file or sheet each" in done.stderr


def test_a_doubt_is_printed_with_the_flags_that_settle_it(run):
    done = run(FILES / "r-na.csv", fails=True)
    assert not done.stdout and "--missing NA" in done.stderr and "imported" not in done.stderr
    assert json.loads(run(FILES / "r-na.csv", "--missing", "NA", "--json").stdout)["alpha"]["value"] == 1


def test_a_file_without_coders_is_refused_with_the_flags_that_name_them(run, tmp_path):
    done = run(saved(tmp_path, "finals.csv", "text,label\nHello there,yes\n"), fails=True)
    assert "needs two coders" in done.stderr and "--annotator-columns" in done.stderr


def test_a_row_for_each_coder_is_not_measured_as_if_it_were_an_item(run, tmp_path):
    header = " ".join(["coder", *(f"unit{n}" for n in range(40))])
    path = saved(tmp_path, "turned.csv", table(header, [(name, *TRUTH) for name in "abcd"]))
    assert "Transpose it" in run(path, fails=True).stderr


@pytest.mark.parametrize(
    ("content", "task"),
    [
        ("text,c1,c2\nOne,a,b\nTwo,NA,b\n", "classify"),
        ("text,annotator,label\nOne,ana,a\nOne,ana,b\nOne,bo,a\n", "classify"),
        ("text,c1,c2\nOne,a,b\nTwo,a|b,b\n", "multilabel"),
        ("text,c1,c2\nOne,\"['a', 'b']\",['b']\nTwo,[],['b']\n", "multilabel"),
        (lines({"text": "One", "annotations": [{"annotator": "ana", "labels": []}]}), "multilabel"),
        (lines({"text": "One", "annotations": [{"annotator": "ana", "spans": []}]}), "spans"),
        ((FILES / "ls-export-spans.csv").read_text(), "spans"),
    ],
    ids=range(7),
)
def test_the_task_is_told_from_the_content(tmp_path, content, task):
    assert task_of(saved(tmp_path, "file", content), None, ReadOptions(may_guess=True, needs_coders=True)) == task


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "SLUG, or --file FILE"),
        (["study", "--file", "a.csv"], "but not both"),
        (["study", "--scale", "ordinal"], "--scale ordinal can go only with --file"),
        ([__file__], "is a file, not a project"),
        (["--file", __file__], "only from the command line"),
    ],
)
def test_a_project_and_a_file_are_never_mixed(cast, arguments, message):
    cast.project()
    with pytest.raises(CommandError, match=message):
        call_command("agreement", *arguments)


def test_a_split_by_the_trait_of_a_few_raters_is_withheld(cast, capsys):
    cast.load(cast.project(labels=()), (FILES / "rater-traits.csv").read_text(), annotator_column="rater")
    call_command("agreement", "study", "--by", "age")
    assert "by the raters’ age\nWithheld" in capsys.readouterr().out


def test_a_column_for_each_label_is_not_measured_as_one_answer():
    assert task_of(FILES / "one-hot.csv", None, ReadOptions(may_guess=True, needs_coders=True)) == "multilabel"


def test_every_question_of_a_file_with_several_is_measured(run, tmp_path):
    def annotations(codes):
        given = ((name, code) for name, code in zip(CODES, codes, strict=True) if code)
        return [
            {"annotator": name, "answers": {"rating": str(code), "odd": ["even", "odd"][code % 2]}}
            for name, code in given
        ]

    rows = [{"text": text, "annotations": annotations(codes)} for _, text, *codes in ROWS]
    done = run(path := saved(tmp_path, "several.jsonl", lines(*rows)), "--json")
    found = json.loads(done.stdout)["questions"]
    assert list(found) == ["rating", "odd"] and "rating: an ordinal scale" in done.stderr
    assert found["rating"]["alpha"]["value"] == pytest.approx(alpha("ordinal"))
    one = json.loads(run(path, "--question", "rating", "--scale", "interval", "--json").stdout)
    assert one["alpha"]["value"] == pytest.approx(alpha("interval"))
