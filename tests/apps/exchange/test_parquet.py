"""Parquet through the real export, import and preview."""

from collections import Counter

import pytest

from apps.exchange.exporting import export
from apps.exchange.importing import head
from apps.exchange.importing.options import ImportOptions
from apps.exchange.services import import_file
from apps.formats import registry
from apps.formats.records import ReadOptions
from apps.jobs.running import JobRefused
from tests.apps.exchange.exports import exported
from tests.apps.formats.test_parquet import class_label, parquet
from tests.apps.formats.zips import zipped


def load(cast, project, path):
    return import_file(
        actor=cast.manager, project=project, path=path, options=ImportOptions(), find_names=None, progress=print
    )


def test_an_export_imports_into_an_equal_project(cast, tmp_path):
    first, second, notes = cast.project(), cast.project(slug="copy"), Counter()
    answers = [{"annotator": name, "label": "yes", "at": "2024-05-17T09:30:00Z"} for name in ("a1", "a2")]
    rows = [{"id": "007", "text": "Hi", "year": 2024, "annotations": answers}, {"text": "Ho", "tags": {"a": [1]}}]
    cast.load(first, rows)
    content = export(actor=cast.manager, project=first, format="parquet", finals_only=False, notes=notes)
    (path := tmp_path / "items").write_bytes(b"".join(content))
    load(cast, second, path)
    assert not +notes and exported(cast, second) == exported(cast, first)


def test_a_refusal_names_the_row(cast, tmp_path):
    (path := tmp_path / "items").write_bytes(parquet({"id": [1, 2, 1], "text": ["a", " ", "c"]}))
    with pytest.raises(JobRefused) as caught:
        load(cast, cast.project(), path)
    blank, repeated = caught.value.details[:2]
    assert blank.startswith("row 2: ") and repeated.startswith("row 3: ") and "row 1" in repeated


@pytest.mark.parametrize("pack", [bytes, lambda shard: zipped({f"train-{n}-of-5.parquet": shard for n in range(5)})])
def test_a_preview_reads_only_the_first_rows(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(head, "SIZE", 10_000)
    columns = {"text": [f"Text {n}" for n in range(5000)], "label": [1] * 5000, "photo": [b"x"] * 5000}
    (path := tmp_path / "items").write_bytes(pack(parquet(columns, {"label": class_label("no", "yes")})))
    with head.head_of(path) as first:
        rows = list(registry.read(first, format=None, options=ReadOptions(), notes=(notes := Counter())))
    assert 200 < len(rows) < 500 and (rows[7].text, rows[7].final.answer) == ("Text 7", {"label": "yes"})
    assert notes['rows whose binary column "photo" was left out'] == len(rows)
