"""A later file's answers join the stored items or replace their answers, and texts may follow their codes."""

from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from apps.agreement.snapshot import Snapshot
from apps.annotation import queries as annotation
from apps.annotation.models import Annotation
from apps.core.db import searching
from apps.corpus.models import Item
from apps.exchange.importing import reading
from apps.exchange.importing.annotators import identify
from apps.exchange.importing.changes import changes_of
from apps.exchange.importing.options import ImportOptions
from apps.exchange.importing.spool import Spool
from apps.labels import services as labels
from apps.projects.models import Project
from tests.apps.exchange.test_undoing import everything
from tests.misread.study import ANA, BO, Study, finals


@pytest.fixture
def study(cast):
    return Study(cast)


def test_a_second_coders_file_without_a_name_asks(study):
    study.add(ANA)
    before = everything()
    question, [keep, replace] = study.ask(BO)
    assert "1 answer differs" in question and "line 3" in question and "--annotator NAME" in question
    assert "answers left out, differing from those stored: 1" in study.add(BO, **keep).details
    assert everything() == before
    job = study.add(BO, **replace)
    assert (job.message, finals()) == ("Corrected 1 answer.", ["yes", "yes"])
    assert study.add(BO).message == "Added nothing."
    assert study.undo(job) == "Restored 1 answer."
    assert everything() == before


def test_a_replaced_final_follows_its_labels_new_name(study):
    study.add(ANA)
    job = study.add(BO, differing="replace")
    label = study.project.question.label_list[1]
    labels.rename_label(actor=study.cast.manager, project=study.project, label_id=label.pk, name="nay")
    study.undo(job)
    assert finals() == ["yes", "nay"]


def test_a_corrected_annotation_is_a_revision_and_counts_in_agreement(study):
    def observed():
        return Snapshot(Project.objects.get()).summary.measures["observed"].value

    content, options = "id,text,c1,c2\n1,One,yes,yes\n2,Two,yes,no\n", {"annotator_columns": ["c1", "c2"]}
    study.add(content, **options)
    before = everything()
    assert observed() == 0.5
    job = study.add(content.replace("yes,no", "no,no"), differing="replace", **options)
    assert (observed(), finals(), Annotation.objects.filter(revision=2).count()) == (1, ["yes", "no"], 1)
    study.undo(job)
    assert everything() == before and observed() == 0.5


def test_work_done_here_and_rulings_are_never_replaced(study, cast):
    study.add(
        '{"id": "1", "text": "One"}\n{"id": "2", "text": "Two", "final": {"label": "no", "source": "adjudicated"}}'
    )
    cast.label_next(cast.ann, study.project, label="no")
    before = everything()
    for options in ({}, {"differing": "replace"}):
        job = study.add("id,text,annotator,label\n1,One,ann,yes\n", logins=["ann"], **options)
        assert "answers left out, differing from those stored: 1" in job.details
        study.add("id,text,label\n2,Two,yes\n", **options)
    assert everything() == before


@pytest.mark.parametrize("format", ["jsonl", "csv", "label-studio", "prodigy", "doccano"])
def test_our_own_export_changes_nothing(study, cast, format):
    meta = '{"n": 3, "tags": ["é", 1.5], "ok": true, "none": null, "spaced": " a ", "sum": "=1"}'
    study.add(f'{{"text": "One", "meta": {meta}}}\n{{"text": "Two", "label": "no", "meta": {meta}}}\n')
    cast.label_next(cast.ann, study.project, label="yes")
    cast.label_next(cast.ben, study.project, label="yes")
    before = everything()
    assert study.add(study.export(format)).message == "Added nothing."
    assert everything() == before


def test_texts_fill_items_that_had_only_codes_and_can_be_taken_back(study, cast):
    study.add('{"id": "1", "annotations": [{"annotator": "c1", "label": "yes"}]}')
    searching.catch_up(5)
    before = everything()
    job = study.add("id,text\n1,A parrot speaks\n")
    assert job.message == "Gave 1 item its text."
    assert annotation.waiting_count(cast.ann, study.project) == 1

    def found():
        return Item.objects.filter(searching.holding(Item.objects.all(), "parrot")).count()

    assert found() == 1
    assert study.undo(job) == "Removed 1 text."
    assert everything() == before and not found() and not annotation.waiting_count(cast.ann, study.project)


def test_codes_attach_to_the_texts_that_have_their_ids(study):
    study.add("id,text\n1,One\n2,Two\n")
    for name in ("c1", "c2"):
        job = study.add("".join(f'{{"id": {n}, "annotator": "{name}", "text": "", "label": "no"}}\n' for n in (1, 3)))
        assert ("items with no text, whose ids are new to the project: 1" in job.details) == (name == "c1")
    assert list(Item.objects.order_by("pk").values_list("text", "state")) == [
        ("One", "final"),
        ("Two", "new"),
        ("", "final"),
    ]


def test_spans_without_a_text_are_checked_against_the_stored_one(cast):
    def spans(key, end):
        return (
            f'{{"id": {key}, "text": "", "annotator": "c1", "spans": [{{"start": 0, "end": {end}, "label": "P"}}]}}\n'
        )

    study = Study(cast, task="spans", labels=["P"])
    study.add("id,text\n1,Mira\n2,Jo\n")
    job = study.add(spans(1, 4) + spans(2, 4) + spans(3, 4), skip_bad=True)
    assert job.message == "Added 1 annotation. Skipped 2 bad rows."


def test_what_is_foretold_is_what_is_stored(study, tmp_path):
    study.add("id,text,c1,c2,site\n1,One,yes,,a\n2,Two,no,no,b\n", annotator_columns=["c1", "c2"])
    content = "id,text,c1,c2,site\n1,One,yes,yes,c\n2,Two,yes,no,b\n3,Three,no,no,d\n"
    (path := tmp_path / "a.csv").write_text(content)
    options, before = ImportOptions(annotator_columns=["c1", "c2"], differing="replace"), everything()
    with closing(Spool()) as spool:
        reading.read_rows(spool, study.project, partial(options.read, path, study.project), options)
        annotators = identify(study.cast.manager, study.project, spool, options)
        foretold = changes_of(study.project, spool, annotators, options).message()
    assert everything() == before
    assert foretold == study.add(content, annotator_columns=["c1", "c2"], differing="replace").message
    assert foretold == "Added 1 item, 3 annotations, 1 final. Corrected 1 metadata value and 1 answer."


def test_the_advice_brings_both_coders_in(study):
    study.undo(study.add(ANA))
    study.add(ANA, annotator="ana")
    assert study.add(BO, annotator="bo").message == "Added 2 annotations."
    assert list(Item.objects.order_by("pk").values_list("state", flat=True)) == ["final", "dispute"]


def test_codes_with_no_text_column_are_measured(cast):
    study = Study(cast, labels=())
    job = study.add(
        (Path(__file__).parent / "files/codes-only.csv").read_text(), id_column="unit", annotator_columns=["ana", "bo"]
    )
    assert job.message == "Added 3 items, 6 annotations, 2 finals."
    assert Snapshot(Project.objects.get()).summary.measures["observed"].value == pytest.approx(2 / 3)


def test_each_coders_table_of_codes_joins_the_texts_whichever_comes_first(study):
    study.add("id,label\n1,yes\n2,no\n", annotator="ana")
    assert study.add("id,text,site\n1,One,a\n2,Two,b\n3,Three,c\n").message == "Added 1 item. Gave 2 items their texts."
    assert study.add("id,label\n2,no\n1,no\n3,\n", annotator="bo").message == "Added 2 annotations."
    assert study.add("id,label\n3,yes\n", annotator_from="none").message == "Added 1 final."
    stored = Item.objects.order_by("pk").values_list("text", "state")
    assert list(stored) == [("One", "dispute"), ("Two", "final"), ("Three", "final")]


def test_a_sheet_without_ids_finds_texts_that_came_with_some(study):
    study.add("id,text,site\n1,One,a\n2,Two,b\n3,Three,c\n")
    assert study.add("text,label\nTwo,no\nOne,yes\n", annotator="ana").message == "Added 2 annotations."


def test_a_namesakes_equal_answers_are_not_taken_for_the_logins(study):
    content = "id,text,annotator,label\n1,One,ann,yes\n"
    study.add(content, logins=["ann"])
    assert study.add(content, namesakes=["ann"]).message == "Added 1 annotation."
