import json
import uuid
from io import StringIO

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from apps.analysis.estimate.estimating import NoEstimate, estimate
from apps.analysis.estimate.forms import spec_of
from apps.core.errors import Refused
from apps.jobs.models import Job
from apps.people.tokens.services import create_token
from apps.taggers.models import Prediction, Version

pytestmark = pytest.mark.once
SAMPLED, ALL = 100, 300
Z = 1.959963984540054


@pytest.fixture(autouse=True)
def migrated(monkeypatch):
    monkeypatch.setattr("doubleread.management.base.Command.migrates", False)


def run(*arguments):
    call_command(*arguments, stdout=(out := StringIO()), stderr=StringIO())
    return out.getvalue()


def load(cast, project, people, model):
    def row(n):
        meta = {"site": "ab"[n % 2], "author": f"u{n // 4}"}
        line = {"id": f"i{n}", "text": f"Text {n}", "meta": meta, "prediction": {"tagger": "bot", "label": model[n]}}
        return line | ({"final": {"label": people[n]}} if n < SAMPLED else {})

    cast.load(project, map(row, range(ALL)))


def biased(cast):
    """A model that says yes too often."""
    draw = np.random.default_rng(1).random((2, ALL))
    people, model = draw[0] < 0.4, (draw[0] < 0.4) | (draw[1] < 0.4)
    load(cast, project := cast.project(), *(np.where(each, "yes", "no").tolist() for each in (people, model)))
    return project, people.astype(float), model.astype(float)


def by_the_paper(people, model, rest):
    covariance = np.mean((people - people.mean()) * (model - model.mean()))
    weight = covariance / (np.concatenate([model, rest]).var(ddof=1) * (1 + len(people) / len(rest)))
    value = (people - weight * model).mean() + weight * rest.mean()
    reach = Z * np.sqrt((people - weight * model).var() / len(people) + (weight * rest).var() / len(rest))
    return pytest.approx([weight, value, value - reach, value + reach])


def test_the_command_gives_no_figure_until_the_labels_are_known_to_be_random_and_then_the_papers(cast):
    _, people, model = biased(cast)
    asked = ("estimate", "study", "--label", "yes", "--tagger", "bot")
    with pytest.raises(CommandError, match=r"Only some items.*--assume-random.*doubleread sample study --size"):
        run(*asked, "--json")
    found = json.loads(run(*asked, "--assume-random", "--json", "--by", "site", "--width", "0.14"))
    sample, rest = slice(SAMPLED), slice(SAMPLED, None)
    assert [found["lambda"], found["value"], *found["ci"]] == by_the_paper(people[sample], model[sample], model[rest])
    assert (found["n"], found["items"], found["people_only"]["value"]) == (
        100,
        300,
        pytest.approx(people[sample].mean()),
    )
    a, b = found["groups"]
    assert (a["group"], a["n"], a["people_only"]["value"]) == ("a", 50, pytest.approx(people[:SAMPLED:2].mean()))
    [gap] = found["differences"]
    assert (gap["group"], gap["minus"], gap["value"]) == ("b", "a", pytest.approx(b["value"] - a["value"]))
    assert all(words in found["methods"] for words in ("PPI++", "“bot” were imported", "assumed to be random"))

    size, more = found["wanted"]["sample_size"], found["wanted"]["more_labels"]
    assert 0 < more < found["wanted"]["more_labels_people_only"]
    assert f"doubleread sample study --size {size}" in run(*asked, "--assume-random", "--width", "0.14", "--by", "site")
    assert run("sample", "study", "--size", str(size)).startswith(f"{size - more} of the random sample’s {size} items")
    assert run("sample", "study", "--stop") == "No sample is being served.\n"


def test_without_a_label_it_is_the_mean_of_a_numeric_scale_and_bad_options_are_named(cast):
    rng = np.random.default_rng(2)
    people = rng.integers(1, 6, ALL)
    model = np.clip(people + rng.integers(0, 3, ALL), 1, 5)
    project = cast.project(labels=tuple("12345"), scale="interval")
    load(cast, project, people.astype(str).tolist(), model.astype(str).tolist())
    mean = estimate(project, spec_of(project, {"assume_random": True})).overall
    assert [mean.weight, mean.value, *mean.interval] == by_the_paper(people[:100], model[:100], model[100:])
    assert estimate(project, spec_of(project, {"assume_random": True, "cluster": "author"})).overall.clusters == 25
    with pytest.raises(NoEstimate):
        estimate(project, spec_of(project, {}))
    for given, words in (
        ({"label": "6"}, "label: “6” is not a label that counts here. Choose 1, 2, 3, 4 or 5."),
        ({"tagger": "gpt"}, "tagger: “gpt” has no predictions here. These have: bot."),
        ({"by": "age"}, "by: “age” is not a metadata column. Choose site or author."),
        ({"label": "1", "width": "5"}, "width: Give a width above 0 and below 1"),
        ({"width": "nan"}, "width: Enter a number"),
    ):
        with pytest.raises(Refused, match=words):
            spec_of(project, given)


def test_the_page_and_the_api_give_the_same_figure_and_serve_the_sample(cast):
    project, *_ = biased(cast)
    browser, page = cast.client(cast.manager), "/p/study/analyses/estimate/"
    refused = browser.get(page).text
    assert "They were drawn at random" in refused and "95% interval" not in refused
    shown = browser.get(page, {"assume_random": "on", "by": "site", "width": "14"})
    size = shown.context["wanted"].sample_size
    assert f"Serve a sample of {size}" in shown.text and "b minus a" in shown.text
    assert browser.post(f"{page}sample/?label=no", {"size": size}).url == f"{page}?label=no"
    assert f"of the random sample’s {size} items have been read" in browser.get("/p/study/").text

    token = {"Authorization": f"Bearer {create_token(actor=cast.manager, owner=cast.manager, name='script')}"}
    api = "/api/v1/projects/study/"
    found = browser.get(f"{api}estimate/?label=yes&assume_random=true", headers=token).json()
    assert found["value"] == shown.context["result"].overall.value
    assert browser.get(f"{api}sample/", headers=token).json()["size"] == size
    assert browser.put(f"{api}sample/", {"size": 250}, "application/json", headers=token).json()["size"] == 250
    assert browser.delete(f"{api}sample/", headers=token).status_code == 204
    project.refresh_from_db()
    assert not project.sample_key


def test_a_tagger_that_passed_over_the_sample_is_not_used_until_it_has_tagged_it(cast):
    project, people, _ = biased(cast)
    job = Job.objects.create(project=project, actor=cast.manager, name="train", state="done")
    made = {"project": project, "question": project.question, "job": job, "key": uuid.uuid4(), "seed": 0}
    version = Version.objects.create(number=1, tagger="classifier", learned_from=0, **made)
    Prediction.objects.filter(item__final__isnull=True).update(version=version, tagger="classifier", position=0)
    browser, page = cast.client(cast.manager), "/p/study/analyses/estimate/"
    shown = browser.get(page, {"assume_random": "on", "tagger": "classifier"})
    assert shown.context["result"].overall.value == pytest.approx(people[:SAMPLED].mean())
    assert "people’s figure alone" in shown.text and "Tag the remaining items with classifier v1" in shown.text
    browser.post(f"{page}fill/", {"tagger": "classifier v1"})
    assert Job.objects.get(name="fill").arguments["version"] == 1
