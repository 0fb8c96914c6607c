from datetime import timedelta

import pytest
from django.utils import timezone

from apps.annotation.models import Annotation
from apps.annotation.sampling import services as sampling
from apps.projects.models import Project
from apps.quality.serving.ranking import rank_items
from tests.apps.analysis.test_independence import parrot, prelabelled  # noqa: F401
from tests.apps.analysis.verdict.studies import line, made_here, result

AGREED, DISPUTED = ["yes", "yes"], ["yes", "no"]


def read_now(project, keys, **changes):
    later = timezone.now() + timedelta(seconds=1)
    Annotation.objects.filter(project=project, item__key__in=map(str, keys)).update(at=later, **changes)


@pytest.mark.once
def test_a_file_that_answers_only_the_disputes_gets_no_verdict_and_one_with_chance_gaps_does(cast):
    lines = [
        line(n, DISPUTED if n % 2 else AGREED, model="no" if n % 2 else None, gappy="no" if n % 3 else None)
        for n in range(80)
    ]
    cast.load(cast.project(), lines)
    found = result()
    assert (found["passed"], found["agreement"], found["left_out"]) == (None, None, {"not_answered": 40, "skewed": 40})
    assert "on 0% of the 40 items that it could be judged on, but on 100% of the rest" in found["reason"]
    assert (result("gappy")["n"], result("gappy")["passed"]) == (53, False)


@pytest.mark.once
def test_a_version_that_passed_over_finals_is_judged_on_what_was_read_after_it(cast):
    project = cast.project()
    cast.load(project, [line(n, DISPUTED if 60 <= n < 100 else AGREED) for n in range(135)])
    made_here(project, dict.fromkeys(range(60, 135), "no"))
    assert "Run it on the 60 items" in result("classifier")["reason"]
    read_now(project, range(100, 135))
    cast.load(project, [line("more", [])])
    found = result("classifier")
    assert (found["n"], found["advantage_probability"]) == (35, 0)
    assert found["left_out"] == {"not_answered": 60, "skewed": 40}


@pytest.mark.once
def test_a_tagger_that_only_remembers_gets_no_verdict_on_the_disputes_and_fails_once_cross_fitted(cast):
    project = cast.project()
    cast.load(project, [line(n, DISPUTED if n % 2 else AGREED) for n in range(80)])
    prelabelled(project)
    before = result("parrot")
    assert before["passed"] is None and "40 items that two people read and it has learned from" in before["reason"]
    after = result("parrot", "--fill")
    assert (after["n"], after["advantage_probability"], after["passed"], after["left_out"]) == (80, 0.5, False, {})


@pytest.mark.once
@pytest.mark.parametrize("purpose", ["third", "reading"])
def test_a_tie_break_does_not_count_whether_or_not_its_file_says_what_it_is(cast, purpose):
    lines = [line(n, [*DISPUTED, "no"] if n % 2 else AGREED, model="no") for n in range(64)]
    for each in lines[1::2]:
        each["annotations"][2]["purpose"] = purpose
    cast.load(cast.project(), lines)
    assert [(row["person"], row["n"]) for row in result()["people"]] == [("p0", 64), ("p1", 64)]


def test_once_pre_labels_are_shown_abstentions_do_not_crowd_the_unassisted_items(cast):
    project = cast.project()
    cast.load(project, [line(n, AGREED) for n in range(60)])
    made_here(project, {n: "yes" if n % 2 else None for n in range(60)})
    outside = [n for n in range(60) if not project.is_unassisted(str(n))]
    shown = [n for n in outside if n % 2]
    read_now(project, shown, prelabel={"tagger": "classifier", "label": "yes"})
    read_now(project, set(range(60)) - set(shown))
    found = result("classifier")
    assert found["n"] == 60 - len(outside)
    assert found["left_out"] == {"assisted": len(shown), "outside_unassisted_share": len(outside) - len(shown)}


def test_of_items_served_by_uncertainty_only_the_random_share_counts(cast):
    project = cast.project()
    cast.load(project, [line(n, AGREED if n else [], model="yes") for n in range(61)])
    Project.objects.update(serves_uncertain=True)
    read_now(project, range(11, 61))
    at_random = sum(project.is_in_random_share(str(n)) for n in range(11, 61))
    found = result()
    assert (found["n"], found["left_out"]) == (10 + at_random, {"served_by_uncertainty": 50 - at_random})


def served_by_uncertainty(cast, count):
    """The tagger is least sure of the first items, and nobody is shown its answers."""
    project = cast.project()
    guesses = [{"tagger": "model", "label": "yes", "score": 0.5 + n / 1000} for n in range(count)]
    cast.load(project, [{"id": str(n), "text": f"Text {n}", "prediction": each} for n, each in enumerate(guesses)])
    Project.objects.update(serves_uncertain=True, unassisted_percent=100, seed=1)
    project = Project.objects.get()
    rank_items(actor=cast.manager, project=project, progress=lambda *step: None)
    return project


@pytest.mark.once
def test_second_readings_follow_the_uncertainty_too_after_every_item_has_a_first(cast):
    project = served_by_uncertainty(cast, 24)
    for _ in range(24):
        cast.label_next(cast.ann, project, label="yes")
    twice = [cast.label_next(cast.ben, project, label="yes").key for _ in range(10)]
    assert result()["n"] == sum(map(project.is_in_random_share, twice)) < 10


@pytest.mark.once
def test_asking_for_a_sample_does_not_let_in_the_hard_items_that_lie_in_it(cast):
    project = served_by_uncertainty(cast, 60)
    twice = {cast.label_next(person, project, label="yes").key for _ in range(8) for person in (cast.ann, cast.ben)}
    sampling.ask(actor=cast.manager, project=project, size=60)
    assert result()["n"] == sum(map(project.is_in_random_share, twice)) < 8


@pytest.mark.once
def test_a_verdict_on_the_start_of_a_file_says_that_the_rest_may_differ(cast):
    cast.load(cast.project(), [line(n, AGREED if n < 30 else [], model="yes") for n in range(40)])
    assert any(each.startswith("Nobody has read 10 items.") for each in result()["cautions"])
