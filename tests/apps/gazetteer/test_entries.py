import io
import re
from importlib import import_module

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from apps.adjudication.services import rule
from apps.core.errors import Refused
from apps.corpus.models import Final, Item
from apps.gazetteer import queries
from apps.gazetteer.baseline import lookup_f1
from apps.gazetteer.models import Change, Entry
from apps.gazetteer.services import changes, files
from apps.gazetteer.services.harvesting import harvest
from tests.apps.gazetteer.conftest import in_force
from tests.apps.marked_spans import final
from tests.apps.working import work


@pytest.fixture
def load(cast, project):
    def load(content, into=project, by=cast.judge, **options):
        content = content.encode() if isinstance(content, str) else content
        files.start_import(actor=by, project=into, content=io.BytesIO(content), name="a.csv", **options)
        return work()

    return load


def test_a_harvest_follows_the_finals_but_leaves_what_people_decided(cast, project, enter):
    cast.load(project, [final("[Ann|PER] and [Ann|PER]"), final("[Ann|PER] in [Oslo|LOC]"), final("[Rome|LOC]")])
    assert harvest(actor=cast.judge, project=project) == 3
    assert Entry.objects.get(text="Ann").finals == 2
    enter("Ann", "PER", "always")
    changes.remove_entry(actor=cast.judge, project=project, entry=Entry.objects.get(text="Oslo"))
    cast.load(project, [final("[Oslo|LOC] again")])
    rule(actor=cast.judge, project=project, item_id=Item.objects.get(text="Rome").pk, revision=0, outcome="reopened")
    harvest(actor=cast.judge, project=project)
    assert in_force() == [("Ann", "PER", "always")]
    assert harvest(actor=cast.judge, project=project) == 0


def test_changes_have_authors_and_are_reverted_one_by_one(cast, enter):
    added = enter("Oslo", "loc")
    assert enter(" Oslo ", "LOC", "Hint") is None
    retyped = enter("Oslo", "PER", "always", replaces=Entry.objects.get().pk)
    assert in_force() == [("Oslo", "PER", "always")]
    with pytest.raises(Refused, match="changed again"):
        changes.revert(actor=cast.manager, change=added)
    changes.revert(actor=cast.manager, change=retyped)
    assert in_force() == [("Oslo", "LOC", "hint")]
    changes.revert(actor=cast.manager, change=added)
    assert in_force() == []
    assert [change.author.username for change in Change.objects.order_by("pk")] == [
        "judge",
        "judge",
        "manager",
        "manager",
    ]


def test_reverting_an_import_spares_entries_changed_since(cast, project, load, enter, monkeypatch):
    load("text,label\nOslo,LOC\nRome,LOC\n")
    imported = Change.objects.get()
    enter("Rome", "LOC", "always")
    assert [change.size for change in queries.changes(project)] == [1, 2]
    monkeypatch.setattr(queries, "MOST_COUNTED", 1)
    assert [change.size for change in queries.changes(project)] == [1, None]
    assert changes.revert(actor=cast.judge, change=imported)[1] == 1
    assert in_force() == [("Rome", "LOC", "always")]


@pytest.mark.parametrize(
    "content",
    [
        "text,label,mode\nZoë,PER,\nMay,,never\n",
        "Zoë,PER\nMay,O,never\n",
        "My list\r\n\r\n Label ;TEXT;Mode\r\nper;Zoë;HINT\r\n;;\r\n;May;Never\r\n".encode("cp1252"),
        "text\tlabel\tmode\nZoë\tPER\nMay\t\tnever\n".encode("utf-16"),
    ],
)
def test_a_file_gives_the_same_entries_however_it_was_saved(load, content):
    assert load(content).state == "done"
    assert in_force() == [("May", "", "never"), ("Zoë", "PER", "hint")]


def test_a_bad_file_names_its_lines_and_imports_nothing_unless_told_to(load):
    content = "text,label,mode\nOslo,LOC,\nRome,CITY,\nBern,LOC,often\n,LOC,\nRiga,,\n"
    job = load(content)
    assert [line.split(":")[0] for line in job.details] == ["line 3", "line 4", "line 5", "line 6"]
    assert (job.state, in_force()) == ("failed", [])
    load(content, skip_bad=True)
    assert in_force() == [("Oslo", "LOC", "hint")]
    assert load(content, skip_bad=True).message.startswith("Added or changed 0 entries")


def test_an_export_imports_again_and_runs_no_formula(cast, project, load, enter):
    enter("=1+1", "LOC", "always", "Album, song")
    enter('Say "hi", Bob', "", "never")
    exported = b"".join(files.export(actor=cast.judge, project=project))
    assert b"'=1+1,LOC,always,album song" in exported
    copy = cast.project("spans", (), slug="copy")
    load(exported, into=copy, by=cast.manager)
    assert b"".join(files.export(actor=cast.judge, project=copy)) == exported


def test_the_command_exports_the_entries(enter, tmp_path):
    enter("Vasa", "SHIP", "always")
    call_command("gazetteer", "export", "study", "-o", str(tmp_path / "out.csv"))
    assert "Vasa,SHIP,always," in (tmp_path / "out.csv").read_text()


def test_a_search_pages_through_every_match_with_beginnings_first(cast, project, load):
    def queries_for_the_page():
        with CaptureQueriesContext(connection) as made:
            assert client.get("/p/study/gazetteer/entries/?q=york").status_code == 200
        return len(made)

    client = cast.client(cast.judge)
    names = [f"York {n:02}" for n in range(60)] + [f"New york {n:02}" for n in range(60)]
    load("text,label\nYork 00,LOC\nOslo,LOC\n")
    few = queries_for_the_page()
    load("text,label\n" + "".join(f"{name},LOC\n" for name in names))
    assert queries_for_the_page() <= few
    seen, more = [], True
    while more:
        page, more = queries.search(project, "YORK", seen[-1].pk if seen else None)
        seen += page
    assert [entry.text for entry in seen] == names


def test_the_list_and_the_editor_show_an_entrys_context_words(cast, enter):
    enter("Victoria", "SHIP", "always", "sailed port")
    client = cast.client(cast.judge)
    for page in (reverse("entries", args=["study"]), reverse("entry-editor", args=["study"]) + "?text=Victoria"):
        assert "near port, sailed" in client.get(page).text


def test_the_lookup_baseline_never_uses_a_final_on_itself(cast, project):
    cast.load(project, [final("[Oslo|LOC] and [Rome|LOC]"), final("to [Oslo|LOC]")])
    finals = list(Final.objects.order_by("pk"))
    assert lookup_f1(finals, finals[:1], "spans") == pytest.approx(2 / 3)


def test_only_a_span_project_has_a_gazetteer(cast, load):
    with pytest.raises(Refused, match="Only a spans project"):
        load("text,label\nOslo,yes\n", into=cast.project(slug="other"))


def test_a_change_that_is_undone_twice_is_in_force_and_can_be_reverted_again(cast, enter):
    def history():
        page = cast.client(cast.judge).get("/p/study/gazetteer/history/").text
        rows = re.findall(r'<span class="grow">(\w+).*?(?:"badge">(\w+)|</button>)', page, re.S)
        return rows[::-1]

    saved = enter("Oslo", "LOC")
    undo, _ = changes.revert(actor=cast.judge, change=saved)
    assert history() == [("Saved", "Reverted"), ("Reverted", "")]
    changes.revert(actor=cast.judge, change=undo)
    assert history() == [("Saved", ""), ("Reverted", "Undone"), ("Restored", "")] and in_force()
    changes.revert(actor=cast.judge, change=saved)
    assert history()[0] == ("Saved", "Reverted") and not in_force()
    enter("Oslo", "LOC")
    with pytest.raises(Refused, match="reverted already"):
        changes.revert(actor=cast.judge, change=saved)


def test_an_upgrade_retitles_a_change_that_was_undone_twice(cast, project):
    change = None
    for times in range(4):
        title = "Reverted: " * times + "Saved"
        change = Change.objects.create(project=project, author=cast.judge, title=title, reverts=change)
    import_module("apps.gazetteer.migrations.0002_restored_changes").retitle(apps, None)
    titles = list(Change.objects.order_by("pk").values_list("title", flat=True))
    assert titles == ["Saved", "Reverted: Saved", "Restored: Saved", "Reverted: Saved"]
