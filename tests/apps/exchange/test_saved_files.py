"""Whole files, from a table's cells to what the project holds."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.annotation.models import Annotation
from apps.corpus.models import Final, Item
from apps.jobs.running import JobRefused
from tests.apps.exchange.exports import exported, lines
from tests.shared_data import shared


@pytest.mark.parametrize("scale", ["ordinal", "interval"])
def test_a_decimal_comma_is_the_same_point_on_a_scale(cast, scale):
    project = cast.project(labels=(), scale=scale)
    cast.load(project, "text;label\na;10\nb;3,5\nc;3.50\nd;-0,125\ne;10,0\n")
    assert project.question.label_names == ["-0.125", "3.5", "10"]
    assert Final.objects.filter(answer={"label": "3.5"}).count() == 2


@pytest.mark.parametrize(("label", "cause"), [("1,250", "decimal point"), ("1_0", "not a number")])
def test_a_doubtful_number_is_no_point_on_an_interval_scale(cast, label, cause):
    with pytest.raises(JobRefused) as refusal:
        cast.load(cast.project(labels=(), scale="interval"), f"text;label\na;{label}\n")
    assert cause in refusal.value.details[0]


def test_a_label_is_found_whatever_its_case_spaces_and_accents_encoding(cast):
    cast.load(cast.project(labels=("très bon",)), "text,label\na, TRE\u0300S\xa0 Bon\u200b\n")
    assert Final.objects.get().answer == {"label": "très bon"}


@pytest.mark.parametrize("id", ["", "7"])
def test_a_row_per_ticked_label_gives_one_answer_per_person(cast, id):
    project = cast.project("multilabel", ("a", "b"))
    cast.load(project, f"id,text,annotator,label\n{id},Hi,ann,a\n{id},Hi,ben,b\n{id},Hi,ann,b\n")
    assert Item.objects.count() == 1
    answers = dict(Annotation.objects.values_list("annotator__username", "answer"))
    assert answers == {"ann": {"labels": ["a", "b"]}, "ben": {"labels": ["b"]}}


def test_two_whole_answers_of_one_person_are_not_joined(cast):
    with pytest.raises(JobRefused) as refusal:
        cast.load(cast.project("multilabel", ("a", "b")), "id,text,annotator,label\n1,Hi,ann,a|b\n1,Hi,ann,a\n")
    assert "ann answered one item twice" in str(refusal.value)


def test_two_annotators_on_one_item_are_exported_as_one_item(cast):
    project = cast.project()
    cast.load(project, "id,text,annotator,label\n1,Hi,ann,yes\n1,Hi,ben,no\n")
    [item] = lines(exported(cast, project))
    assert [(each["annotator"], each["label"]) for each in item["annotations"]] == [("ann", "yes"), ("ben", "no")]


def test_an_import_asks_no_more_of_a_full_project_than_of_one_with_a_single_item(cast):
    def queries(project):
        answers = [{"annotator": "ann", "label": "yes"}]
        with CaptureQueriesContext(connection) as captured:
            cast.load(project, [{"id": f"new{n}", "text": "Hi", "annotations": answers} for n in range(1000)])
        return [each["sql"] for each in captured]

    empty, full = cast.project(slug="empty"), cast.project(slug="full")
    Item.objects.create(project=empty, key="old", text="Hi")
    Item.objects.bulk_create(Item(project=full, key=f"old{n}", text="Hi") for n in range(2000))
    asked = queries(full)
    assert len(asked) == len(queries(empty))
    if connection.vendor != "sqlite":
        return
    # Whether there is any item, and whether items came with ids, is told by the first and the last.
    asked = [each for each in asked if not each.endswith(('"id" ASC LIMIT 1', '"id" DESC LIMIT 1'))]
    asked.remove(f'SELECT 1 AS "a" FROM "corpus_item" WHERE "corpus_item"."project_id" = {full.pk} LIMIT 1')
    with connection.cursor() as cursor:
        for query in (each for each in asked if each.startswith(("SELECT", "UPDATE", "DELETE"))):
            for *_, step in cursor.execute(f"EXPLAIN QUERY PLAN {query}").fetchall():
                # A search by the project alone would walk all of its rows too.
                if any(table in step for table in ("corpus_", "annotation_", "taggers_prediction")):
                    assert step.startswith("SEARCH") and not step.endswith("(project_id=?)"), query[:300]


@pytest.mark.once
@pytest.mark.parametrize(
    ("name", "task", "options", "added"),
    [
        ("address/ewt.jsonl", "address", {}, "375 items, 375 finals"),
        ("btc/double.jsonl", "spans", {}, "543 items, 1,086 annotations"),
        (
            "hatecheck/test_suite_cases.csv",
            "classify",
            {"text_column": "test_case", "id_column": "case_id", "label_column": "label_gold"},
            "3,728 items, 3,728 finals",
        ),
    ],
)
def test_public_files_import_with_their_counts(cast, name, task, options, added):
    project = cast.project(task, ())
    assert cast.load(project, shared(name).read_text(encoding="utf-8"), **options).message.startswith(f"Added {added}")


def test_a_code_saved_with_a_point_agrees_with_the_bare_one(cast):
    project = cast.project(labels=())
    cast.load(project, "text,a,b\nHi,1,1.0\n", annotator_columns=["a", "b"])
    assert (project.question.label_names, Final.objects.get().source) == (["1"], "unanimous")
