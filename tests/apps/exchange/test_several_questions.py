"""Importing into a project that asks several questions, and items that have parts."""

import io
import json

import pytest

from apps.annotation import prelabels
from apps.annotation.models import Annotation, Retest
from apps.corpus.models import Final, Item
from apps.exchange import services
from apps.exchange.importing.options import ImportOptions
from apps.exchange.undoing.services import start_undo
from apps.jobs import running
from apps.jobs.running import JobRefused
from apps.taggers.models import Prediction
from tests.apps.exchange.exports import exported, lines
from tests.cast import STUDY
from tests.shared_data import shared

TONE = {"key": "tone", "kind": "label", "labels": ["calm", "angry"]}
TURNS = [{"id": "q", "speaker": "user", "text": "Hi 👋"}, {"id": "a", "speaker": "bot", "text": "Hello"}]


def line(key, **by_name):
    annotations = [{"annotator": name, "answers": answer} for name, answer in by_name.items()]
    return {"id": key, "text": f"Text {key}", "annotations": annotations}


def readings(project):
    rows = Annotation.objects.filter(project=project, is_current=True, is_blind=True)
    return {(key, name): answer for key, name, answer in rows.values_list("item__key", "annotator__username", "answer")}


def as_job(cast, project, rows, **options):
    content = rows if isinstance(rows, str) else "".join(json.dumps(row) + "\n" for row in rows)
    given = {"content": io.BytesIO(content.encode()), "name": "file", "options": ImportOptions(**options)}
    job = services.start_import(actor=cast.manager, project=project, send=False, **given)
    return running.run_at_once(job, lambda run: services.run_import(run, None))


def undo(cast, project, job):
    return start_undo(actor=cast.manager, project=project, job=job).message


def test_answers_finals_and_predictions_are_stored_by_key_and_only_once(cast):
    project = cast.study([*STUDY, {"key": "names", "kind": "spans"}])
    names = [{"start": 0, "end": 4, "label": "PER"}]
    first = {"severity": "mild", "types": ["sexist"], "why": "So", "names": {"spans": names, "relations": []}}
    rows = [
        line("1", x=first, y={"severity": "Mild", "types": ["sexist"], "why": None, "names": names}),
        line("2") | {"final": {"answers": {"severity": "none"}}},
        line("3") | {"prediction": {"tagger": "t", "answers": {"severity": "mild", "types": []}, "score": 0.5}},
    ]
    job = as_job(cast, project, rows)
    assert job.message == "Added 3 items, 2 annotations, 2 finals, 2 predictions."
    assert "Under “names”: Added 1 label: “PER”." in job.details
    agreed = {"severity": "mild", "types": ["sexist"], "names": names}
    assert readings(project) == {("1", "x"): agreed | {"why": "So"}, ("1", "y"): agreed}
    assert dict(Final.objects.values_list("item__key", "answer")) == {"1": agreed, "2": {"severity": "none"}}
    predictions = Prediction.objects.filter(is_prelabel=True).values_list("question__key", "answer")
    assert dict(predictions) == {"severity": {"severity": "mild"}, "types": {"types": []}}
    assert cast.load(project, rows).message == "Added nothing."

    again = as_job(cast, project, [line("3") | {"prediction": {"tagger": "t", "answers": first}}])
    undo(cast, project, again)
    assert dict(predictions.all()) == {"severity": {"severity": "mild"}, "types": {"types": []}}
    undo(cast, project, job)
    assert [question.label_names for question in project.about("names").question_list][-1] == []


def test_one_question_takes_its_kinds_name_or_its_key(cast):
    project = cast.study([TONE])
    cast.load(project, [{"id": "1", "text": "A", "label": "calm"}, line("2", x={"tone": "angry"})])
    assert Final.objects.get().answer == {"tone": "calm"}
    assert readings(project) == {("2", "x"): {"tone": "angry"}}


@pytest.mark.parametrize(
    "answer, cause",
    [
        ({"colour": "red"}, "There is no question “colour”"),
        ({"severity": "huge"}, "Under “severity”: “huge” is not one of"),
        ({"types": "sexist"}, "must be a list"),
        ({"why": 3}, "Under “why”"),
        ("mild", "must be a JSON object"),
    ],
)
def test_a_bad_value_is_named_with_its_question(cast, answer, cause):
    with pytest.raises(JobRefused) as refusal:
        cast.load(cast.study(), [line("1", x=answer)])
    assert cause in refusal.value.details[0]


def test_a_file_of_one_question_finds_it_or_asks(cast):
    project = cast.study([*STUDY, TONE, TONE | {"key": "reply"}])
    cast.load(project, [{"id": "1", "text": "A", "annotations": [{"annotator": "x", "label": "mild"}]}])
    rows = [{"id": "1", "annotations": [{"annotator": "x", "label": "calm"}]}]
    with pytest.raises(JobRefused, match="could be “tone” or “reply”"):
        cast.load(project, rows)
    cast.load(project, rows, question="reply")
    assert readings(project) == {("1", "x"): {"severity": "mild", "reply": "calm"}}


def test_a_tools_file_goes_to_the_only_question_that_can_take_it(cast):
    project = cast.study([TONE, {"key": "names", "kind": "spans"}])
    cast.load(project, "Ada B-PER\nwrote O\n\nBo B-PER\nread O\n")
    assert [list(answer) for answer in Final.objects.values_list("answer", flat=True)] == [["names"]] * 2


def test_a_further_question_joins_the_same_readings_and_can_be_undone(cast):
    project = cast.study([STUDY[0], TONE])
    cast.load(project, [line("1", x={"severity": "mild"}, y={"severity": "mild"})])
    before = readings(project)
    job = as_job(cast, project, "id,annotator,label\n1,x,calm\n1,y,angry\n", question="tone")
    assert job.message == "Added values to 2 stored answers."
    assert readings(project)["1", "y"] == {"severity": "mild", "tone": "angry"}
    assert Item.objects.get().state == Item.State.DISPUTE
    with pytest.raises(JobRefused, match="1 answer differs"):
        cast.load(project, [line("1", y={"tone": "calm"})])
    corrected = as_job(cast, project, [line("1", y={"tone": "calm"})], differing="replace")
    assert Final.objects.get().answer == {"severity": "mild", "tone": "calm"}
    undo(cast, project, corrected)
    assert undo(cast, project, job) == "Restored 2 answers."
    assert readings(project) == before and Final.objects.get().answer == {"severity": "mild"}


@pytest.mark.parametrize("in_one_file", [True, False])
@pytest.mark.parametrize("fate, kept", [("drop", {}), ("keep", {"types": ["racist"]})])
def test_a_value_that_its_condition_rules_out_is_asked_about(cast, in_one_file, fate, kept):
    project, none = cast.study(), {"severity": "none"}
    if not in_one_file:
        cast.load(project, [line("1", x=none, y=none)])
    given = none if in_one_file else {}
    rows = [line("1", x=given | {"types": ["racist"]}, y=given | {"types": []})]
    with pytest.raises(JobRefused, match="1 answer is to a question that did not apply: 1 to “types”"):
        cast.load(project, rows)
    cast.load(project, rows, ruled_out=fate)
    assert readings(project) == {("1", "x"): none | kept, ("1", "y"): none}


def test_a_row_that_breaks_a_condition_is_skipped_with_the_bad_rows(cast):
    project, none = cast.study(), {"severity": "none"}
    rows = [line("1", x=none | {"types": ["racist"]}), line("2", x=none | {"types": []}), line("3", x=none)]
    job = as_job(cast, project, rows, skip_bad=True)
    assert job.message == "Added 2 items, 2 annotations. Skipped 1 bad row."
    assert "line 1: It answers a question that did not apply. “types” is asked only where" in "".join(job.details)
    assert readings(project) == {("2", "x"): none, ("3", "x"): none}


def test_a_ranking_may_number_its_parts_and_an_empty_text_is_no_answer(cast):
    project = cast.study([{"key": "order", "kind": "ranking"}, {"key": "why", "kind": "text"}])
    parts = [{"id": 1, "text": "Yes"}, {"id": 2, "text": "No"}]
    cast.load(project, [line("1", x={"order": [2, 1], "why": " "}) | {"text": None, "parts": parts}])
    assert readings(project) == {("1", "x"): {"order": ["2", "1"]}}
    assert lines(exported(cast, project))[0]["parts"] == [{"id": "1", "text": "Yes"}, {"id": "2", "text": "No"}]


@pytest.mark.parametrize(
    "given",
    [
        [("t", {"severity": "mild", "types": ["sexist"]}), ("u", {"severity": "none", "types": []})],
        [("t", {"severity": "mild"}), ("u", {"types": []}), ("t", {"types": ["sexist"]})],  # u's is the pre-label
    ],
)
def test_a_taggers_answers_are_exported_together_and_keep_their_pre_labels(cast, given):
    project, predictions = cast.study(), [{"tagger": tagger, "answers": answer} for tagger, answer in given]
    cast.load(project, [line("1") | {"predictions": predictions}])
    [row] = lines(exported(cast, project))
    assert (row["prediction"], row["predictions"]) == (predictions[0], predictions)


def test_each_scale_and_each_twin_is_asked_about_by_itself(cast):
    project = cast.study([{"key": key, "kind": "label", "scale": "ordinal"} for key in ("size", "heat")])
    rows = [line("1", x={"size": "large", "heat": "hot"}, y={"size": "small", "heat": "cold"})]
    with pytest.raises(JobRefused, match="Under “size”: The scale is ordinal"):
        cast.load(project, rows)
    cast.load(project, rows, order_of=["size=small,large", "heat=cool,hot"], read_as=["heat:cold=cool"])
    project.forget_questions()
    assert [question.label_names for question in project.question_list] == [["small", "large"], ["cool", "hot"]]


def test_the_other_reading_is_kept_as_a_retest_and_goes_with_its_import(cast):
    project, content = cast.project(), "id,text,annotator,label\n1,A,x,yes\n1,A,x,no\n1,A,x,yes\n"
    cast.load(project, "id,text,annotator,label\n1,A,x,yes\n")
    job = as_job(cast, project, content, repeats="first")
    assert job.message == "Gave stored answers 2 retests."
    assert [each.answer for each in Retest.objects.order_by("pk")] == [{"label": "no"}, {"label": "yes"}]
    assert cast.load(project, content, repeats="first").message == "Added nothing."
    undo(cast, project, job)
    assert not Retest.objects.exists() and readings(project) == {("1", "x"): {"label": "yes"}}


def test_a_stored_item_gains_its_parts_until_that_is_undone(cast):
    project = cast.project()
    cast.load(project, [{"text": "Hi 👋\n\nHello"}])
    job = as_job(cast, project, [{"parts": TURNS}])
    assert job.message == "Gave 1 item its parts."
    assert Item.objects.get().parts[1] == {"id": "a", "speaker": "bot", "start": 6, "end": 11}
    assert undo(cast, project, job) == "Removed 1 item’s parts."
    assert Item.objects.get().parts is None


def test_parts_of_another_kind_beside_a_text_are_metadata(cast):
    cast.load(cast.project(), [{"text": "A bicycle", "parts": ["wheel", "bell"]}])
    assert list(Item.objects.values_list("parts", "meta")) == [(None, {"parts": ["wheel", "bell"]})]


def test_a_ranking_and_the_order_shown_are_checked_against_the_parts(cast):
    project = cast.study([{"key": "order", "kind": "ranking"}])
    reading = {"annotator": "x", "answers": {"order": ["a", "q"]}, "shown_order": ["bot", "user"]}
    cast.load(project, [{"parts": TURNS, "annotations": [reading]}])
    assert list(Annotation.objects.values_list("answer", "shown_order")) == [({"order": ["a", "q"]}, ["bot", "user"])]
    with pytest.raises(JobRefused):
        cast.load(project, [{"text": "No parts", "annotations": [reading]}])


def test_published_pairs_go_to_the_question_that_has_their_labels(cast):
    project = cast.study([TONE, {"key": "winner", "kind": "label", "labels": ["model_a", "model_b", "tie"]}])
    outcome = cast.load(project, shared("judges/mtbench.jsonl").read_text(encoding="utf-8"))
    assert outcome.message.startswith("Added 120 items") and "720 predictions" in outcome.message
    assert not Item.objects.filter(parts__isnull=True).exists()
    assert {key for answer in readings(project).values() for key in answer} == {"winner"}


def test_a_pre_label_has_its_keys_in_the_order_of_a_prediction(cast):
    prelabel = prelabels.joined({"label": "yes"}, {"label": {"tagger": "t", "score": 0.5}}, cast.project())
    assert list(prelabel) == ["tagger", "label", "score"]
