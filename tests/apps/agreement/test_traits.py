import csv
import io
import json
import random
from itertools import product
from xml.etree import ElementTree

import pytest
from django.core.management import call_command

from apps.agreement.subtraction import joined_against
from apps.analysis.forms import AnalysisForm
from apps.analysis.report import analyse

PAGE = "/p/study/agreement/groups/"


@pytest.fixture
def rated(cast):
    """Six raters give 1 to the even items and 2 to the rest. Five, and one who is alone in a region, give 1 more."""
    project = cast.project(labels=("1", "2", "3"), scale="interval")
    regions = ["=north"] * 6 + ["south"] * 5 + ["island"]
    rows = [
        f"i{item},Text {item},r{rater},{1 + item % 2 + (rater > 5)},{region},{'x' if rater else 'y'}\n"
        for rater, region in enumerate(regions)
        for item in range(6)
    ]
    cast.load(project, "id,text,annotator,label,region,team\n" + "".join(rows))
    return project


def printed(*arguments):
    call_command("agreement", "study", *arguments, stdout=(out := io.StringIO()))
    return out.getvalue()


def test_each_group_has_its_agreement_and_its_rates(rated):
    found = json.loads(printed("--by", "region", "--by", "team", "--json"))["traits"]
    north, others = found["region"]["groups"]
    assert [(each["name"], each["raters"]) for each in (north, others)] == [("=north", 6), ("south and others", 6)]
    assert (north["alpha"]["value"], north["mean"]["value"], others["mean"]["value"]) == (1, 1.5, 2.5)
    assert north["alpha_across"]["value"] == pytest.approx(1 - 1 / 1.5)
    assert north["shares"]["1"]["value"] == 0.5
    assert found["team"]["groups"] == []
    assert "Withheld" in found["team"]["reason"]
    assert "island" not in json.dumps(found) + printed("--by", "region", "--by", "team")


def test_only_managers_see_traits(rated, cast):
    assert "south and others" in cast.client(cast.manager).get(PAGE).text
    judge = cast.client(cast.judge)
    assert "region" not in judge.get(PAGE).text
    assert judge.get(PAGE, {"trait": "region", "download": "raters-mean.csv"}).status_code == 404


@pytest.mark.parametrize("part", ["agreement", "mean", "shares"])
def test_downloads_are_pooled_and_keep_text_as_text(rated, cast, part):
    client = cast.client(cast.manager)
    table = client.get(PAGE, {"trait": "region", "download": f"raters-{part}.csv"}).content.decode("utf-8-sig")
    assert {row["group"] for row in csv.DictReader(io.StringIO(table))} == {"'=north", "south and others"}
    chart = client.get(PAGE, {"trait": "region", "download": f"raters-{part}.svg"}).content
    assert "south and others" in "".join(ElementTree.fromstring(chart).itertext())
    assert client.get(PAGE, {"trait": "team", "download": f"raters-{part}.csv"}).status_code == 404


def test_an_analysis_compares_the_groups_readings(rated, cast):
    form = AnalysisForm(rated, "rate", {"column": "region", "label": "3"})
    assert form.is_valid()
    rate, rating = analyse(rated, form.spec()).sections
    assert [each.value for _, each in rate.means] == [0, 0.5]
    assert "2.50 for “south and others” (36 readings)" in rating.sentence
    assert "by the raters’ region" in cast.client(cast.manager).get("/p/study/analyses/").text


def test_one_traits_table_less_anothers_shows_no_single_rater(cast):
    project = cast.project()
    raters = ["France,French"] * 6 + ["Spain,French"] + ["Spain,Spanish"] * 6 + ["Wales,Welsh"] * 5
    rows = [f"i{item},Text {item},r{n},yes,{own}\n" for n, own in enumerate(raters) for item in range(4)]
    cast.load(project, "id,text,annotator,label,country,language\n" + "".join(rows))
    found = json.loads(printed("--by", "country", "--by", "language", "--json"))["traits"]
    assert [{each["name"]: each["raters"] for each in split["groups"]} for split in found.values()] == [
        {"France": 6, "Spain": 7, "Wales": 5},
        {"French or Spanish": 13, "Welsh": 5},
    ]


def test_no_sums_of_two_traits_groups_differ_by_a_few_raters():
    def unions(groups):
        names = sorted(set(groups.values()))
        chosen = (dict(zip(names, each, strict=True)) for each in product((False, True), repeat=len(names)))
        return [{person for person, name in groups.items() if is_in[name]} for is_in in chosen]

    draw, split = random.Random(0), 0
    for _ in range(30):
        other, stray = {person: "abcd"[person % 4] for person in range(60)}, draw.random() ** 2
        own = {person: draw.choice("abcd") if draw.random() < stray else name for person, name in other.items()}
        split += bool(found := joined_against(own, [other]))
        assert not any(0 < len(one ^ two) < 5 for one in unions(found) for two in unions(other))
    assert split > 15
