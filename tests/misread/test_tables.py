"""Coders' tables and other tools' exports, through a whole import."""

import pytest

from apps.agreement.snapshot import Snapshot
from apps.corpus.models import Final, Item
from tests.misread.importer import FILES
from tests.misread.raters import Study

pytestmark = pytest.mark.django_db
BOTH = ["ana", "bo"]


def file(name):
    return (FILES / name).read_bytes()


def alpha(study):
    return Snapshot(study.project).summary.measures["alpha"].value


def texts(study):
    return list(Item.objects.filter(project=study.pk).order_by("pk").values_list("text", flat=True))


def finals(study):
    return list(Final.objects.filter(project=study.pk).order_by("pk").values_list("answer", flat=True))


@pytest.mark.parametrize("labels", [(), ("1", "2")])
def test_a_gap_is_asked_about_and_is_then_no_answer(cast, labels):
    study = Study(cast, labels=labels)
    content = file("r-na.csv").replace(b"Fourth note", b"NA")
    missing, kept = study.asks(content, annotator_columns=["c1", "c2", "c3"])
    assert (missing, kept) == ({"missing": ["NA"]}, {"keep_labels": ["NA"]})
    study.choose(missing)
    assert (len(study.answers), alpha(study), study.labels, texts(study)[-1]) == (9, 1, ["1", "2"], "NA")
    assert "answers marked as missing: 3" in study.said


@pytest.mark.parametrize(
    "options",
    [{}, {"annotator_column": "WorkerId", "text_column": "Input.text", "label_column": "Answer.tone.label"}],
)
def test_rejected_assignments_are_left_out_and_counted(cast, options):
    study = Study(cast)
    study.load(file("mturk-rejected.csv"), **options)
    assert (len(study.answers), alpha(study), study.meta) == (4, 1, [{}, {}])
    assert 'rows left out, since "AssignmentStatus" is "Rejected": 2' in study.said


def test_doccano_joins_labels_with_a_hash(cast):
    study = Study(cast, "multilabel")
    study.load(file("doccano-hash.csv"))
    assert (study.labels, finals(study)[0]) == (["delay", "price"], {"labels": ["delay", "price"]})


def test_commas_between_new_labels_are_asked_about(cast):
    study = Study(cast, "multilabel")
    study.choose(study.asks(file("comma-labels.csv"), annotator_columns=BOTH)[0])
    assert (study.labels, alpha(study)) == (["delay", "price"], 1)


@pytest.mark.parametrize(("name", "labels"), [("comma-labels.csv", ("delay", "price")), ("pandas-lists.csv", ())])
def test_a_list_that_is_sure_needs_no_question(cast, name, labels):
    study = Study(cast, "multilabel", labels)
    study.load(file(name), annotator_columns=BOTH)
    assert (study.labels, alpha(study)) == (["delay", "price"], 1)


@pytest.mark.parametrize("labels", [(), ("delay", "price", "crew")])
def test_a_column_for_each_label_gives_answers(cast, labels):
    study = Study(cast, "multilabel", labels)
    study.load(file("one-hot.csv"))
    assert study.answers == {("Late and dear.", "ana"): ["delay", "price"], ("Late and dear.", "bo"): ["delay"]}


@pytest.mark.parametrize("name", ["doccano-csv-per-user.zip", "sheet-per-coder.xlsx"])
def test_a_file_or_sheet_for_each_coder_gives_annotations(cast, name):
    study = Study(cast)
    study.load(file(name))
    states = list(Item.objects.filter(project=study.pk).order_by("key").values_list("state", flat=True))
    assert (len(study.answers), states) == (6, ["final", "final", "dispute"])
    assert {name.lower() for _, name in study.answers} == set(BOTH)


def test_one_persons_file_can_be_named_as_theirs(cast):
    study = Study(cast)
    study.load("text,label\nLate.,bad\n", annotator="ana")
    study.load('{"text": "Late.", "label": "good"}\n', annotator="bo")
    assert (study.answers, finals(study)) == ({("Late.", "ana"): "bad", ("Late.", "bo"): "good"}, [])


@pytest.mark.parametrize("options", [{"label_column": "Q2"}, {"text_column": "Q1", "label_column": "Q2"}])
def test_a_surveys_three_header_rows_are_no_items(cast, options):
    study = Study(cast)
    study.load(file("qualtrics.csv"), **options)
    assert (texts(study), study.labels) == (["Late again.", "Kind crew."], ["bad", "good"])


@pytest.mark.parametrize("options", [{}, {"text_column": "The bus was late again today"}])
def test_a_first_row_of_data_is_not_lost_as_a_header(cast, options):
    study = Study(cast)
    assert study.asks(file("no-header.csv"), **options) == [{"header_rows": 0}, {"header_rows": 1}]
    study.load(file("no-header.csv"), header_rows=0, id_column="1", text_column="2", label_column="3")
    assert [each["label"] for each in finals(study)] == ["complaint", "praise", "complaint"]


def test_start_and_end_are_metadata_outside_an_address_project(cast):
    study = Study(cast)
    study.load(file("transcript.csv"))
    assert study.meta == [{"speaker": "A", "start": "0", "end": "4"}, {"speaker": "B", "start": "13", "end": "95"}]
    assert not Item.objects.filter(mention_start__isnull=False).exists()


def test_two_columns_of_notes_may_share_their_name(cast):
    study = Study(cast)
    study.load(file("repeated-header.csv"), annotator_columns=BOTH)
    assert (len(study.answers), study.meta) == (4, [{"notes (2)": "sure"}, {"notes (1)": "easy"}])


@pytest.mark.parametrize("options", [{}, {"annotator_columns": BOTH}, {"annotator_columns": BOTH, "id_column": "unit"}])
def test_agreement_comes_from_codes_alone(cast, options):
    study = Study(cast)
    study.load(file("codes-only.csv"), **options)
    assert sorted(Item.objects.values_list("key", flat=True)) == ["1", "2", "3"]
    assert alpha(study) == pytest.approx(4 / 9)


def test_a_respondents_id_need_not_be_the_items(cast):
    study = Study(cast)
    study.load("id,text\n1,Late.\n1,Dear.\n", columns={"id": "metadata"})
    assert (texts(study), study.meta) == (["Late.", "Dear."], [{"id": "1"}, {"id": "1"}])


def test_label_studios_table_of_choices_is_read_as_its_json(cast):
    study = Study(cast, "multilabel")
    study.load(file("ls-export-choices.csv"))
    assert (study.labels, len(study.answers), alpha(study), study.meta) == (["delay", "price"], 4, 1, [{}, {}])


@pytest.mark.parametrize(("name", "readers"), [("ls-export-spans.csv", 2), ("ls-export-utf16.tsv", 1)])
def test_label_studios_table_of_spans_is_read_as_its_json(cast, name, readers):
    study = Study(cast, "spans")
    study.load(file(name))
    assert list(study.answers.values()) == [[{"start": 8, "end": 12, "label": "LOC"}]] * readers
    assert texts(study)[0][8:12] == "Oslo"
