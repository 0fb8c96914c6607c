"""PostgreSQL and Redis crash and come back, under a web process and a worker that nobody restarts."""

import json
import signal

import pytest

from tests.faults.team import ROWS, Team, lines
from tests.servers import Postgres, Redis, wait_for

pytestmark = pytest.mark.once


@pytest.fixture(scope="module")
def servers():
    # Redis first: it is the cheaper to have started in vain where the other is not installed.
    broker, database = Redis().start(), Postgres().start()
    yield database, broker
    database.remove()
    broker.remove()


@pytest.fixture(scope="module")
def team(servers, tmp_path_factory):
    folder, (database, broker) = tmp_path_factory.mktemp("away"), servers
    team = Team(folder / "home", wires=folder, DATABASE_URL=database.new_url(), CELERY_BROKER_URL=broker.new_url())
    try:
        team.gather().work()
        wait_for(lambda: team.sql("SELECT 1 FROM jobs_worker"), "the worker")
        yield team
    finally:
        team.stop()


def test_without_the_database_everyone_is_told_plainly_and_then_all_goes_on(team, servers):
    database, item = servers[0], team.next_item()
    team.hold("corpus_item", "outage-last")
    job = team.start_import(lines("outage"))
    worker = team.held()
    database.stop()
    try:
        team.let_go()
        page, answer = team.request("ann", "/p/study/label/"), team.answer(item)
        api, health = team.api("ann", "next"), team.request("ann", "/healthz")
        styles = team.request("ann", "/static/doubleread.css")
        wait_for(lambda: f"Job {job} was interrupted" in team.printed, "the job to meet the outage")
        team.hold("corpus_item", "outage-last")
    finally:
        database.start()

    assert [reply[:2] for reply in (page, answer, api, health, styles)] == [
        *((503, kind) for kind in ("text/html", "text/plain", "application/json", "text/plain")),
        (200, "text/css"),
    ]
    assert all("The database does not answer" in reply.text for reply in (page, answer, api, health))
    assert json.loads(api.text)["error"]["code"] == "unavailable"

    assert team.held() == worker
    team.let_go()
    assert team.request("ann", "/healthz").status == team.answer(item).status == team.answer(item).status == 200
    assert team.ended(job)["state"] == "done"
    assert (team.imported("outage"), team.attempts(job)) == (ROWS, 2)
    assert team.has_all_its_work_once()
    assert "Private words" not in team.printed and "Internal Server Error" not in team.printed


def test_a_database_that_restarts_between_requests_is_not_noticed(team, servers):
    servers[0].stop()
    servers[0].start()
    team.work()
    assert team.ended(team.start_import(lines("restart")))["state"] == "done"
    assert team.has_all_its_work_once()


def test_without_the_broker_a_job_waits_and_says_so_and_starts_when_it_is_back(team, servers):
    broker = servers[1]
    broker.stop()
    try:
        job = team.start_import(lines("broker"))
        team.work()
        assert (team.job(job)["state"], team.imported("broker")) == ("queued", 0)
        assert "The job broker cannot be reached" in team.request("manager", "/p/study/jobs/").text
    finally:
        broker.start()

    assert team.ended(job)["state"] == "done"
    assert (team.imported("broker"), team.attempts(job)) == (ROWS, 1)
    assert team.has_all_its_work_once() and "starting another" not in team.printed


def test_a_broker_that_takes_connections_and_never_replies_holds_no_request(team, servers):
    broker = servers[1]
    broker.process.send_signal(signal.SIGSTOP)
    try:
        job = team.start_import(lines("frozen"))
        assert "cannot be reached" in team.job(job)["message"]
    finally:
        broker.process.send_signal(signal.SIGCONT)

    assert team.ended(job)["state"] == "done"
    assert (team.imported("frozen"), team.attempts(job)) == (ROWS, 1)
