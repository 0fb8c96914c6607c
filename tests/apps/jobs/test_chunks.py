import threading
from collections import Counter
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from apps.core.errors import Refused
from apps.corpus.models import Item
from apps.jobs import broker, chunks, running, services
from apps.jobs.models import Chunk, Job, Queue


class Spread:
    """A job over ten items in chunks of two. `meanwhile` happens while its owner holds the first."""

    def __init__(self, cast):
        self.cast, self.project, self.saved, self.steps = cast, cast.project(), Counter(), []
        self.ids = [item.pk for item in cast.items(self.project, 10)]
        self.job = self.start()

    def start(self):
        given = {"name": "count", "title": "Count", "queue": Queue.MODELS, "arguments": {}, "send": False}
        return services.start(actor=self.cast.manager, project=self.project, **given)

    def work(self, claim):
        with claim.saving(claim.chunk.size):
            self.saved.update(range(claim.chunk.first, claim.chunk.last + 1))

    def help(self, work=None):
        chunks.help_with(self.job.pk, {"count": lambda job, arguments: work or self.work})

    def run(self, meanwhile=lambda: None, size=2):
        def work(claim):
            if claim.chunk.first == self.ids[0]:
                meanwhile()
            self.work(claim)

        def handler(run):
            given = {"size": size, "name": "count", "arguments": {}, "message": "Counting"}
            return running.Outcome(str(chunks.run_in_chunks(run, work, Item.objects.all(), **given)))

        running.run(self.job.pk, {"count": handler}, lambda *step: self.steps.append(step[:2]))
        self.job.refresh_from_db()
        return self.job.state, self.job.message

    def did_each_once(self):
        return self.saved == Counter(self.ids) and not Chunk.objects.exists()


@pytest.fixture
def run_in_chunks(cast, monkeypatch):
    monkeypatch.setattr(chunks, "_given_up", set())
    return Spread(cast)


def test_with_no_helper_the_owner_does_it_all(run_in_chunks):
    assert run_in_chunks.run() == ("done", "10") and run_in_chunks.did_each_once()
    assert run_in_chunks.steps == [(done, 10) for done in range(0, 10, 2)]


def test_rows_added_meanwhile_are_done_too(run_in_chunks):
    assert run_in_chunks.run(lambda: run_in_chunks.cast.items(run_in_chunks.project, 13)) == ("done", "13")


@pytest.mark.django_db(transaction=True)
def test_helpers_at_work_together_do_no_chunk_twice(run_in_chunks):
    def help_():
        run_in_chunks.help()
        connection.close()

    def crowd():
        threads = [threading.Thread(target=help_) for _ in range(5)]
        for step in (threading.Thread.start, threading.Thread.join):
            for thread in threads:
                step(thread)
        assert run_in_chunks.saved == Counter(run_in_chunks.ids[1:])

    assert run_in_chunks.run(crowd, size=1) == ("done", "10") and run_in_chunks.did_each_once()


def test_a_helper_taken_for_dead_loses_its_chunk_and_cannot_save_it(run_in_chunks):
    claims, work = [], run_in_chunks.work

    def fall_silent():
        claims.append(chunks._claim(Chunk.objects.all(), chunks.Q(holder=None)))
        claims[0].write()
        Chunk.objects.filter(pk=claims[0].chunk.pk).update(touched_at=timezone.now() - timedelta(hours=1))

    def wake_up(claim):
        if claim.chunk == claims[0].chunk:
            with pytest.raises(chunks.ClaimLost):
                work(claims[0])
        work(claim)

    run_in_chunks.work = wake_up
    assert run_in_chunks.run(fall_silent) == ("done", "10") and run_in_chunks.did_each_once()


def test_a_helper_that_fails_hands_its_chunk_back_and_keeps_away(run_in_chunks, monkeypatch, caplog):
    sent = []
    monkeypatch.setattr(broker, "send", sent.append)

    def refuse(claim):
        raise Refused("No such model here.")

    def meanwhile():
        chunks.offer_help([Queue.FILES])
        chunks.offer_help([Queue.MODELS])
        run_in_chunks.help(refuse)
        chunks.offer_help([Queue.MODELS])

    assert run_in_chunks.run(meanwhile) == ("done", "10") and run_in_chunks.did_each_once()
    assert sent == [run_in_chunks.job] and "No such model here." in caplog.text


def test_a_helper_leaves_for_a_job_that_waits(run_in_chunks):
    def work(claim):
        run_in_chunks.work(claim)
        run_in_chunks.start()

    assert run_in_chunks.run(lambda: run_in_chunks.help(work)) == ("done", "10")
    assert Job.objects.filter(state="queued").count() == 1


def test_cancelling_stops_the_helpers_too(run_in_chunks):
    def work(claim):
        services.cancel(actor=run_in_chunks.cast.manager, job=run_in_chunks.job)
        run_in_chunks.work(claim)

    assert run_in_chunks.run(lambda: run_in_chunks.help(work))[0] == "cancelled"
    assert not run_in_chunks.saved and not Chunk.objects.exists()
