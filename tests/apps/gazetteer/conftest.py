import pytest

from apps.formats.gazetteer import EntryRow
from apps.gazetteer.models import IN_FORCE, Entry
from apps.gazetteer.services import changes
from apps.taggers import services as taggers
from tests.apps.working import work


def in_force():
    return sorted(Entry.objects.filter(IN_FORCE).values_list("text", "label", "state"))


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
