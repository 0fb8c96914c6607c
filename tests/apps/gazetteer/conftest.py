import re

import pytest

from apps.formats.gazetteer import EntryRow
from apps.gazetteer.models import IN_FORCE, Entry
from apps.gazetteer.services import changes
from apps.jobs import running
from apps.jobs.models import Job
from apps.taggers import services as taggers
from workers.tasks import HANDLERS

MARK = re.compile(r"\[([^]|]+)\|(\w+)\]")


def spans_of(marked):
    """The spans of a text written as "to [Oslo|LOC]"."""
    starts = [(len(MARK.sub(r"\1", marked[: mark.start()])), mark) for mark in MARK.finditer(marked)]
    return [{"start": start, "end": start + len(mark[1]), "label": mark[2]} for start, mark in starts]


def final(marked):
    return {"text": MARK.sub(r"\1", marked), "final": {"spans": spans_of(marked)}}


def in_force():
    return sorted(Entry.objects.filter(IN_FORCE).values_list("text", "label", "state"))


def work():
    """Do the queued jobs as a worker would, and return the last."""
    job = None
    while waiting := Job.objects.filter(state="queued").order_by("pk").first():
        running.run(waiting.pk, HANDLERS)
        job = Job.objects.get(pk=waiting.pk)
    return job


@pytest.fixture
def project(cast):
    cast.manager.is_superuser = True  # who alone may name a model's folder
    cast.manager.save()
    return cast.project("spans", ["PER", "LOC", "SHIP"])


@pytest.fixture
def enter(cast, project):
    def enter(*cells, **more):
        return changes.save_entry(actor=cast.judge, project=project, row=EntryRow(*cells), **more)

    return enter


@pytest.fixture
def train(cast, project, tiny_ner):
    def train(tagger="tybert", **settings):
        settings = settings or {"epochs": 1, "batch_size": 256}
        taggers.start_training(
            actor=cast.manager,
            project=project,
            tagger=tagger,
            base=str(tiny_ner),
            settings=settings,
            then_prelabel=True,
        )
        job = work()
        assert job.state == "done", job.message
        return job

    return train
