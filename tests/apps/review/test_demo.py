import pytest
from django.test import Client

from apps import demo
from apps.review.models import Case, Decision, Measure, Reply, Report
from tests.apps.review.cases.conftest import in_days


@pytest.mark.once
def test_the_demo_decides_nothing_and_one_decision_leads_from_its_report_to_an_engagement(
    db, settings, tmp_path, monkeypatch
):
    settings.HOME = tmp_path
    monkeypatch.setattr(demo, "DEMOS", [each for each in demo.DEMOS if each.slug == "demo-review"])
    client = Client()
    client.login(username="demo-moderator", password=demo.load()["demo-moderator"])
    assert (Case.objects.count(), Decision.objects.count(), Reply.objects.count()) == (2, 0, 0)

    report = Report.objects.get(account__key="synthetic-gardener@example.org")
    address = f"/p/demo-review/cases/{report.case_id}/"
    page = client.post(f"{address}claim/", follow=True)
    assert all(words in page.text for words in ("(Synthetic)", "All women are welcome", "Suspend"))
    choices = {"outcome": f"m{Measure.objects.get(name='Engage').pk}", "severity": 1, "lapses_on": in_days(7)}
    breach = {"rule_id": page.context["rules"][1].pk, "post": report.posts}
    client.post(f"{address}decide/", {"revision": 0, **choices, **breach})
    assert "#allotment</bdi>&nbsp;(3)" in client.get(f"{address}engagement/").text
