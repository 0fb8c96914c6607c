from collections import Counter

import pytest
from django.urls import reverse

from apps.core.errors import Refused
from apps.exchange import records
from apps.exchange.exporting import export
from apps.labels import services
from apps.questions.models import Label
from tests.apps.releases.conftest import settled


def rename(cast, project):
    services.rename_label(actor=cast.manager, project=project, label_id=Label.objects.get(name="yes").pk, name="aye")


def test_nothing_is_exported_while_answers_have_both_names(cast, monkeypatch):
    project = cast.project()
    cast.load(project, settled(5))
    monkeypatch.setattr(services, "MOST_ITEMS_WITHOUT_A_JOB", 0)
    rename(cast, project)
    url, form = reverse("export", args=[project.slug]), {"content": "finals", "format": "jsonl"}
    reply = cast.client(cast.manager).post(url, form)
    assert not reply.streaming and "Answers are still being updated" in reply.text


def test_an_export_that_a_rename_overtakes_breaks_off(cast, monkeypatch):
    project = cast.project()
    cast.load(project, [row | {"text": row["text"] + " word" * 1000} for row in settled(120)])
    monkeypatch.setattr(records, "_ITEMS_PER_QUERY", 10)
    pieces = export(actor=cast.manager, project=project, format="jsonl", finals_only=True, notes=Counter())
    assert b'"yes"' in next(pieces)
    rename(cast, project)
    with pytest.raises(Refused, match="renamed or merged during the export"):
        list(pieces)
