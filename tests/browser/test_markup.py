"""What scripts draw, and the policy behind them."""

import pytest
from playwright.sync_api import expect

pytestmark = [pytest.mark.browser, pytest.mark.once]

TEXT, LABEL = '"><mk mk=1>text</mk> and <img src=x>', '"><mk>label'


def is_inert(page):
    return page.locator("mk, [mk], main img").count() == 0


def test_the_span_editor_the_key_list_and_the_gazetteer_draw_markup_as_text(admin, new_project):
    whole, part = ({"spans": [{"start": 0, "end": end, "label": LABEL}]} for end in (len(TEXT), 11))
    readings = [{"annotator": "a1", **whole}, {"annotator": "a2", **part}]
    rows = [{"text": TEXT}, {"text": TEXT, "annotations": readings}, {"text": TEXT, "final": whole}]
    slug = new_project([{**row, "id": str(n)} for n, row in enumerate(rows)], "--task", "spans", "--labels", LABEL)
    for path, keys in (("label", ["ArrowRight", "Shift+ArrowRight", "1"]), ("adjudicate", [])):
        admin.goto(f"/p/{slug}/{path}/")
        for key in keys:
            admin.keyboard.press(key)
        if not keys:
            admin.locator("[data-does=choose]").first.click()
        expect(admin.locator(".text .span")).not_to_have_count(0)
        assert admin.locator(".text").text_content() == TEXT
        admin.keyboard.press("?")
        expect(admin.get_by_role("dialog")).to_contain_text(LABEL)
        assert is_inert(admin)

    admin.get_by_role("button", name="Close").click()
    admin.get_by_role("link", name="Gazetteer").click()
    admin.wait_for_load_state()
    # No tagger has run, so the page is given one sentence such as it would list.
    admin.locator("main").evaluate(
        """(main, text) => {
          const line = Object.assign(document.createElement("p"), { className: "excerpt", textContent: text });
          const within = main.appendChild(document.createElement("div"));
          within.dataset.selectable = "";
          getSelection().selectAllChildren(within.appendChild(line));
        }""",
        TEXT,
    )
    admin.get_by_role("button", name=f"Make an entry for “{TEXT}”").click()
    expect(admin.locator("#editor [name=text]")).to_have_value(TEXT)
    assert is_inert(admin)


def test_the_policy_stops_an_inline_script_and_a_visitor_notices(visitors):
    page = visitors.page()
    page.goto("/sign-in/")
    with page.context.expect_event("console"):
        page.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'ran = true'}))")
    assert page.evaluate("window.ran") is None
    assert "Content Security Policy" in visitors.faults.pop()
