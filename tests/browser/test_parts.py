import pytest
from playwright.sync_api import expect

from tests.browser.inspection import faults
from tests.browser.visitor import PASSWORD, press_for_next, seeded_login

SEED = f"""
from django.contrib.auth.hashers import make_password
from apps.people.models import User
from apps.projects.access import system_actor
from apps.projects.models import Member
from apps.projects.services.projects import create_project
from tests.cast import Cast

reader = User.objects.create(username="comparer", password=make_password({PASSWORD!r}))
project = create_project(actor=system_actor(), slug="pairs", task="classify", labels=["model_a", "model_b", "tie"])
for role in ("annotator", "manager"):
    Member.objects.create(project=project, user=reader, role=role)
code = "An **apple**.\\n\\n```\\n" + "long_name " * 40 + "\\n```"
for key in "12":
    turns = ("q", "user", "Name a fruit."), ("a", "model_a", code), ("b", "model_b", "A <b>banana</b>.")
    Cast.item_of_parts(None, project, key, *turns)
"""


@pytest.fixture
def page(browser, running, visitors):
    return visitors.page(storage_state=seeded_login(browser, running[0], SEED, "comparer"))


def test_a_pair_is_read_side_by_side_without_its_names_and_the_choice_is_stored_under_them(page):
    page.goto("/p/pairs/label/")
    apple, banana = (page.locator("form .rivals .part", has_text=fruit) for fruit in ("apple", "A <b>banana</b>."))
    assert "model_" not in page.content()
    assert apple.bounding_box()["y"] == banana.bounding_box()["y"]
    assert faults(page) == []
    expect(apple.locator("strong")).to_have_text("apple")
    page.keyboard.press("Shift+M")
    expect(apple).to_contain_text("An **apple**.")

    key = banana.locator(".speaker").inner_text()[-1]
    press_for_next(page, key)
    expect(apple).to_contain_text("An **apple**.")
    assert "model_" not in page.content()
    page.keyboard.press("Shift+M")
    page.set_viewport_size({"width": 390, "height": 800})
    assert apple.bounding_box()["x"] == banana.bounding_box()["x"]
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    page.goto("/p/pairs/items/?q=1")
    page.get_by_role("link", name="Name a fruit.").click()
    expect(page.locator(".rows .chip")).to_have_text("model_b")
    order = "model_b, model_a" if key == "1" else "model_a, model_b"
    expect(page.get_by_text(f"Shown in the order {order}.")).to_be_visible()
