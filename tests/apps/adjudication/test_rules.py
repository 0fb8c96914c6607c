import json
import random
from collections import Counter
from io import StringIO
from statistics import median_high, median_low

import pytest
from django.core.management import CommandError, call_command

from apps.adjudication import services as rulings
from apps.adjudication.models import Ruling, Settlement
from apps.adjudication.rules import preview, queries, services
from apps.adjudication.rules.voting import Remark, Voter, Why
from apps.annotation.models import Annotation, Exposure, Flag
from apps.core.errors import Refused
from apps.corpus.models import Final, Item
from apps.jobs import running
from apps.jobs.models import Job
from apps.labels.services import merge_labels
from apps.questions.models import Label
from tests.apps.adjudication.test_soft_labels import read
from workers.tasks import HANDLERS


def labelled(project, *rows):
    return read(project, *([{"label": name} for name in row] for row in rows))


def settle(cast, project, rule="majority"):
    return services.run_here(services.start_settling(actor=cast.manager, project=project, rule=rule, send=False))


def undo(cast, project, number=None):
    return services.run_here(services.start_undo(actor=cast.manager, project=project, number=number, send=False))


def finals(project):
    rows = Final.objects.filter(project=project).order_by("pk")
    return {final.item.key: (*final.answer.values(), final.source) for final in rows}


def said(severity, *types):
    return {"severity": severity} | ({} if severity == "none" else {"types": sorted(types)})


def test_majority_and_median_follow_their_definitions_in_any_order(cast):
    project, chance = cast.project(labels=("2", "10", "1"), scale="interval"), random.Random(0)
    majority, median = Voter(project, "majority"), Voter(project, "median")
    for _ in range(500):
        given = chance.choices([1, 2, 10], k=chance.randint(2, 7))
        readings, counts = [{"label": str(each)} for each in given], Counter(given)
        commonest = [each for each in counts if counts[each] == max(counts.values())]
        assert majority.decide(0, readings).answer == ({"label": str(*commonest)} if len(commonest) == 1 else None)
        middle = {median_low(given), median_high(given)}
        assert median.decide(0, readings).answer == ({"label": str(*middle)} if len(middle) == 1 else None)


@pytest.mark.parametrize(
    ("rule", "readings", "answer", "outcome"),
    [
        ("majority", [said("none"), said("none"), said("mild", "sexist")], said("none"), "majority"),
        (
            "majority",
            [said("none"), said("mild", "sexist"), said("mild", "sexist")],
            said("mild", "sexist"),
            "majority",
        ),
        ("majority", [said("none"), said("mild", "sexist"), said("mild")], None, ("types", Why.TIE)),
        ("majority", [said("none"), said("mild"), said("strong")], None, ("severity", Why.TIE)),
        ("median", [said("none"), said("mild"), said("strong")], said("mild"), "median"),
        ("median", [said("mild"), said("strong")], None, ("severity", Why.MIDDLE)),
        ("median", [said("mild", "racist"), said("mild", "racist"), said("mild")], said("mild", "racist"), "majority"),
        ("median", [said("none") | {"why": "A"}, said("none") | {"why": "B"}, said("mild")], said("none"), "median"),
    ],
)
def test_a_question_is_voted_among_those_asked_and_only_if_the_settled_answers_ask_it(
    cast, rule, readings, answer, outcome
):
    verdict = Voter(cast.study(), rule).decide(0, readings)
    assert (verdict.answer, verdict.source or (verdict.question, verdict.why)) == (answer, outcome)


def test_spans_stay_for_an_adjudicator_and_a_ranking_is_voted_whole(cast):
    project = cast.study([{"key": "order", "kind": "ranking"}, {"key": "names", "kind": "spans", "labels": ["P"]}])
    voter, orders = Voter(project, "majority"), ["abc", "abc", "bac", "cab"]
    readings = [{"order": list(order), "names": []} for order in orders]
    verdict = voter.decide(0, readings)
    assert (verdict.answer, verdict.remarks) == (readings[0], {Remark.PLURALITY})
    readings[0] |= {"names": [{"start": 0, "end": 1, "label": "P"}]}
    assert voter.decide(0, readings).why == Why.UNSUITED
    for rule in ("median", "dawid-skene"):
        with pytest.raises(Refused, match="the project has none"):
            Voter(project, rule)


def test_it_settles_what_the_preview_says_and_touches_nothing_else(cast):
    project = cast.project(labels="abc")
    items = labelled(project, "aab", "bbc", "ab", "aaa", "aab", "aab", "aab", "ccb")
    Flag.objects.create(project=project, item=items[4], author=cast.ann, text="Odd")
    for item, outcomes in ((items[5], ["settled"]), (items[6], ["settled", "reopened"])):
        for outcome in outcomes:
            revision = Item.objects.get(pk=item.pk).revision
            given = {"item_id": item.pk, "revision": revision, "outcome": outcome, "answer": {"label": "c"}}
            rulings.rule(actor=cast.judge, project=project, **given)
    Label.objects.filter(name="c").update(is_retired=True)
    project.forget_labels()
    before, found = finals(project), preview.compute(project, "majority")
    assert (found["disputes"], found["settles"], finals(project)) == (6, 2, before)
    assert {each["reason"] for each in found["stays"]} == {Why.TIE, Why.FLAGGED, Why.REOPENED, Why.RETIRED}
    assert preview.share_rows(found["labels"][0])[0] == ("a", ["1 (50%)", "1 (50%)", "2 (50%)"])

    job = settle(cast, project)
    assert job.message == "Settled 2 disputes by the majority rule (settlement 1). 4 items are still in dispute."
    assert finals(project) == before | {"k0": ("a", "majority"), "k1": ("b", "majority")}
    assert Ruling.objects.count() == 3 and Item.objects.get(key="k0").state == "final"
    assert "settled nothing" in settle(cast, project).message and Settlement.objects.count() == 1


def test_an_undo_spares_what_was_overruled_and_other_settlements(cast):
    project = cast.project(labels="abc", scale="ordinal")
    overruled, *_ = labelled(project, "aab", "bbc", "abc")
    settle(cast, project)
    settle(cast, project, "median")
    given = {"item_id": overruled.pk, "outcome": "settled", "answer": {"label": "a"}}
    with pytest.raises(Refused, match="Its final is “a”, by the majority rule"):
        rulings.rule(actor=cast.judge, project=project, revision=overruled.revision, **given)
    rulings.rule(actor=cast.judge, project=project, revision=overruled.revision + 1, **given)
    assert "withdrew 1 final. The other 1 had been overruled" in undo(cast, project, 1).message
    assert finals(project) == {"k0": ("a", "adjudicated"), "k2": ("b", "median")}
    assert Item.objects.get(key="k1").state == "dispute" and [each.number for each in queries.in_force(project)] == [2]
    with pytest.raises(Refused, match="undone already"):
        undo(cast, project, 1)


def test_a_rules_final_lasts_only_as_long_as_the_readings_that_voted(cast):
    project = cast.project(labels="abcd")
    labelled(project, "aab", "aab", "ccd", "aac")
    settle(cast, project)
    cast.load(project, [{"id": "k0", "text": "Text 0", "annotations": [{"annotator": "ann", "label": "b"}]}])
    assert list(finals(project)) == ["k1", "k2", "k3"] and Item.objects.get(key="k0").state == "dispute"
    *_, c, d = project.question.label_list
    merge_labels(actor=cast.manager, project=project, label_id=c.pk, into_id=d.pk)
    assert finals(project) == {"k1": ("a", "majority"), "k2": ("d", "unanimous")}


def test_dawid_skene_believes_the_careful_reader_and_does_not_guess_between_two_strangers(cast):
    project, chance = cast.project(labels="ab"), random.Random(1)
    truths = [chance.choice("ab") for _ in range(150)]
    other = {"a": "b", "b": "a"}
    rows = [
        [each if chance.random() < skill else other[each] for skill in (1, 0.95, 0.95, 0.5, 0.5)] for each in truths
    ]
    labelled(project, *rows)
    a, b = {"label": "a"}, {"label": "b"}
    outvoted, strangers = read(project, [a, None, None, b, b], [None] * 5 + [a, b])
    job = settle(cast, project, "dawid-skene")
    assert finals(project)[outvoted.key] == ("a", "dawid-skene") and strangers.key not in finals(project)
    assert f"1 stays: {Why.UNWEIGHED}" in job.details


def test_the_page_previews_applies_and_undoes_and_its_examples_count_as_seen(cast):
    project, client = cast.study(), cast.client(cast.manager)
    item, _ = read(project, [said("none"), said("mild"), said("strong")], [said("none"), said("mild")])
    Annotation.objects.filter(item=item, answer=said("none")).update(annotator=cast.manager)
    page = client.get("/p/study/settle/?rule=median").text
    assert "would settle 1 of 2 disputes" in page and f"severity: {Why.MIDDLE}" in page
    assert Exposure.objects.filter(item=item, user=cast.manager).exists() and not finals(project)
    assert "Settled 1 dispute" in client.post("/p/study/settle/apply/", {"rule": "median"}, follow=True).text
    assert "withdrew 1 final" in client.post("/p/study/settle/1/undo/", follow=True).text and not finals(project)
    assert "had 1 dispute settled by the median rule" in client.get("/p/study/audit/").text


def test_a_large_project_leaves_each_step_to_a_job(cast, monkeypatch):
    monkeypatch.setattr(queries, "MOST_READINGS_WITHOUT_WORKER", 5)
    monkeypatch.setattr(services, "_ITEMS_PER_TRANSACTION", 2)
    project, client = cast.project(labels="ab"), cast.client(cast.manager)
    labelled(project, "aab", "abb", "aab", "ab")
    assert "Work out the preview" in client.get("/p/study/settle/?rule=majority").text
    for step, count in (("preview", 0), ("apply", 3), ("1/undo", 0)):
        client.post(f"/p/study/settle/{step}/", {"rule": "majority"})
        running.run(Job.objects.get(state="queued").pk, HANDLERS)
        assert len(finals(project)) == count
        assert ("Settle 3 disputes" in client.get("/p/study/settle/?rule=majority").text) == (step == "preview")


@pytest.mark.django_db(transaction=True)
def test_the_command(cast):
    project = cast.project(labels="ab")
    labelled(project, "aab", "ab")

    def run(*flags):
        call_command("settle", "study", *flags, stdout=(out := StringIO()), stderr=StringIO())
        return out.getvalue()

    assert f"1 stays: {Why.TIE}" in run("--rule", "majority", "--preview")
    assert json.loads(run("--rule", "majority", "--preview", "--json"))["settles"] == 1 and not finals(project)
    assert "Settled 1 dispute" in run("--rule", "majority") and "1 standing" in run("--list")
    with pytest.raises(CommandError, match="--preview goes with --rule"):
        run("--undo", "--preview")
    assert "withdrew 1 final" in run("--undo") and not finals(project)


def test_the_list_of_disputes_counts_and_filters_by_question(cast):
    project = cast.study()
    mild, racist = said("mild"), said("mild", "racist")
    read(project, [said("none"), mild], [mild, racist], [racist, said("strong")], [mild, mild | {"why": "No"}])
    shown = cast.client(cast.judge).get("/p/study/disputes/?question=types").context
    assert [(each.key, count) for each, count, _ in shown["filters"]] == [("severity", 2), ("types", 2)]
    assert (shown["total"], [item.key for item, _ in shown["rows"]]) == (3, ["k1", "k2"])
