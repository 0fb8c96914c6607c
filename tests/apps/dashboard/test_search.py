import itertools
import random

import pytest
from django.http import QueryDict
from django.utils.http import urlencode

from apps.annotation.models import Flag
from apps.core.db import searching
from apps.corpus.models import Final, Item
from apps.dashboard import search

LABELS = ("no", "not no", "label", "é*[", '1"')


def listed(project, **query):
    found, more = [], True
    while more:
        after = found[-1].pk if found else 0
        page, more = search.ItemSearch(project, QueryDict(urlencode(query | {"after": after}))).page()
        found += page
    return [item.key for item in found]


@pytest.mark.parametrize(("task", "key"), [("classify", "label"), ("multilabel", "labels")])
def test_every_mix_of_filters_pages_through_what_reading_each_item_would_find(cast, monkeypatch, task, key):
    for module, name, value in ((search, "PAGE_SIZE", 3), (search, "_BATCH", 4), (searching, "_MOST_HITS", 5)):
        monkeypatch.setattr(module, name, value)
    chance, project = random.Random(0), cast.project(task, LABELS)
    texts = [f"{chance.choice(('ferry', 'harbour'))} {number}" for number in range(40)]
    cast.load(project, [{"id": "ferry" if at == 20 else f"k{at}", "text": text} for at, text in enumerate(texts)])
    searching.catch_up(600)
    items = list(Item.objects.order_by("pk"))
    labels = {item.pk: chance.choice(LABELS) for item in chance.sample(items, 30)}
    for pk, label in labels.items():
        answer = {key: label if key == "label" else [label]}
        Final.objects.create(project=project, item_id=pk, answer=answer, source="imported")
    Item.objects.filter(pk__in=labels).update(state="final", turn=None)
    flagged = chance.sample(items, 15)
    Flag.objects.bulk_create(Flag(project=project, item=item, author=cast.ann, text="?") for item in flagged * 2)
    states = {"": items, "flagged": flagged, "new": [item for item in items if item.pk not in labels]}
    for words, state, label in itertools.product(("", "ferry"), states, ("", *LABELS)):
        wanted = [
            item.key
            for item in items
            if (words in item.text or words == item.key)
            and item in states[state]
            and label in ("", labels.get(item.pk))
        ]
        assert listed(project, q=words, state=state, label=label) == wanted, (words, state, label)
