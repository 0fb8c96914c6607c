import pytest
from playwright.sync_api import expect

from tests.apps.marked_spans import final, spans_of
from tests.browser.desks import make_desks
from tests.browser.desks import press as press_keys
from tests.browser.inspection import expect_after_swap, faults
from tests.browser.visitor import press_for_next

pytestmark = pytest.mark.browser


def dispute(*marked):
    annotations = [{"annotator": f"a{n}", "spans": spans_of(each)} for n, each in enumerate(marked)]
    return {"text": final(marked[0])["text"], "annotations": annotations}


def press(page, keys):
    page.wait_for_load_state()
    press_keys(page, keys)


@pytest.fixture(scope="module", autouse=True)
def desks(running):
    line = "The council met again and talked at length about the trams of %s. "
    marked = line % "the town" * 14 + "".join(line % f"[Town{n}|LOC]" for n in range(60))
    long = [dispute(marked, final(marked)["text"])]
    short = dispute("[Ann|PER] saw [New York|LOC] in [Ohio|LOC]", "Ann saw New [York|LOC] in Ohio")
    apart = [{"annotator": "a", "labels": ["a"]}, {"annotator": "b", "labels": ["b", "c"]}]
    labels = ["PER", "LOC", "ORG"]
    make_desks(
        running[0],
        lengthy=("spans", labels, long),
        drafted=("spans", labels, [short]),
        ticks=("multilabel", ["a", "b", "c"], [{"text": text, "annotations": apart} for text in ("One", "Two")]),
    )


def test_a_difference_takes_one_key_like_ones_share_it_and_the_last_can_settle(visitors, admin, new_project):
    rows = [
        dispute("[Ann|PER] [saw|PER] [New York|LOC] in [Ohio|LOC]", "[Ann|PER] saw New [York|LOC] in Ohio"),
        dispute("[May|PER], [May|PER], [May|PER]", "May, May, May"),
    ]
    slug = new_project(rows, "--task", "spans", "--labels", "PER,LOC,ORG")
    admin.goto(f"/p/{slug}/adjudicate/")
    expect(admin.locator(".differences strong")).to_have_text(["Missing", "Boundary", "Missing"])
    press(admin, "f 0 j 1 Enter")
    expect(admin.get_by_role("button", name="Settle", exact=True)).to_be_disabled()
    press(admin, "l 3 a")
    press_for_next(admin, "Enter")
    expect_after_swap(admin, "You settled it")

    expect(admin.locator("[data-alike]:visible")).to_have_text("Also the 2 others like it")
    assert faults(admin) == []
    press(admin, "o 0 m m")
    press_for_next(admin, "1")
    expect(admin.get_by_role("link", name="Fix the tagger’s errors")).to_be_visible()
    first, second = visitors.site.exported(slug)
    assert first["final"]["spans"] == spans_of("[Ann|PER] saw [New York|ORG] in [Ohio|LOC]")
    assert second["final"]["spans"] == spans_of("May, [May|PER], [May|PER]")
    assert [row["adjudication"].get("reason") or "" for row in (first, second)] == ["ambiguous", ""]


def test_one_key_takes_an_annotators_labels(admin, new_project):
    annotations = [{"annotator": "a", "labels": ["bus", "cost"]}, {"annotator": "b", "labels": ["park"]}]
    slug = new_project([{"text": "Fares", "annotations": annotations}], "--task", "multilabel")
    admin.goto(f"/p/{slug}/adjudicate/")
    for key, row in zip(",.", admin.locator(".answers > div").all(), strict=True):
        press(admin, key)
        expect(admin.locator(".choice:has(:checked) strong")).to_have_text(row.locator(".chip").all_inner_texts())


def test_going_back_keeps_the_ticks_and_a_changed_ruling_after_a_lost_reply_revises_it(visitors, admin):
    admin.goto("/p/ticks/adjudicate/")
    press(admin, "Enter")
    expect(admin.locator("[data-nothing-chosen]")).to_be_visible()
    press(admin, "- 1 3 e")
    press_for_next(admin, "Enter")
    expect(admin.locator("#guidelines-text")).to_contain_text("a, c")
    press_for_next(admin, "u")
    press(admin, "a")
    assert faults(admin) == []
    press_for_next(admin, "Enter")

    admin.route("**/rule/", lambda route: (route.fetch(), route.abort()), times=2)
    for key in "12":
        press(admin, key)
        with admin.expect_event("requestfailed"):
            press(admin, "Enter")
        expect(admin.get_by_role("alert")).to_be_visible()
    admin.on("dialog", lambda dialog: dialog.accept())
    press_for_next(admin, "s")
    expect(admin.locator("[data-left-behind]")).to_contain_text("you settled it. Its final is “a”, “b”.")
    first, second = visitors.site.exported("ticks")
    assert (first["final"]["labels"], first["adjudication"]["reason"]) == (["a", "c"], "ambiguous")
    assert second["final"]["labels"] == ["a", "b"]


def test_choices_reason_and_note_outlast_a_skip_and_a_reload(visitors, admin):
    admin.goto("/p/drafted/adjudicate/")
    press(admin, "0 l 3 m n O k Escape")
    for leave in (lambda: press_for_next(admin, "s"), admin.reload):
        leave()
        expect(admin.locator(".differences .settled bdi")).to_have_text(["Ann", "New York"])
        expect(admin.get_by_label("Note")).to_have_value("Ok")
    press(admin, "Enter")
    expect(admin.locator("[data-part=warning]")).to_contain_text("this difference is still open")
    press(admin, "1 ArrowRight Enter")
    expect(admin.locator("[data-part=warning]")).to_contain_text("need a label")
    press(admin, "Escape")
    press_for_next(admin, "Enter")
    [row] = visitors.site.exported("drafted")
    assert row["final"]["spans"] == spans_of("Ann saw [New York|ORG] in [Ohio|LOC]")
    assert (row["adjudication"]["reason"], row["adjudication"]["note"]) == ("misreading", "Ok")


# How many lines of the text can be seen, and whether the current difference is among them.
IN_VIEW = """(text) => {
  const [frame, current] = [text, text.querySelector(".current")].map((each) => each.getBoundingClientRect());
  const shows = (x, y) => text.contains(document.elementFromPoint(x, y));
  const pixels = Array.from({ length: innerHeight }, (_, y) => shows(frame.left + 5, y)).filter(Boolean).length;
  const middle = (current.left + current.right) / 2;
  const isClear = shows(middle, current.top + 1) && shows(middle, current.bottom - 1);
  return [pixels / parseFloat(getComputedStyle(text).lineHeight), isClear];
}"""


@pytest.mark.parametrize(("width", "height"), [(1280, 800), (390, 844)])
def test_the_current_difference_stays_in_view_in_a_text_with_room(visitors, running, width, height):
    page = visitors.page(storage_state=running[1], viewport={"width": width, "height": height})
    page.goto("/p/lengthy/adjudicate/")
    for _ in range(6):
        page.wait_for_function(f"() => ({IN_VIEW})(document.querySelector('.text'))[1]", timeout=10_000)
        for _ in range(4):
            page.keyboard.press("j")
    assert page.locator(".text").evaluate(IN_VIEW)[0] >= 15
