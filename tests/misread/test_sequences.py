"""Imports, labelling, undoing and redoing in random orders. Each report must count what was stored."""

import random
import re
from collections import Counter

import pytest

from apps.annotation.models import Annotation
from apps.core.errors import Refused
from apps.corpus.models import Final, Item
from apps.jobs import pacing
from apps.jobs.services import cancel, retry
from tests.apps.exchange.test_undoing import everything, finished
from tests.misread.study import LONG, Study, table


def random_file(chance, has_ids):
    columns = ["id"] * has_ids + ["text", *chance.sample(["site", "year"], chance.randrange(3))]
    coders = chance.sample(["label", "annotator:ana", "annotator:bo"], chance.randrange(3))
    coders = ["label"] if "label" in coders else coders
    rows = []
    for n in chance.sample(range(7), chance.randrange(4, 8)):
        cells = {"id": n, "text": LONG.format(n), "site": chance.choice("aaab"), "year": chance.choice([n, n, 9, ""])}
        rows.append([*map(cells.get, columns), *(chance.choice(["yes", "yes", "no", ""]) for _ in coders)])
    return table(",".join(columns + coders), rows)


def stored():
    current = Annotation.objects.filter(is_current=True)
    return Counter(item=Item.objects.count(), annotation=current.count(), final=Final.objects.count())


def values():
    return {(key, name): it for key, meta in Item.objects.values_list("key", "meta") for name, it in meta.items()}


def said(message, verb, noun):
    found = re.search(rf"{verb} [^.]*?(\d+) {noun}", message)
    return int(found[1]) if found else 0


@pytest.mark.parametrize("seed", range(4))
def test_any_sequence_is_counted_and_can_be_undone(cast, monkeypatch, seed):
    monkeypatch.setattr(pacing, "BATCH_WHEN_IDLE", 4)
    chance, study, undoable = random.Random(seed), Study(cast), []
    options = {"known_texts": "same", "differing": "replace"}

    def add(content):
        job = study.start(content, **options)

        def stop(done, total, message):
            if message == "Saving items" and done:
                cancel(actor=cast.manager, job=job)

        if finished(job, stop if chance.random() < 0.4 else None).state != "done":
            retry(actor=cast.manager, job=job)
            assert finished(job).state == "done", job.message
        return job

    for _ in range(4):
        content, before, counts, had = random_file(chance, seed % 2), everything(), stored(), values()
        job = add(content)
        for noun in ("item", "annotation", "final"):
            assert said(job.message, "Added", noun) == stored()[noun] - counts[noun], job.message
        corrected = sum(had.get(place, it) != it for place, it in values().items())
        assert said(job.message, "Corrected", "metadata") == corrected, job.message
        assert study.add(content, **options).message == "Added nothing."
        if everything() != before and chance.random() < 0.5:
            after = stored(), values()
            study.undo(job)
            assert everything() == before
            job = add(content)
            assert (stored(), values()) == after
        if everything() != before:
            undoable.append((job, before))
        if seed % 3 == 0 and Item.objects.filter(state=Item.State.NEW).exists():
            cast.label_next(cast.ann, study.project, label="no")
    own = list(Annotation.objects.filter(annotator=cast.ann).values())
    for job, before in reversed(undoable):
        try:
            study.undo(job)
        except Refused:
            assert own
            break
        assert own or everything() == before
    assert list(Annotation.objects.filter(annotator=cast.ann).values()) == own
