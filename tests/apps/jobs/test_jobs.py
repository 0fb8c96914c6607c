import threading

import pytest
from django.urls import reverse
from django.utils import timezone

from apps.core.errors import Refused
from apps.jobs import broker, recovery, running, services
from apps.jobs.models import Job, Queue


@pytest.fixture
def job(cast):
    project = cast.project()
    return services.start(actor=cast.manager, project=project, name="x", title="X", queue=Queue.FILES, arguments={})


@pytest.fixture
def sent(monkeypatch):
    jobs = []
    monkeypatch.setattr(broker, "send", jobs.append)
    return jobs


def run(job, step=lambda this: None):
    def handler(this):
        step(this)
        return running.Outcome("Finished")

    running.run(job.pk, {"x": handler})
    job.refresh_from_db()
    return job.state


def fall_silent(**fields):
    Job.objects.update(touched_at=timezone.now() - 2 * recovery.SILENCE, **fields)


def test_a_job_delivered_twice_runs_once(job):
    runs = []
    run(job, lambda this: (runs.append("first"), run(job, runs.append)))
    assert run(job, runs.append) == "done"
    assert runs == ["first"]


def test_a_repeated_request_finds_the_waiting_job(cast, job):
    again = services.start(actor=cast.manager, project=job.project, name="x", title="X", queue=job.queue, arguments={})
    assert again == job


def test_a_cancelled_job_never_starts_until_it_is_retried(cast, job, sent, django_capture_on_commit_callbacks):
    services.cancel(actor=cast.manager, job=job)
    assert run(job) == "cancelled"
    with django_capture_on_commit_callbacks(execute=True):
        services.retry(actor=cast.manager, job=job)
    assert (sent, run(job)) == ([job], "done")
    with pytest.raises(Refused, match="Only a failed or cancelled"):
        services.retry(actor=cast.manager, job=job)


def test_a_running_job_stops_at_its_next_step_once_cancelled(cast, job):
    def step(this):
        services.cancel(actor=cast.manager, job=job)
        this.progress(1, 2, "Half")
        pytest.fail("ran on")

    assert run(job, step) == "cancelled"


@pytest.mark.parametrize(("error", "shown"), [(Refused("No good."), "No good."), (KeyError("k"), "unexpected")])
def test_a_failure_is_recorded_in_words(job, error, shown):
    def step(this):
        raise error

    assert run(job, step) == "failed"
    assert shown in job.message and "Traceback" not in job.message


def test_a_worker_that_shuts_down_hands_its_job_back(job, monkeypatch):
    monkeypatch.setattr(running, "shutting_down", threading.Event())
    running.shutting_down.set()
    assert run(job, lambda this: this.progress(0, 0, "")) == "queued"


def test_a_silent_run_is_replaced_and_cannot_overwrite_its_successor(job, sent):
    def step(this):
        recovery.requeue_stale()
        assert not sent
        fall_silent()
        recovery.requeue_stale()
        run(job)
        raise Refused("From the old run")

    assert (run(job, step), job.attempt, sent) == ("done", 2, [job])


def test_a_job_that_keeps_killing_its_worker_is_given_up(job, sent):
    for _ in range(recovery.MAX_CRASHES):
        fall_silent(state="running")
        recovery.requeue_stale()
    job.refresh_from_db()
    assert job.state == "failed" and "memory" in job.message


def test_a_lost_message_is_sent_again_once_by_a_worker_of_its_queue(job, sent):
    fall_silent()
    recovery.resend_undelivered([Queue.MODELS])
    assert not sent
    recovery.resend_undelivered([Queue.FILES])
    recovery.resend_undelivered([Queue.FILES])
    assert sent == [job]


def test_a_new_step_is_shown_however_soon_it_follows_the_last(job):
    shown = []

    def step(this):
        for message in ("Loading", "Reading"):
            this.progress(0, 0, message)
            shown.append(Job.objects.get().message)

    run(job, step)
    assert shown == ["Loading", "Reading"]


def test_a_cancel_says_if_it_came_before_the_start_or_too_late(cast, job):
    manager, url = cast.client(cast.manager), reverse("cancel-job", args=["study", job.pk])
    assert "It was cancelled before it started." in manager.post(url).text
    services.retry(actor=cast.manager, job=job)
    run(job)
    assert "had already ended, so it was not cancelled" in manager.post(url).text


def test_a_refusal_names_what_the_job_had_saved_before_it(job):
    def step(this):
        this.saved("It had made a version.")
        raise Refused("No memory.")

    assert (run(job, step), job.message) == ("failed", "No memory. It had made a version.")
