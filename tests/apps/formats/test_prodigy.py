import json
import tracemalloc
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.formats import registry
from apps.formats.records import ANSWER_KEYS, Annotation, Final, FormatError, Prediction, ReadOptions, Record
from tests.apps.formats.test_properties import json_values, names, quick, strings
from tests.shared_data import shared

ROME = {"start": 3, "end": 7, "label": "LOC"}


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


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


@st.composite
def projects(draw):
    key, records = draw(st.sampled_from(ANSWER_KEYS)), []
    for number in range(draw(st.integers(1, 3))):
        text = draw(names)
        extents = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
        spans = st.builds(lambda at, label: {"start": at[0], "end": at[1], "label": label}, extents, names)
        kinds = {"label": names, "labels": st.lists(names, max_size=2), "spans": st.lists(spans, max_size=3)}
        answers = st.fixed_dictionaries({key: kinds[key]})
        annotation = st.builds(Annotation, names, answers, st.sampled_from([None, "2024-05-17T09:30:00+00:00"]))
        record = Record(text, str(number), draw(st.dictionaries(strings, json_values(strings), max_size=2)))
        record.mention = draw(st.none() | extents.map(tuple))
        record.annotations = draw(st.lists(annotation, max_size=2, unique_by=lambda each: each.annotator))
        records.append(replace(record, final=draw(st.none() | st.builds(Final, answers))))
    return key, records


@quick
@given(projects())
def test_written_then_read_keeps_ids_metadata_mentions_annotations_and_finals(files, project):
    key, records = project
    content = files.write(records, "prodigy", answer_key=key, labels=("a", "b"))
    assert not files.notes
    assert files.read(content, answer_key=key) == records
    for row in map(json.loads, content.splitlines() if key == "spans" else []):
        assert "".join(token["text"] + " " * token["ws"] for token in row["tokens"]) == row["text"]


def test_memory_does_not_grow_with_the_file(files):
    path = files.save(lines(*(task(by, text=f"{n} " + "word " * 1200) for by in "ab" for n in range(1000))))
    tracemalloc.start()
    rows = registry.read(path, format=None, options=ReadOptions("spans"), notes=Counter())
    count = sum(len(row.annotations) == 2 for row in rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 1000
    assert peak < path.stat().st_size / 2


SOUND = {"spans": [ROME], "accept": ["x"], "label": "x", "cats": {"x": 1}, "tokens": [{"start": 0, "end": 2}] * 2}
KEYS = ["answer", "options", "versions", "sessions", "_view_id", "_session_id", "_timestamp", "meta", "score", *SOUND]
INNER = st.sampled_from([*KEYS, "start", "end", "id", "text", "token_start", "token_end"])
junk = json_values(INNER) | st.sampled_from(["accept", "choice", "ner", "review", 0, 1])
junk |= st.lists(st.dictionaries(INNER, junk, max_size=3).flatmap(lambda d: st.sampled_from([d, ROME | d])), max_size=2)
tasks = st.builds(
    lambda sound, faulty: task(**{key: SOUND[key] for key in sound} | faulty),
    st.sets(st.sampled_from(list(SOUND))),
    st.dictionaries(st.sampled_from(KEYS), junk, max_size=2),
)


@settings(quick, max_examples=200)
@given(st.lists(tasks, min_size=1, max_size=2), st.sampled_from(ANSWER_KEYS), st.sampled_from([None, "answer"]))
def test_any_tasks_give_items_or_a_clear_error(files, rows, key, column):
    try:
        found = files.read(lines(*rows), "prodigy", answer_key=key, label_column=column)
    except FormatError as error:
        assert str(error)
    else:
        records = [row for row in found if isinstance(row, Record)]
        assert not records or files.read(files.write(records, "jsonl"), "jsonl") == records
