import json
from collections import Counter

import pytest

from apps.formats.records import Annotation, Final, Prediction, Record
from tests.apps.formats.chance import assert_damage_is_borne
from tests.apps.formats.samples import answers_of, lines
from tests.shared_data import shared

ROME = {"start": 3, "end": 7, "label": "LOC"}


def task(by=None, answer="accept", **fields):
    return {"text": "To Rome", "_task_hash": 1, "answer": answer, "_annotator_id": by} | fields


def test_the_span_sample_has_its_spans_and_metadata(files):
    content = shared("exports/prodigy-spans.jsonl").read_bytes()
    rows = files.read(content, answer_key="spans")
    assert (len(rows), sum(len(row.final.answer["spans"]) for row in rows), files.notes) == (100, 47, {})
    assert rows[-1].final.answer == {"spans": [{"start": 22, "end": 31, "label": "FASHION_BRAND"}]}
    assert (rows[0].final.answer, rows[0].meta) == ({"spans": []}, {"section": "malefashionadvice"})


def test_the_spacy_sample_gives_one_label_or_a_set(files):
    content = shared("exports/spacy-cats.jsonl").read_bytes()
    assert Counter(row.final.answer["label"] for row in files.read(content)) == {"OTHER": 67, "DOCUMENTATION": 33}
    assert files.read(content, answer_key="labels")[0].final.answer == {"labels": ["OTHER"]}


@pytest.mark.parametrize(
    ("row", "format"),
    [
        ({"_input_hash": 1}, "prodigy"),
        ({"spans": [ROME], "answer": "reject"}, "prodigy"),
        ({"cats": {"a": 1}}, "prodigy"),
        ({"spans": [ROME]}, "jsonl"),
        ({"label": "x", "answer": "Paris"}, "jsonl"),
        ({"answer": "accept"}, "jsonl"),
        ({"cats": ["Tom"]}, "jsonl"),
        ({"cats": {"a": 1}, "label": "x"}, "jsonl"),
        ({"_task_hash": 1, "final": {"label": "x"}}, "jsonl"),
    ],
)
def test_a_native_file_is_never_taken_for_prodigy(files, row, format):
    assert files.detect(lines({"text": "To Rome"} | row)) == format


def test_a_rejection_far_into_a_native_file_is_not_read_as_a_final(files):
    assert "--format prodigy" in files.read(lines(*[{"text": "a"}] * 200, task(answer="reject", label="x")))[-1].cause


def test_rows_of_one_text_are_one_item_and_only_accept_is_an_annotation(files):
    content = lines(
        task("ann", spans=[ROME], _timestamp=86400),
        task(text="Unseen", answer="ignore"),
        task(_session_id="bob", _view_id="ner_manual"),
        task("cy", "reject", spans=[ROME]),
    )
    rome, unseen = files.read(content, answer_key="spans")
    assert rome.annotations == [
        Annotation("ann", {"spans": [ROME]}, "1970-01-02T00:00:00+00:00"),
        Annotation("bob", {"spans": []}),
    ]
    assert (rome.final, unseen.final, unseen.annotations) == (None, None, [])
    assert sorted(files.notes.values()) == [1, 1, 2]
    assert files.read(lines(task("dee")), answer_key="spans")[0].id == rome.id


def test_a_persons_latest_answer_stands_and_distinct_ids_stay_apart(files):
    [row] = files.read(lines(task("a", accept=["new"], _timestamp=9), task("a", accept=["old"], _timestamp=1)))
    assert row.annotations[0].answer == {"label": "new"}
    assert files.notes["answers replaced by a later one from the same person"] == 1
    assert [row.id for row in files.read(lines(task(id=1), task(id=2)))] == ["1", "2"]


def test_a_session_named_by_its_time_is_no_person(files):
    [row] = files.read(lines(task("2024-05-17_09-30-00", accept=[1], options=[{"id": 1, "text": "Glad"}])))
    assert (row.annotations, row.final) == ([], Final({"label": "Glad"}))


@pytest.mark.parametrize(
    "span", [{"start": 2, "end": 7}, {"start": 3, "end": 8, "text": "Paris"}, {"token_start": 1, "token_end": 1}]
)
def test_a_span_is_placed_by_code_points_its_quoted_text_or_its_inclusive_tokens(files, span):
    tokens = [{"text": "😀", "start": 0, "end": 1}, {"text": "Paris", "start": 2, "end": 7}]
    [row] = files.read(lines(task(text="😀 Paris!", tokens=tokens, spans=[span | {"label": "L"}])), answer_key="spans")
    assert row.final.answer == {"spans": [{"start": 2, "end": 7, "label": "L"}]}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"spans": [ROME | {"text": "Oslo"}]}, 'covers "Rome", but says "Oslo"'),
        ({"spans": [ROME | {"end": 9}]}, "outside the text"),
        ({"answer": "maybe"}, "must be one of"),
        ({"_timestamp": 1e30}, "seconds since 1970"),
    ],
)
def test_a_faulty_task_is_named(files, fields, cause):
    assert cause in files.read(lines(task(**fields)), answer_key="spans")[0].cause


def test_yes_or_no_questions_are_put_together_for_each_person(files):
    content = lines(task("a", label="x"), task("a", "reject", label="y"), task("a", label="z"), task("b", label="x"))
    [row] = files.read(content, answer_key="labels")
    assert [each.answer for each in row.annotations] == [{"labels": ["x", "z"]}, {"labels": ["x"]}]
    assert files.read(content)[0].annotations[1].answer == {"label": "x"}
    to = {"start": 0, "end": 2, "label": "P"}
    [row] = files.read(lines(*(task(_view_id="ner", spans=[span]) for span in (ROME, to))), answer_key="spans")
    assert row.final.answer == {"spans": [ROME, to]}


def test_the_verdicts_themselves_can_be_the_labels(files):
    content = lines(task("a", label="x"), task("b", "reject", label="x"), task("a", "reject", label="y"))
    rows = files.read(content, label_column="answer")
    assert [(row.meta, [each.answer["label"] for each in row.annotations]) for row in rows] == [
        ({"label": "x"}, ["accept", "reject"]),
        ({"label": "y"}, ["reject"]),
    ]


def test_a_review_gives_the_final_and_its_versions_the_annotations(files):
    versions = [task(accept=["x"], sessions=["a", "b"]), task(accept=["y"], sessions=["c"])]
    [row] = files.read(lines(task("boss", _view_id="review", view_id="choice", accept=["x"], versions=versions)))
    assert row.final == Final({"label": "x"})
    assert [(each.annotator, each.answer["label"]) for each in row.annotations] == [("a", "x"), ("b", "x"), ("c", "y")]


def test_scores_and_unanswered_spans_are_predictions(files):
    [row] = files.read(lines({"text": "a", "cats": {"x": 0.2, "y": 0.7}}))
    assert (row.final, row.prediction) == (None, Prediction("imported", {"label": "y"}, 0.7))
    [row] = files.read(lines(task(answer=None, spans=[ROME])), answer_key="spans")
    assert (row.final, row.prediction.answer) == (None, {"spans": [ROME]})


def test_what_cannot_be_held_is_counted(files):
    row = task(spans=[ROME | {"answer": "reject"}], relations=[{}, {}], flagged=True, source="web", meta={"n": 1})
    assert files.read(lines(row), answer_key="spans")[0].meta == {"n": 1, "source": "web"}
    assert files.notes == {"relations not kept": 2, "flags not kept": 1, "rejected or ignored spans not kept": 1}


def test_each_highlighted_name_of_a_choice_task_is_an_item(files):
    rows = [task(_view_id="choice", accept=["x"], spans=[span]) for span in (ROME, {"start": 0, "end": 2})]
    assert [row.mention for row in files.read(lines(*rows))] == [(3, 7), (0, 2)]


def test_the_export_has_inclusive_tokens_and_ignores_what_nobody_saw(files):
    span = {"start": 4, "end": 12, "label": "LOC"}
    records = [Record("big New York", "1", final=Final({"spans": [span]})), Record("b", "2")]
    records[1].prediction = Prediction("t", {"spans": []})
    answered, unseen = map(json.loads, files.write(records, "prodigy", answer_key="spans").splitlines())
    assert (answered["spans"], answered["answer"]) == ([span | {"token_start": 1, "token_end": 2}], "accept")
    assert (unseen["answer"], "spans" in unseen, files.notes) == ("ignore", False, {"predictions not written": 1})


def test_a_first_look_stops_before_the_end_of_the_file(files):
    content = lines(task("a", accept=["x"]), task("b", accept=["x"]), task("c", accept=["x"]))
    assert list(answers_of(*files.read(content, most_rows=2))) == ["a", "b"]
    assert files.detect(f"[{content.replace(chr(10), ',')} broken") == "prodigy"


def test_a_damaged_file_gives_items_or_a_clear_error(files):
    tokens = [{"text": "To", "start": 0, "end": 2}, {"text": "Rome", "start": 3, "end": 7}]
    span = ROME | {"text": "Rome", "token_start": 1, "token_end": 1}
    choice = task("a", accept=[1], options=[{"id": 1, "text": "x"}], _view_id="choice", spans=[ROME], _timestamp=1)
    samples = [
        [task("a", spans=[span], tokens=tokens, meta={}), task("a", _view_id="ner", spans=[ROME])],
        [choice, task(label="x", _session_id="b"), task(answer=None, label="x", score=0.5)],
        [task(_view_id="review", view_id="choice", accept=["x"], versions=[choice | {"sessions": ["a"]}])],
        [{"text": "a", "cats": {"x": 1, "y": 0}}, task("a", cats={"x": 0.5})],
    ]
    assert_damage_is_borne(files, samples, "prodigy", label_column=[None, None, "answer"])
