import io

import pytest
from django.core.management import CommandError, call_command

from apps.core.errors import Refused
from apps.gazetteer import entries
from apps.gazetteer.models import Change, Entry
from apps.gazetteer.services import changes, files
from apps.projects.models import Project
from tests.apps.api.conftest import Api
from tests.apps.gazetteer.conftest import in_force
from tests.apps.marked_spans import final
from tests.apps.working import work


def upload(by, project, *lines):
    content = io.BytesIO("\n".join(["text,label,mode,context", *lines]).encode())
    files.start_import(actor=by, project=project, content=content, name="a.csv")
    return work()


def test_one_settling_entry_replaces_another_and_names_it(cast, project):
    def post(route, label, mode):
        data = {"text": "Jordan", "label": label, "mode": mode}
        return cast.client(cast.judge).post(f"/p/study/gazetteer/{route}/", data).text

    post("entries/save", "LOC", "always")
    assert "This contradicts “Jordan: LOC” as always" in post("preview", "PER", "always")
    assert "in place of “Jordan: LOC” as always" in post("entries/save", "PER", "always")
    assert in_force() == [("Jordan", "PER", "always")]
    assert "in place of “Jordan: PER” as always" in post("entries/save", "", "never")
    assert in_force() == [("Jordan", "", "never")]
    assert "no effect beside “Jordan: any label” as never" in post("entries/save", "SHIP", "hint")


def test_entries_that_can_both_hold_do(enter):
    enter("Jordan", "LOC", "always"), enter("Jordan", "PER", "never"), enter("Jordan", "PER", "always", "Michael")
    assert len(in_force()) == 3


def test_reverting_brings_no_conflict_back(cast, enter):
    _, second, third = (enter("Jordan", *rest) for rest in (("LOC", "always"), ("PER", "always"), ("", "never")))
    with pytest.raises(Refused, match="changed again"):
        changes.revert(actor=cast.judge, change=second)
    for change, left in ((third, "PER"), (second, "LOC")):
        changes.revert(actor=cast.judge, change=change)
        assert in_force() == [("Jordan", left, "always")]


def test_a_file_names_its_conflicts_and_the_later_entry_wins(cast, project, enter):
    enter("Jordan", "SHIP", "always"), enter("Vasa", "SHIP", "always")
    job = upload(cast.judge, project, "Jordan,LOC,always,", "Jordan,PER,always,", "Vasa,SHIP,never,")
    assert job.message == "Added or changed 2 entries. Settled 3 conflicts for the later entry."
    assert job.details[:3] == [
        "“Jordan: PER” as always replaces “Jordan: LOC” as always, from an earlier row.",
        "“Jordan: PER” as always replaces “Jordan: SHIP” as always, which was in the gazetteer.",
        "“Vasa: SHIP” as never replaces “Vasa: SHIP” as always, which was in the gazetteer.",
    ]
    assert in_force() == [("Jordan", "PER", "always"), ("Vasa", "SHIP", "never")]
    changes.revert(actor=cast.judge, change=Change.objects.latest("pk"))
    assert in_force() == [("Jordan", "SHIP", "always"), ("Vasa", "SHIP", "always")]


def test_entries_stored_in_conflict_say_which_has_effect_until_one_is_saved(cast, project, enter):
    stored = (("PER", "always"), ("LOC", "always"), ("", "never"))
    Entry.objects.bulk_create(entries.unsaved(project, "Jordan", *each) for each in stored)
    page = cast.client(cast.judge).get("/p/study/gazetteer/entries/").text
    assert page.count("No effect beside “<bdi>Jordan: LOC</bdi>” as always") == 2
    assert "in place of “Jordan: LOC” as always and “Jordan: any label” as never" in enter("Jordan", *stored[0]).title
    assert in_force() == [("Jordan", "PER", "always")]


@pytest.mark.parametrize("who", ["judge", "manager"])
def test_a_mistyped_label_is_a_bad_row_though_labels_come_from_imports(cast, who):
    project = cast.project("spans", ())
    cast.load(project, [final("[Oslo|LOC]")])
    job = upload(getattr(cast, who), project, "Rome,LOC,,", "Bern,LCO,,")
    assert job.state == "failed" and job.details[0].startswith("line 3: “LCO” is not one of the project's labels")
    assert Project.objects.get().question.label_names == ["LOC"]


def test_the_command_gives_labels_to_a_project_that_takes_them_from_imports_and_says_so(cast, tmp_path, capsys):
    cast.project("spans", ())
    (tmp_path / "names.csv").write_text("text,label\nOslo,LOC\n")
    call_command("gazetteer", "import", "study", str(tmp_path / "names.csv"))
    assert "Added 1 label to the project: LOC." in "".join(capsys.readouterr())
    assert Project.objects.get().question.label_names == ["LOC"]


def test_the_command_refuses_a_slip_of_typing_and_takes_a_label_that_is_new(cast, tmp_path, capsys):
    cast.load(cast.project("spans", ()), [final("[Oslo|LOC] [Ann|PER] [it|ARG0]")])
    rows = [f"Name{label},{label}" for label in ("LCO", "LOCC", "PR", "PAR", "loc", "GPE", "ARG1")]
    (file := tmp_path / "names.csv").write_text("\n".join(["text,label", *rows]))
    with pytest.raises(CommandError, match="line 2: “LCO” is not one of the project's labels, and is close to “LOC”"):
        call_command("gazetteer", "import", "study", str(file))
    call_command("gazetteer", "import", "study", str(file), "--skip-bad")
    assert set(Project.objects.get().question.label_names) == {"LOC", "PER", "ARG0", "GPE", "ARG1"}


def test_an_archived_project_exports_its_gazetteer_though_finals_were_never_harvested(cast, project, enter):
    enter("Jordan", "LOC", "always")
    cast.load(project, [final("[Oslo|LOC]")])
    call_command("project", "archive", "study")
    exported = b"".join(files.export(actor=cast.judge, project=Project.objects.get()))
    assert b"Jordan,LOC,always" in exported


def test_the_api_names_what_an_entry_replaces_and_what_overrules_one(cast, project, enter):
    api, url = Api(cast), "gazetteer/entries/"
    enter("Jordan", "SHIP"), enter("Jordan", "LOC", "always")
    reply = api("judge", "post", url, {"text": "Jordan", "label": "PER", "mode": "always"})
    assert reply.json()["title"].endswith("in place of “Jordan: LOC” as always")
    hint, always = api("judge", "get", url).json()["results"]
    assert (hint["overruled_by"], always["overruled_by"]) == (always["id"], None)
