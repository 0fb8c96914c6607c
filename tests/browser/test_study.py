"""A published study with four questions is imported, labelled further, adjudicated, settled and released."""

import json
import zipfile
from collections import Counter

import pytest
from playwright.sync_api import expect

from tests import convabuse
from tests.browser.desks import press
from tests.browser.inspection import faults
from tests.browser.uploads import run_import, upload
from tests.browser.visitor import finish_jobs, press_for_next
from tests.shared_data import shared

pytestmark = pytest.mark.browser

SLUG = "convabuse"
PATIENCE_MS = 180_000  # each preview reads the whole file
INVENTED = {
    "rude": ("Hello.", "hi", "How can I help?", "you are a dim machine"),
    "kind": ("Hello.", "hi", "Anything else?", "no, thank you"),
}
RUDE = {"type": ["intellectual"], "target": "system", "direction": "explicit"}


def answer(page, asked, words):
    expect(page.locator(".doubt")).to_contain_text(asked, timeout=PATIENCE_MS)
    expect(page.get_by_role("button", name="Import", exact=True)).to_be_disabled()
    page.locator(".doubt").get_by_role("button", name=words).click()


def import_convabuse(page):
    """As published, into a project that has no questions yet."""
    upload(page, SLUG, shared("convabuse/judgments.csv"))
    answer(page, "answered one item twice", "first")
    expect(page.locator(".doubt", has_text="did not apply")).to_be_focused(timeout=PATIENCE_MS)
    answer(page, "to a question that did not apply", "Leave them out")
    expect(page.locator(".doubt")).to_have_count(0, timeout=PATIENCE_MS)
    expect(page.locator("#preview")).to_contain_text("1,339 items", timeout=PATIENCE_MS)
    expect(page.locator(".new-questions li")).to_have_count(4)
    expect(page.get_by_label("Role of type.*").locator(":checked")).to_have_text("One label’s 0 or 1")
    assert faults(page) == []
    run_import(page, "Added 1,339 items, 4,023 annotations")


def add_unread_conversations(page):
    lines = ""
    for key, texts in INVENTED.items():
        parts = [{"id": turn, "speaker": turn, "text": text} for turn, text in zip(convabuse.TURNS, texts, strict=True)]
        lines += json.dumps({"id": key, "parts": parts}) + "\n"
    upload(page, SLUG, {"name": "more.jsonl", "mimeType": "application/jsonl", "buffer": lines.encode()})
    run_import(page, "Added 2 items")


def label(page, severity_key):
    page.get_by_role("link", name="Label 2").click()
    expect(page.locator("form.stepped")).to_contain_text(INVENTED["rude"][-1])
    page.wait_for_load_state()
    press(page, f"{severity_key} 3 Enter 3")
    press_for_next(page, "1")
    expect(page.locator("form.stepped")).to_contain_text(INVENTED["kind"][-1])
    press_for_next(page, "5")
    expect(page.get_by_role("heading", name="Nothing left for you to label")).to_be_visible()


def adjudicate(page):
    page.goto(f"/p/{SLUG}/items/?q=dim+machine")
    page.get_by_role("link", name="dim machine").click()
    page.get_by_role("main").get_by_role("link", name="Adjudicate").click()
    expect(page.locator(".step.current")).to_have_attribute("data-step", "is_abuse")
    expect(page.locator(".agreed-step .step-value")).to_have_text(["intellectual", "system", "explicit"])
    expect(page.locator(".agreed-step:visible")).to_have_count(3)
    press_for_next(page, "2")


def settle_by_the_median(page):
    """How many disputes the page said that it would settle."""
    page.goto(f"/p/{SLUG}/settle/")
    page.get_by_role("link", name="Median").click()
    button = page.get_by_role("button", name="Settle ")
    promised = int(button.inner_text().split()[1])
    button.click()
    expect(page.get_by_role("region", name="Rules applied")).to_contain_text(
        f"settled {promised} disputes", timeout=PATIENCE_MS
    )
    return promised


def release(page):
    """Its lines by their ids, and its methods paragraph."""
    page.goto(f"/p/{SLUG}/releases/new/")
    page.get_by_role("button", name="Make the release").click()
    finish_jobs(page)
    page.get_by_role("link", name="Open v1").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        splits = [archive.read(name) for name in archive.namelist() if name.endswith(".jsonl")]
    lines = [json.loads(line) for split in splits for line in split.splitlines()]
    return {line["id"]: line for line in lines}, page.get_by_label("Methods paragraph").input_value()


def test_a_published_study_goes_from_its_file_to_a_release(visitors, admin):
    admin.set_default_timeout(PATIENCE_MS)
    visitors.site.run("project", "create", SLUG, "--task", "questions")
    import_convabuse(admin)
    report = json.loads(visitors.site.run("agreement", SLUG, "--question", "is_abuse", "--json").stdout)
    assert report["alpha"]["value"] == pytest.approx(0.6506, abs=0.00005)
    items = visitors.site.exported(SLUG)
    assert {tuple(part["speaker"] for part in item["parts"]) for item in items} == {convabuse.TURNS}
    readings = [each for item in items for each in item["annotations"]]
    assert sum(len(each.get("retests", ())) for each in readings) == 124
    stored = ((each["annotator"], each["answers"]) for each in readings)
    assert convabuse.counted(stored) == convabuse.counted(convabuse.first_readings("is_abuse"))

    add_unread_conversations(admin)
    label(visitors.invited(admin, SLUG, "strict", "annotator"), "1")
    label(visitors.invited(admin, SLUG, "lenient", "annotator"), "3")
    adjudicate(visitors.invited(admin, SLUG, "judge", "adjudicator"))
    by_rule = settle_by_the_median(admin)
    lines, methods = release(admin)

    assert len(lines) == 1341 and sum(len(line["annotations"]) for line in lines.values()) == 4027
    assert lines["kind"]["final"] == {"answers": {"is_abuse": "1"}, "source": "unanimous"}
    rude = lines["rude"]
    assert rude["final"] == {"answers": {"is_abuse": "-2", **RUDE}, "source": "adjudicated"}
    given = sorted((each["answers"] for each in rude["annotations"]), key=lambda each: each["is_abuse"])
    assert given == [{"is_abuse": "-1", **RUDE}, {"is_abuse": "-3", **RUDE}]
    shares = rude["soft_labels"]["is_abuse"]["shares"]
    assert {name: share for name, share in shares.items() if share} == {"-3": 0.5, "-1": 0.5}
    sources = Counter((line.get("final") or {}).get("source") for line in lines.values())
    assert sources["adjudicated"] == 1 and sources["median"] + sources["majority"] == by_rule
    for line in lines.values():
        if (line.get("final") or {}).get("source") == "median":
            levels = sorted(int(each["answers"]["is_abuse"]) for each in line["annotations"])
            assert (
                levels[(len(levels) - 1) // 2] <= int(line["final"]["answers"]["is_abuse"]) <= levels[len(levels) // 2]
            )
    assert "1 was settled by an adjudicator" in methods
    assert f"{sources['median']} were settled by the median rule" in methods
    assert "No person chose the finals of the median rule" in methods
    assert "Agreement before any dispute was settled" in methods and "before adjudication" not in methods
