import io
import json
import random
from itertools import islice

import pytest
from django.urls import reverse
from django.utils import timezone

from apps.adjudication.models import Comment, Ruling
from apps.annotation.models import Annotation, Exposure, Flag, Round
from apps.annotation.services import answers, drafts, leases
from apps.audit.models import Event
from apps.core.errors import Refused
from apps.corpus.models import Final, Item
from apps.exchange import id_ranges, services
from apps.exchange.importing import writing
from apps.exchange.importing.options import ImportOptions
from apps.exchange.models import ImportedChunk
from apps.exchange.undoing.services import start_undo
from apps.jobs import running
from apps.jobs.models import Job
from apps.jobs.services import cancel, retry
from apps.people.models import User
from apps.projects.models import Member, Project
from apps.questions.models import Label
from apps.releases.models import Release
from apps.taggers.models import Prediction
from tests.apps.pages import read_by
from workers.tasks import HANDLERS


def imported(cast, project, rows, echo=None, **options):
    content = io.BytesIO("".join(json.dumps(row) + "\n" for row in rows).encode())
    job = services.start_import(
        actor=cast.manager,
        project=project,
        content=content,
        name="a.jsonl",
        options=ImportOptions(**options),
        send=False,
    )
    return finished(job, echo)


def finished(job, echo=None):
    running.run(job.pk, HANDLERS, echo)
    job.refresh_from_db()
    return job


def undone(cast, job, echo=None):
    return finished(start_undo(actor=cast.manager, project=Project.objects.get(pk=job.project_id), job=job), echo)


def everything():
    return [
        list(Item.objects.order_by("pk").values_list("key", "state", "turn", "closed_to", "meta", "is_gold")),
        list(Final.objects.order_by("pk").values_list("item", "answer", "source")),
        list(Project.objects.values_list("meta_keys")),
        *(list(model.objects.order_by("pk").values()) for model in (Annotation, Prediction, Flag, Comment, Label)),
    ]


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(writing, "batches", lambda records, pace: iter(lambda: list(islice(records, 2)), []))


def random_rows(chance, labels):
    def row(n):
        names = chance.sample("abc", chance.randrange(3))
        parts = {
            "annotations": [{"annotator": name, "label": chance.choice(labels)} for name in names],
            "meta": {chance.choice(labels): chance.randrange(3)},
            "prediction": {"label": chance.choice(labels)},
            "comments": [{"by": "a", "text": chance.choice(labels), "flag": chance.choice([None, "open"])}],
        }
        final = {"final": {"label": chance.choice(labels)}} if chance.random() < 0.2 else {}
        return {"id": str(n), "text": f"Text {n}", **{k: v for k, v in parts.items() if chance.random() < 0.6}, **final}

    return [row(n) for n in chance.sample(range(20), chance.randrange(4, 16))]


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.once) for seed in (1, 2))])
def test_undoing_imports_in_turn_brings_back_each_earlier_state(cast, small_chunks, seed):
    project, chance, steps = cast.project(labels=()), random.Random(seed), []
    for labels in ("xy", "xyz", "xw"):
        steps.append((everything(), imported(cast, project, random_rows(chance, labels), differing="replace")))
    for before, job in reversed(steps):
        assert undone(cast, job).state == "done"
        assert everything() == before
    assert not ImportedChunk.objects.exists()


def test_a_chunk_is_recorded_as_one_row_with_one_run(cast):
    imported(cast, cast.project(), [read_by(str(n), "yes", "no") for n in range(50)])
    [[first, last]] = ImportedChunk.objects.get().new_items
    assert last - first == 49


@pytest.mark.parametrize(("size", "state", "left"), [(2000, "done", 0), (2001, "queued", 2001)])
def test_only_a_small_import_is_undone_within_the_request(cast, size, state, left):
    job = imported(cast, cast.project(), [{"text": f"Text {n}"} for n in range(size)])
    assert max(ImportedChunk.objects.values_list("items", flat=True)) == 500
    assert start_undo(actor=cast.manager, project=job.project, job=job, send=False).state == state
    assert Item.objects.count() == left
    finished(Job.objects.get(name="undo-import"))
    assert Job.objects.get(name="undo-import").message == f"Removed {size:,} items." and not Item.objects.exists()


def test_runs_hold_exactly_their_ids():
    chance = random.Random(0)
    for _ in range(50):
        ids = set(chance.sample(range(30), chance.randrange(30)))
        runs = id_ranges.ranges_of(ids)
        assert id_ranges.ids_in(runs) == sorted(ids) == [n for n in range(30) if id_ranges.overlaps(runs, n, n)]


def _served(cast, project):
    return {"actor": cast.ann, "project": project, "item_id": leases.serve(actor=cast.ann, project=project).item_id}


def _round(cast, project):
    Round.objects.create(project=project, number=1, started_at=timezone.now())
    Item.objects.filter(key="1").update(round=1)


WORK = {
    "ann has answered": lambda cast, project: cast.label_next(cast.ann, project, label="yes"),
    "ann has flagged": lambda cast, project: answers.flag(**_served(cast, project), text="?"),
    "ann has begun": lambda cast, project: drafts.keep(**_served(cast, project), answer={"label": "no"}, submissions=0),
    "judge has ruled": lambda cast, project: Ruling.objects.create(item=Item.objects.last(), by=cast.judge),
    "judge has commented": lambda cast, project: Comment.objects.create(item=Item.objects.last(), author=cast.judge),
    "A later import": lambda cast, project: imported(cast, project, [read_by("1", "yes")]),
    "round 1 uses": _round,
    "release “v1”": lambda cast, project: Release.objects.create(
        project=project, job=Job.objects.get(), name="v1", size=1, manifest={}
    ),
}


@pytest.mark.parametrize("reason", WORK)
def test_an_import_that_something_rests_on_stays_and_the_page_says_why(cast, reason):
    project = cast.project()
    job = imported(cast, project, [read_by("1"), read_by("2", "yes", "yes")])
    client, url = cast.client(cast.manager), reverse("import-undo", args=["study", job.pk])
    assert "2 items, 2 annotations, 1 final" in client.post(url).text
    WORK[reason](cast, project)
    before = everything()
    assert reason in client.get(url).text and reason in client.post(url, {"confirmed": "yes"}).text
    assert everything() == before


def test_an_item_on_someones_screen_goes_and_their_answer_is_refused(cast):
    project = cast.project()
    job = imported(cast, project, [read_by("1")])
    served = _served(cast, project)
    assert undone(cast, job).message == "Removed 1 item."
    with pytest.raises(Refused):
        answers.submit(**served, answer={"label": "yes"})
    assert leases.serve(actor=cast.ann, project=project) is None
    with pytest.raises(Refused, match="undone already"):
        undone(cast, job)


def test_an_answer_that_comes_during_a_large_undo_keeps_its_item_and_label(cast, small_chunks):
    project = cast.project(labels=())
    job = imported(cast, project, [read_by(str(n), "yes") for n in range(12)])

    def answer(done, total, message):
        if message.startswith("Removing") and done == 1:
            cast.label_next(cast.ann, Project.objects.get(), label="yes")

    undo = undone(cast, job, answer)
    assert undo.message == "Removed 11 items, 11 annotations, and kept 1 item that someone worked on meanwhile."
    assert sum(each.data["items"] for each in Event.objects.filter(action="items.removed")) == 11
    assert (Item.objects.get().key, Annotation.objects.count(), Label.objects.get().name) == ("2", 2, "yes")


def test_a_cancelled_import_is_undone_as_far_as_it_got(cast, small_chunks):
    def stop(done, total, message):
        if message == "Saving items" and done == 4:
            with pytest.raises(Refused, match="has not ended"):
                undone(cast, Job.objects.get())
            cancel(actor=cast.manager, job=Job.objects.get())

    job = imported(cast, cast.project(), [read_by(str(n)) for n in range(10)], stop)
    assert (job.state, Item.objects.count()) == ("cancelled", 4)
    assert undone(cast, job).message == "Removed 4 items."


def test_a_job_that_was_tried_again_reports_all_that_it_did(cast, small_chunks):
    def stop(done, total, message):
        if (message, done) in (("Saving items", 4), ("Removing it, in parts", 2)):
            cancel(actor=cast.manager, job=Job.objects.latest("pk"))

    def again(job):
        assert job.state == "cancelled"
        retry(actor=cast.manager, job=job)
        return finished(job)

    job = again(imported(cast, cast.project(), [read_by(str(n), "yes") for n in range(12)], stop))
    assert (job.message, job.details) == ("Added 12 items, 12 annotations.", [])
    assert again(undone(cast, job, stop)).message == "Removed 12 items, 12 annotations."
    assert not User.objects.filter(kind="placeholder").exists()


def test_an_import_that_brings_only_metadata_says_so(cast):
    project = cast.project()
    imported(cast, project, [read_by("1", meta={"site": "a"})])
    job = imported(cast, project, [read_by("1", meta={"site": "b", "year": 1})])
    assert job.message == "Added 1 metadata value. Corrected 1 metadata value."
    assert "values corrected in “site”: 1" in job.details
    assert Event.objects.filter(action="items.imported").latest("pk").data == {"added": 0, "extended": 1}


def test_work_during_a_large_import_is_found_by_the_job_before_anything_goes(cast, small_chunks):
    project = cast.project()

    def answer(done, total, message):
        if message == "Saving items" and done == 2:
            cast.label_next(cast.ann, project, label="yes")

    undo = undone(cast, imported(cast, project, [read_by(str(n)) for n in range(12)], answer))
    assert "ann has answered" in undo.message and Item.objects.count() == 12


def test_a_label_that_a_later_import_shares_goes_with_that_one(cast):
    project = cast.project(labels=())
    first, second = (imported(cast, project, [read_by(key, "yes", meta={"site": "a"})]) for key in "12")
    assert undone(cast, first).details == ["labels kept, being in use: 1"]
    assert undone(cast, second).details == ["labels removed: 1", "metadata keys removed: 1"]


def test_an_item_that_opens_again_is_not_served_to_those_who_could_see_its_answers(cast):
    project = cast.project()
    Member.objects.create(project=project, user=cast.judge, role="annotator")
    cast.items(project, 1)
    cast.label_next(cast.ann, project, label="yes")
    undone(cast, imported(cast, project, [read_by("i0", "yes", text="Text number 0")]))
    assert (Item.objects.get().state, Exposure.objects.get().user) == ("partial", cast.judge)
    assert leases.serve(actor=cast.judge, project=project) is None
    assert leases.serve(actor=cast.ben, project=project)


def test_another_projects_import_cannot_be_undone_from_here(cast):
    job, other = imported(cast, cast.project(), [read_by("1")]), cast.project(slug="other")
    assert cast.client(cast.manager).get(reverse("import-undo", args=["other", job.pk])).status_code == 404
    with pytest.raises(Refused, match="not an import of"):
        start_undo(actor=cast.manager, project=other, job=job)
