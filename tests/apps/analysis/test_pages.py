import csv
import io
import json
from datetime import timedelta
from uuid import uuid4
from xml.etree import ElementTree

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone
from pytest import approx
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep

from apps.analysis.suggestions import first_choices
from apps.corpus.models import Item
from apps.demo import address
from apps.jobs.models import Job
from apps.labels.services import merge_labels, rename_label
from apps.projects.access import system_actor
from apps.projects.models import Project
from apps.quality.models import OutOfFold
from apps.quality.serving.services import change_serving
from apps.questions.models import Label
from apps.taggers.models import Prediction, Version
from tests.apps.growth import growth
from tests.apps.pages import Pages

ROUTES = ("analyses", "analyses-number", "analyses-errors")


def study(cast, rows, **options):
    pages = Pages(cast, items=0, **options)
    cast.load(pages.project, [{"id": f"i{n}", "text": "Mira, hello", **row} for n, row in enumerate(rows)])
    return pages


def row(final=None, guess=None, **meta):
    answers = {"final": final and {"label": final}, "prediction": guess and {"tagger": "theirs", "label": guess}}
    return {"meta": meta, **{key: answer for key, answer in answers.items() if answer}}


def rates(group, yes, no, **meta):
    return [row(label, group=group, **meta) for label in ["yes"] * yes + ["no"] * no]


def report(pages, route="analyses", **query):
    return pages.get("manager", route, **query).context["report"]


def levels(report, part=0):
    return {name: (level.n, level.value) for name, level in report.sections[part].means}


def test_a_rate_by_group_has_its_sentence_chart_and_test(cast):
    pages = study(cast, rates("women", 30, 10) + rates("men", 15, 25))
    reply = pages.get("manager", "analyses")
    (part,) = reply.context["report"].sections
    assert part.sentence.startswith(
        "The rate of “yes” is 75.0% for “women” (40 items) and 37.5% for “men” (40 items). "
        "The difference (women minus men) is +37.5 percentage points (95% interval +15.8 to +54.6), more than chance"
    )
    assert part.tests[0][1].p == approx(stats.ttest_ind([1] * 30 + [0] * 10, [1] * 15 + [0] * 25).pvalue)
    assert "<svg" in reply.text and "Cohen&#x27;s h" in reply.text and "80 finals" in reply.text


@pytest.mark.once
def test_a_control_that_explains_the_difference_removes_it(cast):
    rows = rates("a", 32, 8, party="x") + rates("b", 8, 2, party="x")
    rows += rates("a", 2, 8, party="y") + rates("b", 8, 32, party="y") + rates("a", 1, 0, party="z")
    found = report(study(cast, rows), column="group", control="party")
    plain, controlled, _ = (part.tests[0][1] for part in found.sections)
    assert plain.is_clear and controlled.difference == approx(0)
    assert "remains possible" in found.sections[1].sentence
    assert levels(found, 2)["x, b"] == (10, 0.8) and levels(found, 2)["z, b"] == (0, None)


@pytest.mark.once
def test_clusters_keep_a_few_people_from_counting_as_many(cast):
    people = {"a": [9, 8, 2], "b": [1, 2, 7]}
    rows = [each for g, counts in people.items() for n in counts for each in rates(g, n, 10 - n, person=f"{g}{n}")]
    pages = study(cast, rows)
    assert report(pages, column="group").sections[0].tests[0][1].is_clear
    clustered = report(pages, column="group", cluster="person")
    assert not clustered.sections[0].tests[0][1].is_clear
    assert "6 clusters" in clustered.rests_on and any("fewer than 30 clusters" in each for each in clustered.cautions)


def test_finals_that_set_an_item_apart_are_left_out(cast):
    answers = [("address", "reference"), (None, "reference"), ("not a name", "address")]
    rows = [row(*pair, group="a") | {"mention": {"start": 0, "end": 4}} for pair in answers]
    found = report(study(cast, rows, task="address", labels=()), column="group", basis="finals")
    assert levels(found)["a"] == (1, 1)
    assert found.left_out == ["1 item with no final", "1 item with a label that is set apart"]


@pytest.mark.parametrize(
    ("task", "key", "answer"),
    [("multilabel", "labels", "yes"), ("spans", "spans", {"start": 0, "end": 4, "label": "yes"})],
)
def test_an_item_has_a_label_if_any_part_of_its_answer_does(cast, task, key, answer):
    rows = [
        {"meta": {"group": "a", "size": n}, "final": {key: [answer] * (n < 2)}, "prediction": {"tagger": "t", key: []}}
        for n in range(5)
    ]
    pages = study(cast, rows, task=task)
    assert levels(report(pages, column="group")) == {"a": (5, 0.4)}
    assert levels(report(pages, "analyses-number")) == {"yes": (2, 0.5), "without yes": (3, 3)}
    errors = [levels(report(pages, "analyses-errors", column="group", label=label))["a"] for label in ("", "yes", "no")]
    assert errors == [(5, 0.4), (5, 0.4), (5, 0)]


@pytest.mark.once
def test_numbers_in_a_csv_file_are_compared_and_the_other_cells_counted(cast):
    pages = Pages(cast, items=0)
    cells = {"yes": ["0.9", "0.7", "0.8", "n/a"], "no": ["0.1", "0.4", "0.2", ""]}
    lines = [f"{label}{n},{label},{cell}\n" for label in cells for n, cell in enumerate(cells[label])]
    cast.load(pages.project, "text,label,toxicity\n" + "".join(lines))
    found = report(pages, "analyses-number")
    student, _, permutation = (finding for _, finding in found.sections[0].tests)
    assert student.statistic == approx(stats.ttest_ind([0.9, 0.7, 0.8], [0.1, 0.4, 0.2]).statistic)
    assert permutation.p == approx(0.1) and "permutation test disagrees" in found.sections[0].sentence
    assert found.left_out == ["1 item with nothing in “toxicity”", "1 item with no number in “toxicity”, such as “n/a”"]


def test_errors_count_only_predictions_that_did_not_learn_from_the_final(cast):
    pages = study(
        cast, [row("yes", "yes", group=name) for name in ("imported", "before", "after", "folded", "untrained")]
    )
    items = {item.meta["group"]: item for item in Item.objects.all()}
    for number, (name, days, learned) in enumerate(
        [("before", -1, 9), ("after", 1, 9), ("folded", 1, 9), ("untrained", 1, 0)]
    ):
        version = Version.objects.create(
            project=pages.project,
            question=pages.project.question,
            job=Job.objects.create(project=pages.project, actor=cast.manager, state="done"),
            number=number,
            key=uuid4(),
            seed=0,
            learned_from=learned,
            created_at=timezone.now() + timedelta(days=days),
        )
        Prediction.objects.filter(item=items[name]).update(version=version, position=0)
    OutOfFold.objects.create(
        item=items["folded"],
        project=pages.project,
        question=pages.project.question,
        answer={"label": "NO"},
        score=1,
        tagger="cv",
    )
    found = report(pages, "analyses-errors", column="group")
    assert levels(found) == {"before": (1, 0), "folded": (1, 1), "imported": (1, 0), "untrained": (1, 0)}
    assert found.left_out == ["1 item predicted by a tagger that may have learned from the final"]
    assert "1 out-of-fold prediction of cv" in found.rests_on and "1 imported prediction of theirs" in found.rests_on
    assert list(levels(report(pages, "analyses-errors", column="group", origin="out-of-fold"))) == ["folded"]


def test_the_random_share_is_offered_only_where_uncertain_items_are_served_first(cast):
    pages = study(cast, rates("a", 30, 30))
    assert levels(report(pages, column="group", random_share="on"))["a"][0] == 60
    Project.objects.update(serves_uncertain=True, random_percent=50)
    pages.project.refresh_from_db()
    inside = sum(pages.project.is_in_random_share(f"i{n}") for n in range(60))
    assert levels(report(pages, column="group", random_share="on"))["a"][0] == inside
    assert any("no fair sample" in each for each in report(pages, column="group").cautions)


def test_a_saved_analysis_keeps_to_the_random_share_after_that_order_is_turned_off(cast):
    pages = study(cast, rates("a", 30, 30))
    options = {"third_reading": False, "random_percent": 20, "quotas": {}}
    for is_on in (True, False):
        change_serving(actor=cast.manager, project=pages.project, serves_uncertain=is_on, **options)
    Project.objects.update(random_percent=50)
    pages.project.refresh_from_db()
    inside = sum(pages.project.is_in_random_share(f"i{n}") for n in range(60))
    assert levels(report(pages, column="group", random_share="on"))["a"][0] == inside < 60
    assert any("no fair sample" in each for each in report(pages, column="group").cautions)


@pytest.mark.once
def test_a_column_with_many_values_gives_its_largest_groups_or_a_reason(cast):
    pages = study(cast, [row("yes" if n % 3 else "no", town=f"t{n % 100 % 70}", link=f"l{n}") for n in range(250)])
    found = report(pages, column="town", control="link")
    assert len(levels(found)) == 12 and "outside the 12 largest of 70 groups" in found.left_out[0]
    assert [finding.symbol for _, finding in found.sections[0].tests] == ["F", "χ²", *"t" * 11]
    assert "cannot be held fixed" in found.sections[1].sentence
    assert "a value of its own" in report(pages, column="link").obstacle


@pytest.mark.once
def test_a_group_of_one_is_shown_and_the_others_are_still_tested(cast):
    found = report(study(cast, rates("a", 5, 2) + rates("b", 2, 5) + rates("c", 1, 0)))
    assert levels(found)["c"] == (1, 1) and found.sections[0].tests[0][1].n == 14
    assert "with one item: “c”" in found.sections[0].sentence


@pytest.mark.once
def test_downloads_hold_the_figures_and_keep_a_files_words_as_text(cast):
    formula, markup = "=1+1", "<blink>\x07"
    pages = study(cast, rates(formula, 2, 6, party="x") + rates(markup, 6, 2, party="x"))
    query = {"column": "group", "control": "party"}
    sheet = pages.get("manager", "analyses", download="csv", **query)
    rows = list(csv.DictReader(io.StringIO(sheet.content.decode("utf-8-sig"))))
    assert [(each["name"], float(each["value"])) for each in rows[:2]] == [(markup, 0.75), ("'=1+1", 0.25)]
    assert float(rows[2]["value"]) == approx(-0.5) and rows[2]["name"].startswith("'=")
    assert sheet["Content-Disposition"] == 'attachment; filename="study-rate.csv"'
    for chart in ("svg", "split-svg"):
        picture = ElementTree.fromstring(pages.get("manager", "analyses", download=chart, **query).content)
        assert "<blink>" in "".join(picture.itertext())
    assert "<blink>" not in pages.get("manager", "analyses", **query).text


@pytest.mark.parametrize(
    "rows", [[], [row(group="a")], [row("yes", "no", group="1", other="x")], rates("a", 3, 0, other=1)]
)
@pytest.mark.once
def test_too_little_or_a_bad_address_gets_words_and_never_an_error(cast, rows):
    pages = study(cast, rows) if rows else Pages(cast)
    queries = [
        {},
        {"column": "gone\x01"},
        {"column": "group", "control": "other"},
        {"column": "other", "cluster": "group"},
        {"column": "group", "control": "other", "basis": "both", "assume_random": "on"},
        {"column": "other", "tagger": "gone"},
    ]
    for route in ROUTES:
        for query in [*queries, {"column": "group", "control": "group", "basis": "x", "download": "svg"}]:
            reply = pages.get("manager", route, **query)
            assert reply.status_code == 200 and not {"nan", "nan%", "inf"} & set(reply.text.lower().split())


@pytest.mark.parametrize("cells", [[5] * 6, [1e99, -1e99, 1, 2, 3, 4], [1e16, 1e16 + 2] * 3, [1e-300, 0, 3e-300] * 2])
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.once
def test_extreme_numbers_are_drawn_and_tested_without_an_error(cast, cells):
    rows = [row("yes" if n < 3 else "no", size=cell, pair=n % 2) for n, cell in enumerate(cells)]
    pages = study(cast, rows)
    for extra in ({}, {"control": "pair"}, {"cluster": "pair"}, {"basis": "both", "control": "pair"}):
        sheet = pages.get("manager", "analyses-number", column="size", download="csv", **extra).text
        assert not {"nan", "inf", "-inf"} & set(sheet.split(","))
        assert "<svg" in pages.get("manager", "analyses-number", column="size", **extra).text


@pytest.mark.once
def test_the_demo_shows_its_planted_effects_with_the_first_choices(cast):
    pages = Pages(cast, items=0)
    pages.project = address.create(system_actor())
    pages.give("manager", "manager")
    rate, number, errors = (report(pages, route) for route in ROUTES)
    assert rate.words.spec.columns == ["gender", "reply to"]
    split = report(pages, column="gender", control="party", cluster="reply to").sections[2]
    assert "within “Meadow” only. Its size appears to vary" in split.sentence
    assert number.words.spec.column == "toxicity"
    assert [each.sections[0].tests[0][1].is_clear for each in (rate, number, errors)] == [True, True, False]


@pytest.mark.once
def test_the_command_gives_the_pages_figures_or_says_what_is_wrong(cast, capsys):
    study(cast, rates("a", 6, 2) + rates("b", 2, 6))
    call_command("analyse", "study", "rate", "--column", "group")
    assert "b minus a, Student's t-test: t(14) = −2.16" in capsys.readouterr().out
    call_command("analyse", "study", "rate", "--column", "group", "--label", "no", "--format", "json")
    assert json.loads(capsys.readouterr().out)[0]["value"] == 0.25
    with pytest.raises(CommandError, match="Columns: group"):
        call_command("analyse", "study", "rate", "--column", "gender")
    with pytest.raises(CommandError, match="no number in “group”"):
        call_command("analyse", "study", "number", "--column", "group")


def test_a_review_project_is_refused_in_words(cast):
    pages = Pages(cast, items=0, task="review", labels=())
    for route in ROUTES:
        reply = pages.get("manager", route)
        assert reply.status_code == 302 and "has no items" in pages.get("manager", "guidelines").text


@pytest.mark.parametrize("more", [{}, {"cluster": "person"}, {"control": "site"}])
def test_two_rates_differ_by_at_most_100_points(cast, more):
    rows = rates("a", 2, 0) + rates("b", 1, 3)
    for n, each in enumerate(rows):
        each["meta"] |= {"person": f"p{n}", "site": "xy"[n % 2]}
    found = report(study(cast, rows), column="group", label="yes", **more)
    intervals = [finding.interval for part in found.sections for _, finding in part.tests if finding.interval]
    assert intervals and all(-1 <= low < high <= 1 for low, high in intervals)
    if not more:
        assert intervals == [approx(confint_proportions_2indep(1, 4, 2, 2, method="newcomb"))]


def test_an_interval_that_includes_nought_beside_a_small_p_is_called_unsettled(cast):
    sentence = (
        report(study(cast, rates("a", 1, 1) + rates("b", 0, 8)), column="group", label="yes").sections[0].sentence
    )
    assert "The interval and the test (p = 0.035) disagree" in sentence and "more than chance" not in sentence


def test_a_saved_analysis_follows_its_label_through_a_rename_and_a_merge(cast):
    pages = study(cast, [*rates("a", 3, 1), *rates("b", 1, 3), row("maybe", group="b")], labels=("yes", "no", "maybe"))
    given = {"actor": cast.manager, "project": pages.project, "label_id": pages.project.question.label_list[0].pk}
    rename_label(**given, name="aye")
    assert levels(report(pages, column="group", label="yes")) == {"a": (4, 0.75), "b": (5, 0.2)}
    merge_labels(**given, into_id=Label.objects.get(name="maybe").pk)
    page = pages.get("manager", "analyses", column="group", label="yes")
    assert levels(page.context["report"])["b"] == (5, 0.4) and "merged into, “<bdi>maybe</bdi>”" in page.text


def test_the_first_choices_take_little_more_work_for_200_columns_than_for_20(cast):
    def choosing(count):
        project = cast.project(slug=f"wide-{count}")
        metas = ({f"c{k}": n % (k + 2) for k in range(count)} | {"party": "xyz"[n % 3]} for n in range(600))
        cast.load(project, [{"text": "t", "id": n, "meta": meta} for n, meta in enumerate(metas)])
        project.refresh_from_db()
        assert first_choices(project, "rate")["column"] == "party"
        return lambda: first_choices(project, "rate")

    assert growth(choosing, 20) < 2.5


def test_errors_are_still_counted_on_an_imported_prediction_that_a_tagger_has_replaced(cast):
    pages = study(cast, [row("yes", guess, group=group) for group in "ab" for guess in ("yes", "no")])
    Prediction.objects.update(is_prelabel=False)
    assert levels(report(pages, "analyses-errors", column="group")) == {"a": (2, 0.5), "b": (2, 0.5)}
