import json
from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from apps.audit.models import Event
from apps.jobs.models import Job
from apps.people.models import User
from apps.review import servers
from apps.review.cases import queries
from apps.review.models import Account, Case, Connection, Post, Report
from apps.review.reports.pulling import start_due_pulls
from tests.mastodon_server import TOKEN, MastodonServer
from tests.shared_data import shared

pytestmark = pytest.mark.once


def add_reports(server, count):
    for number in range(count):
        server.report(f"user{number}", [server.post(f"user{number}", f"Invented remark {number}.")])


def test_the_recorded_replies_of_a_real_server_open_a_case(desk, server):
    first = json.loads(shared("exports/mastodon-replies.jsonl").read_text().splitlines()[0])
    server.answer(200, first["headers"], first["body"])
    assert "Took in 1 report: 1 opened a case." in desk.pull()
    report = Report.objects.get()
    assert (report.account.key, report.comment) == ("mastodonpy_test_2@localhost", "api crimes")
    assert Post.objects.get(pk__in=report.posts).text == "Toot, finally!"
    assert report.url == f"{server.url}/admin/reports/1"


def test_every_page_comes_in_once_though_the_links_name_another_host(desk, server):
    add_reports(server, 5)
    with MastodonServer() as other:
        server.page_size, server.link_address = 2, other.url
        assert "Took in 5 reports: 5 opened a case." in desk.pull()
        events = Event.objects.exclude(action="job.started").count()
        assert "No new report came in." in desk.pull()
        assert other.requests == []
    counts = desk.counts()
    assert [counts[each] for each in ("reports", "posts", "proposals", "decisions", "opened_by_hand")] == [
        5,
        5,
        0,
        0,
        0,
    ]
    assert Event.objects.exclude(action="job.started").count() == events
    assert {(method, token) for method, _, token in server.requests} == {("GET", f"Bearer {TOKEN}")}
    # The oldest report is served first, though it came on the last page.
    assert queries.waiting(desk.cast.ann, desk.project, "first")[0] == desk.case_of("user0")


def test_a_link_that_leads_in_a_circle_ends_the_pull(desk, server):
    page = [server.report("kit")]
    for _ in range(2):
        server.answer(200, {"Link": f'<{server.url}/api/v1/admin/reports?max_id=1>; rel="next"'}, page)
    assert "Took in 1 report" in desk.pull()


def test_ids_and_links_on_the_same_host_are_opaque(desk, server):
    first, second = server.report("kit") | {"id": "1E+5"}, server.report("sam") | {"id": "12.0"}
    server.answer(200, {"Link": f'<{server.url}/api/v1/admin/reports/page/b>; rel="next"'}, [first])
    server.answer(200, {}, [second])
    desk.pull()
    assert server.paths[1] == "/api/v1/admin/reports/page/b"
    assert set(Report.objects.values_list("key", flat=True)) == {"1E+5", "12.0"}


def test_throttling_and_failures_are_waited_out(desk, server):
    add_reports(server, 1)
    server.throttle(30)
    server.fail(502)
    server.answer(0)
    assert "Took in 1 report" in desk.pull()
    assert sum(desk.waits) == pytest.approx(30 + 1 + 2, abs=5)


def test_a_long_throttle_is_not_waited_out(desk, server):
    server.throttle(3600)
    with pytest.raises(CommandError, match=r"is limiting requests \(429\). Try again in 60 min"):
        desk.pull()
    assert desk.waits == []


def test_a_failure_midway_keeps_what_came_and_resolves_nothing(desk, server):
    add_reports(server, 1)
    desk.pull()
    add_reports(server, 3)
    server.page_size = 2
    server.fail(503, times=5, after=1)
    with pytest.raises(CommandError, match=r"keeps failing \(503\). Took in 2 reports.*The next pull gets the rest"):
        desk.pull()
    assert list(Report.objects.values_list("is_resolved", flat=True)) == [False] * 3
    assert "keeps failing" in desk.page("ann", "review-queue")
    assert "Took in 1 report: 1 joined an open case." in desk.pull()
    assert "keeps failing" not in desk.page("ann", "review-queue")


def test_a_redirect_is_followed_on_the_same_host_only(desk, server):
    add_reports(server, 1)
    with MastodonServer() as other:
        for elsewhere in (other.url, other.url.removeprefix("http:")):
            server.redirect(f"{elsewhere}/api/v1/admin/reports")
            with pytest.raises(CommandError, match="redirects to another address, which was not followed"):
                desk.pull()
        assert other.requests == []
    server.redirect("/api/v1/admin/reports?limit=7")
    assert "Took in 1 report" in desk.pull()


def test_malformed_reports_do_not_block_the_others(desk, server):
    odd = server.report("kit", [server.post("kit", "Half \ud83d a pair"), 7, {"url": "javascript:x"}], comment="a\0b")
    good = server.report("sam") | {"created_at": "soon", "rules": 5, "account": None}
    server.answer(200, {}, [None, {"id": "9"}, good | {"id": "10", "comment": 4}, odd, good, good])
    said = desk.pull()
    assert "Took in 2 reports: 2 opened a case. 3 reports could not be read" in said
    assert "Report 9: target_account is missing" in said
    report = Report.objects.get(key="1")
    assert (report.comment, len(report.posts), report.private_posts) == ("a\ufffdb", 1, [])


def test_errors_are_plain_and_never_quote_the_server_or_the_token(desk, server, monkeypatch):
    def refusal():
        with pytest.raises(CommandError) as raised:
            desk.pull()
        assert TOKEN not in str(raised.value)
        return str(raised.value)

    for status, body, words in [
        (401, {"error": TOKEN}, "refused the token"),
        (403, None, "Check its scopes"),
        (200, b"<html>", "did not answer in JSON"),
        (200, {"error": TOKEN}, "where a list was expected"),
    ]:
        server.answer(status, {}, body)
        assert words in refusal()
    monkeypatch.setenv("DOUBLEREAD_MASTODON_TOKEN", f"{TOKEN}\nX: y")
    assert "DOUBLEREAD_MASTODON_TOKEN holds a space" in refusal()
    monkeypatch.setenv("DOUBLEREAD_MASTODON_URL", server.url.replace("//", f"//me:{TOKEN}@"))
    assert "DOUBLEREAD_MASTODON_URL must be an address" in refusal()
    assert "cannot be used" in desk.page("manager", "setup-server")
    monkeypatch.delenv("DOUBLEREAD_MASTODON_URL")
    assert "No server is set" in refusal()


def test_a_report_follows_the_server_as_it_grows_is_resolved_and_is_reopened(desk, server):
    case = desk.reported()
    server.reports[0]["statuses"].append(server.post("kit", "A second remark."))
    assert "earlier reports that gained posts: 1" in desk.pull()
    assert len(Report.objects.get().posts) == 2
    for is_resolved in (True, False):
        server.reports[0]["action_taken"] = is_resolved
        desk.pull()
        for page in (desk.page("ann", "case", case), desk.page("ann", "review-queue")):
            assert ("Resolved on the server" in page) == is_resolved
    assert Case.objects.get().stage == "first"


def test_on_the_page_an_administrator_consents_for_one_host(desk, server, monkeypatch):
    host = server.url.removeprefix("http://")
    desk.cast.root = User.objects.create(username="root", is_superuser=True)
    assert "an administrator must opt in" in desk.post("manager", "setup-server", host=host, every_minutes=5).text
    assert "has not opted in" in desk.post("ann", "server-pull").text
    assert desk.post("root", "setup-server", host="other.example.org", every_minutes=5).status_code == 409
    assert desk.post("root", "setup-server", host=host, every_minutes=5).status_code == 302
    desk.post("manager", "setup-server", stop="pause")
    assert not servers.configured(desk.project) and start_due_pulls() == []
    desk.post("manager", "setup-server", host=host, every_minutes=0)
    assert servers.configured(desk.project) and start_due_pulls() == []
    assert server.requests == []
    with MastodonServer() as other:
        desk.post("ann", "server-pull")
        other.set_environment(monkeypatch)
        assert "has not opted in" in desk.work().message and other.requests == []


def test_scheduled_pulls_leave_one_job_and_show_their_failure(desk, server):
    desk.pull("--every", "5")
    assert start_due_pulls() == []
    events = Event.objects.count()
    for _ in range(3):
        Connection.objects.update(started_at=timezone.now() - timedelta(minutes=6))
        server.throttle(45)  # longer than a worker waits
        assert len(start_due_pulls()) == 1 and start_due_pulls() == []
        assert desk.work().state == "failed"
    assert (Job.objects.count(), Event.objects.count(), desk.waits) == (2, events, [])
    assert "is limiting requests" in desk.page("manager", "setup-server")
    add_reports(server, 1)
    Connection.objects.update(started_at=None)
    start_due_pulls()
    assert desk.work().message == "Took in 1 report: 1 opened a case."


def test_the_servers_rules_are_added_and_a_reports_rules_are_matched(desk, server):
    case = desk.reported(rules=["do not demean  people", "No spam."])
    page = desk.page("ann", "case", case)
    assert "Names the rule “<bdi>Do not demean people.</bdi>”</p>" in page and page.count("which is not among") == 1
    desk.post("manager", "server-rules")
    assert "Added 1" in desk.work().message and "Added 0" in desk.pull("--rules")
    assert [rule.text for rule in queries.rules(desk.project)] == ["Do not demean people.", "No spam."]
    assert "which is not among" not in desk.page("ann", "case", case)


def test_an_accounts_state_is_read_with_the_documented_scopes(desk, server):
    reported = desk.reported().account
    mastodon, own_id = servers.configured(desk.project), server.account("kit")["id"]
    server.set_state("kit", "limit", "sensitive")
    assert mastodon.state(reported) == {"limit", "sensitive"}
    assert mastodon.admin_url(reported) == f"{server.url}/admin/accounts/{own_id}"
    server.set_state(server.account("sam@far.example.org")["acct"], "suspend")
    other = Account.objects.create(project=desk.project, key="sam@far.example.org")
    assert mastodon.state(other) is None
    server.reads_accounts_as_admin = True
    assert mastodon.state(other) == {"suspend"}


def test_doctor_says_what_is_set_and_sends_nothing(server):
    call_command("doctor", "server", stdout=(out := StringIO()))
    assert f"read Mastodon at {server.url.removeprefix('http://')}" in out.getvalue()
    assert TOKEN not in out.getvalue() and server.requests == []
