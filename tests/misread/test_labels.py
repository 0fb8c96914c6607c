"""Twins of a label, and the order of a scale."""

import random

import pytest

from apps.agreement import report
from apps.questions.label_set import append_labels, scale_order
from apps.questions.twins import NearTwins, sure_key
from apps.questions.usual_scales import likely_order
from tests.apps.exchange.exports import exported
from tests.misread.importer import FILES
from tests.misread.raters import Study

WORDS = (FILES / "ordinal-words.csv").read_text()
CODERS = {"annotator_columns": ["ana", "bo"]}


def table(*labels):
    return "text\tlabel\n" + "".join(f"Text {n}\t{label}\n" for n, label in enumerate(labels))


@pytest.mark.parametrize(
    ("plain", "odd"),
    [
        ("praise", "praise."),
        ("praise", "ｐｒａｉｓｅ"),
        ("praise", "\u200bpraise\u3000"),
        ("praise", "“praise”"),
        ("don't know", "don’t know"),
        ("not hate", "not\xa0 hate"),
    ],
)
@pytest.mark.parametrize("step", [1, -1], ids=["plain first", "odd first"])
def test_sure_twins_are_one_label_and_make_no_dispute(cast, plain, odd, step):
    study = Study(cast)
    study.load("text,ana,bo\nOne,{},{}\n".format(*[plain, odd][::step]), **CODERS)
    assert study.labels == [plain] and set(study.answers.values()) == {plain}
    assert "1 final" in study.said and f"Added 1 label: “{plain}”." in study.said


def test_the_more_frequent_of_two_plain_spellings_names_the_label(cast):
    study = Study(cast, "multilabel")
    study.load("text,ana,bo\nOne,not_hate|not ok,not ok|not hate\nTwo,not-hate,not hate\n", **CODERS)
    assert study.answers["One", "ana"] == study.answers["One", "bo"] == ["not hate", "not ok"]
    assert "“not_hate” as “not hate”; “not-hate” as “not hate”" in study.said


def test_twins_that_a_project_has_or_is_told_to_keep_stay_apart(cast):
    study = Study(cast)
    study.load(table("praise.", "praise"), keep_labels=["praise."])
    study.load("text,ana,bo\nOne,Praise.,praise\n", **CODERS)
    assert study.labels == ["praise.", "praise"] == [study.answers["One", name] for name in ("ana", "bo")]
    assert "Added 1 item" in study.said and "label" not in study.said


@pytest.mark.parametrize(("choice", "labels"), [(0, ["praise.", "praise", "prase"]), (1, ["praise", "prase"])])
def test_an_export_loses_none_of_its_twins_unasked(cast, choice, labels):
    study, copy = Study(cast, labels=("praise", "praise.", "prase")), Study(cast, slug="copy")
    study.load("text,ana,bo\nOne,praise.,praise\nTwo,praise,praise\nThree,prase,praise\n", **CODERS)
    copy.choose(copy.asks(exported(cast, study.project))[choice])
    assert copy.labels == labels


@pytest.mark.parametrize("odd", ["prase", "praies", "praize", "pr\N{CYRILLIC SMALL LETTER A}ise", "praise?", "praises"])
@pytest.mark.parametrize(("choice", "step"), [(0, 1), (0, -1), (1, 1)])
def test_a_near_twin_is_asked_about(cast, odd, choice, step):
    study = Study(cast)
    choices = study.asks(table(*["praise", "praise", "praise", odd][::step]))
    assert choices == [{"read_as": [f"{odd}=praise"]}, {"keep_labels": [odd]}]
    study.choose(choices[choice])
    assert study.labels == ["praise", odd][: choice + 1]


def test_a_later_file_that_misspells_a_label_throughout_is_asked_about(cast):
    study = Study(cast)
    study.load(table("humour"))
    assert study.asks(table(*["humor"] * 9))[0] == {"read_as": ["humor=humour"]}


@pytest.mark.parametrize(
    "series",
    [
        "C,C++,C#", "A+,A-,A,A*", "1,-1,+1,1.5,15,1-5", "ARG0,ARG1,ARGA", "male,female", "relevant,irrelevant",
        "NN,NNS,NNP,NNPS,PRP,PRP$", "AA,AAA,BB,BBB", "Level I,Level II,Level III", "type_a,type_b,typeC,typeD",
        "typical,atypical", "hate,late", "nsubj,csubj", "非常满意,非常不满意", ".,:,?,!,'',``",
        "<5,>5,<=5", "B-PER,I-PER",
    ],
)  # fmt: skip
def test_a_real_series_has_no_twins(series):
    labels = series.split(",")
    twins = NearTwins(labels)
    assert len(set(map(sure_key, labels))) == len(labels)
    assert not [(name, other) for name in labels for other in (*twins.variants(name), *twins.mistyped(name))]


def test_a_typo_is_found_among_a_thousand_labels():
    chance = random.Random(0)
    labels = ["".join(chance.choices("bcdefghklmnopr", k=12)) for _ in range(1000)]
    twins = NearTwins(labels)
    for label in labels[::20]:
        at = chance.randrange(1, 12)
        assert list(twins.mistyped(f"{label[:at]}z{label[at + chance.randrange(2) :]}")) == [label]


def test_words_on_a_scale_are_asked_about_and_their_order_is_stored(cast):
    study = Study(cast, scale="ordinal")
    [choice] = study.asks(WORDS, **CODERS)
    assert choice == {"order": "low,medium,high"}
    study.choose(choice)
    assert scale_order(study.project.question) == ["low", "medium", "high"]
    # Mid-ranks are 1.5, 4 and 6.5, with 3, 2 and 3 readings.
    alpha = 1 - 7 * (4 * 2.5**2) / (2 * (12 * 2.5**2 + 9 * 5**2))
    assert report.overall(study.project).measures["alpha"].value == pytest.approx(alpha)
    study.load(table("high"))
    assert study.asks(table("x", "none", "low"), read_as=["x=low"]) == [{"order": "none,low,medium,high"}]


def test_an_unusual_scale_is_typed_and_may_have_steps_that_nobody_chose(cast):
    study, content = Study(cast, scale="ordinal"), table("Oak, old", "acorn")
    assert study.asks(content) == [] and "--order" in study.said
    assert study.asks(content, order="acorn,sapling") == [] and "leaves out “Oak, old”" in study.said
    job = study.load(content, order="Acorn, sapling, oak, old")
    assert scale_order(study.project.question) == ["acorn", "sapling", "Oak, old"]
    assert "Added 3 labels" in study.said
    study.undo(job)
    assert study.labels == []


def test_an_order_that_was_never_confirmed_is_asked_for_by_the_next_answers(cast):
    study = Study(cast, scale="ordinal")
    append_labels(study.project.question, ["high", "low"])
    study.load("text\nNo answer\n")
    study.choose(*study.asks(table("low")))
    assert scale_order(study.project.question) == ["low", "high"]


def test_numbers_need_no_order_and_a_nominal_scale_takes_none(cast):
    Study(cast, scale="ordinal").load(table(10, 2, -1))
    study = Study(cast, slug="nominal")
    assert study.attempt(table("a", "b"), order="a,b").state == "failed" and "Only an ordinal scale" in study.said


@pytest.mark.parametrize(
    "scale",
    [
        "Strongly disagree,Disagree,Neither agree nor disagree,Agree,Strongly agree",
        "very_negative,negative,neutral,positive,very_positive",
        "very dissatisfied,somewhat dissatisfied,somewhat satisfied,very satisfied",
        "not offensive,slightly offensive,offensive,very offensive",
        "irrelevant,partially relevant,relevant,highly relevant",
        "none,mild,moderate,severe",
        "never,rarely,sometimes,often,always",
        "poor,fair,good,very good,excellent",
        "2 - meh,9 - fine,10 - wow",
    ],
)
def test_a_usual_scale_has_a_likely_order(scale):
    assert likely_order(sorted(scale.split(","))) == scale.split(",")


@pytest.mark.parametrize("odd", ["*praise*", "praise*", "`praise`", "praise_", "- praise", "praise'", "praise\u200d"])
def test_a_stray_mark_around_a_word_is_asked_about(cast, odd):
    study = Study(cast)
    study.choose(study.asks(table("praise", "praise", odd, "complaint"))[0])
    assert study.labels == ["praise", "complaint"]
