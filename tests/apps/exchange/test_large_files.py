import hashlib
import json
from collections import Counter

import pytest

from apps.annotation.models import Exposure
from apps.corpus.models import Item
from apps.exchange import exporting, records
from apps.exchange.selection import Selection
from apps.jobs import pacing


@pytest.mark.parametrize("meta", [{}, {"b": 1, "a": "é"}])
def test_a_derived_id_is_the_digest_that_earlier_imports_stored(cast, meta):
    text = 'Zoë said "😀"\n\x7f'
    cast.load(cast.project(), [{"text": text, **meta}] * 2)
    key = hashlib.blake2b(json.dumps([text, None, meta], sort_keys=True).encode(), digest_size=8).hexdigest()
    assert list(Item.objects.order_by("pk").values_list("key", "meta")) == [(key, meta), (f"{key}-2", meta)]


def test_texts_keep_the_files_order_across_transactions_and_only_the_missing_are_added(cast, monkeypatch):
    monkeypatch.setattr(pacing, "BATCH_WHEN_IDLE", 3)
    monkeypatch.setattr(pacing, "_ROWS_PER_FURTHER_BATCH", 3)
    project, rows = cast.project(), [{"id": str(20 - n), "text": f"Text {n}"} for n in range(10)]
    cast.load(project, rows[::4])
    assert cast.load(project, [row | {"topic": "x"} for row in rows]).message == "Added 7 items."
    stored = list(Item.objects.order_by("pk").values_list("key", "meta"))
    assert stored == [(str(20 - n), {"topic": "x"}) for n in (0, 4, 8, 1, 2, 3, 5, 6, 7, 9)]


def test_a_filtered_export_takes_and_unblinds_only_its_own_items(cast, monkeypatch):
    monkeypatch.setattr(records, "_ITEMS_PER_QUERY", 2)
    project, answers = cast.project(readings=2), [{"annotator": "ann", "label": "yes"}]
    cast.load(project, [{"id": str(n), "text": "Hi", "odd": str(n % 2), "annotations": answers} for n in range(7)])
    options = {"format": "jsonl", "finals_only": False, "selection": Selection(meta={"odd": "1"})}
    content = b"".join(exporting.export(actor=cast.manager, project=project, notes=Counter(), **options))
    assert [(row["id"], len(row["annotations"])) for row in map(json.loads, content.splitlines())] == [
        (key, 1) for key in "135"
    ]
    assert sorted(Exposure.objects.values_list("item__key", flat=True)) == list("135")
