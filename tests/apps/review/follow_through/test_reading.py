import pytest

from apps.jobs import running
from apps.projects.access import system_actor
from apps.review.models import Applied, Case, Measure
from apps.review.reports import connecting, pulling
from tests.mastodon_server import MastodonServer
from workers.tasks import HANDLERS

pytestmark = pytest.mark.once


@pytest.fixture
def server(team, monkeypatch):
    with MastodonServer() as server:
        server.set_environment(monkeypatch)
        connecting.connect(actor=system_actor(), project=team.project)
        server.report("kit", [server.post("kit", "Some invented words")])
        pull(team)
        yield server


def pull(team):
    job = pulling.start_pull(actor=team.cast.ann, project=team.project, send=False)
    running.run(job.pk, HANDLERS)
    job.refresh_from_db()
    return job


def test_the_servers_state_ticks_what_it_shows_and_the_page_says_so(team, server):
    case = Case.objects.get()
    team.review("ann", case, "Limit")
    server.set_state("kit", "sensitive")
    pull(team)
    assert team.left() == ["apply limit", "tell decision"]
    assert f"{server.url}/admin/accounts/{server.account('kit')['id']}" in team.page("ann", "follow")
    server.set_state("kit", "limit")
    pull(team)
    assert team.left() == ["tell decision"] and "Seen on the server" in team.page("ann", "follow")

    team.appeal(case, "reversed")
    pull(team)
    assert team.left() == ["lift limit", "tell appeal"]
    server.set_state("kit")
    server.answer(401, after=1)
    assert "refused the token" in pull(team).message and "refused the token" in team.page("ann", "follow")
    assert "lift limit" in team.left()
    pull(team)
    assert team.left() == ["tell appeal"] and Applied.objects.get().lifted_source == "server"
    assert {method for method, *_ in server.requests} == {"GET"}


def test_a_token_that_cannot_read_the_state_says_so_and_ticks_nothing(team, server):
    server.account("lou")
    case = team.closed("Limit", team.account("lou@social.example.org"))
    team.tick()
    team.appeal(case, "reversed")
    pull(team)
    assert "lift limit" in team.left() and "The token cannot read" in team.page("ann", "follow")


def test_an_action_that_the_server_never_shows_is_not_taken_for_lifted(team, server):
    Measure.objects.filter(name="Limit").update(action="label", label="rude")
    case = Case.objects.get()
    team.review("ann", case, "Limit")
    team.tick()
    team.appeal(case, "reversed")
    pull(team)
    assert "lift label:rude" in team.left()
