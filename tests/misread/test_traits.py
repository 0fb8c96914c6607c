import pytest
from django.urls import reverse

from apps.annotation.models import Trait
from apps.archiving.services import delete_project
from apps.people.models import User
from apps.people.removal.services import remove_person
from apps.projects.access import system_actor
from apps.projects.services.people import accept_invitation, find_invitation, invite
from tests.apps.exchange.exports import exported
from tests.apps.releases.conftest import make_release
from tests.misread.importer import FILES
from tests.misread.raters import Study, zipped
from tests.shared_data import shared

TRAITS = (FILES / "rater-traits.csv").read_text()
AGES = {"r1": {"age": "18-24"}, "r2": {"age": "60-64"}}


@pytest.fixture
def study(cast):
    return Study(cast)


def judgments(cell, items=40, raters=3):
    """Sorted by rater, with a column that `cell` fills."""
    rows = (f"{i},Text {i},r{r},yes,{cell(i, r)}\n" for r in range(raters) for i in range(items))
    return "id,text,annotator,label,extra\n" + "".join(rows)


def test_a_raters_age_is_theirs_and_not_the_items(study):
    study.load(TRAITS, annotator_column="rater")
    assert (study.meta, study.project.meta_keys, study.traits) == ([{}, {}], [], AGES)
    assert "raters whose traits were stored or corrected: 2" in study.said


def test_a_published_corpus_that_is_sorted_by_rater(study):
    columns = {"id_column": "instance_id", "annotator_column": "user_id", "label_column": "offensiveness"}
    study.load(shared("popquorn/offensiveness.csv").read_bytes(), **columns)
    assert study.meta == [{}] * 500 and len(study.traits) == 262
    assert list(study.traits["0"].values())[:3] == ["Man", "White", "35-39"]


@pytest.mark.parametrize(
    "cell",
    [
        lambda i, r: f"v{r}",
        lambda i, r: "" if i % 4 == r else f"v{r}",
        lambda i, r: "" if i else f"v{r}",
        lambda i, r: f"v{r}" + " " * (i % 2),
    ],
    ids=["always", "with blanks", "on the first row", "with spaces"],
)
def test_a_column_that_is_constant_for_each_rater_is_their_trait(study, cell):
    study.load(judgments(cell))
    assert study.meta == [{}] * 40 and study.traits == {f"r{r}": {"extra": f"v{r}"} for r in range(3)}
    assert "their traits and not the items’ metadata: “extra”" in study.said


@pytest.mark.parametrize(
    "cell",
    [lambda i, r: 40 * r + i, lambda i, r: (i + r) % 5, lambda i, r: f"hard {r}" if i == 9 and r else ""],
    ids=["row number", "confidence", "comment"],
)
def test_any_other_column_that_varies_is_left_out(study, cell):
    study.load(judgments(cell))
    assert (study.meta, study.traits) == ([{}] * 40, {})
    assert "Left out, differing between the rows of one item: “extra”" in study.said


def test_a_typo_costs_one_item_its_value_and_a_blank_costs_none(study):
    study.load(judgments(lambda i, r: {(7, 2): "nwes", (8, 0): "", (9, 1): " "}.get((i, r), "news")))
    assert study.meta == [{} if i == 7 else {"extra": "news"} for i in range(40)] and not study.traits
    assert "“extra” is left out of 1 item whose rows differ in it" in study.said


def test_a_typo_in_a_trait_costs_one_rater_its_value(study):
    study.load(judgments(lambda i, r: 99 if (i, r) == (1, 0) else 20 + r, items=3, raters=6))
    assert study.traits == {f"r{r}": {"extra": str(20 + r)} for r in range(1, 6)}
    assert "“extra” is left out for 1 rater" in study.said


def test_traits_show_across_the_files_of_a_zip(study):
    head = "id,text,annotator,label,team,site\n"
    study.load(
        zipped(a=f"{head}1,A,r1,yes,red,1\n2,B,r1,no,red,2\n", b=f"{head}1,A,r2,no,blue,1.0\n2,B,r2,no,blue,2.0\n")
    )
    assert study.meta == [{"site": "1"}, {"site": "2"}]
    assert study.traits == {"r1": {"team": "red"}, "r2": {"team": "blue"}}


def test_a_later_file_of_one_rater_gives_a_known_trait(study):
    study.load(TRAITS, annotator_column="rater")
    study.load("id,text,annotator,label,age\n1,Late again.,r3,bad,30-34\n")
    assert (study.meta, study.traits) == ([{}, {}], AGES | {"r3": {"age": "30-34"}})


def test_undoing_restores_the_traits_as_they_were(study):
    first = study.load(TRAITS, annotator_column="rater")
    corrected = study.load(TRAITS.replace("18-24", "25-29"), annotator_column="rater")
    assert study.traits["r1"] == {"age": "25-29"} and "nothing" not in corrected.message
    study.undo(corrected)
    assert study.traits == AGES
    more = study.load("id,text,annotator,label,age\n3,Other,r1,bad,18-24\n")
    study.undo(first)
    assert study.traits == {"r1": AGES["r1"]}
    study.undo(more)
    assert not (Trait.objects.exists() or User.objects.filter(kind="placeholder").exists())


def test_only_managers_see_traits_and_no_file_holds_them(study, cast):
    study.load(TRAITS, annotator_column="rater")
    study.load("text,label\n" + "".join(f"Text {n},good\n" for n in range(20)))
    project, r1 = study.project, User.objects.get(username="r1")
    for url in (reverse("annotators", args=["study"]), reverse("annotators-person", args=["study", r1.pk])):
        assert "18-24" in cast.client(cast.manager).get(url).text
        assert cast.client(cast.judge).get(url).status_code == 403
    files = [exported(cast, project, format) for format in ("jsonl", "csv", "label-studio")]
    assert not any("18-24" in each for each in (*files, make_release(cast, project).everything, study.said))


def test_traits_follow_a_claimed_name_and_go_with_the_person_or_the_project(study, cast):
    study.load(TRAITS, annotator_column="rater")
    token = invite(actor=cast.manager, project=study.project, roles=["annotator"], claims="r1")
    accept_invitation(actor=cast.outsider, invitation=find_invitation(token))
    assert study.traits == {"outsider": AGES["r1"], "r2": AGES["r2"]}
    remove_person(actor=system_actor(), user=cast.outsider)
    study.load(TRAITS, annotator_column="rater")
    assert study.traits == {"r2": AGES["r2"]}
    assert delete_project(actor=cast.manager, project=study.project, typed="study")
    assert not Trait.objects.exists()


def test_a_row_with_a_missing_answer_joins_its_item_where_there_are_no_ids(study):
    study.load("text,annotator,label,age\nA,r1,NA,20\nA,r2,yes,60\nB,r1,no,20\nB,r2,,60\nB,r3,no,40\n", missing=["NA"])
    assert study.meta == [{}, {}] and len(study.answers) == 3
    assert study.traits == {"r1": {"age": "20"}, "r2": {"age": "60"}, "r3": {"age": "40"}}


def test_a_column_can_be_said_to_be_a_trait(study):
    study.load("text,label,age\nA,yes,20\nB,no,\n", annotator="r1", columns={"age": "trait"})
    assert (study.meta, study.traits) == ([{}, {}], {"r1": {"age": "20"}})


def test_each_raters_own_file_gives_their_traits(study):
    for name, age in (("r1", "18-24"), ("r2", "60-64")):
        study.load(f"id,text,label,age,site\n1,One,yes,{age},blog\n2,Two,no,{age},blog\n", annotator=name)
    assert (study.meta, study.traits) == ([{"site": "blog"}] * 2, AGES)


@pytest.mark.parametrize(("ages", "options"), [("12", {}), ("11", {"columns": {"age": "metadata"}})])
def test_a_usual_traits_name_can_be_the_items(study, ages, options):
    study.load(f"text,label,age\nOne,yes,{ages[0]}\nTwo,no,{ages[1]}\n", annotator="r1", **options)
    assert (study.meta, study.traits) == ([{"age": each} for each in ages], {})


def test_a_trait_that_a_rater_withheld_is_not_the_items(study):
    study.load(TRAITS.replace("60-64", ""), annotator_column="rater")
    assert (study.meta, study.traits) == ([{}] * 2, {"r1": AGES["r1"]})


def test_a_raters_note_or_what_varies_in_a_small_file_is_not_the_items(study):
    rows = "1,A,r1,x,3,\n1,A,r2,x,3,hard\n2,B,r1,x,1,\n2,B,r2,x,2,\n3,C,r1,x,5,\n3,C,r2,x,5,\n"
    study.load(f"id,text,rater,label,sure,comment\n{rows}", annotator_column="rater")
    assert (study.meta, study.traits) == ([{}] * 3, {})


def test_an_interviewees_age_is_not_the_coders(study):
    study.load("text,label,speaker,age\nOne,yes,P1,71\nTwo,no,P1,71\n", annotator="r1")
    assert (study.meta, study.traits) == ([{"speaker": "P1", "age": "71"}] * 2, {})
