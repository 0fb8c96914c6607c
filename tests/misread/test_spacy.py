import pytest

from tests.misread.importer import FILES, Importer


@pytest.mark.parametrize("name", ["spacy-entities.jsonl", "spacy-training.json"])
def test_entities_become_the_finals_spans(cast, tmp_path, name):
    study = Importer(cast, tmp_path)
    study.load(FILES / name)
    assert study.finals == [("Mira left Oslo.", [("Mira", "PER"), ("Oslo", "LOC")])]
    assert study.items[0].meta == {}
