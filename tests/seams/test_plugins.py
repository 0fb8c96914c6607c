"""Plug-ins, found through real entry points: the manual's example from install to removal, and ones that misbehave."""

import json
import re
import subprocess
import sys
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from apps.exchange.importing.options import ImportOptions
from apps.exchange.services import start_import
from apps.formats import registry
from apps.formats.records import ReadOptions
from apps.jobs import running
from apps.jobs.models import Job
from apps.taggers import services
from apps.taggers.models import Prediction, Version
from doubleread.ops.doctor import plugins as doctor
from tests.apps.api.conftest import Api
from tests.apps.pages import Pages
from tests.seams.crawler import Crawler
from tests.seams.plugins import EXAMPLE
from workers.tasks import HANDLERS

pytestmark = pytest.mark.once
LINES = "__label__bus __label__cost Fares are up, again.\n__label__bus __label__cost Tickets are dear, too.\n"
GONE = "The tagger “commonest” came from a plug-in that is not installed here"


def finished(job_id):
    running.run(job_id, HANDLERS)
    return Job.objects.get(pk=job_id)


def test_the_manual_shows_the_code_that_is_run_here():
    shown = re.findall(r"```\w+\n(.*?)```", (EXAMPLE.parents[1] / "docs/plugins.md").read_text(), re.DOTALL)
    assert shown == [path.read_text() for path in (EXAMPLE / "pyproject.toml", *sorted(EXAMPLE.glob("*/*.py")))]


def test_the_interface_needs_neither_django_nor_torch():
    code = (
        "import sys, doubleread.plugins as it; assert all(getattr(it, name).__doc__ for name in it.__all__);"
        "assert not {'django', 'torch', 'numpy', 'importlib.metadata'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], cwd=EXAMPLE.parents[1], check=True)


@pytest.mark.django_db(transaction=True)
def test_the_example_works_everywhere_and_its_removal_breaks_nothing(site_packages, cast, command, tmp_path):
    site_packages.install_example()
    pages, api = Pages(cast, items=1, task="multilabel", labels=["bus", "cost"]), Api(cast)
    pages.set(unassisted_percent=0)
    upload = SimpleUploadedFile("old", LINES.encode())
    assert "Read as fastText" in pages._client("manager").post("/p/study/import/", {"file": upload}, follow=True).text
    (tmp_path / "old").write_text(LINES)
    assert command("import", "study", tmp_path / "old") == "Added 2 items, 2 finals.\n"
    assert "From the plug-in doubleread-example 1.0" in pages.get("manager", "taggers").text
    pages.post("manager", "taggers", tagger="commonest")
    assert "doubleread_example.model" not in sys.modules
    assert finished(Job.objects.get(name="train").pk).state == "done"
    prelabel = pages.get("ann", "label").context["lease"].prelabel
    assert (prelabel["labels"], prelabel["score"]) == (["bus", "cost"], 1)
    assert finished(api("manager", "post", "taggers/", {"tagger": "commonest"}).json()["id"]).state == "done"
    assert command("prelabel", "study") == "Pre-labelled 1 item with commonest v2.\n"
    with pytest.raises(CommandError, match="builds on no base model"):
        command("train", "study", "--tagger", "commonest", "--base", "some/model")
    assert "fastText" in pages.get("manager", "export").text
    assert b"".join(api("manager", "get", "export/?format=fasttext").streaming_content).decode() == LINES
    lost = api("manager", "get", "export/losses/?format=fasttext").json()["losses"]
    assert lost == {"items without a final not written": 1}
    assert [each.level for each in doctor.check()] == ["ok", "ok"]
    who = {"actor": cast.manager, "project": pages.project}
    with (tmp_path / "old").open("rb") as file:
        importing = start_import(**who, content=file, name="old", options=ImportOptions(format="fasttext"))
    cast.load(pages.project, [{"text": "One more"}])
    queued = [services.start_training(**who, tagger="commonest"), services.start_prelabelling(**who)]

    site_packages.uninstall_all()
    assert all(finished(job.pk).message.startswith(GONE) for job in queued)
    assert "nor from an installed plug-in" in finished(importing.pk).message
    crawler = Crawler(cast.client(cast.manager), pages.project).run("/p/study/", "/p/study/taggers/")
    assert not crawler.faults, "\n".join(sorted(crawler.faults))
    assert {"version", "compare-versions", "import-preview", "doubts"} <= crawler.routes
    assert GONE in crawler.texts["/p/study/taggers/"]
    assert GONE in api("manager", "post", "prelabel/", {}).json()["error"]["message"]
    assert [each["tagger"] for each in api("manager", "get", "taggers/").json()["results"]] == ["commonest"] * 2
    assert "installed plug-in" in api("manager", "get", "export/?format=fasttext").text
    with pytest.raises(CommandError, match="installed plug-in"):
        command("export", "study", "--format", "fasttext")
    command("export", "study", "-o", tmp_path / "all")
    assert json.loads((tmp_path / "all").read_text().splitlines()[0])["prediction"]["tagger"] == "commonest"
    command("release", "create", "study", "v1", "--dev", 0, "--test", 0)
    command("release", "export", "study", "v1", "-o", tmp_path / "v1.zip")
    assert any("commonest" in name for name in zipfile.ZipFile(tmp_path / "v1.zip").namelist())
    assert GONE in command("doctor", "models")


DECLARED = """
from doubleread.plugins import *
def read(file):
    for line in file.lines():
        yield {"unknown": {"txt": "a"}, "object": {"text": object()}, "bad": FormatError("no good")}[line]
def write(items):
    yield next(items)["text"]
def format(**more):
    return Format(**{"title": "Odd", "extension": "odd", "kinds": ["label"], "read": read} | more)
XML = format(recognises=lambda start: start.startswith((b"<?xml", b"text,label")), write=write, writes=[])
GREEDY = format(recognises=lambda start: True)
KINDLESS = format(kinds="label")
TAGGER = Tagger(about="", module="odd_model", kinds=["label"], settings={"way": Setting("Way", 0)})
ABSENT = Tagger(about="", module="odd_absent", kinds=["label"])
"""
MODEL = """
import sys, types
from doubleread.plugins import *
WAYS = [
    lambda examples: 1 / 0,
    lambda examples: sys.exit(3),
    lambda examples: [ScoredAnswer({"label": "yes"})],
    lambda examples: [{"label": "yes"} for _ in examples],
    lambda examples: [ScoredAnswer({"labels": ["yes"]}) for _ in examples],
    lambda examples: [ScoredAnswer({"label": "maybe"}) for _ in examples],
    lambda examples: [ScoredAnswer({"label": "yes"}, float("nan")) for _ in examples],
]
def train(training):
    return Trained("", 0) if training.version.settings["way"] < len(WAYS) else None
def load(version):
    return types.SimpleNamespace(predict=WAYS[version.settings["way"]])
"""


@pytest.fixture
def odd(site_packages):
    site_packages.install(
        "odd-one",
        {"odd.py": DECLARED, "odd_model.py": MODEL, "odd_broken.py": "import nowhere"},
        taggers={"odd": "odd:TAGGER", "absent": "odd:ABSENT", "classifier": "odd:TAGGER", "broken": "odd_broken:IT"},
        formats={"xml": "odd:XML", "greedy": "odd:GREEDY", "csv": "odd:XML", "a": "odd:TAGGER", "b": "odd:KINDLESS"},
    )


def test_doctor_lists_each_fault_under_its_package(odd):
    found = list(doctor.check())
    assert all("odd-one 1.0" in each.text for each in found)
    assert [each.text.split()[-1] for each in found if each.level == "ok"] == ["odd.", "xml."]
    faults = [each.text for each in found if each.level == "FAULT"]
    causes = ["cannot import odd_absent", "No module named 'nowhere'", "a built-in one has that name"]
    causes += ["must name a `doubleread.plugins.Format`", "`kinds` must be", "a built-in one", "claims plain text"]
    assert all(cause in fault for cause, fault in zip(causes, faults, strict=True))


def test_a_plugin_gets_only_the_files_that_no_built_in_format_is_sure_of(odd, tmp_path):
    for content, format in {"<?xml ?><a/>": "xml", "text,label\nHello,yes\n": "csv", "Just words.\n": "text"}.items():
        (tmp_path / "file").write_text(content)
        assert registry.best_format(registry.Source(tmp_path / "file"), ReadOptions())[0].name == format


@pytest.mark.django_db(transaction=True)
def test_a_plugin_that_misbehaves_is_named_and_nothing_of_it_is_stored(odd, cast, command, tmp_path):
    Pages(cast)
    causes = ["ZeroDivisionError", "SystemExit", "1 answer for 3 texts", "a dict", "the key “label”", "“maybe”", "nan"]
    for way, cause in enumerate([*causes, "in place of a `Trained`"]):
        with pytest.raises(CommandError, match=f"“odd” of the plug-in odd-one 1.0 .*{cause}"):
            command("prelabel", "study", "--tagger", "odd", "--set", f"way={way}")
    assert (Prediction.objects.count(), Version.objects.count()) == (0, len(causes))
    with pytest.raises(CommandError, match=r"odd-one 1\.0 cannot be used: loading it failed"):
        command("train", "study", "--tagger", "broken")
    told = {
        "unknown\nobject\nbad\n": r"(?s)line 1: an item has no key .txt.*odd-one.*line 2: .*not JSON.*line 3: no good",
        "bad\nother\n": "odd-one 1.0 failed on line 2 with KeyError",
    }
    for content, message in told.items():
        (tmp_path / "file").write_text(content)
        with pytest.raises(CommandError, match=message):
            command("import", "study", tmp_path / "file", "--format", "xml")
    with pytest.raises(CommandError, match=r"odd-one 1\.0 stopped before the last item"):
        command("export", "study", "--format", "xml", "-o", tmp_path / "out")
    assert not (tmp_path / "out").exists()
