import html
import re
from io import BytesIO

import pytest
from django.test import Client

from apps import demo
from apps.archiving.services import begin_deletion
from apps.projects.models import Project
from apps.projects.services.projects import create_project
from apps.review.models import Setup
from apps.review.pipeline.services import start_topics
from apps.review.setup.thresholds import forecast
from tests.apps.pages import Pages
from tests.apps.working import work


def test_a_forecast_uses_the_operators_base_rate():
    point = {"threshold": 0.5, "recall": 0.9, "comparison": [9, 500], "control": [10, 500]}
    found = forecast(point, listed=200, accounts=10_000, base_rate=0.01)
    assert (found.likely.precision, found.likely.false_alarms) == pytest.approx((0.3236, 188.1), abs=1e-3)
    # Wilson's interval for 19 of 1,000 is 1.22% to 2.95%.
    assert (found.found, found.cases, found.right_in_100) == (180, (210, 382), (24, 43))


def test_no_false_alarm_among_a_few_test_accounts_promises_little():
    point = {"threshold": 0.9, "recall": 1.0, "comparison": [0, 5], "control": [0, 5]}
    assert forecast(point, listed=5, accounts=100, base_rate=0.01).right_in_100 == (4, 100)


def test_files_are_imported_together_and_each_says_how_it_went(cast):
    pages = Pages(cast, items=0, task="review", labels=())

    def imported(files, **options):
        pages.post("manager", "setup-data", **{kind: BytesIO(text.encode()) for kind, text in files.items()}, **options)
        work()
        return pages.get("manager", "setup-data")

    assert "Choose at least one file" in pages.post("manager", "setup-data").text
    posts = '{"account": "ann@example.org", "text": "Hello there"}\n{"account": "", "text": "By nobody"}\n'
    lists = {"listed": "ann@example.org", "comparison": "ben@example.org", "control": "cy@example.org\nx;y"}
    page = imported({"posts": posts, "follows": "account,follows\na,b", **lists})
    assert [each.count for each in page.context["import_statuses"]] == [0, 1, 1, None, 0]
    assert all(words in page.text for words in ("1 row cannot be read", "Import the other 1", "Mend the list"))

    page = imported({"posts": posts, "control": lists["control"]}, skip_bad="on")
    assert [each.count for each in page.context["import_statuses"]] == [1, 1, 1, None, 1]
    assert "Listed has 1; control has 0." in page.text
    assert "@example.org" not in page.text


def test_a_stale_page_does_not_change_the_retention_time_back(cast):
    pages = Pages(cast, items=0, task="review", labels=())
    based_on = html.unescape(re.search(r'name="based_on" value="([^"]+)"', pages.get("manager", "setup-data").text)[1])
    pages.post("manager", "setup-keeping", language="en", retention_days=365, based_on=based_on)
    reply = pages.post("manager", "setup-keeping", language="de", retention_days=90, based_on=based_on)
    assert "Not saved" in reply.text and "365 days" in reply.text
    assert Setup.of(pages.project).retention_days == 365


def test_a_rhetoric_project_that_is_being_deleted_cannot_be_linked(cast):
    pages = Pages(cast, items=0, task="review", labels=())
    kept, going = (create_project(actor=cast.manager, slug=slug, task="rhetoric") for slug in ("kept", "going"))
    begin_deletion(actor=cast.manager, project=going, typed="going")
    assert pages.get("manager", "setup-rhetoric").context["choices"] == [kept]


@pytest.fixture
def manager(db, settings, tmp_path, monkeypatch):
    settings.HOME = tmp_path
    monkeypatch.setattr(demo, "DEMOS", [each for each in demo.DEMOS if each.slug == "demo-review"])

    def signed_in():
        client = Client()
        client.login(username="demo-manager", password=demo.load()["demo-manager"])
        return client

    return signed_in


@pytest.mark.once
def test_the_pages_lead_from_data_to_a_sample_and_name_no_listed_account(manager, monkeypatch, tiny_lm):
    def briefly(*, then, **others):
        settings = {"epochs": 1, "folds": 2, "max_posts": 30}
        return start_topics(**others, then=then | {"base": str(tiny_lm), "settings": settings})

    monkeypatch.setattr("apps.review.hooks.demo.start_topics", briefly)
    client = manager()
    assert work().state == "done"
    unchosen = client.post("/p/demo-review/setup/evaluation/", {"base_rate": "5"}, follow=True).text
    client.post("/p/demo-review/setup/propose/", {"threshold": "0.80"})
    client.post("/p/demo-review/setup/rhetoric/", {"count": 9})
    assert work().state == "done"
    setup = Setup.of(Project.objects.get(slug="demo-review"))
    assert (setup.base_rate, setup.threshold, setup.rhetoric.task) == (0.05, 0.8, "rhetoric")

    pages = [client.get(f"/p/demo-review/setup/{step}") for step in ("", "topics/", "evaluation/", "rhetoric/")]
    assert [each.count for each in pages[0].context["import_statuses"][2:]] == [50, None, 50]
    assert any("trans" in topic["words"] and topic["samples"] for topic in pages[1].context["topics"])
    assert len(pages[2].context["forecasts"]) == 7
    assert " checked" not in pages[1].text + unchosen
    assert re.findall(r'value="(\S+)"[^>]* checked', pages[2].text) == ["0.80"]
    assert not re.search("AUC|[Pp]recision|[Rr]ecall|interval", pages[2].text.partition("For statisticians")[0])
    assert pages[3].context["counts"] == {"new": 9}
    assert not any("@example.org" in page.text for page in pages)
