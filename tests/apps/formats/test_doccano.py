import json

import pytest

from apps.formats.records import Annotation, Comment, Final, Prediction, Record
from tests.apps.formats import zips
from tests.apps.formats.chance import (
    assert_damage_is_borne,
)
from tests.apps.formats.samples import answers_of, lines, spans

PARIS = {"id": 1, "text": "😀 Paris", "label": [[3, 8, "LOC"]], "Comments": []}
ENTITY = {"id": 5, "label": "LOC", "start_offset": 3, "end_offset": 8}


def zipped(**members):
    return zips.zipped({f"export/{name}.jsonl": text for name, text in members.items()})


@pytest.mark.parametrize(
    "row",
    [
        PARIS,
        {"id": 1, "text": "😀 Paris", "labels": [[3, 8, "LOC"]]},
        {"id": 1, "data": "😀 Paris", "label": [[3, 8, "LOC"]]},
        {"id": 1, "text": "😀 Paris", "entities": [ENTITY], "relations": []},
        {"id": 1, "text": "😀 Paris", "entities": [[3, 8, "LOC"]], "cats": []},
    ],
)
def test_every_shape_of_span_counts_utf16_units_and_a_lone_file_gives_finals(files, row):
    expected = Record("😀 Paris", "1", final=Final(spans((2, 7, "LOC"))))
    assert files.read(lines(row), answer_key="spans") == [expected]
    assert files.notes == {"spans whose offsets were converted from UTF-16 units": 1}


def test_an_offset_inside_a_character_or_past_the_text_is_refused(files):
    cut, past = files.read(
        lines(PARIS | {"label": [[1, 4, "X"]]}, PARIS | {"label": [[3, 9, "X"]]}), answer_key="spans"
    )
    assert "cuts a character" in cut.cause
    assert "outside the text" in past.cause


def test_in_a_zip_the_files_name_is_the_annotator(files):
    content = zipped(idle="", admin=lines(PARIS), **{"j.doe": lines(PARIS | {"Comments": ["Texas?"]})})
    admin, doe = files.read(content, answer_key="spans")
    assert (admin.id, doe.id, admin.final) == ("1", "1", None)
    assert answers_of(admin) | answers_of(doe) == dict.fromkeys(["admin", "j.doe"], spans((2, 7, "LOC")))
    assert doe.comments == [Comment("j.doe", "Texas?")]
    assert list(answers_of(*files.read(zipped(ana=lines(PARIS)), answer_key="spans"))) == ["ana"]


@pytest.mark.parametrize(("name", "row"), [("all", PARIS), ("train", {"text": "Hi", "label": [[0, 2, "X"]]})])
def test_a_shared_file_or_a_split_is_nobody(files, name, row):
    [item] = files.read(zipped(**{name: lines(row)}), answer_key="spans")
    assert item.final
    assert not item.annotations


def test_an_empty_list_is_no_answer_unless_it_was_approved(files):
    content = lines(PARIS | {"label": []}, PARIS | {"label": [], "annotation_approver": "ana"})
    assert [item.final for item in files.read(content, answer_key="spans")] == [None, Final(spans())]
    assert files.notes == {"empty answers read as not yet answered, since doccano writes both alike": 1}
    assert all(item.final for item in files.read(content, answer_key="spans", empty_is_answer=True))


def test_categories_are_a_label_or_labels(files):
    content = lines({"text": "a", "label": ["x", "x"], "site": "forum"}, {"text": "b", "label": ["x", "y"]})
    one, two = files.read(content)
    assert one == Record("a", meta={"site": "forum"}, final=Final({"label": "x"}))
    assert "multilabel project" in two.cause
    assert files.read(content, answer_key="labels")[1].final == Final({"labels": ["x", "y"]})
    assert "holds categories" in files.refusal(content, answer_key="spans")
    assert "holds spans" in files.refusal(lines(PARIS))


def test_what_the_project_cannot_hold_is_counted(files):
    row = {"text": "😀 Paris", "entities": [ENTITY], "cats": ["trip"], "relations": [{}], "Comments": ["?"]}
    assert files.read(lines(row)) == [Record("😀 Paris", final=Final({"label": "trip"}))]
    assert files.notes == {
        'answers under "entities" not kept': 1,
        "relations not kept": 1,
        "comments not kept, since the file does not say whose they are": 1,
    }


def test_two_fitting_keys_need_a_layer(files):
    content = lines({"text": "Hi", "label": ["a"], "cats": ["b"], "Comments": []})
    assert "--layer" in files.refusal(content)
    assert files.read(content, layer="cats")[0].final == Final({"label": "b"})


def test_the_oldest_export_names_users_on_each_annotation(files):
    given = [ENTITY | {"label": 2, "user": 1}, ENTITY | {"label": 3, "user": 4}]
    row = {"text": "😀 Paris", "annotations": given, "meta": {"a": 1}, "annotation_approver": None}
    [item] = files.read(lines(row), answer_key="spans")
    assert (item.meta, answers_of(item)) == ({"a": 1}, {"1": spans((2, 7, "2")), "4": spans((2, 7, "3"))})


@pytest.mark.parametrize(
    "row",
    [
        {"text": "Hi", "label": "x"},
        {"text": "Hi", "labels": []},
        {"text": "Hi", "labels": ["x"], "annotator": "a"},
        {"text": "Hi", "entities": [[0, 2, "X"]]},
        {"text": "Hi", "final": {"label": "x"}, "Comments": [{"by": "a", "text": "?"}]},
    ],
)
def test_plain_json_lines_are_not_taken_for_doccano(files, row):
    assert files.detect(lines(row)) == "jsonl"


def test_an_export_shows_one_answer_and_says_what_doccano_will_not(files):
    paris, nested = spans((2, 7, "LOC")), spans((0, 7, "A"), (2, 7, "B"))
    items = [
        Record("😀 Paris", "1", annotations=[Annotation("ana", paris), Annotation("ben", paris)]),
        Record("😀 Paris", "2", annotations=[Annotation("ana", paris), Annotation("ben", spans())]),
        Record("😀 Paris", "3", {"site": "forum"}, final=Final(nested)),
        Record("😀 Paris", "4", final=Final(spans())),
    ]
    rows = [json.loads(line) for line in files.write(items, "doccano", answer_key="spans").splitlines()]
    assert [row["label"] for row in rows] == [[[3, 8, "LOC"]], [], [[0, 8, "A"], [3, 8, "B"]], []]
    assert len({tuple(row) for row in rows}) == 1
    assert sorted(files.notes.values()) == [1, 1, 1, 4]


def test_work_done_in_doccano_on_our_export_is_added_to_what_it_carried(files):
    item = Record("Hi", "c1", annotations=[Annotation("ana", {"label": "a"})])
    exported = files.write([item], "doccano")
    assert files.read(zipped(forum=exported)) == [item]
    changed = lines(json.loads(exported) | {"label": ["b"], "Comments": []})
    assert answers_of(*files.read(zipped(ben=changed))) == {"ana": {"label": "a"}, "ben": {"label": "b"}}
    assert files.read(changed)[0].final == Final({"label": "b"})


def test_a_damaged_file_gives_items_or_a_clear_error(files):
    answer = {"label": "a"}
    item = Record("Hi", "1", {"id": 1}, (0, 1), [Annotation("a", answer)], Final(answer), Prediction("t", answer))
    samples = [
        [json.loads(files.write([item], "doccano"))],
        [PARIS | {"Comments": ["?", {"comment": "!"}], "annotator": "a"}],
        [{"data": "😀 Paris", "entities": [ENTITY], "cats": ["a"], "relations": [{}], "meta": {}}],
        [
            {
                "text": "😀 Paris",
                "annotations": [ENTITY | {"user": 1}, {"label": 1, "user": 2}],
                "annotation_approver": 1,
            }
        ],
    ]
    assert_damage_is_borne(files, samples, "doccano")
