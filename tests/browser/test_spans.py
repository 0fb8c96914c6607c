import json

import pytest
from playwright.sync_api import expect

from tests.browser.desks import make_desks, press
from tests.browser.inspection import faults
from tests.browser.visitor import press_for_next

pytestmark = pytest.mark.browser

LABELS = ["PER", "LOC", "ORG"]
OFFSETS = [
    ("😀 Paris", 2, 7),
    ("👩\u200d🚒 Oslo", 4, 8),
    ("Jose\u0301 Li", 6, 8),
    ("Hi\r\nBob", 4, 7),
    ("  Rome ", 2, 6),
    ("in New  York", 3, 12),
    ("זה דני כאן", 3, 6),
    ("我在北京大学", 2, 4),
]
MIXED = {"נסע אל תל אביב עם Google Israel בשנת": "Google Israel", "We met in תל אביב today": "תל אביב"}
# Measured apart from the editor's own arithmetic, which is what the tests are about.
BOX = """(text, words) => {
  const walker = document.createTreeWalker(text, NodeFilter.SHOW_TEXT), range = document.createRange();
  while (walker.nextNode() && !walker.currentNode.data.includes(words));
  const at = walker.currentNode.data.indexOf(words);
  range.setStart(walker.currentNode, at);
  range.setEnd(walker.currentNode, at + words.length);
  const { left, right, top, bottom } = range.getBoundingClientRect();
  return [left + 2, right - 2, (top + bottom) / 2];
}"""


def box(page, words):
    return page.locator(".text").evaluate(BOX, words)


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def spans(*triples):
    return [dict(zip(("start", "end", "label"), each, strict=True)) for each in triples]


def on_screen(page):
    return sorted(tuple(span.values()) for span in json.loads(page.locator("[name=spans]").input_value()))


@pytest.fixture(scope="module", autouse=True)
def desks(running):
    many = [*LABELS, *(f"type-{n}" for n in range(62)), "group-sports"]
    suggested = {"tagger": "ner", "spans": spans((0, 3, "PER"), (4, 7, "PER"), (8, 12, "LOC"))}
    ticked = {"tagger": "t", "labels": ["тема 20"]}
    make_desks(
        running[0],
        offsets=("spans", LABELS, [{"text": text} for text, _, _ in OFFSETS]),
        editing=("spans", many, [{"text": "Bank of Oslo in Oslo Oslofjord"}]),
        suggested=("spans", LABELS, [{"text": "Ann saw Oslo", "prediction": suggested}]),
        mixed=("spans", LABELS, [{"text": text} for text in MIXED]),
        russian=("multilabel", [f"тема {n}" for n in range(30)], [{"text": "Да", "prediction": ticked}]),
        leaps=("spans", LABELS, [{"text": "so I met Jean-Luc Picard and @data_1 in New York，我在北京"}]),
    )


def test_a_mouse_selection_is_saved_in_code_points_and_survives_a_reload(visitors, admin):
    admin.goto("/p/offsets/label/")
    for text, start, end in OFFSETS:
        left, right, y = box(admin, text[start:end])
        drag(admin, (left, y), (right, y))
        press(admin, "2")
        if "\r" in text or "😀" in text:  # what a page, or UTF-16, could shift
            expect(admin.locator("#status")).to_have_text("Draft saved")
            admin.reload()
        assert admin.locator(".text .span").text_content() == text[start:end]
        assert admin.locator(".text").text_content() == text
        press_for_next(admin, "Enter")
    saved = [(item["text"], item["annotations"][0]["spans"]) for item in visitors.site.exported("offsets")]
    assert saved == [(text, spans((start, end, "LOC"))) for text, start, end in OFFSETS]


def test_spans_are_made_and_changed_by_keyboard_mouse_and_touch(visitors, running, admin):
    admin.goto("/p/editing/label/")
    press(admin, "ArrowRight Shift+ArrowRight Shift+ArrowRight s p o r Enter ArrowRight ArrowRight 1 2 o")
    assert on_screen(admin) == [(0, 12, "group-sports"), (8, 12, "LOC"), (16, 20, "LOC")]
    press(admin, "x z , w Shift+ArrowLeft w")
    assert on_screen(admin)[2] == (13, 19, "LOC")
    press(admin, "x")
    left, _, y = box(admin, "Oslofjord")
    admin.mouse.dblclick(left + 9, y)
    press(admin, "2")
    grip = admin.locator("[data-handle=start]").bounding_box()
    drag(admin, (grip["x"] + 1, grip["y"] - 4), (box(admin, "in Oslo")[0], grip["y"] - 4))
    assert on_screen(admin)[2] == (13, 30, "LOC")

    admin.context.set_offline(True)
    press(admin, "Enter")
    expect(admin.get_by_role("alert")).to_contain_text("Not confirmed")
    admin.context.set_offline(False)
    press_for_next(admin, "Enter")
    press_for_next(admin, "u")
    assert len(on_screen(admin)) == 3

    phone = visitors.page(storage_state=running[1], viewport={"width": 390, "height": 800}, has_touch=True)
    phone.goto(f"/p/editing/label/{admin.locator('[data-item]').get_attribute('data-item')}/")
    for word in ("Bank", "Bank", "of"):  # the first tap takes the span, and the second the word in it
        phone.touchscreen.tap(*box(phone, word)[::2])
    phone.get_by_role("button", name="ORG", exact=True).tap()
    assert on_screen(phone)[0] == (0, 7, "ORG")
    assert phone.evaluate("document.documentElement.scrollWidth") <= 390


def test_suggestions_are_saved_only_once_decided(admin):
    admin.goto("/p/suggested/label/")
    assert on_screen(admin) == []
    press(admin, "y x Enter")
    expect(admin.locator("[data-part=warning]")).to_contain_text("Not saved yet")
    expect(admin.locator("#status")).to_have_text("Draft saved")
    assert faults(admin) == []
    admin.reload()
    expect(admin.locator(".span.predicted")).to_have_text("Oslo")
    press(admin, "Shift+Y")
    assert on_screen(admin) == [(0, 3, "PER"), (8, 12, "LOC")]


def test_the_space_bar_leaps_to_each_likely_name_that_has_no_span(admin):
    admin.goto("/p/leaps/label/")
    landings = []
    for keys in ("Space", "1 Space", "Space", "Space", "Space", "Shift+Space"):
        press(admin, keys)
        landings.append(admin.locator("[data-part=quote]").text_content())
    assert landings == ["Jean-Luc Picard", "data_1", "New York", "我", "data_1", "我"]


def test_in_a_run_of_the_other_direction_an_edge_letter_selects_its_word_and_the_label_stands_by_it(admin):
    admin.goto("/p/mixed/label/")
    for run in MIXED.values():
        first, last = run.split()
        for word in (first, last):
            left, right, y = box(admin, word)
            for x in (left, right):
                press(admin, "Escape")
                admin.mouse.click(x, y)
                assert admin.locator("[data-part=quote]").text_content() == word
        press(admin, "Enter")
        expect(admin.locator("[data-part=warning]")).to_contain_text("need a label")
        press(admin, "3")
        tag = admin.locator(".span-tag").bounding_box()
        places = {first: box(admin, first)[0], last: box(admin, last)[0], "label": tag["x"] + tag["width"] / 2}
        assert sorted(places, key=places.get, reverse=not run.isascii()) == [first, last, "label"]
        press_for_next(admin, "Enter")


def test_the_finder_knows_its_letter_key_on_a_russian_layout(admin):
    admin.goto("/p/russian/label/")
    admin.locator("[data-finder]").dispatch_event("keydown", {"key": "\u041d", "code": "KeyY", "shiftKey": True})
    expect(admin.locator(".choice:has(:checked) strong")).to_have_text("тема 20")
