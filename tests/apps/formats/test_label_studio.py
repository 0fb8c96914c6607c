import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.formats.records import Annotation, Comment, Final, Prediction, Record
from tests.apps.formats.chance import assert_damage_is_borne
from tests.apps.formats.samples import answers_of, spans
from tests.shared_data import shared


def choice(*labels, name="mood"):
    return {"from_name": name, "to_name": "text", "type": "choices", "value": {"choices": list(labels)}}


def region(start, end, text, *labels):
    value = {"start": start, "end": end, "text": text, "labels": list(labels or ["LOC"])}
    return {"from_name": "ner", "to_name": "text", "type": "labels", "value": value}


def by(who, *result, **more):
    return {"completed_by": who, "result": list(result), **more}


def task(*annotations, text="Hi", **more):
    return {"id": 1, "data": {"text": text}, "annotations": list(annotations), **more}


def row(id, annotator, data=(), **answers):
    """As JSON-MIN orders its keys."""
    return {"text": "😀 Paris", **dict(data), "id": id, **answers, "annotator": annotator, "annotation_id": annotator}


def read(files, *rows, **options):
    return files.read(json.dumps(rows, indent=2), **options)


def test_a_real_export_is_read_with_the_text_that_its_question_points_to(files):
    content = shared("exports/label-studio-choices.json").read_bytes()
    assert files.detect(content) == "label-studio"
    [item] = files.read(content)
    assert (item.id, item.text, item.meta["title"]) == ("4", "rawWork:spotify:publisher:WCPWW008648058000", "TAN BAI")
    answer = {"label": 'Yes " "" \n \t \t а б в \n'}
    assert item.annotations == [Annotation("test@heartex.com", answer, "2022-11-04T18:50:53.017134Z", seconds=10.744)]
    assert files.texts(content, text_column="Title") == ["TAN BAI"]


def test_annotators_are_numbers_or_emails_and_a_skip_is_no_answer(files):
    [item] = read(files, task(by(3, choice("a")), by({"email": "b@x.org"}, choice("b")), by(4, was_cancelled=True)))
    assert (answers_of(item), item.final) == ({"3": {"label": "a"}, "b@x.org": {"label": "b"}}, None)
    assert files.notes == {"skips not kept": 1}


def test_a_nameless_answer_is_the_final_only_if_it_stands_alone(files):
    alone, among = read(files, task(by(None, choice("a"))), task(by(None, choice("a")), by(1, choice("b"))))
    assert (alone.final, alone.annotations) == (Final({"label": "a"}), [])
    assert (among.final, list(answers_of(among))) == (None, ["unknown-1", "1"])


def test_ground_truth_is_the_final_unless_there_are_two(files):
    truth = by(1, choice("a"), ground_truth=True)
    one, two = read(files, task(truth, by(2, choice("b"))), task(truth, by(2, choice("b"), ground_truth=True)))
    assert (one.final, len(one.annotations), two.final, len(two.annotations)) == (Final({"label": "a"}), 2, None, 2)
    assert files.notes == {"items with no final, since their ground truths differ": 1}


def test_a_persons_latest_annotation_is_kept(files):
    [item] = read(files, task(by(1, choice("new"), updated_at="2024-02"), by(1, choice("old"), updated_at="2024-01")))
    assert answers_of(item) == {"1": {"label": "new"}}
    assert files.notes == {"earlier annotations by the same person not kept": 1}


def test_predictions_and_the_prelabel_on_screen_are_kept(files):
    guess = {"model_version": "m2", "score": 0.5, "result": [choice("a")]}
    [item] = read(files, task(by(1, choice("b"), prediction=guess), predictions=[7, {"result": [choice("b")]}, guess]))
    assert item.prediction == Prediction("m2", {"label": "a"}, 0.5)
    assert item.annotations[0].prelabel == {"tagger": "m2", "label": "a", "score": 0.5}
    assert item.other_predictions == [Prediction("imported", {"label": "b"})]
    assert files.notes.total() == 1


def test_older_shapes_and_storage_files_are_read(files):
    old = {"id": 1, "data": {"$undefined$": "Hi"}, "completions": [by(1, choice("a"), created_at=0), {"skipped": True}]}
    stored = by(1, choice("a"), created_at="1970-01-01T00:00:00+00:00", task={"id": 1, "data": {"text": "Hi"}})
    expected = Record("Hi", "1", annotations=[Annotation("1", {"label": "a"}, "1970-01-01T00:00:00+00:00")])
    assert read(files, old) == files.read(json.dumps(stored)) == [expected]


@pytest.mark.parametrize(
    ("text", "regions", "extents"),
    [
        ("😀 Paris", [(2, 7, "Paris")], [(2, 7)]),
        ("😀 Paris", [(3, 8, "Paris")], [(2, 7)]),
        ("😀 aaa Rome", [(3, 4, "a"), (7, 11, "Rome")], [(2, 3), (6, 10)]),
        ("😀 New\nYork", [(3, 11, "New\\nYork")], [(2, 10)]),
        ("  Rome ", [(1, 7, "Rome")], [(1, 7)]),
        ("😀 Paris", [(2, 7, None)], [(2, 7)]),
    ],
)
def test_the_quoted_text_decides_how_offsets_count(files, text, regions, extents):
    [item] = read(files, task(by(1, *(region(*each) for each in regions)), text=text), answer_key="spans")
    assert answers_of(item) == {"1": spans(*((*each, "LOC") for each in extents))}


@pytest.mark.parametrize(
    ("text", "regions", "extents"),
    [
        ("in New\xa0York", [(3, 11, "New York")], [(3, 11)]),
        ("in New\r\nYork!", [(3, 11, "New\\nYork")], [(3, 12)]),
        ("in Cafe\u0301", [(3, 8, "Café")], [(3, 8)]),
        ("a   b Oslo c", [(4, 8, "Oslo")], [(6, 10)]),
        ("😀\r\n😀\r\n\r\nOslo is cold", [(7, 11, "Oslo")], [(8, 12)]),
        ("a\r\nb\r\nha ha ha Oslo", [(4, 6, None), (13, 17, "Oslo")], [(6, 8), (15, 19)]),
        ("a\r\nNorth Bay is", [(2, 11, "rth Ba")], [(3, 12)]),
        ("to North Bay", [(3, 8, "North Bay")], [(3, 8)]),
    ],
)
def test_a_quotation_may_differ_as_the_editor_changes_it(files, text, regions, extents):
    test_the_quoted_text_decides_how_offsets_count(files, text, regions, extents)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(["a", " ", "\r\n", "\n", "😀"]), max_size=8).map("".join), st.booleans(), st.booleans())
def test_a_span_is_found_however_the_text_before_it_was_counted(files, before, folds, in_units):
    counted = before.replace("\r\n", "\n") if folds else before
    start = len(counted.encode("utf-16-le")) // 2 if in_units else len(counted)
    extent = (len(before), len(before) + 4)
    test_the_quoted_text_decides_how_offsets_count(files, f"{before}Oslo is", [(start, start + 4, "Oslo")], [extent])


def test_a_refusal_shows_where_long_quotations_differ(files):
    words = "the same few words " * 6
    [bad] = read(files, task(by(1, region(0, len(words) + 4, words + "Oslo")), text=words + "Rome"), answer_key="spans")
    assert 'should read "…w words Oslo", but the text there is "…w words Rome"' in bad.cause


def test_a_span_that_quotes_other_words_is_refused(files):
    [bad] = read(files, task(by(1, region(0, 4, "Oslo")), text="Rome, Oslo"), answer_key="spans")
    assert 'should read "Oslo", but the text there is "Rome"' in bad.cause


def test_no_spans_is_an_answer_and_an_unseen_task_has_none(files):
    empty, unseen = read(files, task(by(1)), task(), answer_key="spans")
    assert (answers_of(empty), answers_of(unseen)) == ({"1": spans()}, {})


def test_the_question_that_fits_the_project_is_taken_and_the_others_are_counted(files):
    both = task(by(1, choice("a"), choice("x", "y", name="tags"), region(0, 2, "Hi", "A", "B"), {"type": "relation"}))
    expected = {"label": {"label": "a"}, "labels": {"labels": ["x", "y"]}, "spans": spans((0, 2, "A"), (0, 2, "B"))}
    for key, answer in expected.items():
        assert answers_of(*read(files, both, answer_key=key)) == {"1": answer}
        assert (files.notes["relations not kept"], files.notes.total()) == (1, 3)


def test_two_fitting_questions_need_a_layer(files):
    content = json.dumps([task(by(1, choice("a"), choice("x", name="topic")))])
    assert 'Take "mood": --layer mood Take "topic": --layer topic' in files.refusal(content)
    assert answers_of(*files.read(content, layer="Topic")) == {"1": {"label": "x"}}
    assert 'no question "tone"' in files.refusal(content, layer="tone")
    assert "asks for spans" in files.refusal(content, answer_key="spans")


def test_ratings_and_taxonomies_are_labels(files):
    for value, label in (({"rating": 4}, "4"), ({"taxonomy": [["Animal", "Cat"]]}, "Animal / Cat")):
        assert answers_of(*read(files, task(by(1, {"from_name": "q", "value": value})))) == {"1": {"label": label}}


def test_an_unclear_text_key_is_asked_for_unless_a_span_quotes_it(files):
    data = {"data": {"a": "Rome", "b": "Oslo"}}
    assert "--text-column" in files.refusal(json.dumps([task(by(1, choice("x"))) | data]))
    [item] = read(files, task(by(1, region(0, 4, "Oslo"))) | data, answer_key="spans")
    assert (item.text, item.meta) == ("Oslo", {"a": "Rome"})


def test_the_first_answer_may_come_after_many_unanswered_tasks(files):
    assert answers_of(read(files, *[task()] * 1100, task(by(1, choice("a"))))[-1]) == {"1": {"label": "a"}}


def test_minimal_rows_with_one_id_are_one_item(files):
    site = {"site": "forum"}
    rows = row(1, 1, site, mood="a"), row(1, 2, site, mood={"choices": ["a", "b"]}), row(2, 1, site), row(3, None, site)
    both, empty, unseen = read(files, *rows, answer_key="labels")
    assert (both.meta, answers_of(both)) == (site, {"1": {"labels": ["a"]}, "2": {"labels": ["a", "b"]}})
    assert (answers_of(empty), unseen) == ({"1": {"labels": []}}, Record("😀 Paris", "3", site))
    assert "multilabel project" in read(files, *rows)[0].cause


def test_minimal_spans_are_checked_too(files):
    [item] = read(files, row(1, 1, ner=[region(3, 8, "Paris")["value"]]), answer_key="spans")
    assert answers_of(item) == {"1": spans((2, 7, "LOC"))}


def test_minimal_data_is_never_taken_for_the_answer_on_a_guess(files):
    [item] = read(files, row(1, 1, {"site": "forum"}, mood="a"))
    assert (item.meta, answers_of(item)) == ({"site": "forum"}, {"1": {"label": "a"}})
    shuffled = json.dumps([row(1, 1, {"site": "forum"}, mood="a")], sort_keys=True)
    assert "--layer" in files.refusal(shuffled)
    assert files.read(shuffled, layer="mood") == [item]


@pytest.mark.parametrize(
    "line",
    [
        {"id": 1, "text": "Hi", "annotator": "a", "label": "x", "created_at": "2024"},
        {"id": 1, "text": "Hi", "annotator": "a", "spans": [{"start": 0, "end": 1, "label": "x"}]},
        {"text": "Hi", "data": {"a": 1}, "annotations": [{"annotator": "a", "label": "x"}]},
    ],
)
def test_plain_json_lines_are_not_taken_for_label_studio(files, line):
    assert files.detect(json.dumps(line)) == "jsonl"


def test_an_export_is_what_label_studio_accepts(files):
    answer = spans((2, 7, "LOC"))
    readings = [Annotation("ana", spans()), Annotation("ben", answer)]
    item = Record("😀 Paris", "7", annotations=readings, final=Final(answer), comments=[Comment("ana", "?")])
    [written] = json.loads(files.write([item], "label-studio", answer_key="spans"))
    empty, truth = written["annotations"]
    assert (empty["result"], empty["ground_truth"], truth["ground_truth"]) == ([], False, True)
    assert truth["result"][0]["value"] == {"start": 2, "end": 7, "text": "Paris", "labels": ["LOC"]}
    assert "completed_by" not in truth
    assert files.notes["comments not written"] == 1
    assert json.loads(files.write([], "label-studio")) == []


def test_names_come_back_after_label_studio_has_credited_the_importer(files):
    item = Record("Hi", "7", annotations=[Annotation("ana", {"label": "a"}), Annotation("ben", {"label": "b"})])
    [written] = json.loads(files.write([item], "label-studio"))
    kept = [
        each | {"id": 50 + each["id"], "import_id": each["id"], "completed_by": 1} for each in written["annotations"]
    ]
    [back] = read(files, written | {"id": 9, "annotations": [*kept, by(1, choice("c", name="label"), id=1)]})
    assert (back.id, list(answers_of(back))) == ("7", ["ana", "ben", "1"])

    ana, ben = (row(9, 1, written["data"], label=label) | {"annotation_id": n} for n, label in ((51, "a"), (52, "b")))
    assert answers_of(*read(files, ben, ana)) == answers_of(item)
    assert "export as JSON" in read(files, ben)[0].cause


def test_a_damaged_file_gives_items_or_a_clear_error(files):
    answer = {"label": "a"}
    item = Record("Hi", "1", {"id": 1}, (0, 1), [Annotation("a", answer)], Final(answer), Prediction("t", answer))
    guess = {"model_version": "m", "score": 1, "result": [choice("a"), region(2, 7, "Paris")]}
    full = by({"email": "a"}, *guess["result"], lead_time=1, created_at=5, prediction=guess, reviews=[])
    ours = json.loads(files.write([item], "label-studio"))
    samples = [
        ours,
        [task(full, text="😀 Paris", predictions=[guess], meta={}, drafts=[])],
        [row(1, 1, mood="a", ner=[region(3, 8, "Paris")["value"]]), row(1, 2, mood={"choices": ["a"]})],
        [row(1, 1, ours[0]["data"], label="a")],
    ]
    assert_damage_is_borne(files, samples, "label-studio")
