import pytest

from apps.adjudication import services as adjudication
from apps.analysis.random_sample import FEWEST, UNREAD, may_pass, people_sample
from apps.annotation import unassisted
from apps.annotation.models import Annotation, Lease
from apps.annotation.sampling.order import random_order
from apps.corpus.models import Item
from apps.projects.models import Project

pytestmark = pytest.mark.once
YES, NO = {"label": "yes"}, {"label": "no"}
SHOWN = {"tagger": "bot", "label": "yes"}


def project_of(cast, count, **settings):
    project = cast.project(**settings)
    project.seed = 7
    project.save()
    cast.load(project, [{"id": f"i{n}", "text": f"Text {n}", "prediction": SHOWN} for n in range(count)])
    return project


def keys_in_order(project):
    keys = dict(Item.objects.filter(project=project).values_list("pk", "key"))
    return [keys[pk] for _, pk in random_order(project)]


def read_here(cast, project, readings):
    """Imports {key: [answer, ...]} as the work of ann and ben, and gives each reading the lease that a desk would."""
    texts = dict(Item.objects.filter(project=project).values_list("key", "text"))
    people = ("ann", "ben")
    rows = [
        {
            "id": key,
            "text": texts[key],
            "annotations": [{"annotator": p} | a for p, a in zip(people, own, strict=False)],
        }
        for key, own in readings.items()
    ]
    cast.load(project, rows)
    times = dict.fromkeys(("served_at", "expires_at"), project.created_at)
    Lease.objects.bulk_create(
        Lease(project=project, item_id=item, annotator_id=person, state="answered", **times)
        for item, person in Annotation.objects.filter(item__key__in=readings).values_list("item", "annotator")
    )


def by_key(sample):
    keys = dict(Item.objects.values_list("pk", "key"))
    return {keys[pk]: answers for pk, answers in sample.answers.items()}


def rule(cast, project, key, outcome, answer=None):
    item = Item.objects.get(key=key)
    adjudication.rule(
        actor=cast.judge, project=project, item_id=item.pk, revision=item.revision, outcome=outcome, answer=answer
    )


@pytest.mark.parametrize("percent", [0, 1, 20, 99, 100])
def test_the_unassisted_share_is_the_start_of_the_order_and_has_the_items_that_its_draw_gives(percent):
    project, keys = Project(seed=percent, unassisted_percent=percent), [f"k{n}" for n in range(1000)]
    share = {key for key in keys if project.draw("unassisted", key) < percent}
    assert {key for key in keys if project.is_unassisted(key)} == share
    assert set(sorted(keys, key=project.sample_position)[: len(share)]) == share


def test_the_part_of_a_file_that_has_been_read_is_no_sample_until_it_is_all(cast):
    project = project_of(cast, 120, readings=1)
    read_here(cast, project, {f"i{n}": [YES] for n in range(70)})
    sample = people_sample(project)
    assert (sample.answers, sample.may_assume) == ({}, False)
    assert "There is no random sample yet" in sample.obstacle
    assert not people_sample(project, assume_random=True).answers
    read_here(cast, project, {f"i{n}": [NO] for n in range(70, 120)})
    sample = people_sample(project)
    assert (len(sample.answers), sample.is_whole) == (120, True)


def test_a_few_unread_items_are_passed_over_and_disputes_stay_in(cast):
    project = project_of(cast, 120)
    order = keys_in_order(project)
    readings = {key: [YES, YES] for key in order[:40] + order[50:60]}
    readings |= {order[0]: [YES, NO], order[1]: [NO], order[2]: [YES | {"prelabel": SHOWN}, NO]}
    readings[order[3]] = [YES | {"prelabel": SHOWN}] * 2
    del readings[order[4]]
    read_here(cast, project, readings)
    rule(cast, project, order[2], "settled", YES)
    rule(cast, project, order[5], "discarded")
    rule(cast, project, order[6], "settled", NO)
    sample = people_sample(project)
    expected = {key: [YES] for key in order[6:40]} | {order[0]: [YES, NO], order[1]: [NO], order[2]: [NO]}
    assert by_key(sample) == expected
    assert sample.left_out == {UNREAD: 2, unassisted.DISCARDED: 1}
    assert sample.unusable == {Item.objects.get(key=order[5]).pk}
    assert "the first 40 items of a fixed random order of all 120" in sample.how
    assert "On 1 item, the final counts as first settled" in sample.how

    rule(cast, project, order[0], "settled", NO)
    assert by_key(people_sample(project))[order[0]] == [NO]
    cast.client(cast.judge).get(f"/p/study/items/{Item.objects.get(key=order[1]).pk}/")
    rule(cast, project, order[1], "settled", YES)
    assert by_key(people_sample(project))[order[1]] == [NO]
    cast.load(project, [{"id": f"later{n}", "text": f"Later {n}"} for n in range(120)])
    assert people_sample(project).obstacle


def test_what_may_be_passed_over_cannot_move_a_rate_by_more_than_half_its_standard_error():
    for size in (36, 200, 1000, 50_000):
        assert 0.5 * may_pass(size) / size <= 0.5 * (0.25 / size) ** 0.5 + 1e-12


def test_imported_labels_count_only_if_they_are_said_to_be_random_or_cover_every_item(cast):
    project = cast.project()
    rows = [{"id": f"i{n}", "text": f"Text {n}", "final": YES} for n in range(2 * FEWEST)]
    rows += [
        {"id": "once", "text": "Once", "annotations": [{"annotator": "a"} | NO]},
        {"id": "dispute", "text": "Hard", "annotations": [{"annotator": "a"} | NO, {"annotator": "b"} | YES]},
    ]
    cast.load(project, rows)
    assert people_sample(project).is_whole
    cast.load(project, [{"id": "led", "text": "Led", "annotations": [{"annotator": "a", "prelabel": SHOWN} | YES]}])
    refused = people_sample(project)
    assert (refused.answers, refused.may_assume) == ({}, True)
    assert "--assume-random" in refused.obstacle
    assumed = by_key(people_sample(project, assume_random=True))
    assert assumed == {row["id"]: [YES] for row in rows} | {"once": [NO], "dispute": [NO, YES]}


def test_each_question_has_its_own_sample_and_readings(cast):
    project = cast.study(readings=1)
    mild = {"severity": "mild", "types": ["sexist"]}
    suggested = {"tagger": "bot", "answers": {"severity": "mild"}}
    given = {"a": {"answers": mild, "prelabel": suggested}, "b": {"answers": {"severity": "none"}}}
    cast.load(project, [{"id": k, "text": k, "annotations": [{"annotator": "ann"} | v]} for k, v in given.items()])
    a, b = Item.objects.order_by("key").values_list("pk", flat=True)
    types, severity = project.about("types"), project.about("severity")
    sample = people_sample(types)
    assert (sample.answers, sample.unusable) == ({a: [{"types": ["sexist"]}]}, {b})
    assert sample.left_out == {unassisted.NOT_APPLICABLE: 1}
    assert people_sample(severity).obstacle
    assert unassisted.readings(types.question) == {a: {cast.ann.pk: {"types": ["sexist"]}}}
    assert unassisted.readings(severity.question) == {b: {cast.ann.pk: {"severity": "none"}}}


def test_a_blank_label_in_a_hundred_does_not_make_a_file_a_selection(cast):
    project = cast.project()
    cast.load(project, [{"id": f"i{n}", "text": f"Text {n}"} | ({"final": YES} if n else {}) for n in range(100)])
    sample = people_sample(project)
    assert (len(sample.answers), sample.left_out, sample.is_whole) == (99, {UNREAD: 1}, False)
    cast.load(project, [{"id": "another", "text": "Another"}])
    assert people_sample(project).may_assume
