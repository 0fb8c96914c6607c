"""A home and a backup that the released code made open whole with today's."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.schema import described
from tests.site import Site

RELEASED = "14a9b9f"
HERE = Path(__file__).parent
# On purpose, to hide the comparison list: every account is scored again, and gets a split if it had none.
CHANGED = {("review_account", "needs_scoring"), ("review_account", "split")}
CHANGED |= {("projects_project", "scale"), ("projects_label", "project_id")}  # now the question's
REPLACED_BY_ALLAUTH = ("projects_identity", "projects_attempt")
DESCRIBE = "import json, tests.schema; print(json.dumps(tests.schema.described()))"
UNDO_MERGE_AND_PREDICT = """
from apps.labels.models import Relabelling
from apps.labels.services import undo_merge
from apps.taggers.models import Prediction
merge = Relabelling.objects.get(project__slug="predicted")
undo_merge(actor=merge.by, project=merge.project, merge=merge)
prelabels = Prediction.objects.prelabels(merge.project.question).order_by("item")
print(*(each.answer["label"] for each in prelabels))
Prediction.objects.create(item=prelabels[0].item, question=merge.project.question, answer={}, is_prelabel=False)
"""
UNDO_PREDICTIONS = """
from django.core.management import call_command
from apps.taggers.models import Prediction
call_command("undo-import", "predicted-later")
print(*Prediction.objects.filter(item__project__slug="predicted-later").values_list("item__key", flat=True))
made_here = Prediction.objects.exclude(version=None)
print({each.line == each.version.line for each in made_here})
"""


def play(site, script):
    return site.python(f"import runpy; runpy.run_path({str(HERE / 'released' / script)!r})")


def observed(site):
    return json.loads(play(site, "observe.py").splitlines()[-1])


def check_questions(before, after):
    questions = {row["project_id"]: row for row in after["questions_question"]}
    projects = [row for row in before["projects_project"] if row["task"] != "review"]
    assert len(questions) == len(projects) and {row["scale"] for row in projects} == {"nominal", "ordinal", "interval"}
    unconfirmed = {}
    for project in projects:
        question = questions[project["id"]]
        old = [row for row in before["projects_label"] if row["project_id"] == project["id"]]
        new = [row for row in after["projects_label"] if row["question_id"] == question["id"]]
        assert question["scale"] == project["scale"]
        assert old and {(row["name"], row["position"]) for row in new} == {
            (row["name"], row["position"]) for row in old
        }
        unconfirmed[project["slug"]] = sorted(row["name"] for row in new if not row["is_placed"])
    # Only a file's order of words is in doubt: not a typed order, and not one of numbers.
    assert {slug: names for slug, names in unconfirmed.items() if names} == {"from-file": ["high", "low", "mid"]}


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """The site as the released code left it, what that code saw in it, and its backup."""
    folder = tmp_path_factory.mktemp("released")
    archive = subprocess.run(["git", "archive", RELEASED], cwd=HERE.parents[1], capture_output=True)
    if archive.returncode:
        pytest.skip(f"This checkout's history lacks the released commit, {RELEASED}")
    (folder / "code.tar").write_bytes(archive.stdout)
    shutil.unpack_archive(folder / "code.tar", folder / "code", filter="data")
    site = Site(folder / "home", MODELS=str(folder))
    today, site.command = site.command, [sys.executable, os.fspath(folder / "code" / "manage.py")]
    play(site, "fill.py")
    before = observed(site)
    site.command = today
    return site, before, folder / "backup.zip"


@pytest.mark.parametrize("way", ["upgraded", "restored"])
def test_everything_stored_by_the_release_is_whole_and_its_taggers_predict_as_before(released, site, way, db):
    old_site, before, backup = released
    if way == "restored":
        site.run("restore", backup)
    opened = site if way == "restored" else old_site
    after = observed(opened)
    # The test database is a new one.
    assert json.loads(opened.python(DESCRIBE)) == described()
    check_questions(before["rows"], after["rows"])
    assert len(before["predictions"]) == 5 and len(before["releases"]) == 8 and "repeats_receipt" not in before["rows"]
    [old], [new] = before["rows"]["projects_identity"], after["rows"]["socialaccount_socialaccount"]
    assert (new["user_id"], new["provider"], new["uid"]) == (old["user_id"], "https://login.example.org", "boss-1")
    for part in ("predictions", "releases", "exports"):
        assert after[part] == before[part], part
    if way == "upgraded":
        stored = before["rows"]["taggers_prediction"]
        assert {"theirs", "address", "tybert", "classifier"} <= {row["tagger"] for row in stored}
        assert [row["prediction"]["label"] for row in after["exports"]["predicted"]] == ["a", "b", "a"]
        assert opened.python(UNDO_MERGE_AND_PREDICT) == "a b c\n"
        assert opened.python(UNDO_PREDICTIONS) == "Removed 1 prediction.\nx\n{True}\n"
        splits = {row["id"]: row["split"] for row in before["rows"]["review_account"] if row["split"]}
        assert splits and splits.items() <= {(row["id"], row["split"]) for row in after["rows"]["review_account"]}
        for table, rows in before["rows"].items():
            if table in REPLACED_BY_ALLAUTH:
                continue
            columns = [column for row in rows[:1] for column in row if (table, column) not in CHANGED]
            kept = {json.dumps([row.get(column) for column in columns]) for row in after["rows"][table]}
            assert [row for row in rows if json.dumps([row[column] for column in columns]) not in kept] == [], table
