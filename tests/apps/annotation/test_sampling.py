import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.analysis.random_sample import people_sample
from apps.annotation import queries
from apps.annotation.models import Annotation, SampledItem
from apps.annotation.sampling import services as sampling
from apps.annotation.sampling.progress import progress
from apps.annotation.services import leases
from apps.core.errors import Refused
from apps.corpus.models import Final, Item
from apps.projects.models import Member
from apps.questions.services import add_question
from tests.apps.analysis.test_random_sample import NO, SHOWN, YES, by_key, keys_in_order, project_of, read_here


def ask(cast, project, size):
    sampling.ask(actor=cast.manager, project=project, size=size)


@pytest.mark.once
def test_the_sample_is_served_first_in_its_order_without_prelabels_even_if_others_are_less_sure(cast):
    project = project_of(cast, 50, readings=1)
    project.unassisted_percent = 0
    order = keys_in_order(project)
    Item.objects.filter(key=order[-1]).update(rank=0)
    ask(cast, project, 30)
    assert [cast.label_next(cast.ann, project, **NO).key for _ in range(31)] == [*order[:30], order[-1]]
    assert list(Annotation.objects.filter(prelabel__isnull=False).values_list("item__key", flat=True)) == [order[-1]]
    assert progress(project).sentence == "All 30 items of the random sample have been read."
    assert by_key(people_sample(project)) == {key: [NO] for key in order[:30]}

    ask(cast, project, 35)
    assert (progress(project).read, cast.label_next(cast.ben, project, **NO).key) == (30, order[30])
    sampling.stop(actor=cast.manager, project=project)
    assert (progress(project), SampledItem.objects.exists()) == (None, False)
    assert len(people_sample(project).answers) == 31
    with CaptureQueriesContext(connection) as made:
        assert leases.serve(actor=cast.ben, project=project).prelabel
        cast.label_next(cast.ben, project, **NO)
        queries.progress(cast.ben, project)
    assert not [query for query in made if "sampleditem" in query["sql"]]


def test_an_item_that_closed_with_a_prelabel_gets_one_fresh_reading_from_someone_who_has_not_seen_it(cast):
    project = project_of(cast, 40)
    order = keys_in_order(project)
    led = [YES | {"prelabel": SHOWN}] * 2
    read_here(cast, project, {key: [YES, YES] for key in order[2:30]} | {order[0]: led, order[1]: led})
    ask(cast, project, 30)
    Member.objects.create(project=project, user=cast.judge, role="annotator")
    assert (progress(project).read, progress(project).fresh, progress(project).why_stuck) == (28, 2, [])
    assert queries.waiting_count(cast.cat, project) == queries.waiting_count(cast.ann, project) + 2
    assert all(leases.serve(actor=each, project=project).item.key in order[30:] for each in (cast.ann, cast.judge))

    lease = leases.serve(actor=cast.cat, project=project)
    assert (lease.item.key, lease.prelabel) == (order[0], None)
    item = cast.label_next(cast.cat, project, **NO)
    assert (item.key, item.revision, Final.objects.get(item=item).answer) == (order[0], lease.item.revision, YES)
    leases.skip(actor=cast.cat, project=project, item_id=leases.serve(actor=cast.cat, project=project).item_id)
    [reason] = progress(project).why_stuck
    assert reason.startswith("Nobody can give 1 item a fresh reading")

    Member.objects.create(project=project, user=cast.outsider, role="annotator")
    assert cast.label_next(cast.outsider, project, **NO).key == order[1]
    assert by_key(people_sample(project)) == {key: [YES] for key in order[2:30]} | {order[0]: [NO], order[1]: [NO]}
    assert not SampledItem.objects.filter(is_waiting=True).exists()


@pytest.mark.once
def test_imported_labels_count_where_the_sample_reaches_them_and_a_later_question_is_read_afresh(cast):
    project = project_of(cast, 60, readings=1)
    order = keys_in_order(project)
    cast.load(project, [{"id": key, "text": f"Text {key[1:]}", "final": YES} for key in order[:40]])
    assert people_sample(project).obstacle
    ask(cast, project, 30)
    assert progress(project).is_done
    assert by_key(people_sample(project)).keys() == set(order[:30])

    add_question(project, key="tone", kind="label", labels=["calm", "angry"])
    ask(cast, tone := project.about("tone"), 30)
    assert progress(tone).fresh == 30
    assert cast.label_next(cast.ann, tone, tone="calm", **NO).key == order[0]
    assert progress(tone).read == 1


def test_items_imported_later_take_their_places_in_a_sample_of_the_same_size(cast):
    project = project_of(cast, 40)
    ask(cast, project, 30)
    cast.load(project, [{"id": f"later{n}", "text": f"Later {n}"} for n in range(40)])
    project.refresh_from_db()
    order = keys_in_order(project)
    assert list(SampledItem.objects.order_by("position").values_list("item__key", flat=True)) == order[:30]
    assert [key for key in order if project.is_unassisted(key)] == order[:30]
    for size, words in ((29, "at least 30"), (81, "only 80 items"), (10_001, "at most 10,000")):
        with pytest.raises(Refused, match=words):
            ask(cast, project, size)
