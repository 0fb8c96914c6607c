from apps.core.db import inserting
from apps.corpus.models import Item


def test_rows_take_the_templates_other_fields_and_ids_in_their_order(cast, monkeypatch):
    monkeypatch.setattr(inserting, "_MOST_PARAMETERS", 8)
    template, names = Item(project=cast.project(), rank=7), ("key", "text", "meta", "round")
    rows = [(key, f"100% '{key}' %s ?", {"é": [n, None]} if n else {}, n or None) for n, key in enumerate("zyxwv")]
    ids = dict(inserting.insert_like(template, names, rows, returning=("key", "id")))
    assert list(Item.objects.filter(rank=7, state="new").order_by("pk").values_list(*names)) == rows
    assert ids == dict(Item.objects.values_list("key", "pk"))


def test_rows_that_exist_can_be_passed_over(cast):
    template, names = Item(project=cast.project()), ("key", "text")
    inserting.insert_like(template, names, [("a", "First")])
    again = [("a", "Other"), ("b", "Second")]
    assert inserting.insert_like(template, names, again, returning=["key"], skip_existing=True) == [("b",)]
    assert dict(Item.objects.values_list(*names)) == {"a": "First", "b": "Second"}
