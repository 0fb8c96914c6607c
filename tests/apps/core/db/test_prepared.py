import random
from datetime import UTC, datetime, timedelta

import pytest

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


def test_a_query_that_changes_its_argument_cannot_be_prepared(db):
    with pytest.raises(TypeError, match="as it is given"):
        Prepared(lambda words: Member.objects.filter(role__contains=words))("man")
