import json
import os
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from django.core.management import find_commands
from django.db import connections

from doubleread import cli
from tests.shared_data import shared


@pytest.fixture
def run(cast, capsys, monkeypatch, tmp_path):
    """The real entry point, in this process."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", os.environ["DJANGO_SETTINGS_MODULE"])
    monkeypatch.setattr(cli.django, "setup", lambda: None)
    monkeypatch.setattr(connections, "close_all", lambda: None)

    def run(line, *more, fails=False):
        monkeypatch.setattr(sys, "argv", ["doubleread", *line.split(), *map(str, more)])
        capsys.readouterr()
        status = 0
        try:
            cli.main()
        except SystemExit as exit:
            status = exit.code
        out, err = capsys.readouterr()
        assert bool(status) == fails, err
        return SimpleNamespace(out=out, err=err, rows=lambda: [json.loads(row) for row in out.split("\n") if row])

    return run


def test_standard_output_holds_only_the_result(run):
    Path("a.jsonl").write_text("key;body;A;B\n007;Hi;1;2\n008;Ho;3;3\n")
    run("project create p --task classify --scale ordinal --annotators 2")
    done = run("import p a.jsonl --id-column key --text-column body --annotator-columns A,B")
    assert done.out == "Added 2 items, 4 annotations, 1 final.\n" and "Reading rows" in done.err
    assert [row["id"] for row in run("export p").rows()] == ["007", "008"]
    assert run("export p --format csv -o out.csv").out == ""
    assert Path("out.csv").read_text().startswith("id,text,")
    [report] = run("agreement p --json").rows()
    assert (report["items"], report["annotators"], report["observed"]["value"]) == (2, 2, 0.5)
    assert "Observed agreement      0.5000" in run("agreement p").out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("project create p --task address", "already a project"),
        ("project create a/b --task address", "slug"),
        ("project create q --task classify --annotators 0", "1 to 50"),
        ("project create q --task poem", "invalid choice"),
        ("export missing", "no project “missing”"),
        ("export caf\udce9", "not valid utf-8"),
        ("export p -o nowhere/out", "No such file"),
        ("import p missing.csv", "missing.csv"),
        ("import p bad.csv", "line 3: “maybe” is not one of"),
        ("import p bad.csv", "Import the other 1 with --skip-bad"),
        ("import p bad.csv --text-column body", "body"),
        ("import p bad.csv --encoding klingon", "klingon"),
        ("train p --tagger magic", "Choose from: address, slot-fill"),
        ("train p --tagger address --base ~nobody-here/model", "nor a folder"),
        ("prelabel p --tagger slot-fill --set words=S4", "S1, S2, S3"),
        ("prelabel p --set colour=red", "no setting “colour”"),
        ("prelabel p --set words", "KEY=VALUE"),
    ],
)
def test_bad_input_ends_with_a_plain_message_and_no_result(run, line, cause):
    Path("bad.csv").write_text("text,mention,label\nHi Bo,Bo,address\nBo left,Bo,maybe\n")
    run("project create p --task address")
    done = run(line, fails=True)
    assert cause in done.err and "unexpected" not in done.err and "CommandError" not in done.err and not done.out
    assert run("export p").out == ""


def test_help_lists_the_commands_and_the_version_is_our_own(run):
    listed = re.findall(r"^  (\S+)", run("--help").out, re.MULTILINE)
    assert listed[0] == "up" and sorted(listed) == sorted(find_commands(Path(cli.__file__).with_name("management")))
    assert all(run(f"{name} --help").out.startswith("usage:") for name in listed if name != "migrate")
    assert run("--version").out.startswith("0.")


def test_names_found_by_a_model_are_prelabelled_and_stay_without_a_final(run, tiny_ner, tiny_lm):
    Path("texts").write_text("Hey Sam and Mira please\nMira is to the dear sir\nyou and your buddy Sam\n")
    run("project create p --task address")
    run("import p texts --ner-base", tiny_ner)
    assert "is the active tagger" in run("train p --tagger slot-fill --set words=S2 --base", tiny_lm).out
    run("prelabel p")
    rows = run("export p").rows()
    assert rows and all(row["mention"] and row["prediction"]["tagger"] == "slot-fill" for row in rows)
    assert not any("final" in row or "annotations" in row for row in rows)


def test_hatecheck_gives_its_published_agreement(run):
    table, columns = shared("hatecheck/all_annotations.csv"), ",".join(f"label_{n}" for n in range(1, 11))
    run("project create hate --task classify")
    run(f"import hate --text-column test_case --id-column case_id --annotator-columns {columns}", table)
    [report] = run("agreement hate --json").rows()
    assert [round(report[name]["value"], 4) for name in ("fleiss_kappa", "alpha")] == [0.9285, 0.9285]
