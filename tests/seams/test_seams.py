"""A format and a tagger are each given their one entry in a registry, and nothing else is changed."""

import pytest

from apps.formats import registry
from apps.taggers import catalogue
from tests.apps.pages import Pages, final_of
from tests.seams import fasttext

pytestmark = pytest.mark.once

LINES = "__label__bus __label__cost Fares are up.\n__label__bus __label__cost A ticket is too dear.\n"


@pytest.fixture
def registered(monkeypatch):
    tagger = catalogue.Tagger("commonest", "A baseline.", "tests.seams.commonest", kinds=("labels",), bases=("none",))
    monkeypatch.setattr(catalogue, "TAGGERS", (*catalogue.TAGGERS, tagger))
    monkeypatch.setattr(registry, "FORMATS", (fasttext.FORMAT, *registry.FORMATS))
    for derived in (registry.READABLE, registry.WRITABLE):
        monkeypatch.setitem(derived, "fasttext", fasttext.FORMAT)


@pytest.mark.django_db(transaction=True)
def test_a_new_format_and_tagger_work_from_import_to_export(registered, cast, command, tmp_path):
    pages = Pages(cast, items=1, task="multilabel", labels=["bus", "cost", "park"])
    pages.set(unassisted_percent=0)
    [item] = pages.items
    (tmp_path / "old").write_text(LINES)
    command("import", "study", tmp_path / "old")
    assert "commonest" in pages.get("manager", "taggers").text
    command("train", "study", "--tagger", "commonest")
    command("prelabel", "study")

    assert pages.get("ann", "label").context["lease"].prelabel["labels"] == ["bus", "cost"]
    for who, names in (("ann", ["bus", "cost"]), ("ben", ["bus", "park"])):
        cast.label_next(getattr(cast, who), pages.project, labels=names)
    assert '"items": 1' in command("agreement", "study", "--json")
    item.refresh_from_db()
    pages.rule("judge", item, labels=["park", "cost"])
    assert final_of(item) == ({"labels": ["cost", "park"]}, "adjudicated")

    assert "Finals, a line each." in pages.get("manager", "export").text
    command("export", "study", "--format", "fasttext", "-o", tmp_path / "new")
    assert (tmp_path / "new").read_text() == "__label__cost __label__park Text number 0\n" + LINES
