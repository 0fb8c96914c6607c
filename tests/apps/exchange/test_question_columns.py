"""Tables and Label Studio's files that answer several questions, which the project may not have yet."""

import json
import random
from collections import Counter
from functools import partial

import pytest

from apps.annotation.models import Retest
from apps.corpus.models import Final, Item
from apps.exchange import exporting, services
from apps.exchange.importing.options import ImportOptions
from apps.jobs.running import JobRefused
from apps.questions.spec import entry_of
from apps.taggers.models import Prediction
from tests import convabuse
from tests.apps.api.conftest import Api
from tests.apps.exchange.previews import Previewed
from tests.apps.exchange.test_several_questions import TONE, TURNS, as_job, readings, undo
from tests.cast import STUDY
from tests.shared_data import shared

EVERY_KIND = [
    *STUDY,
    {"key": "names", "kind": "spans", "labels": ["PER"], "is_required": False},
    {"key": "order", "kind": "ranking", "is_required": False},
]


def questions(project):
    project.forget_questions()
    return [{k: v for k, v in entry_of(it).items() if k != "labels_from_imports"} for it in project.question_list]


def test_columns_find_their_questions_by_name_and_by_labels(cast):
    project = cast.study([*STUDY, TONE])
    content = (
        "id,question,reply,annotator,How bad?,type.sexist,type.racist,Why,m.calm,m.angry\n"
        "1,Hi there,Go away,x,mild,1,1,Rude,0,1\n1,Hi there,Go away,y,none,0,0,,0,0\n2,Hello,Hi,x,strong,0,0,,1,0\n"
    )
    cast.load(project, content, columns={"question": "text", "reply": "text"})
    assert readings(project) == {
        ("1", "x"): {"severity": "mild", "types": ["racist", "sexist"], "why": "Rude", "tone": "angry"},
        ("1", "y"): {"severity": "none"},
        ("2", "x"): {"severity": "strong", "types": [], "tone": "calm"},
    }
    assert Item.objects.get(key="2").parts[1] == {"id": "reply", "speaker": "reply", "start": 7, "end": 9}


def test_a_columns_question_is_chosen_on_the_page_and_remembered(cast):
    project = cast.study([TONE, TONE | {"key": "reply"}])
    page = Previewed(cast, "id,text,annotator,tone,b\n1,A,x,calm,angry\n1,A,y,calm,calm\n")
    assert (page.roles["tone"], page.roles["b"]) == ("answer:tone", "answer:reply?")
    page.give("tone", "answer:reply").give("b", "answer:tone").run_import()
    assert readings(project)["1", "x"] == {"tone": "angry", "reply": "calm"}
    as_job(cast, project, "id,text,annotator,tone,b\n2,B,x,angry,calm\n")
    assert readings(project)["2", "x"] == {"tone": "calm", "reply": "angry"}


def test_a_column_that_fits_two_questions_is_asked_about(cast):
    project = cast.study([TONE, TONE | {"key": "reply"}])
    page = Previewed(cast, "id,text,label\n1,A,calm\n")
    assert not page.may_import
    page.press("reply").run_import()
    assert Final.objects.get().answer == {"reply": "calm"}
    with pytest.raises(JobRefused, match='no question "mood"'):
        cast.load(project, "id,text,label\n1,A,calm\n", columns={"label": "answer:mood"})


def test_a_column_for_each_coder_and_question(cast):
    project = cast.study([STUDY[0], TONE])
    content = "id,text,ana_tone,bo_tone,ana_severity,bo_severity,tone_gold\n1,A,calm,angry,mild,,calm\n"
    cast.load(project, content, may_guess=True)
    assert readings(project) == {("1", "ana"): {"tone": "calm", "severity": "mild"}, ("1", "bo"): {"tone": "angry"}}
    assert Final.objects.get().answer == {"tone": "calm"}


def test_convabuse_goes_into_the_questions_that_its_manager_made(cast):
    when, types = {"severity": convabuse.ABUSIVE}, "ableism homophobic intellectual racist sexist sex_harassment"
    project = cast.study(
        [
            {"key": "severity", "kind": "label", "scale": "ordinal", "labels": ["1", "0", "-1", "-2", "-3"]},
            {"key": "type", "kind": "labels", "labels": [*types.split(), "transphobic"], "when": when},
            {"key": "target", "kind": "label", "labels": ["generalised", "individual", "system"], "when": when},
            {"key": "direction", "kind": "label", "when": when},
        ]
    )
    page = Previewed(cast, shared("convabuse/judgments.csv").read_bytes()).press("first").press("Leave them out")
    assert page.roles["is_abuse.*"] == "indicator:severity"
    page.run_import()
    stored = ((name, answer) for (_, name), answer in readings(project).items())
    assert convabuse.counted(stored) == convabuse.counted(convabuse.first_readings("severity"))
    assert (Item.objects.count(), Retest.objects.count()) == (1339, 124)


def test_a_project_without_questions_takes_the_files_until_that_is_undone(cast):
    project, rows = cast.study([]), ["id,text,rater,score,why.rude,why.wrong,notes"]
    for n in range(120):
        score = n % 3 + 1
        rows.append(f"{n // 2},Text {n // 2},r{n % 2},{score},{int(score == 1)},{int(n % 6 == 0)},{'Odd' * (n == 5)}")
    page = Previewed(cast, "\n".join(rows))
    assert len(page.preview.new_questions) == 3 and not questions(project)
    job = page.run_import()
    assert questions(project) == [
        {"key": "score", "kind": "label", "prompt": "score", "scale": "ordinal", "labels": ["1", "2", "3"]},
        {"key": "why", "kind": "labels", "prompt": "why", "labels": ["rude", "wrong"], "when": {"score": ["1"]}},
        {"key": "notes", "kind": "text", "prompt": "notes", "required": False},
    ]
    assert readings(project)["0", "r0"] == {"score": "1", "why": ["rude", "wrong"]}
    assert readings(project)["2", "r1"] == {"score": "3", "notes": "Odd"}
    undo(cast, project, job)
    assert not questions(project) and not Item.objects.exists()


def random_answer(chance):
    answer = {"severity": chance.choice(["none", "mild", "strong"])}
    if answer["severity"] != "none":
        answer["types"] = sorted(chance.sample(["sexist", "racist"], chance.randrange(3)))
    optional = {
        "why": chance.choice(["=1+1", "a|b", "[so]", "Two\nlines"]),
        "names": chance.choice([[], [{"start": 3, "end": 4, "label": "PER"}]]),
        "order": chance.sample(["q", "a"], 2),
    }
    return answer | {key: value for key, value in optional.items() if chance.random() < 0.6}


@pytest.mark.parametrize("format", ["jsonl", "csv", "xlsx", "parquet", "label-studio"])
def test_our_own_export_comes_back_whole(cast, tmp_path, format):
    chance, source, copy = random.Random(7), cast.study(EVERY_KIND), cast.study(EVERY_KIND, slug="copy")
    rows = [
        {
            "id": str(n),
            "parts": TURNS,
            "annotations": [{"annotator": name, "answers": random_answer(chance)} for name in ("x", "y:z")],
            "prediction": {"tagger": "t", "answers": {"severity": "mild", "types": []}, "score": 0.5},
        }
        for n in range(20)
    ]
    cast.load(source, rows)
    (path := tmp_path / "file").write_bytes(
        b"".join(
            exporting.export(actor=cast.manager, project=source, format=format, finals_only=False, notes=Counter())
        )
    )
    given = {"path": path, "options": ImportOptions(), "find_names": None, "progress": lambda *step: None}
    services.import_file(actor=cast.manager, project=copy, **given)

    def stored(project):
        items = Item.objects.filter(project=project).values_list("key", "text", "parts", "meta", "final__answer")
        made = Prediction.objects.filter(item__project=project).order_by("item__key", "question__key")
        return readings(project), list(items.order_by("key")), list(made.values_list("tagger", "answer", "score"))

    assert stored(copy) == stored(source)
    assert services.import_file(actor=cast.manager, project=source, **given).message == "Added nothing."


DIALOGUE = [{"author": "Ada", "text": "Hello there"}, {"author": "Bot", "text": "Go away"}]
FORM = [STUDY[0], STUDY[1], STUDY[2], {"key": "stars", "kind": "label", "scale": "ordinal", "labels": ["1", "2", "3"]}]
GIVEN = {
    ("7", "1"): {"severity": "mild", "types": ["racist", "sexist"], "why": "It is rude", "stars": "2"},
    ("7", "2"): {"severity": "none", "stars": "3"},
}


def studio_file(format):
    first = {"severity": "mild", "kinds": {"choices": ["sexist", "racist"]}, "why": "It is rude"}
    flat = [first | {"stars": [{"rating": 2}]}, {"severity": "none", "stars": [{"rating": 3}]}]
    rows = [
        {"dialogue": DIALOGUE, "id": 7, **given, "annotator": n, "annotation_id": n, "lead_time": 1.5}
        for n, given in enumerate(flat, 1)
    ]
    if format == "json-min":
        return json.dumps(rows)
    if format == "csv":
        cells = ([each.get(name, "") for name in rows[0]] for each in rows)
        texts = ([it if isinstance(it, str) else json.dumps(it) for it in row] for row in (rows[0], *cells))
        return "".join(",".join('"' + it.replace('"', '""') + '"' for it in row) + "\n" for row in texts)
    values = [
        {"severity": {"choices": ["mild"]}, "kinds": first["kinds"], "why": {"text": ["It is rude"]}},
        {"severity": {"choices": ["none"]}},
    ]
    annotations = [
        {"completed_by": n, "result": [{"from_name": name, "value": it} for name, it in given.items()]}
        for n, given in enumerate((each | {"stars": {"rating": n}} for n, each in enumerate(values, 2)), 1)
    ]
    return json.dumps([{"id": 7, "data": {"dialogue": DIALOGUE}, "annotations": annotations}])


@pytest.mark.parametrize("format", ["json", "json-min", "csv"])
def test_label_studios_controls_are_several_questions(cast, format):
    project = cast.study(FORM)
    cast.load(project, studio_file(format), may_guess=True)
    assert readings(project) == GIVEN
    assert [part["speaker"] for part in Item.objects.get().parts] == ["Ada", "Bot"]


def test_label_studios_controls_become_the_questions(cast):
    project = cast.study([])
    result = [
        {"from_name": "Tone", "value": {"choices": ["calm"]}},
        {"from_name": "who", "value": {"start": 0, "end": 3, "text": "Ada", "labels": ["PER"]}},
        {"from_name": "note", "value": {"text": ["Fine"]}},
        {"from_name": "rank", "value": {"ranker": {"rank": ["b", "a"]}}},
    ]
    data = {"text": "Ada asks", "items": [{"id": "a", "title": "One"}, {"id": "b", "title": "Two", "body": "More"}]}
    cast.load(project, json.dumps([{"id": 1, "data": data, "annotations": [{"completed_by": 5, "result": result}]}]))
    kinds = {each["key"]: each["kind"] for each in questions(project)}
    assert kinds == {"Tone": "label", "who": "spans", "note": "text", "rank": "ranking"}
    who = [{"start": 0, "end": 3, "label": "PER"}]
    assert readings(project) == {("1", "5"): {"Tone": "calm", "who": who, "note": "Fine", "rank": ["b", "a"]}}
    assert Item.objects.get().text == "Ada asks\n\nOne\n\nTwo\nMore"


@pytest.mark.parametrize(
    "content, kind",
    [
        ("Ada B-PER\nwrote O\n\nBo B-PER\nread O\n", "spans"),
        ("text,label\nA,yes\nB,no\n", "label"),
        ("text,label\nA,yes|no\nB,no\n", "labels"),
        ('{"text": "A", "annotations": [{"annotator": "x", "labels": ["yes"]}]}', "labels"),
    ],
)
def test_a_file_of_one_question_brings_that_one(cast, content, kind):
    project = cast.study([])
    cast.load(project, content)
    assert [each["kind"] for each in questions(project)] == [kind]
    assert cast.load(project, content).message == "Added nothing."


def test_the_api_takes_lines_with_several_answers(cast):
    project = cast.study()
    lines = [{"id": "1", "parts": TURNS, "final": {"answers": {"severity": "none", "types": ["racist"]}}}]
    send = partial(Api(cast), "manager", "post", "items/")
    assert "did not apply" in send({"items": lines}).text and not Item.objects.exists()
    assert send({"items": lines, "ruled_out": "drop"}).status_code == 201
    assert Final.objects.get(project=project).answer == {"severity": "none"}
