import pytest
from django.apps import apps
from django.core.management import call_command

from apps.core.errors import Refused
from apps.review import servers
from apps.review.models import Account, Post, PostContext, Report
from apps.review.servers.server import ServerError, Unread
from tests.ozone_server import DEFS, PASSWORD, OzoneServer, did


@pytest.fixture
def ozone(monkeypatch):
    monkeypatch.setattr("apps.review.servers.ozone_session._sessions", {})
    with OzoneServer() as ozone:
        ozone.set_environment(monkeypatch)
        yield ozone


def pulled(server, cursor=""):
    pages = list(server.reports(cursor))
    return [report for page in pages for report in page.reports], pages[-1].cursor


def test_open_reports_and_appeals_are_read_once_and_without_their_reporter(ozone):
    ozone.page_size = 2
    rude, gone, handled = (ozone.post("robin", text) for text in ("Only fools", "Deleted", "Handled"))
    status = ozone.report(rude, "Look. From @Wren.example.org, did:plc:wren")
    ozone.report(handled)["reviewState"] = f"{DEFS}reviewClosed"
    ozone.report(gone)
    del ozone.posts[gone["uri"]]
    ozone.report("robin", "I was quoting, says robin.example.org", reason="Appeal", by="robin")
    ozone.report("robin", "From a muted reporter")
    ozone.events[-1]["event"]["isReporterMuted"] = True

    server = servers.installed()
    (first, second, appeal), cursor = pulled(server)
    assert (first.id, first.category, first.comment) == ("1", "rude", "Look. From [removed], [removed]")
    assert (first.account.name.key, first.account.bio) == (did("robin"), "I take the ferry.")
    assert [post.row.text for post in first.posts] == ["Only fools"]
    assert second.posts == (Unread(f"{ozone.url}/events/3"),)
    assert (appeal.category, appeal.posts, appeal.comment) == ("appeal", (), "I was quoting, says robin.example.org")
    assert "wren" not in repr([first, second, appeal]).lower()

    status["reviewState"] = f"{DEFS}reviewClosed"
    ozone.report("kit", reason="Spam")
    server = servers.installed()
    assert [(each.id, each.account.id) for each in pulled(server, cursor)[0]] == [("6", did("kit"))]
    assert server.resolved([Report(key=each.id, reported_at=each.at) for each in (first, second, appeal)]) == {"1"}

    assert [each["method"] for each in ozone.log if each["verb"] != "GET"] == ["com.atproto.server.createSession"]
    assert not any(each["token"] or each["body"] for each in ozone.log if each["service"] == "ozone")


def test_posts_threads_and_state_are_read(ozone):
    ozone.page_size = 2
    parents = [ozone.post("sam", text) for text in ("Shown", "Deleted", "Blocked")]
    replies = [ozone.post("robin", f"Reply {n}", parent) for n, parent in enumerate(parents)]
    del ozone.posts[parents[1]["uri"]]
    ozone.blocked.add(parents[2]["uri"])
    server = servers.installed()

    timeline = server.timeline(server.account("https://bsky.app/profile/Robin.example.org"))
    assert [post.row.text for post in timeline] == ["Reply 2", "Reply 1", "Reply 0"]
    (shown,), deleted, blocked = (server.thread(Post(key=reply["uri"])) for reply in replies)
    assert (shown.row.text, deleted, blocked) == ("Shown", [Unread(why="deleted")], [Unread(why="blocked")])
    for name in ("nobody.example.org", "not a name"):
        with pytest.raises(ServerError, match="knows no account"):
            server.account(name)

    robin = Account(key=did("robin"))
    assert server.state(robin) == set()
    ozone.report("robin")["takendown"] = True
    for value in ("rude", "spam"):
        ozone.label("robin", value)
    ozone.label("robin", "spam", neg=True)
    ozone.label("robin", "old", exp="2020-01-01T00:00:00.000Z")
    ozone.token = "second-token"  # the first has expired
    assert server.state(robin) == server.state(Account(key="robin.example.org")) == {"suspend", "label:rude"}
    assert server.state(Account(key="nobody.example.org")) is None
    assert server.admin_url(robin) == f"{ozone.url}/repositories/did:plc:robin"


@pytest.mark.parametrize(
    ("password", "cause"),
    [
        ("admin-password", "must be an app password"),
        ("aaaa-bbbb-cccc-dddd", "refused the handle"),
        (PASSWORD, "Triage"),
    ],
)
def test_a_refusal_names_its_cause_and_no_secret(ozone, monkeypatch, password, cause):
    monkeypatch.setenv("DOUBLEREAD_OZONE_APP_PASSWORD", password)
    ozone.is_member = False
    with pytest.raises(Refused, match=cause) as refusal:
        pulled(servers.installed())
    assert password not in str(refusal.value)
    assert ozone.token not in str(refusal.value)
    assert "admin-password" not in str(ozone.log)


@pytest.mark.once
def test_a_pull_opens_a_case_with_its_context_and_stores_no_reporter_or_secret(cast, ozone):
    project = cast.project("review", labels=())
    reply = ozone.post("robin", "Only fools take it", ozone.post("wren", "I like the night boat"))
    ozone.report(reply, "He keeps at it. wren.example.org")
    for _ in range(2):
        call_command("review", "pull", project.slug)
    report, post = Report.objects.get(), Post.objects.get()
    assert (report.url, report.posts, report.account.key) == (f"{ozone.url}/events/1", [post.pk], did("robin"))
    assert [parent["text"] for parent in PostContext.objects.get().parents] == ["I like the night boat"]
    assert "app.bsky.feed.getAuthorFeed" not in {each["method"] for each in ozone.log}
    everything = str([list(model._base_manager.values()) for model in apps.get_models()])
    for secret in ("wren", PASSWORD, ozone.token):
        assert secret not in everything
