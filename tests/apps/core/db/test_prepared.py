import random
from datetime import UTC, datetime, timedelta

import pytest
from django.db.models import F

from apps.audit.models import Event
from apps.core.db.prepared import Prepared, write
from apps.projects.models import Member

START = datetime(2026, 1, 1, tzinfo=UTC)


def events(ids, action, since):
    return Event.objects.filter(item_id__in=ids, action=action, at__gte=since).exclude(action="x").order_by("pk")


def test_prepared_queries_and_writes_agree_with_the_orm(cast):
    chance, actions = random.Random(0), ["", "%s", "'; --", "😀"]
    for hour in range(40):
        data = {"n": hour, "text": chance.choice(actions), "none": None}
        event = Event(actor=cast.ann, action=chance.choice(actions), item_id=hour % 3, data=data, at=START)
        write(event)
        event.at, event.item_id = START + timedelta(hours=hour, microseconds=hour), 99
        write(event, "at")
        assert Event.objects.values_list("data", "at", "item_id").get(pk=event.pk) == (data, event.at, hour % 3)
    rows, values = Prepared(events), Prepared(lambda *given: events(*given).values_list("data", "at", "pk"))
    found = 0
    for _ in range(200):
        ids = chance.choice([[], [0], [1], [2], [0, 2]])
        given = (ids, chance.choice(actions), START + timedelta(hours=chance.randrange(40)))
        expected = list(events(*given).values_list("data", "at", "pk"))
        assert [(each.data, each.at, each.pk) for each in rows(*given)] == values(*given) == expected
        found += len(expected)
    assert found > 100


@pytest.mark.parametrize("ids", [[1], [1, 2]])
@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda rows: rows.values_list("role", flat=True), "flat"),
        (lambda rows: rows.values_list("role", named=True), "named"),
        (lambda rows: rows.values("role"), "values"),
        (lambda rows: rows.only("role"), "only"),
        (lambda rows: rows.defer("role"), "defer"),
        (lambda rows: rows.annotate(name=F("user__username")), "annotate"),
        (lambda rows: rows.select_related("user"), "select_related"),
        (lambda rows: rows.prefetch_related("user"), "prefetch_related"),
    ],
)
def test_a_query_whose_results_would_differ_from_the_orms_is_refused(change, named, ids):
    with pytest.raises(TypeError, match=f"cannot use .*{named}"):
        Prepared(lambda given: change(Member.objects.filter(pk__in=given)))(ids)


def test_a_values_list_keeps_its_order_with_an_annotation_in_it(cast):
    members = Member.objects.annotate(name=F("user__username")).values_list("role", "name", "user")
    cast.project()
    assert Prepared(lambda user: members.filter(user=user))(cast.ann.pk) == [("annotator", "ann", cast.ann.pk)]


def test_a_write_to_a_field_that_does_not_exist_is_refused(cast):
    with pytest.raises(TypeError, match="names of its fields"):
        write(cast.ann, "username", "nickname")


def test_a_query_that_changes_its_argument_cannot_be_prepared(db):
    with pytest.raises(TypeError, match="as it is given"):
        Prepared(lambda words: Member.objects.filter(role__contains=words))("man")
