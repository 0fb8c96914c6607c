import json
import random
from io import StringIO

import pytest
from django.core.management import call_command
from django.urls import reverse

from apps.agreement import report
from apps.agreement.retests import NONE_ANSWERED_TWICE, with_oneself
from apps.agreement.snapshot import Snapshot
from apps.annotation.models import Retest
from apps.jobs import running
from apps.jobs.models import Job
from apps.labels.services import merge_labels
from apps.people.models import User
from apps.people.removal.services import remove_person
from apps.projects.names import claim
from apps.quality.annotators import stats
from workers.tasks import HANDLERS


def command(*arguments):
    call_command(*arguments, stdout=(printed := StringIO()))
    return printed.getvalue()


def line(key, kind="label", **by_name):
    """Each person's readings, of which the later ones are retests."""
    annotations = [
        {"annotator": name, kind: first, "retests": [{kind: each} for each in later]}
        for name, (first, *later) in by_name.items()
    ]
    return {"id": key, "text": f"Mira {key}", "annotations": annotations}


@pytest.mark.parametrize("seed", range(3))
def test_it_is_what_two_people_would_get_for_the_same_pairs(cast, seed):
    chance, labels = random.Random(seed), ("low", "mid", "high")
    pairs = [chance.choices(labels, k=2) for _ in range(30)]
    alone, apart = (cast.project(labels=labels, slug=slug, scale="ordinal") for slug in ("alone", "apart"))
    cast.load(alone, [line(str(n), ann=pairs[n], ben=pairs[n + 15]) for n in range(15)])
    cast.load(apart, [line(str(n), ann=[first], ben=[second]) for n, (first, second) in enumerate(pairs)])
    found, between = with_oneself(alone), report.overall(apart)
    assert (found.items, found.annotators, with_oneself(apart), report.overall(alone).items) == (30, 2, None, 15)
    assert {name: each.value for name, each in found.measures.items()} == pytest.approx(
        {name: each.value for name, each in between.measures.items()}
    )
    own = stats.team(Snapshot(alone)).of(cast.ann).with_oneself
    assert (own.n, own.value) == (15, pytest.approx(sum(first == second for first, second in pairs[:15]) / 15))


def test_spans_are_compared_within_each_person(cast):
    project, name = cast.project("spans", ("PER",)), [{"start": 0, "end": 4, "label": "PER"}]
    cast.load(project, [line("a", "spans", ann=[name, name], ben=[[], []]), line("b", "spans", ann=[name, []])])
    found = with_oneself(project)
    assert (found.items, found.measures["span_f1"].value) == (3, pytest.approx(2 / 3))


def test_a_question_counts_where_it_was_answered_both_times(cast):
    project, mild = cast.study(), {"severity": "mild", "types": ["sexist"]}
    cast.load(project, [line("a", "answers", ann=[mild, {"severity": "none"}])])
    severity, types, why = map(with_oneself, project.about_each())
    assert (severity.items, severity.measures["observed"].value, why) == (1, 0, None)
    assert (types.items, types.measures["alpha"].reason) == (0, NONE_ANSWERED_TWICE)


def test_the_page_the_command_and_the_json_give_it_even_for_a_lone_annotator(cast):
    project = cast.project()
    cast.load(project, [line(str(n), ann=pair) for n, pair in enumerate([("yes", "yes"), ("no", "no"), ("no", "yes")])])
    found = json.loads(command("agreement", "study", "--json"))["with_oneself"]
    # One of three pairs differs, and three of six answers are "yes": 1 - (1/3) / (3/5).
    assert (found["items"], found["annotators"], found["alpha"]["value"]) == (3, 1, pytest.approx(4 / 9))
    assert "Agreement with oneself: 3 items read again" in command("agreement", "study")
    for route, figure in (("agreement", "0.444"), ("annotators", "66.7%")):
        assert figure in cast.client(cast.manager).get(reverse(route, args=["study"])).text


def test_retests_follow_a_merge_a_claim_and_a_removal(cast):
    project = cast.project(labels=("yes", "no", "nope"))
    cast.load(project, [line("a", stranger=["no", "nope"]), line("b", stranger=["yes", "yes"])])
    assert with_oneself(project).measures["observed"].value == 0.5
    _, no, nope = project.question.label_list
    merge_labels(actor=cast.manager, project=project, label_id=nope.pk, into_id=no.pk)
    for job in Job.objects.filter(state="queued"):
        running.run(job.pk, HANDLERS)
    claim(actor=cast.ann, project=project, placeholder=User.objects.get(username="stranger"))
    stored = Retest.objects.order_by("pk").values_list("annotator", "answer__label")
    assert list(stored) == [(cast.ann.pk, "no"), (cast.ann.pk, "yes")]
    remove_person(actor=User.objects.create(username="root", is_superuser=True), user=cast.ann)
    project.refresh_from_db()
    assert with_oneself(project).measures["observed"].value == 1
