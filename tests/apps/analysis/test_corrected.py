"""Analyses that use predictions, which the people's random sample corrects."""

import csv
import io
import json
from uuid import uuid4

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from pytest import approx

from apps.analysis.corrected import gather
from apps.analysis.statistics.powered import Paired, mean
from apps.analysis.statistics.powered_regression import label_as_outcome
from apps.analysis.statistics.regression import indicators
from apps.corpus.models import Item
from apps.jobs.models import Job
from apps.splits.models import Holdout
from apps.taggers import sources
from apps.taggers.models import Abstention, Prediction, Version
from tests.apps.analysis.test_pages import levels, report, row, study

pytestmark = pytest.mark.once
ASSUMED = {"column": "group", "label": "yes", "basis": "both", "assume_random": "on"}


def biased():
    """In each of two groups, people would say yes to 484 of 1,000 items and the model does to 373 of them."""
    rows = []
    for group in "ab":
        for is_read, both, missed, neither in ((True, 56, 17, 77), (False, 317, 94, 439)):
            for truth, guess in [("yes", "yes")] * both + [("yes", "no")] * missed + [("no", "no")] * neither:
                n = len(rows)
                meta = {"group": group, "site": "xyz"[n % 3], "person": n % 50, "size": (truth == "yes") + n % 5}
                rows.append(row(is_read and truth, guess, **meta))
    return rows


def small(count=120, read=60):
    """The model is right on four items in five."""
    truth = [n % 2 == 0 for n in range(count)]
    names = ("no", "yes")
    return [row(n < read and names[y], names[y ^ (n % 5 == 0)], group="a") for n, y in enumerate(truth)]


def arrays(rows):
    people = [each["final"]["label"] == "yes" if "final" in each else np.nan for each in rows]
    return Paired.of(np.array(people, float), np.array([each["prediction"]["label"] == "yes" for each in rows]))


def run(capsys, *flags):
    capsys.readouterr()
    call_command("analyse", "study", "rate", "--column", "group", "--label", "yes", *flags)
    return capsys.readouterr().out


def made_here(cast, pages, tagger="classifier", taught=(), **fields):
    """Turns the imported predictions into a version's."""
    job = Job.objects.create(project=pages.project, actor=cast.manager, state="done")
    own = {"project": pages.project, "question": pages.project.question, "job": job, "tagger": tagger}
    version = Version.objects.create(**own, number=1, key=uuid4(), seed=0, **{"learned_from": 0} | fields)
    Holdout.objects.create(project=pages.project, job=job, options={}, finals=list(taught), dev=[], texts=[], test=[])
    Prediction.objects.update(version=version, tagger=tagger, position=0, line=1)
    return version


def test_a_biased_model_is_corrected_on_the_page_in_downloads_and_by_the_command(cast, capsys):
    rows = biased()
    pages, data = study(cast, rows), arrays(rows)
    assert data.predicted[:1000].mean() == 0.373
    expected = mean(data.where(data.items < 1000))
    page = pages.get("manager", "analyses", **ASSUMED, control="site")
    found = page.context["report"]
    first = found.sections[0].means[0][1]
    assert (first.n, first.value, first.interval) == (150, expected.value, expected.interval)
    assert first.value == approx(0.484, abs=0.003) and first.interval[0] > 0.403
    assert first.people_only.value == approx(73 / 150) and first.people_only.interval[0] < first.interval[0]
    assert "37.3" not in page.text and "People only" in page.text and "Fisher" not in page.text
    assert "Wald test (PPI++), z = 0.00" in page.text
    assert found.rests_on.startswith(
        "People’s labels on 300 sampled items, and the predictions of “theirs” on these and 1,700 others."
    )
    regression = label_as_outcome(data, data.items // 1000, indicators(data.items % 3)[:, 1:]).overall
    assert found.sections[1].tests[0][1].interval == approx(regression.interval)
    assert found.sections[2].tests[-1][1].method == "Wald test of the interaction (PPI++)"

    sheet = pages.get("manager", "analyses", **ASSUMED, download="csv").content.decode("utf-8-sig")
    line = next(csv.DictReader(io.StringIO(sheet)))
    assert (float(line["low"]), float(line["people_only"])) == approx((first.interval[0], 73 / 150))
    assert "People only" in pages.get("manager", "analyses", **ASSUMED, download="svg").text
    record = json.loads(run(capsys, "--basis", "predictions", "--assume-random", "--format", "json"))[0]
    assert record["value"] == first.value
    assert "; people only 48.7% (40.7% to 56.7%)" in run(capsys, "--tagger", "theirs", "--assume-random")

    sizes = report(pages, "analyses-number", **ASSUMED | {"column": "size"}, control="site", cluster="person")
    for part in sizes.sections[:2]:
        compared, test = part.tests[0]
        assert compared == "yes minus no" and test.interval[0] < 1 < test.interval[1] and test.clusters == 50
    assert "(PPI++, cluster-robust)" in test.method and "ermutation" not in str(sizes.sections)


def test_without_a_random_sample_there_is_no_figure(cast, capsys):
    pages = study(cast, small())
    page = pages.get("manager", "analyses", column="group", basis="predictions")
    assert page.context["report"].missing_sample and "<svg xmlns" not in page.text
    assert "Serve a random sample" in page.text and "tick “Imported labels" in page.text
    with pytest.raises(CommandError, match="--assume-random"):
        run(capsys, "--basis", "both")
    with pytest.raises(CommandError, match="Taggers: theirs"):
        run(capsys, "--tagger", "ours")
    with pytest.raises(CommandError, match="--basis finals does not use"):
        run(capsys, "--tagger", "theirs", "--basis", "finals")


def test_a_tagger_can_be_chosen_for_an_estimate_and_for_its_errors(cast):
    rows = small()
    for each in rows:
        each["predictions"] = [each.pop("prediction"), {"tagger": "constant", "label": "no"}]
    rows.append({"meta": {"group": "unread"}, "predictions": rows[0]["predictions"]})
    pages = study(cast, rows)
    shown, constant = report(pages, **ASSUMED), report(pages, **ASSUMED, tagger="constant")
    assert "of “theirs”" in shown.rests_on and "of “constant”" in constant.rests_on
    assert any("does not show that this tagger is of help" in each for each in constant.cautions)
    assert dict(shown.sections[0].means)["unread"].reason == "No sampled item"
    errors = [report(pages, "analyses-errors", column="group", tagger=name) for name in ("theirs", "constant")]
    assert [levels(each)["a"] for each in errors] == [(60, 0.2), (60, 0.5)]


def test_disputed_and_set_apart_items_stay_in_the_sample(cast):
    def item(*labels):
        given = [{"annotator": f"r{n}", "label": label} for n, label in enumerate(labels)]
        return row(None, "address", group="a") | {"annotations": given, "mention": {"start": 0, "end": 4}}

    rows = [item("address", "reference"), item("address", "address"), item("not a name", "not a name"), item()]
    project = study(cast, rows, task="address", labels=()).project
    data = gather(project, sources.find(project.question, "theirs"), assume_random=True).rate("address")
    assert data.is_sampled.tolist() == [True, True, True, False]
    assert (data.people[:2].tolist(), data.people_weights.tolist()) == ([0.5, 1], [1, 1, 0, 0])


def test_a_tagger_that_passed_over_the_sample_is_not_used_but_one_that_abstained_is(cast):
    pages = study(cast, small())
    version, skipped = made_here(cast, pages), list(Item.objects.order_by("pk")[:20])
    Prediction.objects.filter(item__in=skipped).delete()
    page = pages.get("manager", "analyses", **ASSUMED)
    assert "has read 40 of the 60 sampled items and 60 of the 60 others" in page.text
    assert levels(page.context["report"])["a"] == (60, 0.5) and "PPI++" not in page.text
    Abstention.objects.bulk_create(Abstention(item=item, version=version, reason="No JSON") for item in skipped)
    found = report(pages, **ASSUMED)
    assert found.is_corrected and any("no answer that counts on 20 items" in each for each in found.cautions)


@pytest.mark.parametrize(("tagger", "is_used"), [("llm", True), ("classifier", False)])
def test_a_prompts_examples_are_left_out_and_a_trainings_finals_rule_the_tagger_out(cast, tagger, is_used):
    pages = study(cast, [each | {"text": f"Text {n}"} for n, each in enumerate(small())])
    made_here(cast, pages, tagger, taught=[f"i{n}" for n in range(6)], learned_from=6)
    found = report(pages, **ASSUMED)
    assert found.is_corrected == is_used and levels(found)["a"][0] == (54 if is_used else 60)
    assert ("may have learned from 6 items" in found.why_people_only) != is_used


def test_a_few_gaps_in_a_file_do_not_cost_the_tagger_and_are_not_taken_for_a_no(cast):
    rows = small(300, 100)
    for each in rows[:4]:
        del each["prediction"]
    project = study(cast, rows).project
    evidence = gather(project, sources.find(project.question, "theirs"), assume_random=True)
    found, guesses = mean(evidence.rate("yes")), arrays(small(300, 100)).predicted
    assert (evidence.why_people_only, found.n) == ("", 100) and found.weight > 0.3
    assert found.value == approx(0.5 + found.weight * (guesses[100:].mean() - guesses[4:100].mean()))
