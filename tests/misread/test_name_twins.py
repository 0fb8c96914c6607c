import pytest

from tests.apps.exchange.exports import exported
from tests.misread.raters import Study


def sheet(odd, usual="ana"):
    return f"text,annotator,label\nA,{odd},yes\nA,bo,yes\nB,{usual},no\nB,bo,no\nC,{usual},no\n"


@pytest.mark.parametrize("odd", ["Ana", "ana.", "ａｎａ"])
def test_a_name_typed_another_way_is_asked_about(cast, odd):
    study = Study(cast)
    choices = study.asks(sheet(odd))
    assert choices == [{"name_as": [f"{odd}=ana"]}, {"name_as": [f"{odd}={odd}"]}]
    study.choose(choices[0])
    assert {name for _, name in study.answers} == {"ana", "bo"} and len(study.answers) == 5


def test_a_later_file_is_asked_about_the_projects_names_only(cast):
    Study(cast, slug="other").load("text,annotator,label\nA,BO,yes\n")
    study = Study(cast)
    study.load(sheet("ana"))
    study.choose(study.asks("text,Ana,bo\nD,yes,no\n", annotator_columns=["Ana", "bo"])[0])
    assert study.answers["D", "ana"] == "yes"


def test_people_who_were_told_apart_stay_so_also_in_an_export(cast):
    study = Study(cast)
    study.choose(study.asks(sheet("Ana"))[1])
    study.load("text,annotator,label\nD,Ana,no\n")
    for format in ("jsonl", "csv"):
        copy = Study(cast, slug=format)
        copy.load(exported(cast, study.project, format))
        assert copy.answers == study.answers and ("D", "Ana") in copy.answers


def test_a_platforms_ids_may_differ_only_in_case(cast):
    Study(cast).load(sheet("a3Bx9Q", "A3bx9q"))
