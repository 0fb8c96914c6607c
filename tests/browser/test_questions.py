import json

import pytest
from playwright.sync_api import expect

from tests.browser.desks import make_desks
from tests.browser.visitor import READING_SECONDS

pytestmark = pytest.mark.browser

QUESTIONS = [
    {"key": "severity", "kind": "label", "scale": "ordinal", "labels": ["none", "mild", "strong"]},
    {"key": "types", "kind": "labels", "labels": ["sexist", "racist"], "when": {"severity": ["mild", "strong"]}},
    {"key": "words", "kind": "spans", "labels": ["slur"], "when": {"severity": ["strong"]}},
    {"key": "target", "kind": "spans", "labels": ["person"], "when": {"words": ["slur"]}},
    {"key": "why", "kind": "text", "is_required": False},
    {"key": "sure", "kind": "label", "scale": "interval", "labels": ["0", "1", "2"]},
]
STORED = """import json
from apps.annotation.models import Annotation
print(json.dumps([each.answer for each in Annotation.objects.filter(project__slug="steps").order_by("pk")]))"""


def test_keys_typed_at_once_find_their_questions_and_stop_at_the_end_of_the_item(visitors, admin):
    make_desks(visitors.site, steps=("questions", QUESTIONS, [{"text": f"Text {n}"} for n in range(106)]))
    admin.goto("/p/steps/label/")
    text, current = admin.locator(".sheet:visible .text:visible"), admin.locator("form .step.current")

    def press(keys):
        for key in keys.split():
            admin.keyboard.press(key)

    press("3 2 1 Enter ArrowRight 1 Enter ArrowRight ArrowRight 1 Enter s 1 p")
    admin.wait_for_function("() => document.getElementById('status').textContent === 'Draft saved'")
    admin.reload()
    expect(current).to_have_attribute("data-step", "why")
    # The last two keys are too many.
    press("Enter 0 2 1")
    expect(admin.locator("#status")).to_contain_text("Saved")
    expect(text).to_have_text("Text 1")
    expect(current).to_have_attribute("data-step", "severity")

    # A change of mind hides the question that has been answered meanwhile.
    admin.wait_for_timeout(1000 * READING_SECONDS)
    press("2 1 p 1 Enter 1")
    expect(admin.locator("form .text:visible")).to_have_text("Text 2")
    saved = json.loads(visitors.site.python(STORED))
    assert saved[1:] == [{"severity": "none", "sure": "1"}]
    assert saved[0] == {
        "severity": "strong",
        "types": ["racist", "sexist"],
        "words": [{"start": 0, "end": 4, "label": "slur"}],
        "target": [{"start": 5, "end": 6, "label": "person"}],
        "why": "s1p",
        "sure": "0",
    }
