import pytest
from playwright.sync_api import expect

from tests.browser.inspection import faults
from tests.browser.visitor import press_anew, press_for_next

pytestmark = pytest.mark.browser

# Vectors of our own, since a worker would take longer to load a model than the rest takes.
EMBED = """
from apps.corpus.models import Item
from apps.embeddings import services
items = list(Item.objects.filter(project__slug=%r).order_by("pk"))
encoder = services.register_encoder(items[0].project, "synthetic", bytes([1, 1]))
services.save_embeddings(encoder, [(item.pk, n, 0, bytes([100, 30 * n])) for n, item in enumerate(items)])
"""


def test_an_adjudicator_looks_at_similar_finals_and_goes_on_by_keys(visitors, admin, new_project):
    readings = [{"annotator": "a", "label": "yes"}, {"annotator": "b", "label": "no"}]
    rows = [{"text": "Disputed", "annotations": readings}, {"text": "Unread"}, {"text": "Settled", "label": "no"}]
    slug = new_project(rows, "--task=classify", "--labels=yes,no")
    visitors.site.python(EMBED % slug)
    admin.goto(f"/p/{slug}/adjudicate/")
    admin.keyboard.press("Shift+K")
    expect(admin.locator("#similar .excerpt")).to_have_text(["Settled"])
    assert faults(admin) == []
    press_anew(admin, "Shift+K")
    expect(admin.locator("#similar .excerpt")).to_have_text(["Unread", "Settled"])
    admin.keyboard.press("1")
    press_for_next(admin, "Enter")
    expect(admin.get_by_role("heading", name="Nothing to adjudicate")).to_be_visible()
