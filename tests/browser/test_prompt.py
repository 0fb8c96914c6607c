import json
import re

from playwright.sync_api import expect

from tests.apps.prompts.runs import KEY, number_in
from tests.browser.inspection import faults
from tests.browser.visitor import Visitors, finish_jobs
from tests.chat_server import ChatServer
from tests.site import Site

ITEMS, READ = 200, 80
SEED = """
from django.core.management import call_command
from apps.projects.models import Project
call_command("project", "create", "study", "--task", "classify", "--labels", "praise,complaint", "--annotators", "3")
Project.objects.update(guidelines="Praise is any kind word about the service.", seed=1)
call_command("import", "study", {path!r})
"""


def truth(number):
    return "praise" if number % 4 == 0 else "complaint"


def answer(call):
    """It errs on a few items, and gives no answer on one."""
    number = number_in(call)
    label = "praise" if number % 80 == 1 else truth(number)
    return "I would rather not say." if number == 2 else {"rationale": f"It reads as <b>{label}</b>.", "label": label}


def rows():
    for number in range(ITEMS):
        readers = ("ana", "bo", "cy") if number < READ else ()
        annotations = [{"annotator": name, "label": truth(number)} for name in readers]
        yield {"id": f"r{number}", "text": f"Text number {number}, about the ferry.", "annotations": annotations}


def test_a_prompt_is_tried_and_run_and_leads_to_a_verdict_and_an_estimate(browser, tmp_path):
    (path := tmp_path / "items.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows()))
    with ChatServer(answer, key=KEY) as server:
        site = Site(tmp_path / "home", DOUBLEREAD_LLM_URL=server.url, DOUBLEREAD_LLM_KEY=KEY)
        try:
            site.python(SEED.format(path=str(path)))
            visitors = Visitors(browser, site.up())
            from_prompt_to_estimate(visitors.joined(site.setup_link, "admin"), server)
            visitors.leave()
        finally:
            site.stop()


def from_prompt_to_estimate(page, server):
    page.goto("/p/study/taggers/prompt/")
    expect(page.get_by_label("Instructions")).to_have_value("Praise is any kind word about the service.")
    page.get_by_label("Model", exact=True).fill("stand-in")
    page.get_by_label("Instructions").fill("Thanks count as praise.")
    page.get_by_role("button", name="Allow sending").click()
    expect(page.get_by_role("heading", name=f"Texts go to {server.url.split('/')[2]}")).to_be_visible()
    assert not server.calls
    page.get_by_role("button", name="Try on 20 items").click()
    finish_jobs(page)
    expect(page.locator("article.tried")).to_have_count(20)
    expect(page.get_by_text("It reads as <b>complaint</b>.").first).to_be_visible()
    assert all("Thanks count as praise." in call.text for call in server.calls)
    assert faults(page) == []

    page.keyboard.press("b")
    expect(page.locator("[data-estimate]")).to_contain_text("Estimate")
    asked = ITEMS - page.locator(".example-picks input").count()
    expect(page.locator("[data-estimate]")).to_contain_text(f"{asked} items, in {asked - 20} calls")
    page.get_by_label("Only those without a final").check()
    expect(page.locator("[data-estimate]")).to_contain_text(f"{ITEMS - READ} items")
    page.get_by_label("All, beginning").check()
    expect(page.locator("[data-estimate]")).to_contain_text(f"{asked} items")
    page.keyboard.press("r")
    finish_jobs(page)
    expect(page.locator("[data-job=done]")).to_contain_text(f"answered {asked - 1} items, and abstained on 1.")
    assert len(server.calls) == asked
    expect(page.get_by_role("link", name="See the verdict")).to_be_visible()
    assert faults(page) == []

    page.get_by_role("link", name="See the verdict").click()
    expect(page.get_by_text("Passes").first).to_be_visible()
    page.goto("/p/study/analyses/estimate/")
    page.get_by_role("link", name="They were drawn at random").click()
    expect(page.locator("#methods")).to_contain_text("stand-in")
    # People's rate is 25%, and the model's own is higher.
    share, low, high = map(float, re.findall(r"\d+\.\d", page.locator("#estimate").inner_text())[:3])
    assert abs(share - 25) < 3 and low < 25 < high
