import json

import pytest

from apps.core.errors import Refused
from tests.apps.formats.test_label_studio import by, region, task
from tests.misread.importer import FILES, Importer


@pytest.fixture
def study(cast, tmp_path):
    return Importer(cast, tmp_path)


@pytest.mark.parametrize(
    ("name", "extent", "note"),
    [
        ("ls-collapsed-spaces.json", (11, 20), None),
        ("ls-stale-quote.json", (10, 19), "spans that quote more or less than they cover, read by their offsets: 1"),
        ("ls-crlf.json", (14, 18), "spans whose offsets counted a CRLF as one character, converted: 1"),
    ],
)
def test_the_span_is_stored_where_it_was_marked(study, name, extent, note):
    report = study.load(FILES / name)
    assert study.annotations[0] == [(*extent, "LOC")]
    assert [line for line in report if line.startswith("spans")] == [note] * bool(note)


def test_a_refusal_names_letters_that_look_alike(study):
    with pytest.raises(Refused) as caught:
        study.load(json.dumps([task(by(1, region(0, 4, "Osl\u043e")), text="Oslo")]))
    assert "cyrillic small letter o and latin small letter o" in caught.value.details[0]
