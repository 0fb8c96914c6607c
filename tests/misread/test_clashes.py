"""Rows that contradict each other, and when skipping them is offered."""

import pytest

from apps.corpus.models import Item
from tests.misread.raters import Study, zipped

TWICE = "id,text,annotator,label\n1,A,r1,yes\n1,A,r2,yes\n1,A,r1,no\n2,B,r1,no\n2,B,r1,no\n"


@pytest.fixture
def study(cast):
    return Study(cast)


@pytest.mark.parametrize(("choice", "kept"), [(0, "yes"), (1, "no")])
def test_a_second_answer_of_one_person_is_asked_about(study, choice, kept):
    choices = study.asks(TWICE)
    assert choices == [{"repeats": "first"}, {"repeats": "last"}] and "line 2 and line 4" in study.said
    study.choose(choices[choice])
    assert study.answers == {("A", "r1"): kept, ("A", "r2"): "yes", ("B", "r1"): "no"}
    assert f"repeat readings kept as retests, beside each person’s {choices[choice]['repeats']}: 2" in study.said


def test_skipping_bad_rows_unprompted_keeps_the_first_answer(study):
    assert study.load(TWICE, skip_bad=True).message.endswith("Skipped 1 bad row.")
    assert study.answers["A", "r1"] == "yes"


def test_the_first_answer_is_the_earliest_where_rows_have_times(study):
    study.load("text,annotator,label,annotated_at\nA,r1,no,2024-05-02\nA,r1,yes,2024-05-01\n", repeats="first")
    assert study.answers == {("A", "r1"): "yes"} and len(study.meta) == 1


def test_one_stray_duplicate_id_stays_a_bad_row(study):
    job = study.attempt("id,text\n1,A\n2,B\n2,C\n")
    assert job.remedy["flag"] == "--skip-bad" and "with another text" in study.said


@pytest.mark.parametrize("named", [{}, {"id_column": "id"}])
def test_a_surveys_id_is_not_its_items(study, named):
    choices = study.asks("id,text\n1,Slow\n1,Kind\n2,Cheap\n2,Clean\n", **named)
    assert choices[0]["columns"] == {"id": "metadata"}
    study.choose(choices[0])
    assert study.meta == [{"id": key} for key in "1122"]


def test_a_conversations_id_groups_the_texts_that_its_raters_share(study):
    rows = [f"{talk},{text},{rater},yes\n" for talk in "12" for text in ("Hi", f"Bye {talk}") for rater in ("r1", "r2")]
    [choice] = study.asks("id,text,annotator,label\n" + "".join(rows))
    assert choice == {"columns": {"id": "group"}}
    assert study.choose(choice).message == "Added 4 items, 8 annotations, 4 finals."


@pytest.mark.parametrize("ids", ["1122", "1221"], ids=["respondents", "shuffled row numbers"])
def test_an_id_under_which_raters_never_meet_is_no_group(study, ids):
    rows = zip(ids, ["A,r1", "B,r1", "A,r2", "B,r2"], strict=True)
    [choice] = study.asks("id,text,annotator,label\n" + "".join(f"{key},{row},yes\n" for key, row in rows))
    assert study.choose(choice).message == "Added 2 items, 4 annotations, 2 finals."


def test_differing_finals_ask_for_the_annotators_column(study):
    rows = (f"{i},T{i},{2 * i + r},p{r},{'no' if (i, r) == (3, 1) else 'yes'}\n" for i in range(50) for r in range(2))
    [choice] = study.asks("id,text,n,initials,label\n" + "".join(rows))
    assert choice == {"annotator_column": "initials"} and "column must be named" in study.said
    study.choose(choice)
    assert (len(study.answers), Item.objects.filter(state="dispute").count()) == (100, 1)


def wide(cell):
    return "text,p,q\n" + "".join(f"T{i},yes,{cell(i)}\n" for i in range(30))


def test_skipping_is_offered_for_a_stray_label_but_not_for_a_coders_habit(cast):
    study = Study(cast, labels=("yes", "no"))
    assert study.attempt(wide(lambda i: "no" if i else "hm"), annotator_columns=["p", "q"]).remedy["flag"]
    habit = wide(lambda i: "no" if i % 5 else "ja")
    assert study.attempt(habit, annotator_columns=["p", "q"]).remedy is None
    assert "would lose the 6 rows where q wrote “ja”" in study.said
    study.load(habit, annotator_columns=["p", "q"], read_as=["ja=yes"])
    assert len(study.answers) == 60


def test_a_coders_short_form_is_asked_about(cast):
    study = Study(cast, labels=("yes", "negative"))
    assert study.asks(wide(lambda i: "neg"), annotator_columns=["p", "q"]) == [{"read_as": ["neg=negative"]}]


@pytest.mark.parametrize(
    ("content", "lost"),
    [
        ("id,text,annotator,label\n1,A,r1,yes\n2,B,r1,no\n1,A,r2,oui\n2,B,r2,si\n", "all the work of r2"),
        ("id,text,annotator,label\n1,A,r1,yes\n2,B,r1,no\n1,Other,r2,yes\n", "all the work of r2"),
        (zipped(one="text,label\nA,yes\n", two="text,label\nB,oui\n"), "all of two.csv"),
    ],
)
def test_skipping_is_not_offered_where_a_coder_or_a_file_would_go(cast, content, lost):
    study, options = Study(cast, labels=("yes", "no")), {} if isinstance(content, str) else {"annotator_from": "none"}
    assert study.attempt(content, **options).remedy is None and f"would lose {lost}." in study.said
    study.load(content, skip_bad=True, **options)
