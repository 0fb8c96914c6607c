import random
from itertools import permutations

import pytest
from django.db import connection
from django.db.models import Q

from apps.core.db import searching
from apps.corpus.models import Item


def found(project, words):
    items = Item.objects.filter(project=project)
    at_once = list(items.filter(searching.holding(items, words)).order_by("pk"))
    assert list(searching.ITEMS.matches(items, searching.text_holds(words), [words], size=2)) == at_once
    return {item.text for item in at_once}


@pytest.mark.parametrize("most_hits", [3, 3000])
def test_a_search_finds_what_reading_every_row_would_however_far_the_index_has_come(cast, monkeypatch, most_hits):
    monkeypatch.setattr(searching, "_MOST_HITS", most_hits)
    chance, project = random.Random(0), cast.project()
    texts = ["x" + "".join(chance.choices('abÉé"%_\\*北😀 ', k=12)) + "x" for _ in range(120)]
    cast.load(cast.project(slug="other"), [{"text": f"{text}, elsewhere"} for text in texts])
    cast.load(project, [{"text": text} for text in texts[:80]])
    searching.catch_up(600)
    cast.load(project, [{"text": text} for text in texts[80:]])
    for text in texts:
        start = chance.randrange(10)
        words = text[start : start + chance.randint(1, 10)].swapcase()
        assert found(project, words) == {each for each in texts if words.lower() in each.lower()}, words


def test_a_search_goes_through_an_index(cast):
    project = cast.project()
    wanted = cast.items(project, 50)[37]
    searching.catch_up(600)
    items = Item.objects.filter(project=project)
    condition = searching.holding(items, "NUMBER 37")
    if connection.vendor == "postgresql":
        connection.cursor().execute("SET LOCAL enable_seqscan = off")
        assert searching.ITEMS.name in Item.objects.filter(condition).explain()
    else:
        assert list(Item.objects.filter(searching.ITEMS.candidates(items, "NUMBER 37", Q()))) == [wanted]
        searching.ITEMS.forget([wanted.pk])
        assert not items.filter(searching.holding(items, "NUMBER 37"))


@pytest.mark.once  # PostgreSQL's index is its own
def test_a_phrase_of_common_words_leaves_only_its_own_rows_to_read(cast):
    project, words = cast.project(), ["ferry", "harbour", "permit", "Straße"]
    texts = [" ".join(each) for each in permutations(words)]
    cast.load(project, [{"text": text} for text in texts])
    searching.catch_up(600)
    items = Item.objects.filter(project=project)
    for phrase in ("FERRY harbour", "permit straße"):
        left = items.filter(searching.ITEMS.candidates(items, phrase, Q()))
        assert [item.text for item in left.order_by("pk")] == [text for text in texts if phrase.lower() in text.lower()]
