"""One site's life: its commands and its worker are killed, and its jobs arrive twice or never succeed."""

import os
import signal

import pytest

from tests.faults.team import ROWS, Team, lines
from tests.servers import wait_for


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Its first migration is killed when the tables are made and that is not yet recorded."""
    folder = tmp_path_factory.mktemp("killed")
    team = Team(folder / "home", wires=folder, migrates=True)
    try:
        team.hold("django_migrations", "annotation")
        command = team.start("project", "create", "other", "--task", "classify")
        assert team.held() == command.pid
        command.kill()
        command.wait()
        team.let_go()
        team.gather().work()
        yield team
    finally:
        team.stop()


def test_a_home_whose_first_migration_was_killed_is_finished_by_the_next_command(site):
    assert site.sql("SELECT app FROM django_migrations GROUP BY app, name HAVING count(*) > 1") == []
    assert site.answered and site.has_all_its_work_once()


def test_an_import_whose_worker_is_killed_is_finished_by_the_next_worker(site):
    site.hold("corpus_item", "worker-last")
    job = site.start_import(lines("worker"))
    os.kill(site.held(), signal.SIGKILL)
    site.let_go()
    assert 0 < site.imported("worker") < ROWS
    site.work()

    assert site.ended(job)["state"] == "done"
    assert (site.imported("worker"), site.attempts(job)) == (ROWS, 2)
    assert site.has_all_its_work_once()


@pytest.mark.once
def test_a_killed_command_is_run_again_and_no_worker_takes_up_its_job(site, tmp_path):
    (tmp_path / "items.jsonl").write_text(lines("command"))
    site.hold("corpus_item", "command-last")
    command = site.start("import", "study", tmp_path / "items.jsonl")
    assert site.held() == command.pid
    command.kill()
    command.wait()
    site.let_go()
    [(abandoned,)] = site.sql("SELECT max(id) FROM jobs_job")

    assert "Added 20 items" in site.run("import", "study", tmp_path / "items.jsonl").stdout
    assert (site.job(abandoned)["state"], site.attempts(abandoned)) == ("cancelled", 1)
    assert "The command that ran this was stopped" in site.request("manager", "/p/study/jobs/").text
    assert site.imported("command") == ROWS and site.has_all_its_work_once()


def test_a_job_delivered_again_and_again_runs_once(site):
    job = site.start_import(lines("twice"))
    again = f"from apps.jobs import broker, models; [broker.send(models.Job.objects.get(pk={job})) for _ in 'ab']"
    assert "could not be sent" not in site.run("shell", "--no-imports", "-c", again).stderr
    # The queue keeps its order, so the copies have been delivered once a later job is done.
    site.ended(site.start_import('{"text": "Later"}\n'))

    assert f"Added {ROWS:,} items" in site.job(job)["message"]
    assert (site.imported("twice"), site.attempts(job)) == (ROWS, 1)


def test_a_job_that_fails_is_left_failed_and_its_texts_stay_out_of_the_log(site):
    job = site.start_import(lines("failing", last="This fails its job"))
    failed = site.ended(job)
    site.ended(site.start_import('{"text": "Later still"}\n'))

    assert (failed["state"], site.attempts(job)) == ("failed", 1)
    assert f"Job {job} failed with django.db.utils.IntegrityError" in site.printed
    assert "write_chunk" in site.printed
    assert "Private words" not in site.printed + failed["message"]


@pytest.mark.once
def test_a_job_that_kills_every_worker_is_given_up_and_the_queue_goes_on(site):
    deaths = site.printed.count("starting another")
    job = site.start_import('{"text": "This kills its worker"}\n')
    for death in (1, 2, 3):
        wait_for(lambda: site.printed.count("starting another") >= deaths + death, "a new worker")  # noqa: B023
        site.age(job)

    assert "stopped 3 times" in site.ended(job)["message"]
    assert site.ended(site.start_import('{"text": "At last"}\n'))["state"] == "done"
    assert (site.job(job)["state"], site.attempts(job)) == ("failed", 3)
    assert site.has_all_its_work_once()
