import pytest
from django.test import Client

from apps.projects.models import Project
from apps.review.models import Account, Case, Decision, Setup
from apps.review.setup.thresholds import forecast
from apps.workspace import demo
from apps.workspace.demo import review
from tests.apps.gazetteer.conftest import work


def test_a_forecast_uses_the_operators_base_rate():
    point = {"threshold": 0.5, "recall": 0.9, "comparison": [9, 500], "control": [10, 500]}
    expected = forecast(point, accounts=10_000, base_rate=0.01)
    assert (expected.precision, expected.false_alarms) == pytest.approx((0.3236, 188.1), abs=1e-3)


def test_no_false_alarm_among_a_few_test_accounts_promises_little():
    point = {"threshold": 0.9, "recall": 1.0, "comparison": [0, 5], "control": [0, 5]}
    expected = forecast(point, accounts=100, base_rate=0.01)
    assert (expected.precision, expected.least_precision) == pytest.approx((1, 0.035), abs=1e-3)


@pytest.fixture
def manager(db, settings, tmp_path, monkeypatch):
    settings.HOME = tmp_path
    monkeypatch.setattr(demo, "_PROJECTS", (review,))

    def signed_in():
        client = Client()
        client.login(username="demo-manager", password=demo.load()["demo-manager"])
        return client

    return signed_in


@pytest.mark.once
def test_the_pages_lead_from_data_to_a_sample_and_name_no_listed_account(manager, monkeypatch, tiny_lm):
    monkeypatch.setattr(review, "MINILM", str(tiny_lm))
    client = manager()
    assert work().state == "done"
    client.post("/p/demo-review/setup/evaluation/", {"base_rate": "5"})
    client.post("/p/demo-review/setup/propose/", {"threshold": "0.80"})
    client.post("/p/demo-review/setup/rhetoric/", {"count": 9})
    assert work().state == "done"
    setup = Setup.of(Project.objects.get(slug="demo-review"))
    assert (setup.base_rate, setup.threshold, setup.rhetoric.task) == (0.05, 0.8, "rhetoric")

    pages = [client.get(f"/p/demo-review/setup/{step}") for step in ("", "topics/", "evaluation/", "rhetoric/")]
    assert dict(pages[0].context["lists"]) == {"Listed": 50, "Comparison": 50, "Control": 50}
    assert any("trans" in topic["words"] and topic["samples"] for topic in pages[1].context["topics"])
    assert len(pages[2].context["forecasts"]) == 7
    assert pages[3].context["counts"] == {"new": 9}
    assert not any("@example.org" in page.text for page in pages)


@pytest.mark.weights
@pytest.mark.slow
def test_the_demo_proposes_those_who_use_the_rhetoric_and_not_those_who_rebut_or_follow_it(manager):
    manager()
    assert work().state == "done"
    proposed = set(Case.objects.values_list("account__key", flat=True))
    assert len(proposed) >= 3
    assert not proposed & {"synthetic-rebutter@example.org", "synthetic-follower@example.org"}
    assert not Account.objects.filter(key__in=proposed).exclude(group="").exists()
    assert not Decision.objects.exists()
