import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.visitor import finish_jobs, press_for_next

pytestmark = pytest.mark.browser

COMMENTS = 'id,text,reply to\nc1,"Mira, are you coming?",Mira\nc2,I saw Mira there.,Mira\nc3,Yes! Miri,Mira\n'


def choose(page, label, content):
    page.wait_for_load_state()
    with page.expect_navigation():
        page.get_by_label(label, exact=True).set_input_files(
            {"name": "a.csv", "mimeType": "text/csv", "buffer": content.encode()}
        )


def test_items_go_from_upload_through_a_dispute_to_export(visitors, admin, tiny_lm):
    admin.goto("/new/")
    admin.get_by_label("Name", exact=True).fill("Whole path")
    admin.get_by_role("button", name="Create project").click()
    admin.get_by_role("link", name="Upload a roster").click()
    choose(admin, "Roster file", "name,variants\nMira Okoye,Miri\n")
    expect(admin.get_by_text("The roster has 1 person.")).to_be_visible()
    choose(admin, "File", COMMENTS)
    admin.get_by_role("button", name="Import").click()
    finish_jobs(admin)
    expect(admin.locator("#jobs")).to_contain_text("Added 3 items.")

    admin.get_by_role("link", name="See the next step").click()
    expect(admin.locator("[aria-current=step]")).to_contain_text("Invite 2 annotators")
    admin.get_by_role("link", name="Show some").click()
    admin.get_by_label("reply to").check()
    admin.get_by_label("without a pre-label").fill("0")
    admin.get_by_role("button", name="Save settings").click()
    admin.get_by_role("link", name="Taggers").click()
    admin.get_by_text("slot-fill", exact=True).click()
    admin.locator("#id_slot-fill-base").fill(str(tiny_lm))
    admin.get_by_role("button", name="Train slot-fill and pre-label").click()
    finish_jobs(admin)
    expect(admin.locator("#jobs")).to_contain_text("Pre-labelled 3 items")
    expect(admin.get_by_role("heading", name="Nothing to pre-label")).to_be_visible()

    people = {}
    for name, keys in (("ada", "121"), ("bo", "122")):
        page = people[name] = visitors.invited(admin, "whole-path", name, "annotator")
        page.get_by_role("link", name="Label 3").click()
        for key, mention in zip(keys, ["Mira", "Mira", "Miri"], strict=True):
            expect(page.locator(".text mark")).to_have_text(mention)
            expect(page.locator(".context")).to_contain_text("reply to")
            expect(page.locator(".choice.suggested")).to_have_count(1)
            expect(page.locator(".choice.chosen")).to_have_count(0)
            press_for_next(page, key)
        expect(page.get_by_role("heading", name="Nothing left for you to label")).to_be_visible()

    admin.get_by_role("link", name="Agreement", exact=True).click()
    expect(admin.locator("[data-measure=observed] .value")).to_have_text("66.7%")
    expect(admin.locator("[data-measure=cohen_kappa] .value")).to_have_text("0.400")
    admin.get_by_role("link", name="1: reference and address").click()
    expect(admin.locator(".excerpt")).to_have_text(["Yes! Miri"])

    judge = visitors.invited(admin, "whole-path", "cy", "adjudicator")
    judge.get_by_role("link", name="Adjudicate 1").click()
    expect(judge.locator(".answers .chip")).to_have_count(2)
    judge.wait_for_load_state()
    judge.keyboard.type("cTo her, or about her?\n")
    expect(judge.locator("#thread .said")).to_have_text("To her, or about her?")

    people["bo"].goto("/")
    people["bo"].get_by_role("link", name="Discuss 1").click()
    people["bo"].get_by_role("link", name="Yes! Miri").click()
    people["bo"].get_by_label("Comment").fill("I could not tell.")
    people["bo"].get_by_role("button", name="Send").click()
    expect(people["bo"].locator("#thread .said")).to_have_count(2)

    judge.reload()
    expect(judge.locator("#thread strong").last).to_contain_text("Annotator ")
    judge.keyboard.type("4aenOnly a cheer.")
    press_for_next(judge, "Enter")
    expect(judge.get_by_role("heading", name="Nothing to adjudicate")).to_be_visible()

    admin.get_by_role("link", name="Guidelines").click()
    expect(admin.locator(".prose blockquote")).to_contain_text("Yes! Miri")
    admin.get_by_role("link", name="Overview").click()
    expect(admin.locator("[data-stage=final] strong")).to_have_text("3")
    expect(admin.locator("[aria-current=step]")).to_contain_text("Make a release")
    admin.get_by_role("main").get_by_role("link", name="Export").click()
    admin.get_by_label("Everything:").check()
    with admin.expect_download() as download:
        admin.get_by_role("button", name="Download").click()
    items = [json.loads(line) for line in Path(download.value.path()).read_text().splitlines()]
    assert [item["final"] for item in items] == [
        {"label": "address", "source": "unanimous"},
        {"label": "reference", "source": "unanimous"},
        {"label": "too little context", "source": "adjudicated", "set_apart": True},
    ]
    assert [(a["annotator"], a["label"]) for a in items[2]["annotations"]] == [("ada", "address"), ("bo", "reference")]
    assert items[2]["annotations"][0]["prelabel"] == items[2]["prediction"]
    assert (items[2]["adjudication"]["reason"], items[2]["adjudication"]["note"]) == ("ambiguous", "Only a cheer.")
