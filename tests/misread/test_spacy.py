import pytest

from tests.misread.importer import FILES, Importer


@pytest.mark.parametrize("name", ["spacy-entities.jsonl", "spacy-training.json"])
def test_entities_become_the_finals_spans(cast, tmp_path, name):
    study = Importer(cast, tmp_path)
    study.load(FILES / name)
    assert study.finals == [("Mira left Oslo.", [("Mira", "PER"), ("Oslo", "LOC")])]
    assert study.items[0].meta == {}


def test_offsets_under_other_names_are_spans_too(cast, tmp_path):
    study = Importer(cast, tmp_path)
    study.load('{"text": "Mira left.", "entities": [{"startOffset": 0, "endOffset": 4, "label": "PER"}]}')
    assert study.finals == [("Mira left.", [("Mira", "PER")])]


@pytest.mark.parametrize(("column", "cell"), [("entities", "[{}]"), ("annotations", "{{'entities': [{}]}}")])
def test_a_table_of_examples_gives_spans_too(cast, tmp_path, column, cell):
    study, cells = Importer(cast, tmp_path), (cell.format(""), cell.format("(0, 4, 'PER')"))
    study.load('text,{}\nIt rained.,"{}"\nMira left.,"{}"\n'.format(column, *cells))
    assert study.finals == [("It rained.", []), ("Mira left.", [("Mira", "PER")])]
