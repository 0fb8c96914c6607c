"""Items that have answers and no text."""

import json
from collections import Counter

import pytest
from django.urls import reverse

from apps.adjudication import services as adjudication
from apps.agreement.snapshot import Snapshot
from apps.annotation import queries as annotation
from apps.annotation.services import leases
from apps.core.errors import Refused
from apps.corpus.models import Item
from apps.corpus.queries import state_counts
from apps.exchange import exporting
from apps.exchange.importing.options import ImportOptions
from apps.exchange.services import import_file
from apps.jobs.running import JobRefused
from apps.quality.calibration.queries import untouched
from apps.quality.serving import gold
from apps.releases.models import Release
from apps.releases.options import ReleaseOptions
from apps.releases.services import start_release
from apps.taggers import queries as taggers
from tests.apps.exchange.test_undoing import finished


def coded(key, **answers):
    return {"id": key, "annotations": [{"annotator": name, "label": label} for name, label in answers.items()]}


CODES = [
    coded("agreed", c1="yes", c2="yes") | {"text": ""},
    coded("split", c1="yes", c2="no") | {"text": " "},
    coded("once", c1="no") | {"text": None},
]


def states(project):
    return dict(Item.objects.filter(project=project).values_list("key", "state"))


def exported(cast, project, format):
    notes = Counter()
    parts = exporting.export(actor=cast.manager, project=project, format=format, finals_only=False, notes=notes)
    return b"".join(parts), notes


@pytest.fixture
def project(cast):
    project = cast.project()
    cast.load(project, CODES)
    return project


def test_codes_alone_are_stored_and_measured(project):
    assert states(project) == {"agreed": "final", "split": "dispute", "once": "no-text"}
    summary = Snapshot(project).summary
    assert (summary.items, summary.measures["observed"].value) == (2, 0.5)


def test_an_item_without_a_text_is_never_served_tagged_or_learned_from(cast, project):
    assert leases.serve(actor=cast.ann, project=project) is None
    assert annotation.waiting_count(cast.ann, project) == 0
    assert not (taggers.to_prelabel(project) or taggers.lacks_prelabels(project) or untouched(project))
    assert not (taggers.training_finals(project, limit=None, seed=0) or gold.candidates(project))
    with pytest.raises(Refused, match="no text"):
        gold.mark(actor=cast.manager, project=project, item_id=Item.objects.get(key="agreed").pk, is_gold=True)


def test_a_dispute_without_a_text_can_be_settled_but_is_no_example(cast, project):
    item = Item.objects.get(key="split")
    ruling = {"outcome": "settled", "answer": {"label": "no"}, "as_example": True}
    assert not adjudication.rule(actor=cast.judge, project=project, item_id=item.pk, revision=0, **ruling).as_example
    assert state_counts(project)["final"] == 2


def test_pages_say_that_there_is_no_text(cast, project):
    def page(user, route, *arguments):
        return cast.client(user).get(reverse(route, args=["study", *arguments]), follow=True).text

    split = Item.objects.get(key="split").pk
    for shown in (page(cast.manager, "items"), page(cast.manager, "item", split), page(cast.judge, "adjudicate")):
        assert "Item <bdi>split</bdi> has no text." in shown
    assert "3 items have no text" in page(cast.manager, "agreement")
    overview = page(cast.manager, "overview")
    assert "3 items, 3 without a text" in overview and "1 item needs a text" in overview
    assert "waiting for annotators" not in overview and "Make a release" not in overview


def test_a_release_counts_them_as_left_out(cast, project):
    cast.load(project, [{"text": f"Text {n}", "label": "yes"} for n in range(3)])
    page = cast.client(cast.manager).get(reverse("releases-new", args=["study"])).text
    assert "It will hold 3 final items. Left out: 3 items without a text." in page
    finished(start_release(actor=cast.manager, project=project, options=ReleaseOptions(name="v1"), send=False))
    assert Release.objects.get().manifest["left_out"]["no_text"] == 3
    assert "holds 3 finals.</span>" in cast.client(cast.manager).get(reverse("overview", args=["study"])).text


@pytest.mark.parametrize("format", ["jsonl", "csv", "xlsx", "parquet"])
def test_an_export_brings_them_back(cast, project, format, tmp_path):
    other, path = cast.project(slug="other"), tmp_path / "export"
    path.write_bytes(exported(cast, project, format)[0])
    import_file(
        actor=cast.manager,
        project=other,
        path=path,
        options=ImportOptions(),
        find_names=None,
        progress=lambda *step: None,
    )
    assert states(other) == states(project)
    assert exported(cast, other, "jsonl")[0] == exported(cast, project, "jsonl")[0]


def test_a_format_that_needs_texts_counts_them_as_left_out(cast, project):
    cast.load(project, [{"id": "whole", "text": "Hi", "label": "yes"}])
    content, notes = exported(cast, project, "prodigy")
    assert [json.loads(line)["text"] for line in content.splitlines()] == ["Hi"]
    assert notes["items left out, having no text"] == 3


@pytest.mark.parametrize("row", [{"id": "1", "text": ""}, coded("", c1="yes") | {"text": ""}])
def test_a_blank_text_needs_an_id_and_annotations(cast, row):
    with pytest.raises(JobRefused) as refusal:
        cast.load(cast.project(), [row])
    assert "text is blank" in refusal.value.details[0]
