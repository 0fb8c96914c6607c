"""Further shapes of coders' tables and tools' exports, and ordinary files that only resemble them."""

import io
import json

import openpyxl
import pytest

from tests.misread.raters import Study, zipped
from tests.misread.test_tables import BOTH, finals, texts

pytestmark = pytest.mark.django_db
ANA = "id,text,label\n1,Late.,bad\n2,Kind.,good\n"
BO = "id,text,label\n1,Late.,bad\n2,Kind.,bad\n"
ANSWERS = {("Late.", "ana"): "bad", ("Kind.", "ana"): "good", ("Late.", "bo"): "bad", ("Kind.", "bo"): "bad"}


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def workbook(**sheets):
    book, content = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, table in sheets.items():
        sheet = book.create_sheet(name)
        for line in table.splitlines():
            sheet.append(line.split(","))
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize("mark", ["#N/D", "none", "-1", "9"])
def test_other_gaps_among_ratings_are_asked_about(cast, mark):
    study = Study(cast)
    study.choose(study.asks(f"text,ana,bo\nA.,1,1\nB.,2,{mark}\nC.,3,3\n", annotator_columns=BOTH)[0])
    assert (study.labels, len(study.answers)) == (["1", "2", "3"], 5)


def test_a_scale_may_run_from_minus_one(cast):
    study = Study(cast)
    study.load("text,label\nA.,-1\nB.,0\nC.,1\n")
    assert finals(study) == [{"label": "-1"}, {"label": "0"}, {"label": "1"}]


def test_a_gap_in_flat_json_is_asked_about(cast):
    study = Study(cast)
    study.choose(study.asks(lines({"text": "A.", "label": "bad"}, {"text": "B.", "label": "NA"}))[0])
    assert (texts(study), finals(study)) == (["A.", "B."], [{"label": "bad"}])


def test_a_gap_within_a_list_is_no_label(cast):
    study = Study(cast, "multilabel")
    study.load("text,label\nA.,delay|NA\nB.,NA|NA\n", missing=["NA"])
    assert finals(study) == [{"labels": ["delay"]}]


@pytest.mark.parametrize(
    "content", ["text,label\nA.,delay、price\n", lines({"text": "A.", "labels": "delay, price"})], ids=["csv", "json"]
)
def test_other_lists_are_asked_about(cast, content):
    study = Study(cast, "multilabel")
    study.choose(study.asks(content)[0])
    assert finals(study) == [{"labels": ["delay", "price"]}]


@pytest.mark.parametrize(
    "content",
    [
        "HITId,WorkerId,AssignmentStatus,text,label\nH,ana,Approved,A.,bad\nH,bo,Rejected,A.,good\n",
        "HITId,WorkerId,Input.text,Answer.taskAnswers\n" + 'H,ana,A.,"[{""tone"":{""bad"":true,""good"":false}}]"\n',
        "text,_worker_id,_tainted,label\nA.,ana,false,bad\nA.,bo,true,good\n",
        lines(
            {"text": "A.", "annotator": "ana", "label": "bad", "status": "submitted"},
            {"text": "A.", "annotator": "bo", "label": "good", "status": "discarded"},
        ),
    ],
    ids=["renamed", "form", "tainted", "json"],
)
def test_a_crowds_accepted_work_is_read(cast, content):
    study = Study(cast)
    study.load(content)
    assert study.answers == {("A.", "ana"): "bad"}


def test_an_items_own_status_voids_nothing(cast):
    study = Study(cast)
    study.load("text,annotator,label,status\nA.,ana,bad,cancelled\nA.,bo,bad,cancelled\n")
    assert (len(study.answers), study.meta) == (2, [{"status": "cancelled"}])


def test_a_fact_about_the_item_is_not_among_the_labels(cast):
    study = Study(cast, "multilabel")
    study.load("text,annotator,is_reply,delay,price\nA.,ana,1,1,0\nA.,bo,1,1,1\n")
    assert study.answers == {("A.", "ana"): ["delay"], ("A.", "bo"): ["delay", "price"]}


def test_each_coders_columns_of_labels_are_their_own(cast):
    study, content = Study(cast, "multilabel", ["delay", "price"]), "text,ana_delay,ana_price,bo_delay,bo_price\n"
    for choice in study.asks(content + "A.,1,0,1,1\n")[:2]:
        study.load(content + "A.,1,0,1,1\n", **choice)
    assert study.answers == {("A.", "ana"): ["delay"], ("A.", "bo"): ["delay", "price"]}


@pytest.mark.parametrize(
    "content",
    [
        zipped(ana=ANA, bo=BO.replace("label", "tone")),
        zipped(ana=ANA.replace("label", "ana"), bo=BO.replace("label", "bo")),
        zipped(ana=ANA, bo=BO, codebook="code,meaning\nbad,The writer is not pleased\n"),
        zipped(ana_batch1=ANA, bo_batch1=BO),
        workbook(texts="id,text\n1,Late.\n2,Kind.", ana="id,label\n1,bad\n2,good", bo="id,label\n1,bad\n2,bad"),
    ],
    ids=["renamed", "named after the coder", "codebook", "batches", "texts apart"],
)
def test_coders_files_need_not_be_alike(cast, content):
    study = Study(cast)
    study.load(content)
    assert study.answers == ANSWERS
    assert 'coders named after their files or sheets ("ana", "bo"): 2' in study.said


def test_a_row_of_questions_is_asked_about(cast):
    study = Study(cast)
    content = "Q1,Q2\nTell us more,How was it overall?\nLate.,bad\nDear.,bad\n"
    study.choose(study.asks(content, text_column="Q1", label_column="Q2")[0])
    assert texts(study) == ["Late.", "Dear."]


def test_label_studios_choices_are_taken_from_beside_its_spans(cast):
    study, spans = Study(cast), '"[{""start"":0,""end"":4,""text"":""Late"",""labels"":[""X""]}]"'
    study.load(f"annotation_id,annotator,id,label,lead_time,sentiment,site,text\n1,ana,7,{spans},2.5,bad,web,Late.\n")
    assert (study.answers, study.meta) == ({("Late.", "ana"): "bad"}, [{"site": "web"}])


@pytest.mark.parametrize(
    "meta",
    [
        {"is_reply": "1", "verified": "0"},
        {"body": "[deleted]", "subreddit": "buses", "author": "ana"},
        {"mention": "@metro", "final": True},
    ],
)
def test_metadata_stays_metadata(cast, meta):
    study, other = Study(cast, "multilabel"), {"verified": "1"}
    study.load(lines({"text": "Late.", **meta}, {"text": "Kind.", **other}))
    assert (texts(study), study.meta, finals(study)) == (["Late.", "Kind."], [meta, other], [])


def test_a_word_among_numbers_is_no_header(cast):
    study = Study(cast)
    study.load("text,year\nThe bus was late.,unknown\nKind.,2004\nDear.,2005\n")
    assert len(texts(study)) == 3
