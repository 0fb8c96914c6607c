import io
import json
import random
import re

import pytest
from django.core.management import CommandError, call_command

from apps.core.errors import Refused
from apps.projects.models import Project
from apps.questions import spec_file
from apps.questions.spec import check_questions, entry_of

STUDY = """
questions:
  - {key: severity, kind: label, scale: ordinal, labels: [none, mild, strong], prompt: How abusive is the last turn?}
  - {key: types, kind: labels, labels: [sexist, racist], when: {severity: [mild, strong]}}
  - {key: why, kind: text, required: false}
  - {key: order, kind: ranking}          # of the item's parts; the value is a list of their ids
  - {key: names, kind: spans}
"""


def checked(text):
    return check_questions(spec_file.read(io.BytesIO(text.encode())))


def test_a_project_is_made_from_a_file(db, tmp_path):
    (tmp_path / "study.yaml").write_text(STUDY)
    call_command("project", "create", "study", "--questions", tmp_path / "study.yaml")
    severity, types, why, order, names = Project.objects.get().question_list
    assert (severity.prompt, severity.scale) == ("How abusive is the last turn?", "ordinal")
    assert severity.label_names == ["none", "mild", "strong"]
    assert (types.when, why.is_required, order.kind_name) == ({"severity": ["mild", "strong"]}, False, "ranking")
    assert (names.takes_new_labels, severity.takes_new_labels) == (True, False)


def test_a_bad_file_makes_no_project(db, tmp_path):
    (tmp_path / "study.yaml").write_text(STUDY.replace("[mild, strong]", "[mild, severe]"))
    with pytest.raises(CommandError, match="Question “types”: It depends on “severe”, which is no label of"):
        call_command("project", "create", "study", "--questions", tmp_path / "study.yaml")
    assert not Project.objects.exists()


def test_labels_stay_as_they_were_written():
    first, second = checked(
        "questions:\n- {key: on, kind: label, labels: [yes, no, null, -1, 1.50, 010, 12:30, ~], help: null}\n"
        "- {key: b, kind: scale, labels: {1: Bad, 2: Good}, ends: [no, yes], when: {on: no}, required: no}"
    )
    assert [label.name for label in first.labels] == ["yes", "no", "null", "-1", "1.50", "010", "12:30", "~"]
    assert (first.key, first.help) == ("on", "")
    assert (second.kind, second.scale, second.ends, second.required) == ("label", "ordinal", ["no", "yes"], False)
    assert (second.when, second.labels[1].description) == ({"on": ["no"]}, "Good")
    [numbers] = checked('{"questions": [\n\t{"key": "a", "kind": "label", "labels": [-1, 1.50, true]}]}')
    assert [label.name for label in numbers.labels] == ["-1", "1.50", "true"]


@pytest.mark.parametrize(
    ("questions", "cause"),
    [
        ("[]", "a list of one question or more"),
        ("[{kind: text}]", "Question 1: It needs a key"),
        ("[{key: a b, kind: text}]", "Question 1: “a b” cannot be a key"),
        ("[{key: answers, kind: text}]", "Files use “answers” for something else"),
        ("[{key: a, kind: text}, {key: A, kind: text}]", "already a question with the key “a”"),
        ("[{key: a, kind: radio}]", "Question “a”: There is no kind “radio”"),
        ("[{key: a, kind: spans, chains: true, links: true}]", "Spans cannot have chains or links"),
        ("[{key: a, kind: text, prompt: Good, or bad?}]", "no field “or bad?”. Put a text that has a comma in quotes"),
        ("[{key: a, kind: text, labels: [x]}]", "“text” has no labels"),
        ("[{key: a, kind: label, labels: [x, X]}]", "the label “x” twice"),
        ("[{key: a, kind: labels, scale: ordinal}]", "Only the kind “label” can have an ordinal scale"),
        ("[{key: a, kind: scale, scale: interval, labels: [1, many]}]", "“many” is not a number"),
        ("[{key: a, kind: scale, ends: [low]}]", "Name both ends"),
        ("[{key: a, kind: text, required: maybe}]", "“required” must be true or false"),
        ("[{key: a, kind: text, when: {b: x}}, {key: b, kind: label}]", "“b”, which has to come before it"),
        ("[{key: a, kind: text}, {key: b, kind: text, when: {a: x}}]", "“a”, which has no labels"),
        ("[{key: a, kind: text, kind: label}]", "line 1, column 34: “kind” is given twice"),
        ("[{key: a", "cannot be read as YAML or JSON at line 1"),
        (json.dumps([{"key": f"q{n}", "kind": "text"} for n in range(51)]), "51 questions, and a project can have 50"),
    ],
    ids=lambda value: value[:30],
)
def test_a_refusal_names_the_question_and_the_cause(questions, cause):
    with pytest.raises(Refused, match=re.escape(cause)):
        checked(f"questions: {questions}")


def test_a_written_file_reads_back_the_same():
    draw, pieces = random.Random(1), [*"?:,#-[]{}'\"&*!|>%@é😀", "no", "null", "1.0", "~", ": ", " #", "a b"]

    def words():
        return "".join(draw.choices(pieces, k=draw.randint(1, 3))).strip()

    for _ in range(100):
        name = words()
        first = {"key": "a", "kind": "label", "prompt": words(), "labels": [{"name": name, "description": words()}]}
        second = {"key": "b", "kind": "text", "prompt": "b", "help": f"{words()}\n{words()}", "when": {"a": [name]}}
        questions = [spec.unsaved() for spec in check_questions([first, second])]
        assert [entry_of(spec.unsaved()) for spec in checked(spec_file.write(questions))] == [first, second]
