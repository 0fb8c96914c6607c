from collections import Counter

import pytest

from apps.formats import gazetteer


def entries(files, content):
    return [(row.text, row.label) for row in gazetteer.read(files.save(content), encoding=None, notes=Counter())]


@pytest.mark.parametrize(
    "content", ["Term,Category\nOslo,LOC\n", "label;pattern\nLOC;Oslo\n", "entity,tag\nOslo,LOC\n"]
)
def test_a_header_in_other_words_is_no_entry(files, content):
    assert entries(files, content) == [("Oslo", "LOC")]


def test_an_entry_may_be_such_a_word(files):
    assert entries(files, "Word,PRODUCT\nOslo,LOC\n") == [("Word", "PRODUCT"), ("Oslo", "LOC")]
